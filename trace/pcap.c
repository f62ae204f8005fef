// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/pcap.h"

#include <endian.h>

#define MAGIC_NANOSECONDS 0xa1b23c4d
#define LINKTYPE_ERF 197
#define ERF_VARYING_LENGTH 4
#define VCRC_SIZE 2

struct file_header {
	uint32_t magic;
	uint16_t major, minor;
	uint32_t unused[2];
	uint32_t snap_length;
	uint32_t link_type;
};

struct record_header {
	uint32_t seconds, nanoseconds, captured, original;
};

struct erf_header {
	uint64_t time; /* little-endian seconds, with 32 bits of fraction */
	uint8_t type, flags;
	uint16_t record_length, lost, wire_length; /* big-endian */
};

struct snoop_header {
	uint8_t port, inbound, reserved[6];
	uint64_t flags;
};

_Static_assert(sizeof(struct file_header) == PCAP_FILE_HEADER_SIZE, "no padding");

size_t pcap_put_file_header(uint8_t *out)
{
	struct file_header header = { MAGIC_NANOSECONDS, 2, 4, { 0 }, UINT16_MAX, LINKTYPE_ERF };

	memcpy(out, &header, sizeof(header));
	return sizeof(header);
}

size_t pcap_put_packet(uint8_t *out, const struct pcap_packet *packet)
{
	struct snoop_header snoop = { packet->port, packet->inbound,
				      .flags = htole64(packet->flags) };
	size_t before = packet->type == ERF_OPA_SNOOP ? sizeof(snoop) : 0;
	size_t after = packet->type == ERF_INFINIBAND ? VCRC_SIZE : 0;
	size_t content = before + packet->length + after,
	       length = sizeof(struct erf_header) + content;
	struct record_header record = { packet->time / NS_PER_S, packet->time % NS_PER_S, length,
					length };
	struct erf_header erf = {
		.time = htole64((uint64_t)record.seconds << 32 |
				((uint64_t)record.nanoseconds << 32) / NS_PER_S),
		.type = packet->type,
		.flags = ERF_VARYING_LENGTH,
		.record_length = htobe16(length),
		.lost = htobe16(MIN(packet->lost, UINT16_MAX)),
		.wire_length = htobe16(content),
	};

	out = mempcpy(out, &record, sizeof(record));
	out = mempcpy(out, &erf, sizeof(erf));
	out = mempcpy(out, &snoop, before);
	memset(mempcpy(out, packet->bytes, packet->length), 0, after);
	return sizeof(record) + length;
}

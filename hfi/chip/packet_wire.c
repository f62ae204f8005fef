// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A packet as the bytes on a cable, for whoever can see them: captures and other daemons. */
#include "hfi/chip/crc.h"
#include "hfi/chip/rhf.h"

#define TAIL_16B_MARK 0x40

/* Fields that switches may change count as all ones (InfiniBand Architecture, volume 1, 7.8.1). */
static uint32_t icrc_of_header(const struct packet *packet)
{
	uint8_t header[PACKET_HEADER_MAX];

	memcpy(header, packet->header, packet->header_length);
	if (packet->bypass) {
		lrh16_set_sc(header, UINT64_MAX);
		lrh16_set_fecn(header, 1);
	} else {
		lrh_set_sc(header, UINT64_MAX);
		header[packet_bth(packet) - packet->header + bth_extended_at] = 0xff;
	}
	if (packet_grh(packet)) {
		uint8_t *grh = header + packet_lrh_size(packet);

		memset(header, 0xff, packet_lrh_size(packet));
		grh_set_traffic_class(grh, UINT64_MAX);
		grh_set_flow_label(grh, UINT64_MAX);
		grh_set_hop_limit(grh, UINT64_MAX);
	}
	return crc32_add(0, header, packet->header_length);
}

size_t packet_to_wire(const struct packet *packet, uint8_t *bytes)
{
	size_t length = packet->header_length + packet->payload_length;
	size_t pad = -(length + packet_tail_size(packet)) % (packet->bypass ? 8 : 4);
	uint32_t icrc = crc32_copy(icrc_of_header(packet), packet->payload, packet->payload_length,
				   bytes + packet->header_length);

	memcpy(bytes, packet->header, packet->header_length);
	icrc = crc32_add(icrc, memset(bytes + length, 0, pad), pad);
	length += pad;
	wire_store(bytes + length, ICRC_SIZE, packet->errors & RHF_ICRC_ERROR ? ~icrc : icrc);
	if (packet->bypass)
		bytes[length + ICRC_SIZE] = TAIL_16B_MARK | pad;
	return length + packet_tail_size(packet);
}

bool packet_from_wire(struct packet *packet, const uint8_t *bytes, size_t length)
{
	size_t header = packet->header_length, tail = packet_tail_size(packet);

	if (header > PACKET_HEADER_MAX || length < header + tail)
		return false;
	memset(packet->header, 0, sizeof(packet->header));
	memcpy(packet->header, bytes, header);

	size_t padded = length - header - tail;
	size_t pad = packet->bypass ? bytes[length - 1] % 8 : bth_pad(packet_bth(packet));

	if (pad > padded || padded - pad > MTU_MAX)
		return false;
	packet->payload = bytes + header;
	packet->payload_length = padded - pad;
	packet->batch = NULL;
	packet->sender = NULL;
	packet->errors = 0;
	if (!packet_is_well_formed(packet))
		return false;
	if (wire_load(bytes + length - tail, ICRC_SIZE) !=
	    crc32_add(icrc_of_header(packet), packet->payload, padded))
		packet->errors = RHF_ICRC_ERROR;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Checksums, segmentation and coalescing, against the plainest reading of RFC 1071. */
#include <arpa/inet.h>

#include "tests/unit/hfi/driver/ipoib/station.h"

#define MSS 1001 /* odd, so that segments start at every alignment */
#define FIRST_SEQUENCE 0xfffff000U

static struct rig *rig;
static struct station *from, *to;

static struct {
	struct link_filter filter;
	unsigned int segments, lose, spoil; /* the last two name a segment, from 1 */
	uint32_t next_sequence;
} wire;

static uint16_t plain_sum(const uint8_t *bytes, size_t length, uint32_t sum)
{
	for (size_t i = 0; i < length; i++)
		sum += i % 2 ? bytes[i] : bytes[i] << 8;
	while (sum > 0xffff)
		sum = (sum & 0xffff) + (sum >> 16);
	return sum;
}

static size_t header_size(const uint8_t *ip)
{
	return *ip >> 4 == 4 ? 20 : 40;
}

static uint16_t pseudo_sum(const uint8_t *ip, size_t length)
{
	uint32_t rest = IPPROTO_TCP + length - header_size(ip);

	return header_size(ip) == 20 ? plain_sum(ip + 12, 8, rest) : plain_sum(ip + 8, 32, rest);
}

TEST(sums_agree_at_every_length_and_alignment)
{
	uint8_t bytes[200];
	uint64_t state = 1;

	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = round ? 0xff : random_next(&state);
		for (size_t at = 0; at < 9; at++)
			for (size_t length = 0; at + length <= sizeof(bytes); length++)
				if (inet_sum(bytes + at, length, 0x1fff0) !=
				    plain_sum(bytes + at, length, 0x1fff0))
					ck_abort_msg("%zu bytes at %zu", length, at);
	}
}

static bool inspect(struct link_filter *filter, struct port *port, enum link_direction direction,
		    const struct packet *packet)
{
	uint8_t *ip = (uint8_t *)packet->payload + IPOIB_HEADER_SIZE;
	size_t length = packet->payload_length - IPOIB_HEADER_SIZE, start = header_size(ip);
	struct tcphdr tcp;

	memcpy(&tcp, ip + start, sizeof(tcp));
	if (start == 20)
		ck_assert_uint_eq(plain_sum(ip, start, 0), 0xffff);
	ck_assert_uint_eq(plain_sum(ip + start, length - start, pseudo_sum(ip, length)), 0xffff);
	ck_assert_uint_eq(ntohl(tcp.seq), wire.next_sequence);
	ck_assert_uint_eq(tcp.psh, length - start - sizeof(tcp) < MSS);
	wire.next_sequence += length - start - sizeof(tcp);
	ip[length - 1] ^= ++wire.segments == wire.spoil;
	return wire.segments != wire.lose;
}

static const char *start(bool v6)
{
	const char *address = v6 ? "fd00::2" : "10.0.0.2";

	rig = rig_new_active("pair", 0);
	from = station_new(rig, 0, 0, IPOIB_MTU_DEFAULT);
	to = station_new(rig, 1, 0, IPOIB_MTU_DEFAULT);
	station_say(from, address);
	to->received = 0;
	memset(&wire, 0, sizeof(wire));
	wire.filter.pass = inspect;
	wire.next_sequence = FIRST_SEQUENCE;
	from->ipoib.port->end->filter = &wire.filter;
	return address;
}

/* As Linux hands it over. */
static struct frame *large_packet(const char *address, size_t size)
{
	struct tcphdr tcp = { .seq = htonl(FIRST_SEQUENCE), .doff = 5, .ack = 1, .psh = 1 };
	struct frame *frame = frame_to(from, address, IPPROTO_TCP, sizeof(tcp) + size);
	size_t start = header_size(frame->bytes);
	uint64_t state = 2;

	tcp.check = htons(pseudo_sum(frame->bytes, frame->length));
	memcpy(frame->bytes + start, &tcp, sizeof(tcp));
	for (size_t i = start + sizeof(tcp); i < frame->length; i++)
		frame->bytes[i] = random_next(&state);
	if (start == 20)
		wire_set(frame->bytes + 10, 0, 16, ~plain_sum(frame->bytes, start, 0));
	frame->offload = (struct virtio_net_hdr){
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.gso_type = start == 20 ? VIRTIO_NET_HDR_GSO_TCPV4 : VIRTIO_NET_HDR_GSO_TCPV6,
		.hdr_len = start + sizeof(tcp),
		.gso_size = MSS,
		.csum_start = start,
		.csum_offset = offsetof(struct tcphdr, check),
	};
	return frame;
}

LOOP_TEST(a_large_packet_crosses_in_segments_and_arrives_whole, 2)
{
	struct frame *frame = large_packet(start(_i), 60 * MSS + 7);

	station_post(from, frame);
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(wire.segments, 61);
	ck_assert_uint_eq(to->received, 1);
	ck_assert_uint_eq(to->last.length, frame->length);
	ck_assert_mem_eq(&to->last.offload, &frame->offload, sizeof(frame->offload));
	ck_assert(!memcmp(to->last.bytes, frame->bytes, frame->length));
	rig_free(rig);
}

/* The host must see the gap, or the wrong checksum, for itself. */
LOOP_TEST(a_lost_or_spoilt_segment_is_not_joined, 4)
{
	struct frame *frame = large_packet(start(_i % 2), 9 * MSS + 7);

	*(_i / 2 ? &wire.spoil : &wire.lose) = 4;
	station_post(from, frame);
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(to->received, 2 + _i / 2);
	ck_assert_uint_eq(to->last.length, frame->length - (size_t)4 * MSS);
	rig_free(rig);
}

LOOP_TEST(a_malformed_packet_from_the_host_is_counted, 6)
{
	struct frame *frame = large_packet(start(false), 5000);

	frame->length -= _i == 0;
	frame->offload.gso_size *= _i != 1;
	frame->offload.csum_start += _i == 2 ? 6000 : 0;
	frame->offload.gso_type += _i == 3;
	frame->offload.flags *= _i != 4;
	frame->bytes[20 + 12] *= _i != 5;
	station_post(from, frame);
	ck_assert_uint_eq(wire.segments, 0);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=ipoib_malformed"), 1);
	rig_free(rig);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The expected bytes are put together by hand from the header formats. */
#include "hfi/chip/rhf.h"
#include "hfi/driver/management.h"
#include "tests/unit/unit.h"

static const struct mad_datagram datagram = {
	.data = (const uint8_t *)"hello",
	.length = 5,
	.slid = 0x0102,
	.dlid = 0x0304,
	.source_qpn = 1,
	.destination_qpn = 0x0a0b0c,
	.qkey = 0x80010000,
	.pkey = 0x8001,
	.sl = 3,
	.sc = 0x12,
};

TEST(a_9b_packet_has_lrh_bth_deth_padding_and_icrc)
{
	uint8_t wire[PACKET_WIRE_MAX];
	struct packet packet;

	packet_from_mad(&packet, &datagram);
	ck_assert_uint_eq(packet_to_wire(&packet, wire), 40);
	ck_assert_mem_eq(wire, "\x20\x32\x03\x04\x00\x0a\x01\x02", 8);
	ck_assert_mem_eq(wire + 8, "\x64\x30\x80\x01\x00\x0a\x0b\x0c\0\0\0\0", 12);
	ck_assert_mem_eq(wire + 20, "\x80\x01\0\0\0\0\0\1hello\0\0\0", 16);
	ck_assert(packet.sc_high);
	/* CRC-32 of those bytes with 0xf0 for the first and 0xff for the 13th, low byte first. */
	ck_assert_mem_eq(wire + 36, "\xcc\x61\xe6\x07", 4);
}

TEST(a_16b_management_packet_is_whole_flits)
{
	struct mad_datagram extended = datagram;
	uint8_t wire[PACKET_WIRE_MAX];
	struct packet packet;

	extended.slid = 0xabcdef;
	extended.dlid = 0x123456;
	packet_from_mad(&packet, &extended);
	ck_assert_uint_eq(packet_to_wire(&packet, wire), 40);
	/* Little-endian words: 0x005bcdef, 0x41223456, 0x80011a08 and 0. */
	ck_assert_mem_eq(wire, "\xef\xcd\x5b\x00\x56\x34\x22\x41\x08\x1a\x01\x80\0\0\0\0", 16);
	ck_assert_mem_eq(wire + 16, "\0\x0a\x0b\x0c\0\0\0\1hello", 13);
	ck_assert_uint_eq(wire[39], 0x40 | 6);
	ck_assert_uint_eq(packet_slid(&packet), 0xabcdef);
	ck_assert_uint_eq(packet_dlid(&packet), 0x123456);
}

LOOP_TEST(the_icrc_covers_the_payload_but_not_the_sc, 3)
{
	struct global_route global = { .hop_limit = 1 };
	struct mad_datagram sent = datagram;
	uint8_t wire[PACKET_WIRE_MAX];
	struct packet packet;

	sent.bypass = _i == 1;
	sent.global = _i == 2 ? &global : NULL;
	packet_from_mad(&packet, &sent);

	size_t length = packet_to_wire(&packet, wire);

	wire[sent.bypass ? 6 : 0] ^= 0x10;
	ck_assert(packet_from_wire(&packet, wire, length));
	ck_assert_uint_eq(packet.errors, 0);
	ck_assert_uint_eq(packet.payload_length, 5);
	wire[packet.header_length] ^= 1;
	ck_assert(packet_from_wire(&packet, wire, length));
	ck_assert_uint_eq(packet.errors, RHF_ICRC_ERROR);
	ck_assert(!packet_from_wire(&packet, wire, packet.header_length + 3));
}

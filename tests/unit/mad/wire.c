// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/node/address.h"
#include "tests/unit/unit.h"

#define SAMPLE(F, t)           \
	F(t, nibble, 0, 4, 4)  \
	F(t, three, 1, 0, 24)  \
	F(t, across, 3, 6, 13) \
	F(t, seven, 1, 1, 55)  \
	F(t, whole, 0, 0, 64)
WIRE_LAYOUT(sample, 8, SAMPLE);
WIRE_LAYOUT_LE(little, 8, SAMPLE);

static const uint8_t bytes[8] = { 0x12, 0x34, 0x56, 0x7b, 0x9a, 0xbc, 0xde, 0xf0 };

TEST(fields_count_bits_from_the_top)
{
	ck_assert_uint_eq(sample_nibble(bytes), 0x2);
	ck_assert_uint_eq(sample_three(bytes), 0x34567b);
	ck_assert_uint_eq(sample_across(bytes), 0x1cd5); /* 11 1001.1010 101 */
	ck_assert_uint_eq(sample_seven(bytes), 0x34567b9abcdef0);
	ck_assert_uint_eq(sample_whole(bytes), 0x1234567b9abcdef0);
}

TEST(little_endian_fields_count_from_the_bottom)
{
	ck_assert_uint_eq(little_nibble(bytes), 0x1);
	ck_assert_uint_eq(little_three(bytes), 0x7b5634);
	ck_assert_uint_eq(little_across(bytes), 0x1269); /* 100 1001.1010 01 */
	ck_assert_uint_eq(little_whole(bytes), 0xf0debc9a7b563412);
}

TEST(setting_a_field_cuts_the_value_and_spares_its_neighbours)
{
	uint8_t big[8] = { 0 }, small[8];

	sample_set_across(big, UINT64_MAX);
	ck_assert_mem_eq(big, "\0\0\0\x03\xff\xe0\0\0", 8);
	memset(small, 0xff, sizeof(small));
	little_set_across(small, 0);
	ck_assert_mem_eq(small, "\xff\xff\xff\x3f\x00\xf8\xff\xff", 8);
}

TEST(multicast_and_permissive_lids_keep_their_meaning_at_every_width)
{
	ck_assert_uint_eq(lid_from_16(0xbfff), 0xbfff);
	ck_assert_uint_eq(lid_from_16(0xc001), 0xf0000001);
	ck_assert_uint_eq(lid_from_16(0xffff), 0xffffffff);
	ck_assert_uint_eq(lid_to_16(0xf0000001), 0xc001);
	ck_assert_uint_eq(lid_to_24(0xf0000001), 0xf00001);
	ck_assert_uint_eq(lid_to_24(0xffffffff), 0xffffff);
	ck_assert_uint_eq(lid_from_24(0xc001), 0xc001);
}

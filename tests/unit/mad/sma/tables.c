// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Tables: what is written in one dialect shows in the other, and steers packets. */
#include "mad/core/pkey.h"
#include "tests/unit/mad/sma/console.h"

static int ping(struct console *c, const char *node)
{
	return ask_pma(c, GET, node, 1, 0);
}

TEST(lft_is_one_table_and_steers_packets)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	ck_assert_int_eq(ping(c, "host1"), OK);
	ck_assert_int_eq(ask(c, GET, SW0, 0x19, 2 * ONE), OK);
	ck_assert_uint_eq(c->data[2], 2);
	c->data[2] = 0xff;
	c->data[64 + 5] = 7;
	ck_assert_int_eq(ask(c, SET, SW0, 0x19, 2 * ONE), OK);
	ck_assert_int_eq(ping(c, "host1"), NO_REPLY);
	c->dialect = IB;
	ck_assert_int_eq(ask(c, GET, SW0, 0x19, 1), OK);
	ck_assert_uint_eq(peek(c->data, 4, 3), 0xff07ff);
	console_free(c);
}

TEST(lids_above_the_top_are_not_forwarded)
{
	struct console *c = console_new(rig_new_active(NULL, 1), IB);

	ask(c, GET, SW0, SWITCH_INFO, 0);
	poke(c->data, 6, 2, 2);
	ck_assert_int_eq(ask(c, SET, SW0, SWITCH_INFO, 0), OK);
	ck_assert_int_eq(ping(c, "host1"), OK);
	ck_assert_int_eq(ping(c, "host2"), NO_REPLY);
	ask(c, GET, SW0, SWITCH_INFO, 0);
	poke(c->data, 6, 2, 0xc000);
	ck_assert_int_eq(ask(c, SET, SW0, SWITCH_INFO, 0), INVALID);
	ck_assert_uint_eq(peek(c->data, 6, 2), 2);
	console_free(c);
}

TEST(mft_positions_of_both_dialects_are_one_mask)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	poke(c->data, 8, 8, BIT(47) | BIT(1)); /* MLID 0xf0000000 + 4 * 8 + 1 */
	ck_assert_int_eq(ask(c, SET, SW0, 0x1b, ONE | 4), OK);
	c->dialect = IB;
	ck_assert_int_eq(ask(c, GET, SW0, 0x1b, 2 << 28 | 1), OK);
	ck_assert_uint_eq(peek(c->data, 0, 6), 0x000080000000);
	poke(c->data, 2, 2, 0x0003);
	ck_assert_int_eq(ask(c, SET, SW0, 0x1b, 2 << 28 | 1), OK);
	ck_assert_uint_eq(*switch_lookup_multicast(rig_node(c->rig, "sw0")->sw, 0xf0000021),
			  BIT(33) | BIT(32) | BIT(1));
	ask(c, GET, SW0, SWITCH_INFO, 0);
	poke(c->data, 18, 2, 0xc020);
	ask(c, SET, SW0, SWITCH_INFO, 0);
	ck_assert_ptr_null(switch_lookup_multicast(rig_node(c->rig, "sw0")->sw, 0xf0000021));
	console_free(c);
}

TEST(adaptive_routing_takes_another_port_of_the_group)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);
	uint32_t lid = rig_port(c->rig, "host2", 1)->lid;

	switch_reserve_lft(rig_node(c->rig, "sw0")->sw, 64)[lid] = 9; /* which has no cable */
	memset(c->data, 0xff, 64);
	c->data[lid] = 1;
	ck_assert_int_eq(ask(c, SET, SW0, 0x88, ONE), OK);
	memset(c->data, 0, 64);
	poke(c->data, 8, 8, BIT(9 - 1) | BIT(48 - 1));
	ck_assert_int_eq(ask(c, SET, SW0, 0x89, ONE), OK);
	ck_assert_int_eq(ping(c, "host2"), NO_REPLY);
	ask(c, GET, SW0, SWITCH_INFO, 0);
	c->data[78] = 0x80;
	ask(c, SET, SW0, SWITCH_INFO, 0);
	ck_assert_int_eq(ping(c, "host2"), OK);
	console_free(c);
}

TEST(only_omni_path_form_demands_the_limited_key)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	poke(c->data, 0, 4, 0x8002ffff);
	ck_assert_int_eq(ask(c, SET, HOST1, 0x16, ONE), INVALID);
	ck_assert_int_eq(ask(c, GET, HOST1, 0x16, ONE), OK);
	ck_assert_uint_eq(peek(c->data, 0, 8), 0x80017fffffff0000);
	c->dialect = IB;
	poke(c->data, 0, 8, 0x8002ffff00000000);
	ck_assert_int_eq(ask(c, SET, HOST1, 0x16, 0), OK);
	ck_assert_uint_eq(pkey_at(rig_port(c->rig, "host1", 1), 0), 0x8002);
	ck_assert_uint_eq(pkey_at(c->port, 0), 0x8001);
	console_free(c);
}

TEST(switch_port_enforces_its_keys_when_told_to)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	poke(c->data, 0, 2, 0x8001);
	ck_assert_int_eq(ask(c, SET, SW0, 0x16, ONE | 2 << 16), OK);
	ck_assert_int_eq(ping(c, "host1"), OK);
	read_port(c, SW0, 2);
	c->data[24] |= 0x04;
	ck_assert_int_eq(write_port(c, SW0, 2), OK);
	ck_assert_int_eq(ping(c, "host1"), NO_REPLY);

	/* ErrorInfo of port 2: PortXmitConstraintErrorInfo has the key and the sender. */
	memset(c->data, 0, sizeof(c->data));
	c->data[31] = BIT(2);
	ck_assert_int_eq(ask_pma(c, GET, "sw0", 0x44, ONE), OK);
	ck_assert_uint_eq(peek(c->data, 40 + 40, 8), 0x8000ffff00000001);
	poke(c->data, 32, 4, BIT(29));
	ck_assert_int_eq(ask_pma(c, SET, "sw0", 0x44, ONE), OK);
	ask_pma(c, GET, "sw0", 0x44, ONE);
	ck_assert_uint_eq(peek(c->data, 40 + 40, 8), 0x0000ffff00000001);
	console_free(c);
}

TEST(all_ports_bit_repeats_one_block)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	memset(c->data, 0xe3, 32); /* the top three bits are reserved */
	ck_assert_int_eq(ask(c, SET, SW0, 0x85, ONE | ALL | 47), OK);
	ck_assert_int_eq(ask(c, GET, SW0, 0x85, 3 * ONE | 46), OK);
	ck_assert_uint_eq(c->data[1], 1);
	ck_assert_uint_eq(c->data[32 + 1], 3);
	ck_assert_uint_eq(c->data[64 + 31], 3);
	console_free(c);
}

LOOP_TEST(vl_maps_are_fixed_once_armed, 2)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	ck_assert_int_eq(ask(c, SET, HOST1, 0x84 + _i, ONE), INVALID);
	ck_assert_int_eq(ask(c, GET, HOST1, 0x84 + _i, ONE), OK);
	ck_assert_uint_eq(c->data[7], 7);
	console_free(c);
}

TEST(sc_to_sc_blocks_run_over_egress_or_ingress_ports)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	memset(c->data, 15, 32);
	memset(c->data + 32, 3, 32);
	ck_assert_int_eq(ask(c, SET, SW0, 0x81, 0x0201012f), OK); /* from 1 and 2, to 47 and 48 */
	ck_assert_int_eq(ask(c, GET, SW0, 0x81, 0x0300022e), OK);
	ck_assert_uint_eq(c->data[1], 1);
	ck_assert_uint_eq(c->data[32 + 1], 3);
	ck_assert_uint_eq(c->data[64 + 1], 3);
	ck_assert_int_eq(ping(c, "host1"), OK);
	ck_assert_int_eq(ping(c, "host2"), NO_REPLY);

	memset(c->data, 0, 96);
	c->data[31] = BIT(1);
	poke(c->data, 32 + 24, 8, BIT(47) | BIT(48));
	ck_assert_int_eq(ask(c, SET, SW0, 0x94, ONE), OK);
	ck_assert_int_eq(ping(c, "host2"), OK);
	console_free(c);
}

TEST(sl_to_vl_is_kept_for_each_pair_of_ports)
{
	struct console *c = console_new(rig_new_active(NULL, 1), IB);

	poke(c->data, 0, 8, 0x3333333333333334);
	ck_assert_int_eq(ask(c, SET, SW0, 0x17, 3 << 16 | 0x0101), OK);
	poke(c->data, 0, 8, 0xf000000000000000);
	ck_assert_int_eq(ask(c, SET, SW0, 0x17, 0x0102), OK);
	ask(c, GET, SW0, 0x17, 0x0102);
	ck_assert_uint_eq(peek(c->data, 0, 8), 0xf000000000000000);
	ask(c, GET, SW0, 0x17, 0x2f02);
	ck_assert_uint_eq(peek(c->data, 0, 8), 0x3333333333333334);
	ck_assert_int_eq(ping(c, "host1"), NO_REPLY);
	ck_assert_int_eq(ping(c, "sw1"), OK);
	ck_assert_uint_eq(port_vl_counter(rig_port(c->rig, "sw0", 1), COUNTER_xmit_packets, 3), 1);
	console_free(c);
}

TEST(received_vl_map_can_change_on_an_active_port)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	ck_assert_int_eq(ask(c, SET, SW0, 0x83, ONE | ALL), OK);
	ck_assert_uint_eq(c->data[7], 0);
	console_free(c);
}

TEST(sl_to_vl_reopens_a_lane_that_has_no_mtu)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	read_port(c, HERE, 1);
	poke(c->data, 128, 4, 0x70000000);
	write_port(c, HERE, 1);
	c->dialect = IB;
	poke(c->data, 0, 8, 0x5000000000000000);
	ck_assert_int_eq(ask(c, SET, HERE, 0x17, 0), OK);
	ck_assert_int_eq(ping(c, "host1"), OK);
	ck_assert_uint_eq(port_vl_counter(c->port, COUNTER_xmit_packets, 5), 1);
	console_free(c);
}

TEST(buffer_control_keeps_only_lanes_that_exist)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	memset(c->data, 0x11, 136);
	memset(c->data + 136, 0x22, 136);
	ck_assert_int_eq(ask(c, SET, SW0, 0x8a, 2 * ONE | 1), OK);
	ck_assert_uint_eq(peek(c->data, 0, 8), 0x0000111111111111);
	ck_assert_uint_eq(peek(c->data, 136 + 4 + 7 * 4, 8), 0x2222222200000000);
	ck_assert_uint_eq(peek(c->data, 136 + 4 + 15 * 4, 8), 0x2222222200000000);
	console_free(c);
}

TEST(congestion_table_is_written_in_parts)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	poke(c->data, 0, 4, 0x003f1234);
	ck_assert_int_eq(ask(c, SET, HOST1, 0x91, ONE), OK);
	poke(c->data, 0, 4, 0x00805678);
	ck_assert_int_eq(ask(c, SET, HOST1, 0x91, ONE | 1), INVALID);
	poke(c->data, 0, 4, 0x007f5678);
	ck_assert_int_eq(ask(c, SET, HOST1, 0x91, ONE | 1), OK);
	ck_assert_int_eq(ask(c, GET, HOST1, 0x91, 3 * ONE), OK);
	ck_assert_uint_eq(peek(c->data, 0, 4), 0x007f1234);
	ck_assert_uint_eq(peek(c->data, 2 + 128, 2), 0x5678);
	console_free(c);
}

TEST(switch_congestion_setting_takes_only_the_valid_parts)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	memset(c->data, 0x50, 76);
	poke(c->data, 0, 4, 0x14);
	ck_assert_int_eq(ask(c, SET, SW0, 0x8d, 0), OK);
	ck_assert_uint_eq(peek(c->data, 68, 8), 0x5050000000005050);
	ck_assert_uint_eq(c->data[35], 0);
	console_free(c);
}

TEST(guid_table_has_no_room_for_an_alias)
{
	struct console *c = console_new(rig_new(NULL, 1), IB);

	poke(c->data, 8, 8, 0x1234);
	ck_assert_int_eq(ask(c, SET, HOST1, 0x14, 0), INVALID);
	ck_assert_uint_eq(peek(c->data, 0, 8), rig_port(c->rig, "host1", 1)->guid);
	ck_assert_int_eq(ask(c, SET, HOST1, 0x14, 0), OK);
	console_free(c);
}

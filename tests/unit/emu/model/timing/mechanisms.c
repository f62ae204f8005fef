// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Each setting of a manager acts on packets. */
#include "tests/unit/emu/model/timing/trial.h"
#include "tests/unit/mad/sma/console.h"

#define PACKET_NS 657.28 /* 1027 flits */

static struct trial *trial;

static struct port_tables *tables_of(const char *node, unsigned int port)
{
	return port_own_tables(rig_port(trial->rig, node, port));
}

static const struct {
	struct link_rate rate;
	uint32_t size;
	double gbps;
} links[] = {
	{ { 25000, 4 }, 1, 100.0 / 32 }, /* 25 bytes take four flits */
	{ { 25000, 4 }, 64, 100.0 * 64 / 88 },
	{ { 25000, 3 }, 10240, 75.0 * 10240 / 10264 },
	{ { 10000, 4 }, 2048, 32.0 * 2048 / 2072 },
	{ { 14000, 4 }, 4096, 54.54 * 4096 / 4120 },
	{ { 100000, 4 }, 4096, 400.0 * 4096 / 4120 },
};

LOOP_TEST(a_link_carries_whole_flits_at_its_rate, ARRAY_SIZE(links))
{
	trial = trial_new("star:2");
	for_all_ports(trial->rig, port) port->active = links[_i].rate;
	trial_add(trial, 0, 1)->size = links[_i].size;
	trial_run(trial, 500);
	expect_rate(trial, 0, links[_i].gbps);
	trial_free(trial);
}

/* The slow link sets the time, and the fast one after it adds nothing: the tail comes last. */
TEST(a_packet_does_not_leave_a_switch_before_it_has_come_in)
{
	trial = trial_new("star:2");
	set_lanes(trial_host(trial, 0), 1);
	trial_add(trial, 0, 1);
	trial_run(trial, 100);
	ck_assert_uint_eq(trial_flow(trial, 0).latency_ns, (int)(4 * PACKET_NS + 5 + 100 + 5));
	trial_free(trial);
}

static const struct {
	uint16_t dedicated, shared, overall, packets;
} credits[] = { { 129, 0, 0, 1 },     { 257, 0, 900, 1 }, { 258, 0, 0, 2 },
		{ 129, 900, 258, 3 }, { 0, 258, 900, 2 }, { 128, 0, 0, 0 } };

/* A credit is back after the packet's own time, the switch, and 200 m of cable both ways. */
LOOP_TEST(credits_limit_a_long_cable, ARRAY_SIZE(credits))
{
	trial = trial_new(TWO_SWITCHES);

	struct buffer_control *buffers = &tables_of("sw0", 47)->buffers;

	port_own_cable_info(rig_port(trial->rig, "sw0", 47))[146 - 128] = 200;
	buffers->overall_shared = credits[_i].overall;
	buffers->vl[0].dedicated = credits[_i].dedicated;
	buffers->vl[0].shared = credits[_i].shared;
	trial_add(trial, 0, 4);
	trial_run(trial, 2000);
	if (credits[_i].packets)
		expect_rate(trial, 0, credits[_i].packets * 8192 * 8 / (PACKET_NS + 100 + 2000));
	else
		ck_assert_uint_eq(trial_flow(trial, 0).delivered, 0);
	ck_assert_int_eq(trial_flow(trial, 0).limit, LIMIT_CREDITS);
	ck_assert_ptr_eq(trial_flow(trial, 0).holder, rig_port(trial->rig, "sw0", 47));
	trial_free(trial);
}

TEST(vls_draw_on_one_pool_of_shared_credits)
{
	trial = trial_new(TWO_SWITCHES);
	port_own_cable_info(rig_port(trial->rig, "sw0", 47))[146 - 128] = 200;
	tables_of("sw0", 47)->buffers = (struct buffer_control){ 258, { { 0, 258 }, { 0, 258 } } };
	trial_add(trial, 0, 4);
	trial_add(trial, 1, 5)->sl = 1;
	trial_run(trial, 2000);
	expect_near(trial_flow(trial, 0).gbps + trial_flow(trial, 1).gbps,
		    2 * 8192 * 8 / (PACKET_NS + 100 + 2000), 1);
	trial_free(trial);
}

/* The limit is in 4 KiB, and the packet that passes it still goes: 0 and 1 give one, 5 three. */
LOOP_TEST(the_high_table_goes_first_up_to_its_limit, 4)
{
	static const struct {
		uint8_t limit;
		double share;
	} rows[] = { { 0, 0.5 }, { 1, 0.5 }, { 5, 0.75 }, { 255, 1 } };

	trial = trial_new("star:3");
	tables_of("sw0", 3)->vl_high_limit = rows[_i].limit;
	memcpy(tables_of("sw0", 3)->vl_arbitration[1][0], (uint8_t[]){ 1, 1 }, 2);
	tables_of("sw0", 3)->vl_arbitration[0][1][1] = 0;
	trial_add(trial, 0, 2);
	trial_add(trial, 1, 2)->sl = 1;
	trial_run(trial, 2000);
	expect_rate(trial, 1, rows[_i].share * L);
	trial_free(trial);
}

/* 2048 bytes and headers are 33 units, so weights of 99 and 34 give three packets and two. */
TEST(weights_are_in_units_of_64_bytes)
{
	trial = trial_new("star:3");
	tables_of("sw0", 3)->vl_arbitration[0][0][1] = 99;
	tables_of("sw0", 3)->vl_arbitration[0][1][1] = 34;
	trial_add(trial, 0, 2)->size = 2048;
	trial_add(trial, 1, 2)->size = 2048;
	trial->specs[1].sl = 1;
	trial_run(trial, 1000);
	expect_rate(trial, 0, 0.6 * 100 * 2048 / 2072);
	trial_free(trial);
}

/* VL0 has no weight at sw0/2, so that nothing leaves there. */
static void set_up_blockage(uint8_t stall_count, uint8_t head_life, uint8_t switch_life)
{
	trial = trial_new("star:2");
	tables_of("sw0", 2)->vl_arbitration[0][0][1] = 0;
	tables_of("sw0", 2)->transmit_queues[0] = stall_count << 5 | head_life;
	rig_node(trial->rig, "sw0")->sw->packet_life = switch_life;
	trial_add(trial, 0, 1);
}

TEST(the_head_of_a_queue_is_discarded_after_its_life)
{
	set_up_blockage(0, 5, 31); /* 131 us */
	trial_run(trial, 1000);
	ck_assert_uint_eq(trial_flow(trial, 0).dropped, 7);
	ck_assert_str_eq(trial_flow(trial, 0).drop_reason->name, "head_of_queue");
	ck_assert_uint_eq(trial_counter(trial, "sw0", 2, COUNTER_congestion_discards), 7);
	ck_assert_uint_eq(port_counter(rig_port(trial->rig, "sw0", 2), COUNTER_xmit_discards), 0);
	trial_free(trial);
}

/* The default credits hold five packets, which came in together and so expire together. */
TEST(what_is_in_a_switch_is_discarded_after_the_switch_s_life)
{
	set_up_blockage(0, 31, 6); /* 262 us */
	trial_run(trial, 600);
	ck_assert_uint_eq(trial_flow(trial, 0).dropped, 10);
	ck_assert_str_eq(trial_flow(trial, 0).drop_reason->name, "switch_lifetime");
	trial_free(trial);
}

TEST(lives_above_19_are_for_ever)
{
	set_up_blockage(7, 20, 20);
	trial_run(trial, 5000000);
	ck_assert_uint_eq(trial_flow(trial, 0).dropped, 0);
	trial_free(trial);
}

/* Three lives of 131 us, and then eight in which all that comes is discarded. */
TEST(a_stalled_vl_discards_everything_for_a_while)
{
	set_up_blockage(3, 5, 31);
	trial_run(trial, 1500);
	ck_assert_str_eq(trial_flow(trial, 0).drop_reason->name, "vl_stalled");
	expect_near(trial_flow(trial, 0).dropped, 8 * 131072 / PACKET_NS + 7, 1);
	trial_free(trial);
}

/* sw0/47 is a victim: it lacks credits because of sw1/4, which is the root. */
LOOP_TEST(a_victim_marks_only_if_it_is_told_to, 2)
{
	trial = trial_new(TWO_SWITCHES);
	enable_congestion_control(trial->rig, _i);
	set_lanes(trial_host(trial, 7), 1);
	trial_add(trial, 0, 7);
	trial_add(trial, 1, 7);
	tables_of("sw0", 47)->buffers.vl[0].shared = 0;
	trial_run(trial, 1000);
	ck_assert_int_eq(trial_counter(trial, "sw0", 47, COUNTER_mark_fecn) > 0, _i);
	trial_free(trial);
}

TEST(the_logs_name_the_flows_and_reading_clears_their_counts)
{
	trial = trial_new(TWO_SWITCHES);
	enable_congestion_control(trial->rig, true);
	trial_add(trial, 0, 3)->sl = 2;
	trial_add(trial, 1, 3)->sl = 2;
	trial_run(trial, 1000);

	struct console *console = console_new(trial->rig, OPA);
	const uint8_t *data = console->data;
	size_t newest = (size_t)95 * 16;

	ck_assert_int_eq(ask(console, GET, SW0, 0x8c, 0), OK);
	ck_assert_uint_eq(peek(data, 2, 2), trial_counter(trial, "sw0", 4, COUNTER_mark_fecn));
	ck_assert_uint_eq(data[8 + 31], 1 << 4);
	ck_assert_uint_eq(peek(data, 40 + newest + 4, 4), trial_host(trial, 3)->lid);
	ck_assert_uint_eq(data[40 + newest + 8], 2 << 3);
	ck_assert_int_eq(ask(console, GET, SW0, 0x8c, 0), OK);
	ck_assert_uint_eq(peek(data, 2, 2) + data[8 + 31], 0);

	ck_assert_int_eq(ask(console, GET, HERE, 0x8f, 0), OK);
	ck_assert_uint_gt(peek(data, 2, 2), 0);
	ck_assert_uint_eq(data[8], 1 << 2);
	ck_assert_uint_eq(data[12 + newest + 6], 2 << 3);
	ck_assert_uint_eq(peek(data, 12 + newest + 8, 4), trial_host(trial, 3)->lid);
	console_leave(console);
	trial_free(trial);
}

static const struct {
	uint16_t setting;
	double share;
} adaptive[] = {
	{ 0x9030, 1 }, /* opafm's */
	{ 0x8030, 1 },	 { 0x8830, 1 }, /* random, greedy */
	{ 0x1030, 0.5 }, { 0xd030, 0.5 }, { 0x90b0, 0.5 }, /* off, paused, lost routes only */
};

LOOP_TEST(adaptive_routing_moves_a_lid_to_an_idle_port_of_its_group, ARRAY_SIZE(adaptive))
{
	trial = trial_new(TWO_SWITCHES);

	struct switch_state *sw = rig_node(trial->rig, "sw0")->sw;

	sw->adaptive_routing = adaptive[_i].setting;
	sw->groups = xcalloc(PORT_GROUPS, sizeof(*sw->groups));
	sw->groups[0][0] = BIT(46) | BIT(47);
	for (unsigned int i = 0; i < 2; i++) {
		uint32_t lid = trial_add(trial, i, 4 + i)->to->lid;

		switch_reserve_group_by_lid(sw, lid + 1)[lid] = 0;
	}
	trial_run(trial, 2000);
	for (unsigned int i = 0; i < 2; i++) {
		expect_rate(trial, i, adaptive[_i].share * L);
		ck_assert_uint_eq(sw->lft[trial->specs[i].to->lid], 47);
	}
	trial_free(trial);
}

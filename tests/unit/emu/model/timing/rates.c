// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Rates that follow from taking turns with credits. test_timing.py has them under real managers. */
#include "tests/unit/emu/model/timing/trial.h"

static struct trial *trial;

static void expect_held(size_t flow, enum flow_limit limit, const char *node, unsigned int port)
{
	struct flow_result result = trial_flow(trial, flow);

	ck_assert_int_eq(result.limit, limit);
	ck_assert_str_eq(result.holder->node->name, node);
	ck_assert_uint_eq(result.holder->number, port);
}

static void use_opafm_buffers(void)
{
	for_all_ports(trial->rig, port) port_own_tables(port)->buffers =
		(struct buffer_control){ 1874, { { 198, 1874 } } };
}

TEST(one_flow_fills_its_links_and_gets_a_quarter_over_one_lane)
{
	trial = trial_new(TWO_SWITCHES);
	trial_add(trial, 0, 4);
	trial_run(trial, 2000);
	expect_rate(trial, 0, L);
	ck_assert_int_eq(trial_flow(trial, 0).limit, LIMIT_NONE);
	/* 1027 flits of 0.64 ns, three cables of 5 and two switches of 100. */
	ck_assert_uint_eq(trial_flow(trial, 0).latency_ns, 872);
	ck_assert_uint_eq(trial_flow(trial, 0).latency_p99_ns, 872);
	ck_assert_uint_eq(trial_counter(trial, "host0", 1, COUNTER_xmit_wait), 0);
	expect_near(trial_port(trial, "sw0", 47).utilization, 1, 0.1);

	set_lanes(rig_port(trial->rig, "sw0", 47), 1);
	trial_run(trial, 2000);
	expect_rate(trial, 0, L / 4);
	expect_held(0, LIMIT_LINK, "sw0", 47);
	expect_near(trial_port(trial, "sw1", 1).utilization, 0.25, 1);
	trial_free(trial);
}

LOOP_TEST(senders_to_one_host_share_its_link_and_wait_for_the_rest_of_the_time, 3)
{
	unsigned int n = (unsigned int[]){ 2, 3, 7 }[_i];
	char *topology = xasprintf("star:%u", n + 1);

	trial = trial_new(topology);
	trial_pattern(trial, PATTERN_INCAST)->to = trial_host(trial, n);
	trial_run(trial, 4000);
	for (unsigned int i = 0; i < n; i++) {
		struct port_load load = simulation_port(trial->simulation, trial_host(trial, i));
		double flits = 4e6 / 0.64 * (n - 1) / n;

		expect_rate(trial, i, L / n);
		expect_held(i, LIMIT_LINK, "sw0", n + 1);
		expect_near(load.waiting, (n - 1.0) / n, 1);
		expect_near(load.counters->value[COUNTER_xmit_wait], flits, 1);
		expect_near(load.counters->rare->vl[0][0], flits, 1);
	}
	ck_assert_uint_eq(trial_counter(trial, "sw0", n + 1, COUNTER_xmit_wait), 0);
	ck_assert_uint_eq(
		flows_using(simulation_flows(trial->simulation), rig_port(trial->rig, "sw0", n + 1))
			->count,
		n);
	trial_free(trial);
	free(topology);
}

TEST(in_a_parking_lot_the_nearest_sender_gets_half)
{
	trial = trial_new(TWO_SWITCHES);
	trial_add(trial, 0, 7);
	trial_add(trial, 1, 7);
	trial_add(trial, 4, 7);
	trial_run(trial, 2000);
	expect_rate(trial, 0, L / 4);
	expect_rate(trial, 1, L / 4);
	expect_rate(trial, 2, L / 2);
	expect_near(trial_counter(trial, "sw0", 47, COUNTER_xmit_wait), 1e6 / 0.64, 1);
	trial_free(trial);
}

enum {
	A,
	B,
	C,
	D,
	V
};

static void set_up_victim(void)
{
	trial = trial_new(TWO_SWITCHES);
	trial_add(trial, 0, 7);
	trial_add(trial, 1, 7);
	trial_add(trial, 4, 7);
	trial_add(trial, 5, 7);
	trial_add(trial, 2, 6);
}

TEST(a_victim_is_held_back_by_a_port_that_it_does_not_use)
{
	set_up_victim();
	trial_run(trial, 4000);
	for (size_t flow = A; flow <= V; flow++) {
		expect_near(trial_flow(trial, flow).gbps, flow == C || flow == D ? L / 3 : L / 6,
			    2);
		expect_held(flow, LIMIT_LINK, "sw1", 4);
	}

	const struct port_users *users =
		flows_using(simulation_flows(trial->simulation), trial_flow(trial, V).holder);

	ck_assert_uint_eq(users->count, 4);
	for (size_t i = 0; i < users->count; i++)
		ck_assert_uint_ne(users->flows[i], V);
	trial_free(trial);
}

TEST(a_vl_of_its_own_frees_the_victim)
{
	set_up_victim();
	trial->specs[V].sl = 1;
	trial_run(trial, 4000);
	ck_assert_double_ge(trial_flow(trial, V).gbps, L / 2);
	expect_rate(trial, A, L / 6);
	expect_rate(trial, C, L / 3);
	ck_assert_uint_gt(trial_port(trial, "sw0", 47).counters->vl[1][COUNTER_xmit_packets], 3000);
	trial_free(trial);
}

/*
 * Marks fall on flows in proportion to their rates, and A, B and V fill the cable between the
 * switches. That tends to proportional fairness: 0.21 for A and B, 0.29 for C and D, 0.58 for V.
 */
TEST(congestion_control_frees_the_victim_and_evens_out_the_others)
{
	double least = L, most = 0;

	set_up_victim();
	enable_congestion_control(trial->rig, true);
	use_opafm_buffers();
	trial_run(trial, 20000);
	for (size_t flow = A; flow <= D; flow++) {
		least = MIN(least, trial_flow(trial, flow).gbps);
		most = MAX(most, trial_flow(trial, flow).gbps);
	}
	ck_assert_double_gt(trial_flow(trial, V).gbps, 0.4 * L);
	ck_assert_double_lt(most / least, 1.7); /* it is 2 without */
	ck_assert_double_gt(least, L / 6);
	expect_held(C, LIMIT_THROTTLED, "sw1", 4);

	uint64_t marks = trial_counter(trial, "sw1", 4, COUNTER_mark_fecn);

	ck_assert_uint_gt(marks, 100);
	ck_assert_uint_gt(trial_counter(trial, "sw1", 4, COUNTER_xmit_time_congestion), 0);
	ck_assert_uint_ge(trial_counter(trial, "host7", 1, COUNTER_rcv_fecn) + 1, marks);
	expect_near(trial_counter(trial, "host4", 1, COUNTER_rcv_becn), trial_flow(trial, C).fecns,
		    2);
	trial_free(trial);
}

/* An entry of weight 128 lets one packet of 129 units pass. */
TEST(the_low_table_splits_a_link_and_gives_all_of_it_to_a_vl_alone)
{
	trial = trial_new(TWO_SWITCHES);
	for_all_ports(trial->rig, port) for (size_t i = 0; i < 10; i++) memcpy(
		port_own_tables(port)->vl_arbitration[0][i], (uint8_t[]){ i % 3 == 2, 128 }, 2);
	trial_add(trial, 0, 4);
	trial_add(trial, 1, 4)->sl = 1;
	trial_run(trial, 2000);
	expect_rate(trial, 0, 0.7 * L);
	expect_rate(trial, 1, 0.3 * L);
	trial->count = 1;
	for (trial->specs[0].sl = 0; trial->specs[0].sl < 2; trial->specs[0].sl++) {
		trial_run(trial, 2000);
		expect_rate(trial, 0, L);
	}
	trial_free(trial);
}

/* Four leaves of four hosts. A leaf sends to host d by its uplink d % 4, as ftree would. */
static void set_up_fat_tree(void)
{
	trial = trial_new("fattree:16,leaf=4,radix=8");
	for (unsigned int leaf = 0; leaf < 4; leaf++)
		for (unsigned int host = 0; host < 16; host++)
			if (host / 4 != leaf)
				trial_host(trial, 4 * leaf)
					->end->peer->node->sw->lft[trial_host(trial, host)->lid] =
					5 + host % 4;
}

static unsigned int host_number(const struct port *port)
{
	return strtoul(port->node->name + strlen("host"), NULL, 10);
}

LOOP_TEST(a_permutation_shares_the_uplinks_that_it_happens_to_take, 4)
{
	unsigned int sharers[4][4] = { 0 };
	double sum = 0;

	set_up_fat_tree();
	for (unsigned int spine = 0; spine < 2; spine++)
		for (unsigned int host = 0; host < 16; host++)
			trial_host(trial, 0)
				->end->peer->node->ports[5 + 2 * spine]
				.end->peer->node->sw->lft[trial_host(trial, host)->lid] =
				1 + host / 4 * 2 + host % 2;
	trial_pattern(trial, PATTERN_PERMUTATION);
	trial->seed = _i;
	trial_run(trial, 1000);
	for (unsigned int from = 0; from < 16; from++) {
		unsigned int to = host_number(trial_flow(trial, from).to);

		sharers[from / 4][to % 4] += from / 4 != to / 4;
	}
	for (unsigned int from = 0; from < 16; from++) {
		unsigned int to = host_number(trial_flow(trial, from).to);
		unsigned int flows = from / 4 == to / 4 ? 1 : sharers[from / 4][to % 4];

		expect_rate(trial, from, L / flows);
		sum += trial_flow(trial, from).gbps;
	}
	ck_assert_double_lt(sum / 16, 0.95 * L);
	trial_free(trial);
}

/* All start at once, or each at a time of its own; with the default buffers, or opafm's. */
LOOP_TEST(a_ring_deadlocks_until_lifetimes_discard, 12)
{
	trial = trial_new("torus:5");
	for (unsigned int i = 0; i < 5; i++) {
		struct flow_spec *spec = trial_add(trial, i, (i + 2) % 5);

		spec->rate = _i & 1 ? 90 * NS_PER_S : 0;
		spec->size = (uint32_t[]){ 8192, 4096, 256 }[_i / 4];
	}
	if (_i & 2)
		use_opafm_buffers();
	trial_run(trial, 2000);

	const struct deadlock *deadlock = simulation_deadlock(trial->simulation);
	uint64_t delivered = simulation_delivered(trial->simulation), discards = 0;

	ck_assert_uint_eq(deadlock->length, 5);
	for (size_t i = 0; i < 5; i++) {
		ck_assert_uint_eq(deadlock->steps[i].port->number, 47);
		ck_assert_ptr_eq(deadlock->steps[i].port->end->peer->node,
				 deadlock->steps[(i + 1) % 5].port->node);
		ck_assert_int_eq(trial_flow(trial, i).limit, LIMIT_DEADLOCK);
	}
	trial_run(trial, 8000); /* HoqLife is 4.096 us times 2048 */
	ck_assert_uint_eq(simulation_delivered(trial->simulation), delivered);
	ck_assert_uint_eq(rig_trace_count(trial->rig, "reason="), 0);

	trial_run(trial, 11000);
	ck_assert_uint_eq(simulation_deadlock(trial->simulation)->length, 5);
	ck_assert_uint_gt(rig_trace_count(trial->rig, "reason=head_of_queue"), 0);
	for (char name[] = "sw0"; name[2] < '5'; name[2]++) {
		ck_assert_uint_eq(trial_counter(trial, name, 47, COUNTER_congestion_discards),
				  trial_counter(trial, name, 47, COUNTER_xmit_discards));
		discards += trial_counter(trial, name, 47, COUNTER_xmit_discards);
	}
	ck_assert_uint_gt(discards, 0);
	trial_free(trial);
}

TEST(a_ring_with_one_flow_less_does_not_deadlock)
{
	trial = trial_new("torus:5");
	for (unsigned int i = 0; i < 4; i++)
		trial_add(trial, i, (i + 2) % 5);
	trial_run(trial, 10000);
	ck_assert_uint_eq(simulation_deadlock(trial->simulation)->length, 0);
	for (unsigned int i = 0; i < 4; i++) {
		ck_assert_double_gt(trial_flow(trial, i).gbps, L / 5);
		ck_assert_uint_eq(trial_flow(trial, i).dropped, 0);
	}
	trial_free(trial);
}

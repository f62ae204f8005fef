// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Patterns, rates, drops and repeatability. */
#include "tests/unit/emu/model/fault/traffic.h"
#include "tests/unit/emu/model/timing/trial.h"

static struct trial *trial;

TEST(a_flow_keeps_to_its_rate_and_leaves_the_rest_to_others)
{
	trial = trial_new("star:3");
	trial_add(trial, 0, 2)->rate = 20 * NS_PER_S;
	trial_add(trial, 1, 2);
	trial_run(trial, 2000);
	expect_rate(trial, 0, 20);
	expect_rate(trial, 1, L - 20);
	ck_assert_int_eq(trial_flow(trial, 0).limit, LIMIT_NONE);
	trial_free(trial);
}

TEST(flows_of_one_host_take_turns)
{
	trial = trial_new("star:4");
	for (unsigned int to = 1; to < 4; to++)
		trial_add(trial, 0, to);
	trial_run(trial, 1000);
	for (size_t i = 0; i < 3; i++) {
		expect_rate(trial, i, L / 3);
		ck_assert_ptr_eq(trial_flow(trial, i).holder, trial_host(trial, 0));
	}
	trial_free(trial);
}

TEST(alltoall_has_a_flow_for_each_host_and_reaches_all_alike)
{
	trial = trial_new("star:6");
	ck_assert_uint_eq(
		flow_spec_count(trial->rig->fabric, trial_pattern(trial, PATTERN_ALLTOALL)), 6);
	trial_run(trial, 1000);
	for (unsigned int i = 0; i < 6; i++) {
		ck_assert_ptr_null(trial_flow(trial, i).to);
		expect_rate(trial, i, L);
		expect_near(trial_port(trial, "sw0", 1 + i).utilization, 1, 1);
		ck_assert_uint_eq(flows_using(simulation_flows(trial->simulation),
					      rig_port(trial->rig, "sw0", 1 + i))
					  ->count,
				  5);
	}
	trial_free(trial);
}

static uint64_t digest(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < flows_count(simulation_flows(trial->simulation)); i++) {
		struct flow_result flow = trial_flow(trial, i);

		sum = (sum * 31 + flow.delivered) * 31 + flow.latency_ns + flow.limit;
	}
	for_all_ports(trial->rig, port) sum =
		sum * 31 + trial_counter(trial, port->node->name, port->number, COUNTER_xmit_wait);
	return sum;
}

TEST(the_seed_alone_decides_however_a_run_is_sliced_and_read)
{
	trial = trial_new("fattree:16,leaf=4,radix=8");
	trial_pattern(trial, PATTERN_PERMUTATION);
	trial_pattern(trial, PATTERN_ALLTOALL)->rate = 10 * NS_PER_S;
	trial_run(trial, 200);

	uint64_t whole = digest();

	trial_run(trial, 0);
	for (uint64_t until = 0; until <= 200000; until += 12500)
		while (!simulation_run(trial->simulation, until, 997))
			digest();
	ck_assert_uint_eq(digest(), whole);
	trial->seed++;
	trial_run(trial, 200);
	ck_assert_uint_ne(digest(), whole);
	trial_free(trial);
}

static void unroute(void)
{
	rig_node(trial->rig, "sw1")->sw->lft[trial_host(trial, 4)->lid] = LFT_NO_ROUTE;
}

static void unplug_source(void)
{
	link_hold(trial_host(trial, 0), HOLD_UNPLUGGED);
}

static void foreign_key(void)
{
	trial->specs[0].pkey = 0x8005;
}

static void key_of_source_only(void)
{
	foreign_key();
	port_own_tables(trial_host(trial, 0))->pkeys[3] = 0x8005;
}

static void shrink_mtu(void)
{
	trial->specs[0].size = 4096;
	port_own_tables(rig_port(trial->rig, "sw0", 47))->vl_mtu[0] = 2048;
}

static void use_management_sl(void)
{
	trial->specs[0].sl = 15;
}

static const struct {
	void (*cause)(void);
	const char *reason, *node;
	unsigned int port;
	enum counter counter;
} obstacles[] = {
	{ unroute, "no_route", "sw1", 48, COUNTER_rcv_switch_relay_errors },
	{ unplug_source, "port_down", "host0", 1, COUNTER_xmit_discards },
	{ foreign_key, "pkey_outbound", "host0", 1, COUNTER_xmit_constraint_errors },
	{ key_of_source_only, "pkey_inbound", "host4", 1, COUNTER_rcv_constraint_errors },
	{ shrink_mtu, "mtu", "sw0", 47, COUNTER_xmit_discards },
	{ use_management_sl, "no_vl", "host0", 1, COUNTER_xmit_discards },
};

LOOP_TEST(a_flow_is_dropped_where_a_packet_would_be, ARRAY_SIZE(obstacles))
{
	trial = trial_new(TWO_SWITCHES);
	trial_add(trial, 0, 4);
	obstacles[_i].cause();
	trial_run(trial, 100);

	struct flow_result flow = trial_flow(trial, 0);

	ck_assert_uint_eq(flow.delivered, 0);
	ck_assert_uint_gt(flow.dropped, 100);
	ck_assert_int_eq(flow.limit, LIMIT_DROPPED);
	ck_assert_str_eq(flow.drop_reason->name, obstacles[_i].reason);
	ck_assert_ptr_eq(flow.holder, rig_port(trial->rig, obstacles[_i].node, obstacles[_i].port));
	ck_assert_uint_eq(
		trial_counter(trial, obstacles[_i].node, obstacles[_i].port, obstacles[_i].counter),
		flow.dropped);
	ck_assert_uint_eq(rig_trace_count(trial->rig, obstacles[_i].reason), 1);
	trial_free(trial);
}

TEST(the_size_follows_the_mtu_of_the_path)
{
	trial = trial_new(TWO_SWITCHES);
	port_own_tables(rig_port(trial->rig, "sw1", 1))->vl_mtu[0] = 2048;
	trial_add(trial, 0, 4);
	trial_run(trial, 500);
	expect_rate(trial, 0, 100.0 * 2048 / 2072);
	trial_free(trial);
}

TEST(faults_drop_and_delay_a_flow_and_are_not_used_up)
{
	trial = trial_new(TWO_SWITCHES);

	struct traffic faults = { .faults = faults_new(trial->rig->fabric) };
	struct fault *once = traffic_fault(&faults, "drop host0 count 1");

	traffic_fault(&faults, "drop sw0/47 direction out probability 0.25");
	traffic_fault(&faults, "delay host4 direction in time 1us");
	trial_add(trial, 0, 4);
	trial_run(trial, 10000);
	expect_near(trial_flow(trial, 0).gbps, 0.75 * L, 2);
	ck_assert_uint_eq(trial_flow(trial, 0).latency_ns, 1872);
	ck_assert_uint_eq(once->hits, 0);
	faults_free(faults.faults);
	trial_free(trial);
}

TEST(a_link_that_goes_down_in_a_run_discards_what_waits_for_it)
{
	trial = trial_new(TWO_SWITCHES);
	trial_add(trial, 0, 4);
	trial_add(trial, 1, 5);
	trial_run(trial, 100);
	link_disconnect(rig_port(trial->rig, "sw0", 47));
	simulation_run(trial->simulation, 200000, UINT_MAX);

	struct flow_result flow = trial_flow(trial, 0);

	expect_near(flow.gbps, L / 4, 3);
	ck_assert_uint_le(flow.sent - flow.delivered - flow.dropped, 1);
	ck_assert_str_eq(flow.drop_reason->name, "port_down");
	trial_free(trial);
}

static void expect_problem(struct flow_spec spec, const char *text)
{
	char *problem = flow_spec_problem(trial->rig->fabric, &spec);

	ck_assert_pstr_eq(problem, text);
	free(problem);
}

TEST(what_cannot_run_is_refused)
{
	trial = trial_new("star:3");

	struct port *a = trial_host(trial, 0), *b = trial_host(trial, 1);

	expect_problem((struct flow_spec){ PATTERN_PAIR, a, b, .rate = 100 * NS_PER_S }, NULL);
	expect_problem((struct flow_spec){ PATTERN_PAIR, a, a },
		       "a flow from host0 to itself would cross no link");
	expect_problem((struct flow_spec){ PATTERN_INCAST, .to = a->end->peer },
		       "sw0 is a switch, and flows run between hosts");
	expect_problem((struct flow_spec){ PATTERN_SHIFT, .shift = 6 },
		       "among 3 hosts, a shift by 6 has each send to itself");
	expect_problem((struct flow_spec){ PATTERN_ALLTOALL, .size = 10241 },
		       "a packet holds at most 10240 bytes, not 10241");
	set_lanes(b, 1);
	expect_problem((struct flow_spec){ PATTERN_PERMUTATION, .rate = 26 * NS_PER_S },
		       "26 Gb/s is above the rate of host1's link, 25 Gb/s");
	trial_free(trial);
}

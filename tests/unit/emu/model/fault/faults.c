/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Each fault, on a star where host0 sends to host1 through ports 1 and 2. */
#include "tests/unit/emu/model/fault/traffic.h"

static struct traffic *traffic;

static struct fault *set_up(const char *fault, uint64_t seed)
{
	traffic = traffic_new(rig_new_active("star:2", seed));
	rig_trace_enable(traffic->rig, "hfi1_fault_*");
	return traffic_fault(traffic, fault);
}

static void emit(unsigned int count)
{
	traffic_send(traffic, "host0", "host1", count);
}

static void advance(uint64_t milliseconds)
{
	fabric_advance(traffic->rig->fabric, milliseconds * NS_PER_MS);
}

static uint64_t counter(const char *node, int port, enum counter which)
{
	return port_counter(rig_port(traffic->rig, node, port), which);
}

static void expect_arrivals(const char *expected)
{
	char digits[ARRIVALS_MAX + 1] = "";

	for (unsigned int i = 0; i < traffic->count; i++)
		digits[i] = '0' + traffic->numbers[i];
	ck_assert_str_eq(digits, expected);
}

static void expect_traced(const char *text, unsigned int count)
{
	ck_assert_msg(rig_trace_count(traffic->rig, text) == count, "%s", rig_trace(traffic->rig));
}

static const char *const outcomes[][2] = {
	{ "drop sw0/1", "" },
	{ "drop sw0/1 count 2", "234" },
	{ "drop sw0/1 skip 1 count 2", "034" },
	{ "drop sw0/1 direction out", "01234" },
	{ "drop sw0/2 direction out count 1", "1234" },
	{ "drop host1 direction rx probability 0", "01234" },
	{ "drop host0 opcode ud_send_only probability 100%", "" },
	{ "drop host0 opcode 0x11", "01234" },
	{ "drop host0 attribute 0", "01234" },
	{ "corrupt host0 skip 4", "0123" },
	{ "duplicate sw0/2 skip 1 count 2", "0112234" },
	{ "reorder sw0/2", "1032" },
	{ "reorder sw0/2 skip 1 count 1", "02134" },
	{ "delay sw0/2 count 1", "1234" },
};

LOOP_TEST(a_fault_strikes_the_packets_it_selects, ARRAY_SIZE(outcomes))
{
	struct fault *fault = set_up(outcomes[_i][0], 0);

	emit(5);
	expect_arrivals(outcomes[_i][1]);
	fault_delete(fault);
	ck_assert_ptr_null(rig_port(traffic->rig, "sw0", 2)->end->filter);
	traffic_free(traffic);
}

TEST(a_drop_is_counted_and_traced)
{
	set_up("drop host0 count 1", 0);
	traffic_fault(traffic, "drop host1 count 2");
	emit(4);
	expect_arrivals("3");
	expect_traced("node=host0 port=1 reason=fault_out slid=0x1 dlid=0x2", 1);
	expect_traced("node=host1 port=1 reason=fault_in", 2);
	expect_traced("hfi1_fault_opcode: [0000:18:00.0] qpn 0x2 opcode 0x64", 1);
	expect_traced("hfi1_fault_packet: [0000:18:00.0] ctxt 2 eflags 0x0 hlen 28 tlen 96", 2);
	ck_assert_uint_eq(counter("host0", 1, COUNTER_xmit_discards), 1);
	ck_assert_uint_eq(counter("host1", 1, COUNTER_rcv_errors), 2);
	traffic_free(traffic);
}

static const struct {
	const char *fault;
	uint64_t flags;
} forced[] = {
	{ "corrupt host0", 0x8000000000000000 },
	{ "corrupt sw0/1 rhf ecc", 0x2000000000000000 },
	{ "corrupt sw0/1 rhf len,tid", 0x1800000000000000 },
	{ "corrupt sw0/1 rhf dc,dc_unc,k_hdr_len", 0x00e0000000000000 },
	{ "corrupt sw0/1 rhf flow_seq,flow_gen", 0x0600000000000000 },
	{ "corrupt sw0/1 rhf 0x0100000000000000", 0x0100000000000000 },
};

LOOP_TEST(damage_shows_in_the_rhf_and_at_the_damaged_link_alone, ARRAY_SIZE(forced))
{
	char flags[32];

	set_up(forced[_i].fault, 0);
	rig_trace_enable(traffic->rig, "hfi1_rcvhdr");
	emit(1);
	snprintf(flags, sizeof(flags), "eflags 0x%jx etype", (uintmax_t)forced[_i].flags);
	expect_traced(flags, 1);
	expect_traced("node=host1 port=1 reason=rhf_error", 1);
	ck_assert_uint_eq(counter("sw0", 1, COUNTER_rcv_errors), 1);
	ck_assert_uint_eq(counter("host1", 1, COUNTER_rcv_errors), 0);
	traffic_free(traffic);
}

static uint64_t lossy_run(uint64_t seed)
{
	uint64_t pattern = 0;

	set_up("drop sw0/1 probability 0.25", seed);
	emit(2000);
	ck_assert_uint_gt(traffic->count, 1400);
	ck_assert_uint_lt(traffic->count, 1600);
	for (unsigned int i = 0; i < traffic->count; i++)
		pattern = pattern * 31 + traffic->numbers[i];
	traffic_free(traffic);
	return pattern;
}

TEST(a_seed_repeats_its_losses)
{
	uint64_t first = lossy_run(7);

	ck_assert_uint_eq(lossy_run(7), first);
	ck_assert_uint_ne(lossy_run(8), first);
}

TEST(delayed_packets_keep_their_order_and_are_not_lost_with_the_fault)
{
	struct fault *fault = set_up("delay sw0/1 time 5ms", 0);

	emit(2);
	advance(4);
	emit(2);
	expect_arrivals("");
	advance(1);
	expect_arrivals("01");
	fault_delete(fault);
	advance(0);
	expect_arrivals("0123");
	traffic_free(traffic);
}

TEST(more_delayed_packets_than_a_queue_holds_all_arrive)
{
	set_up("delay sw0/1", 0);
	emit(20000);
	advance(10);
	ck_assert_uint_eq(traffic->count, 20000);
	traffic_free(traffic);
}

TEST(delayed_packets_are_bounded)
{
	set_up("delay sw0/1", 0);
	traffic->faults->held_bytes = (256 << 20) - 1000;
	traffic->size = 600;
	emit(2);
	expect_traced("node=sw0 port=1 reason=fault_overflow", 1);
	traffic_free(traffic);
}

TEST(faults_of_one_port_act_in_turn)
{
	set_up("reorder sw0/1 time 3ms", 0);
	traffic_fault(traffic, "duplicate sw0/1");
	traffic_fault(traffic, "drop sw0/1 count 1");
	emit(3);
	expect_arrivals("100");
	advance(3);
	expect_arrivals("10022");
	traffic_free(traffic);
}

TEST(a_duplicate_in_a_forwarding_loop_ends)
{
	traffic = traffic_new(rig_new_active(NULL, 0));
	rig_node(traffic->rig, "sw0")->sw->lft[3] = rig_node(traffic->rig, "sw1")->sw->lft[3] = 47;
	traffic_fault(traffic, "duplicate sw0/47");
	traffic_send(traffic, "host0", "host2", 1);
	expect_traced("reason=forwarding_loop", 2);
	traffic_free(traffic);
}

/* Each round through a delay is a new journey. Unchecked, these reach millions of packets. */
static void expect_loop_to_die_out(void)
{
	for (int round = 0; round < 200; round++) {
		advance(1);
		ck_assert_uint_lt(counter("sw0", 47, COUNTER_xmit_packets), 10000);
	}
	ck_assert_uint_eq(traffic->faults->held_bytes, 0);
	ck_assert_uint_gt(rig_trace_count(traffic->rig, "reason=forwarding_loop"), 0);
	traffic_free(traffic);
}

TEST(a_delayed_duplicate_in_a_forwarding_loop_ends)
{
	traffic = traffic_new(rig_new_active(NULL, 0));
	rig_node(traffic->rig, "sw0")->sw->lft[3] = rig_node(traffic->rig, "sw1")->sw->lft[3] = 47;
	traffic_fault(traffic, "duplicate sw0/47 direction out");
	traffic_fault(traffic, "delay sw0/47 time 1ms");
	traffic_send(traffic, "host0", "host2", 1);
	expect_loop_to_die_out();
}

static void set_group(uint64_t ports)
{
	switch_reserve_mft(rig_node(traffic->rig, "sw0")->sw, 1)[0][0] = ports;
	switch_reserve_mft(rig_node(traffic->rig, "sw1")->sw, 1)[0][0] = ports;
}

TEST(a_delayed_multicast_loop_ends)
{
	traffic = traffic_new(rig_new_active(NULL, 0));
	link_connect(rig_port(traffic->rig, "sw0", 46), rig_port(traffic->rig, "sw1", 46));
	fabric_settle(traffic->rig->fabric);
	set_group(UINT64_C(7) << 46);
	traffic_fault(traffic, "delay sw0/46 time 1ms");
	traffic_fault(traffic, "delay sw0/47 time 1ms");
	traffic_fault(traffic, "delay sw0/48 time 1ms");
	traffic_send_to_lid(traffic, rig_port(traffic->rig, "host0", 1), LID_MULTICAST_BASE);
	expect_loop_to_die_out();
}

TEST(equal_multicast_packets_are_not_taken_for_a_loop)
{
	traffic = traffic_new(rig_new_active(NULL, 0));
	set_group(BIT(1) | BIT(47));
	traffic_fault(traffic, "delay sw0/47 time 1ms");
	traffic_fault(traffic, "duplicate sw1/47");
	for (int i = 0; i < 500; i++) {
		traffic->sent = 0;
		traffic_send_to_lid(traffic, rig_port(traffic->rig, "host0", 1),
				    LID_MULTICAST_BASE);
	}
	advance(1);
	ck_assert_uint_eq(traffic->count, 1000);
	traffic_free(traffic);
}

TEST(a_link_flaps_so_often)
{
	set_up("flap host1 period 100ms time 30ms count 3", 0);

	const struct port *port = rig_port(traffic->rig, "sw0", 2);

	for (int round = 0; round < 3; round++) {
		advance(29);
		ck_assert_uint_eq(port->state, PORT_DOWN);
		advance(1);
		ck_assert_uint_eq(port->state, PORT_ACTIVE);
		advance(70);
	}
	advance(1000);
	ck_assert_uint_eq(port_counter(port, COUNTER_link_downed), 3);
	traffic_fault(traffic, "flap host1");
	faults_clear(traffic->faults);
	advance(0);
	ck_assert_uint_eq(port->state, PORT_ACTIVE);
	traffic_free(traffic);
}

TEST(a_switch_reboots_without_its_tables)
{
	set_up("reboot sw0 time 50ms", 0);

	struct node *sw = rig_node(traffic->rig, "sw0");

	port_set_is_sm(rig_port(traffic->rig, "host0", 1), true);
	ck_assert_uint_eq(rig_port(traffic->rig, "host1", 1)->state, PORT_DOWN);
	advance(50);
	ck_assert(sw->ports[2].state == PORT_INIT && sw->ports[0].lid == 0);
	ck_assert_uint_eq(switch_lookup(sw->sw, 2), LFT_NO_ROUTE);
	port_set_is_sm(rig_port(traffic->rig, "host0", 1), false);
	advance(0);
	emit(1);
	expect_arrivals("0");
	ck_assert(sw->ports[0].lid == 3 && sw->ports[0].sm_lid == 1);
	traffic_free(traffic);
}

TEST(a_counter_ramps_to_its_end)
{
	set_up("ramp sw0/1 counter symbol_errors rate 5 count 12", 0);
	advance(2000);
	ck_assert_uint_eq(counter("sw0", 1, COUNTER_symbol_errors), 10);
	advance(5000);
	ck_assert_uint_eq(counter("sw0", 1, COUNTER_symbol_errors), 12);
	ck_assert_uint_eq(model_next_deadline(&traffic->rig->fabric->model), TIME_NEVER);
	traffic_free(traffic);
}

TEST(an_errno_goes_to_one_call_of_one_host)
{
	set_up("errno host1 call open device umad error emfile skip 1 count 1", 0);
	ck_assert_int_eq(faults_errno(traffic->faults, 0, "umad", "open"), 0);
	ck_assert_int_eq(faults_errno(traffic->faults, 1, "hfi1", "open"), 0);
	ck_assert_int_eq(faults_errno(traffic->faults, 1, "umad", "read"), 0);
	for (int i = 0; i < 3; i++)
		ck_assert_int_eq(faults_errno(traffic->faults, 1, "umad", "open"), i == 1 ? 24 : 0);
	traffic_free(traffic);
}

static const char *const refused[][2] = {
	{ "melt sw0/1", "no fault is called 'melt'; there are: drop corrupt" },
	{ "drop sw9/1", "no node is called \"sw9\"" },
	{ "drop sw0/49", "sw0 has no port 49" },
	{ "drop sw0/9", "sw0/9 has no cable" },
	{ "drop sw0/0", "sw0/0 has no cable" },
	{ "drop sw0", "name one of its ports" },
	{ "drop sw0/1 probability 1.01", "probability '1.01' is not a number from 0 to 1" },
	{ "drop sw0/1 probability -0.5", "is not a number from 0 to 1" },
	{ "drop sw0/1 probability nan", "is not a number from 0 to 1" },
	{ "drop sw0/1 probability 0,5", "is not a number from 0 to 1" },
	{ "drop sw0/1 probability 101%", "is not a number from 0 to 1" },
	{ "drop sw0/1 probability", "probability needs a value" },
	{ "drop sw0/1 count 1 count 2", "count is given twice" },
	{ "drop sw0/1 count 0", "count '0' is not" },
	{ "drop sw0/1 time 1s", "a drop fault has no 'time'; it takes: probability count" },
	{ "drop sw0/1 direction up", "is not one of out tx in rx both" },
	{ "drop sw0/1 opcode 256", "opcode '256' is not" },
	{ "corrupt sw0/1 rhf 0x1", "is not a mask of bits 53 to 63" },
	{ "corrupt sw0/1 rhf icrc,", "is not a mask" },
	{ "delay sw0/1 time 1e9s", "is not a time up to a day" },
	{ "flap sw0/1 period 1s time 1s", "longer than the time spent down" },
	{ "flap sw0/1 period 0", "the period must be 1ms or more" },
	{ "silent sw0/1", "no node is called" },
	{ "reboot host0", "host0 is not a switch" },
	{ "ramp sw0/1", "this fault needs 'counter'" },
	{ "errno sw0 call open error EIO", "no program runs there" },
	{ "errno host0 call open error EWHAT", "is not an errno" },
};

LOOP_TEST(a_bad_fault_is_refused_and_changes_nothing, ARRAY_SIZE(refused))
{
	char *error;

	traffic = traffic_new(rig_new_active("star:2", 0));
	ck_assert_ptr_null(traffic_try_fault(traffic, refused[_i][0], &error));
	ck_assert_msg(strstr(error, refused[_i][1]), "%s", error);
	free(error);
	emit(1);
	expect_arrivals("0");
	ck_assert_uint_eq(traffic_fault(traffic, "busy sw0")->id, 1);
	traffic_free(traffic);
}

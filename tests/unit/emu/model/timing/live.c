// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Real packets on a wire that is 1000 times slower: a nanosecond of it is a microsecond. */
#include "emu/model/timing/live.h"
#include "emu/model/routing/routing.h"
#include "hfi/driver/management.h"
#include "tests/unit/emu/model/fault/traffic.h"
#include "tests/unit/emu/model/timing/trial.h"
#include "tests/unit/mad/sma/console.h"

static struct trial *trial;
static struct traffic *traffic;
static struct fabric *fabric;

static void set_up(void)
{
	trial = trial_new(TWO_SWITCHES);
	traffic = traffic_new(trial->rig);
	traffic->size = 8192;
	fabric = trial->rig->fabric;
}

static void tear_down(void)
{
	live_stop(fabric);
	traffic_free(traffic);
	free(trial);
}

/* Sends as fast as it may. */
struct source {
	struct work work;
	struct sender *sender;
	struct port *from, *to;
	uint8_t sc;
};

static void send_more(struct work *work)
{
	static const uint8_t payload[8192];
	struct source *source = container_of(work, struct source, work);
	struct packet packet;

	packet_from_mad(&packet,
			&(struct mad_datagram){ payload, sizeof(payload), .slid = source->from->lid,
						.dlid = source->to->lid, .sc = source->sc,
						.destination_qpn = 2, .pkey = PKEY_DEFAULT });
	packet.sender = source->sender;
	while (sender_may_send(source->sender))
		hfi_send(source->from, &packet);
}

static void wake(void *source)
{
	model_defer(&fabric->model, &((struct source *)source)->work);
}

static void start_source(struct source *source, unsigned int from, unsigned int to)
{
	*source = (struct source){ { send_more },
				   sender_new(wake, source),
				   trial_host(trial, from),
				   trial_host(trial, to) };
	wake(source);
}

static uint64_t counter(unsigned int host, enum counter which)
{
	return port_counter(trial_host(trial, host), which);
}

/* A datagram has 32 bytes of headers: 1028 flits, three cables and two switches are 873 ns. */
TEST(a_packet_takes_its_time_and_the_next_follows_it_closely)
{
	set_up();
	live_start(fabric, 1000);
	fabric_advance(fabric, NS_PER_S);
	traffic_send(traffic, "host0", "host4", 2);
	fabric_advance(fabric, 870 * NS_PER_US);
	ck_assert_uint_eq(traffic->count, 0);
	fabric_advance(fabric, 30 * NS_PER_US);
	ck_assert_uint_eq(traffic->count, 1);
	fabric_advance(fabric, 628 * NS_PER_US);
	ck_assert_uint_eq(traffic->count, 1);
	fabric_advance(fabric, 30 * NS_PER_US);
	ck_assert_uint_eq(traffic->count, 2);
	ck_assert_uint_eq(traffic->numbers[1], 1);
	ck_assert_uint_eq(port_counter(rig_port(trial->rig, "sw1", 48), COUNTER_rcv_packets), 2);
	fabric_advance(fabric, NS_PER_S);
	ck_assert_uint_eq(model_next_deadline(&fabric->model), TIME_NEVER);
	tear_down();
}

TEST(a_sender_competes_with_a_flow_and_has_the_link_again_when_that_stops)
{
	struct source source;

	set_up();
	live_start(fabric, 1000);
	fabric_advance(fabric, 100 * NS_PER_S);
	start_source(&source, 0, 4);

	struct flows *flows = flows_start(fabric->model.wire, trial_add(trial, 1, 4), 1, 0);

	fabric_advance(fabric, NS_PER_S);
	expect_near(traffic->count, 1e6 / 658 / 2, 1);
	expect_near(flows_result(flows, 0).gbps, L / 2, 1);
	expect_near(counter(0, COUNTER_xmit_wait), 1e6 / 0.64 / 2, 2);
	expect_near(counter(4, COUNTER_rcv_packets), 1e6 / 658, 1);
	ck_assert_ptr_eq(flows_result(flows, 0).holder, rig_port(trial->rig, "sw0", 47));
	flows_stop(flows);
	traffic->count = 0;
	fabric_advance(fabric, NS_PER_S);
	expect_near(traffic->count, 1e6 / 658, 1);
	ck_assert(LIST_EMPTY(&fabric->model.wire->users));
	sender_close(source.sender);
	tear_down();
}

/* 300 packets are 200 ms. The answer takes 2 KiB four times, and a packet's wait or two. */
TEST(vl15_overtakes_the_data_that_waits)
{
	set_up();
	live_start(fabric, 1000);
	traffic_send(traffic, "host0", "host4", 300);

	struct console *console = console_new(trial->rig, OPA);
	struct packet packet;

	packet_from_mad(&packet, &(struct mad_datagram){ console->data, MAD_SIZE_IB,
							 .slid = trial_host(trial, 0)->lid,
							 .dlid = trial_host(trial, 4)->lid,
							 .sc = SC_MANAGEMENT, .pkey = 0xffff });
	hfi_send(trial_host(trial, 0), &packet);
	fabric_advance(fabric, 3 * NS_PER_MS);
	ck_assert_uint_eq(port_vl_counter(trial_host(trial, 4), COUNTER_rcv_packets, 15), 1);
	ck_assert_uint_lt(traffic->count, 5);
	console_leave(console);
	tear_down();
}

TEST(a_packet_goes_round_a_loop_until_the_loop_is_gone)
{
	set_up();
	live_start(fabric, 1000);
	rig_node(trial->rig, "sw1")->sw->lft[trial_host(trial, 4)->lid] = 47;
	traffic->size = 64;
	traffic_send(traffic, "host0", "host4", 1);
	fabric_advance(fabric, NS_PER_S);
	expect_near(port_counter(rig_port(trial->rig, "sw0", 47), COUNTER_xmit_packets), 1e6 / 210,
		    1);
	rig_node(trial->rig, "sw1")->sw->lft[trial_host(trial, 4)->lid] = 1;
	fabric_advance(fabric, NS_PER_MS);
	ck_assert_uint_eq(traffic->count, 1);
	ck_assert_uint_eq(rig_trace_count(trial->rig, "reason="), 0);
	tear_down();
}

TEST(a_multicast_reaches_each_member_once)
{
	struct static_path group;

	set_up();
	for (unsigned int host = 0; host < 8; host++)
		ck_assert_int_eq(routing_join(trial_host(trial, host),
					      (uint8_t[16]){ 0xff, 0x12, [15] = 1 }, &group),
				 0);
	live_start(fabric, 1000);
	for (unsigned int i = 0; i < 20; i++)
		traffic_send_to_lid(traffic, trial_host(trial, 0), group.dlid);
	fabric_advance(fabric, NS_PER_S);
	ck_assert_uint_eq(traffic->count, 140);
	tear_down();
}

TEST(faults_and_a_pulled_cable_give_their_credits_back)
{
	set_up();
	live_start(fabric, 1000);
	traffic_fault(traffic, "drop sw1/48 direction in count 20");
	traffic_fault(traffic, "delay sw0/47 direction out time 5ms");
	traffic_send(traffic, "host0", "host4", 50);
	fabric_advance(fabric, NS_PER_S);
	ck_assert_uint_eq(traffic->count, 30);
	faults_clear(traffic->faults);

	set_lanes(trial_host(trial, 4), 1);
	traffic_send(traffic, "host0", "host4", 50);
	fabric_advance(fabric, 20 * NS_PER_MS);
	link_hold(trial_host(trial, 4), HOLD_UNPLUGGED);
	fabric_advance(fabric, NS_PER_S);
	ck_assert_uint_eq(rig_trace_count(trial->rig, "reason=port_down") +
				  rig_trace_count(trial->rig, "reason=no_route") + traffic->count,
			  80);
	for_all_ports(trial->rig, port)
		ck_assert_uint_eq(wire_port(fabric->model.wire, port)->lanes[0].units_out, 0);
	tear_down();
}

LOOP_TEST(lifetimes_discard_real_packets, 3)
{
	static const char *const reasons[] = { "head_of_queue", "switch_lifetime", "vl_stalled" };

	set_up();

	struct port *port = rig_port(trial->rig, "sw0", 2);

	port_own_tables(port)->vl_arbitration[0][0][1] = 0;
	port_own_tables(port)->transmit_queues[0] = (uint8_t[]){ 5, 31, 1 << 5 | 5 }[_i];
	port->node->sw->packet_life = 7;
	live_start(fabric, 1000);
	traffic_send(traffic, "host0", "host1", 3);
	fabric_advance(fabric, NS_PER_S);
	ck_assert_uint_eq(rig_trace_count(trial->rig, reasons[_i]), _i == 2 ? 2 : 3);
	ck_assert_uint_eq(port_vl_counter(port, COUNTER_congestion_discards, 0), 3);
	ck_assert_uint_eq(port_vl_counter(port, COUNTER_xmit_discards, 0), 3);
	tear_down();
}

TEST(marked_packets_bring_becns_that_slow_their_senders)
{
	struct source sources[2];

	set_up();
	enable_congestion_control(trial->rig, true);
	live_start(fabric, 1000);
	start_source(&sources[0], 0, 4);
	start_source(&sources[1], 1, 4);
	fabric_advance(fabric, 2 * NS_PER_S);
	ck_assert_uint_gt(counter(0, COUNTER_rcv_becn), 10);
	expect_near(counter(0, COUNTER_rcv_becn) + counter(1, COUNTER_rcv_becn),
		    counter(4, COUNTER_rcv_fecn), 3);
	/* Without it they would wait for half the time. */
	ck_assert_uint_lt(counter(0, COUNTER_xmit_wait), 2e6 / 0.64 / 10);
	ck_assert_uint_eq(rig_trace_count(trial->rig, "reason="), 0);
	sender_close(sources[0].sender);
	sender_close(sources[1].sender);
	tear_down();
}

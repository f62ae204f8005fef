// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The accelerated way: send queues, entropy, the RSM rule, and their events. */
#include "hfi/chip/queue.h"
#include "tests/unit/hfi/driver/ipoib/station.h"

static struct rig *rig;
static struct station *from, *to;

static void start(const char *events)
{
	rig = rig_new_active(NULL, 0);
	from = station_new(rig, 0, 0, IPOIB_MTU_DEFAULT);
	to = station_new(rig, 3, 0, IPOIB_MTU_DEFAULT);
	station_say(from, "10.0.0.4");
	to->received = 0;
	rig_trace_enable(rig, events);
}

static void post(const char *address, uint8_t port, int count)
{
	struct frame *frame = frame_to(from, address, IPPROTO_UDP, 2000);

	frame->bytes[sizeof(struct iphdr) + 1] = port;
	while (count--)
		station_post(from, frame);
}

TEST(entropy_spreads_flows_over_eight_contexts)
{
	start("hfi1_rcvhdr");
	for (unsigned int port = 0; port < 64; port++) {
		char line[32];

		snprintf(line, sizeof(line), "] ctxt %u ", 152 + ((port >> 3) ^ (port & 7)));

		unsigned int before = rig_trace_count(rig, line);

		post("10.0.0.4", port, 1);
		fabric_settle(rig->fabric);
		ck_assert_uint_eq(rig_trace_count(rig, line), before + 1);
	}
	rig_free(rig);
}

TEST(multicast_goes_to_the_qp_instead)
{
	start("hfi1_rcvhdr");
	rig_trace_enable(rig, "ctxt_rsm_hist");
	station_say(from, "10.0.0.255");
	ck_assert_uint_eq(to->received, 1);
	ck_assert_uint_eq(rig_trace_count(rig, "] ctxt 0 "), 1);
	ck_assert_uint_eq(rig_trace_count(rig, "ctxt_rsm_hist"), 0);
	station_say(from, "10.0.0.4");
	ck_assert_uint_eq(rig_trace_count(rig, "ctxt_rsm_hist"), 1);
	rig_free(rig);
}

TEST(a_packet_fires_the_drivers_events_in_order)
{
	static const char *const events[] = { "hfi1_txq_alloc_tx", "hfi1_flow_switch",
					      "hfi1_tx_consume",   "hfi1_txq_complete",
					      "hfi1_txq_poll",	   "hfi1_tx_produce" };

	start("hfi1_tx");
	post("10.0.0.4", 2, 1);
	fabric_settle(rig->fabric);

	const char *text = rig_trace(rig);

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		ck_assert_msg(text = strstr(text, events[i]), "no %s", events[i]);
	ck_assert_uint_eq(rig_trace_count(rig, "head 0 tail 1 flow"), 2);
	rig_free(rig);
}

TEST(a_full_ring_stops_its_queue_and_loses_nothing)
{
	start("hfi1_txq_full");
	rig_trace_enable(rig, "hfi1_txq_xmit_unstopped");
	post("10.0.0.4", 1, 600);
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(to->received, 600);
	ck_assert_uint_eq(rig_trace_count(rig, "hfi1_txq_full"), 2);
	ck_assert_uint_eq(rig_trace_count(rig, "hfi1_txq_xmit_unstopped"), 2);
	rig_free(rig);
}

static struct queue held;

static bool hold(struct link_filter *filter, struct port *port, enum link_direction direction,
		 const struct packet *packet)
{
	queue_keep(&held, packet);
	return false;
}

TEST(a_stalled_destination_stops_only_its_own_queue)
{
	struct link_filter filter = { hold };

	start("hfi1_txq_queued");
	rig_trace_enable(rig, "hfi1_txq_wakeup");

	struct station *other = station_new(rig, 2, 0, IPOIB_MTU_DEFAULT);

	station_say(from, "10.0.0.3");
	queue_init(&held, QUEUE_CREDITS);
	to->ipoib.port->end->filter = &filter;
	post("10.0.0.4", 1, 2200);
	post("10.0.0.3", 1, 10);
	fabric_settle(rig->fabric);
	ck_assert_uint_le(held.bytes, QUEUE_CREDITS + MTU_MAX);
	ck_assert_uint_eq(rig_trace_count(rig, "hfi1_txq_queued"), 1);
	ck_assert_uint_eq(other->received, 11);

	to->ipoib.port->end->filter = NULL;
	for (; !queue_is_empty(&held); queue_release_first(&held))
		link_resume(to->ipoib.port, LINK_IN, queue_first(&held));
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(rig_trace_count(rig, "hfi1_txq_wakeup"), 1);
	ck_assert_uint_gt(to->received, 1900);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=ipoib_backlog"), 2200 - to->received);
	ck_assert_uint_lt(to->received, 2200);
	rig_free(rig);
}

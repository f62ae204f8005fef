// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Back-pressure, from a QP through faults and parts to a stall. */
#include "emu/model/fabric/egress.h"
#include "emu/model/fault/fault.h"
#include "tests/fuzz/emu/parts.h"
#include "tests/unit/hfi/driver/verbs/peer.h"

#define SOON (10 * NS_PER_MS)
#define MIB (1 << 20)
#define BULK_WRITES 5 /* of PEER_MEMORY each: more than a delay has credit for */

struct stream_of_writes {
	struct peer *from, *to;
};

static struct parts *start(const char *placement, uint32_t count)
{
	struct parts *parts = parts_new(1);

	parts->datagram_size = DATAGRAM_MAX;
	for (uint32_t i = 0; i < count; i++)
		parts_start(parts, i, NULL, placement);
	parts_advance(parts, SOON);
	return parts;
}

static struct rig *rig_of(struct parts *parts, const char *node)
{
	struct test_part *first = parts->part;

	return parts->part[cables_part_of(first->cables, rig_node(first->rig, node))].rig;
}

/* UC, since nothing but the fabric holds it back, and nothing makes up for a loss. */
static struct stream_of_writes connect_hosts(struct parts *parts, const char *from, const char *to)
{
	struct stream_of_writes writes = { peer_new(rig_of(parts, from), from, IBV_QPT_UC),
					   peer_new(rig_of(parts, to), to, IBV_QPT_UC) };

	peers_connect(writes.from, writes.to);
	pattern_fill(writes.from->memory, PEER_MEMORY, 1);
	return writes;
}

static void post(struct stream_of_writes writes, unsigned int count, uint32_t length)
{
	while (count--)
		ck_assert_int_eq(
			peer_transfer(writes.from, writes.to, IBV_WR_RDMA_WRITE, 0, length), 0);
}

static uint64_t bytes_sent(struct stream_of_writes writes)
{
	return writes.from->qp->counters.sent * writes.from->qp->mtu;
}

static void disconnect(struct stream_of_writes writes)
{
	peer_free(writes.from);
	peer_free(writes.to);
}

static void expect_all_to_arrive(struct parts *parts, struct stream_of_writes bulk)
{
	parts_advance(parts, NS_PER_S);
	ck_assert_uint_eq(bytes_sent(bulk), BULK_WRITES * PEER_MEMORY);
	ck_assert_uint_ge(bulk.to->qp->counters.received, bulk.from->qp->counters.sent);
	ck_assert(pattern_matches(bulk.to->memory, PEER_MEMORY, 1));
	for (struct test_part *part = parts->part; part < parts->part + MAX_TEST_PARTS; part++)
		ck_assert(!part->rig || !rig_trace_count(part->rig, "reason="));
}

static void expect_free_way(struct parts *parts, const char *from, const char *to)
{
	struct stream_of_writes other = connect_hosts(parts, from, to);

	post(other, 1, 2 * MIB);
	parts_advance(parts, SOON);
	ck_assert(pattern_matches(other.to->memory, 2 * MIB, 1));
	disconnect(other);
}

/* The QP that goes on shares its adapter, its VL and its first cable with the one that waits. */
static const struct {
	const char *placement, *stalled, *free;
	uint32_t parts;
} stalls[] = {
	{ TWO_PARTS, "host2", "host1", 2 },
	{ "a 10.0.0.1:1 host[01] sw0\nb 10.0.0.2:1 host3 sw1\nc 10.0.0.3:1 host2\n", "host2",
	  "host3", 3 },
};

static void cut_off(struct parts *parts, const char *node, bool is_cut_off)
{
	for (struct test_part *part = parts->part; part < parts->part + MAX_TEST_PARTS; part++)
		if (part->rig == rig_of(parts, node))
			part->is_cut_off = is_cut_off;
}

LOOP_TEST(only_who_sends_towards_a_stall_waits, ARRAY_SIZE(stalls))
{
	struct parts *parts = start(stalls[_i].placement, stalls[_i].parts);
	struct stream_of_writes bulk = connect_hosts(parts, "host0", stalls[_i].stalled);

	cut_off(parts, stalls[_i].stalled, true);
	post(bulk, BULK_WRITES, PEER_MEMORY);
	parts_advance(parts, NS_PER_S);
	expect_free_way(parts, "host0", stalls[_i].free);
	ck_assert_uint_lt(bytes_sent(bulk), 2 * MIB);
	cut_off(parts, stalls[_i].stalled, false);
	expect_all_to_arrive(parts, bulk);
	for_each_port(rig_node(parts->part[0].rig, "sw0"), port)
		ck_assert(!egress_is_waiting(port));
	disconnect(bulk);
	parts_free(parts);
}

static const struct {
	const char *words[4];
	uint64_t in_flight;
} strikes[] = {
	{ { "duplicate", "host0/1", "direction", "out" }, MIB },
	{ { "reorder", "host0/1", "direction", "out" }, MIB },
	{ { "corrupt", "host0/1", "direction", "out" }, MIB },
	{ { "delay", "host0/1", "time", "1ms" }, 18 * MIB },
};

LOOP_TEST(a_fault_that_strikes_keeps_the_back_pressure, ARRAY_SIZE(strikes))
{
	struct parts *parts = start(TWO_PARTS, 2);
	struct stream_of_writes bulk = connect_hosts(parts, "host0", "host2");
	struct faults *faults = parts->part[0].rig->fabric->faults;
	char *error;

	ck_assert_ptr_nonnull(fault_add(faults, 4, strikes[_i].words, &error));
	cut_off(parts, "host2", true);
	post(bulk, BULK_WRITES, PEER_MEMORY);
	parts_advance(parts, NS_PER_S);
	ck_assert_uint_gt(TAILQ_FIRST(&faults->all)->hits, 0);
	ck_assert_uint_lt(bytes_sent(bulk), strikes[_i].in_flight);
	faults_clear(faults);
	cut_off(parts, "host2", false);
	parts_advance(parts, NS_PER_S);
	ck_assert_uint_eq(bytes_sent(bulk), BULK_WRITES * PEER_MEMORY);
	ck_assert_uint_eq(rig_trace_count(parts->part[0].rig, "reason="), 0);
	disconnect(bulk);
	parts_free(parts);
}

LOOP_TEST(a_link_that_goes_down_lets_its_senders_go, ARRAY_SIZE(stalls))
{
	struct parts *parts = start(stalls[_i].placement, stalls[_i].parts);
	struct stream_of_writes bulk = connect_hosts(parts, "host0", stalls[_i].stalled);
	struct rig *rig = parts->part[0].rig;

	cut_off(parts, stalls[_i].stalled, true);
	post(bulk, 1, PEER_MEMORY);
	parts_advance(parts, SOON);
	for (unsigned int number = 47; number <= 48; number++)
		link_hold(rig_port(rig, "sw0", number), HOLD_UNPLUGGED);
	parts_advance(parts, SOON);
	ck_assert_uint_eq(bytes_sent(bulk), PEER_MEMORY);
	ck_assert_uint_gt(port_counter(rig_port(rig, "sw0", 47), COUNTER_xmit_discards) +
				  port_counter(rig_port(rig, "sw0", 48), COUNTER_xmit_discards),
			  0);
	disconnect(bulk);
	parts_free(parts);
}

TEST(a_qp_that_is_reset_waits_no_longer)
{
	struct parts *parts = start(TWO_PARTS, 2);
	struct stream_of_writes bulk = connect_hosts(parts, "host0", "host2");
	struct stream_of_writes next = { bulk.from,
					 peer_new(parts->part[0].rig, "host1", IBV_QPT_UC) };

	cut_off(parts, "host2", true);
	post(bulk, 1, PEER_MEMORY);
	parts_advance(parts, SOON);
	ck_assert_int_eq(peer_modify(bulk.from, IBV_QPS_RESET, 0), 0);
	peers_connect(next.from, next.to);
	post(next, 1, MIB);
	parts_advance(parts, SOON);
	ck_assert(pattern_matches(next.to->memory, MIB, 1));
	peer_free(next.to);
	disconnect(bulk);
	parts_free(parts);
}

/* Part b acknowledges nothing, so what reaches it was sent on credit that was left. */
TEST(management_passes_data_that_waits_for_credit)
{
	struct parts *parts = start(TWO_PARTS, 2);
	struct stream_of_writes bulk = connect_hosts(parts, "host0", "host2");
	struct port *from = bulk.from->port, *to = bulk.to->port;
	static const uint8_t mad[MTU_MANAGEMENT];
	struct packet smp;

	post(bulk, 1, PEER_MEMORY);
	fabric_settle(parts->part[0].rig->fabric);
	packet_begin(&smp, &(struct packet_route){ to->lid, from->lid, PKEY_DEFAULT,
						   .sc = SC_MANAGEMENT });
	packet_finish(&smp, mad, sizeof(mad), NULL);
	link_transmit(from, &smp);
	parts->part[1].is_mute = true;
	parts_advance(parts, SOON);
	ck_assert_uint_lt(bytes_sent(bulk), MIB);
	ck_assert_uint_eq(port_vl_counter(to, COUNTER_rcv_packets, 15), 1);
	disconnect(bulk);
	parts_free(parts);
}

TEST(parts_that_stop_each_other_in_a_loop_recover_with_the_routes)
{
	struct parts *parts = start(TWO_PARTS, 2);
	struct stream_of_writes bulk = connect_hosts(parts, "host0", "host2");
	uint8_t *entry = &rig_node(parts->part[1].rig, "sw1")->sw->lft[bulk.to->port->lid];
	uint8_t right = *entry;

	*entry = 47;
	post(bulk, 1, PEER_MEMORY);
	parts_advance(parts, SOON);
	expect_free_way(parts, "host0", "host3");
	*entry = right;
	parts_advance(parts, 10 * NS_PER_S);
	ck_assert_uint_eq(bytes_sent(bulk), PEER_MEMORY);
	expect_free_way(parts, "host0", "host2");
	disconnect(bulk);
	parts_free(parts);
}

TEST(payload_that_is_held_outlasts_the_ring)
{
	static uint8_t piece[STREAM_IN_SIZE / 4];
	struct stream stream;
	struct batch *held = NULL;

	stream_open(&stream, STREAM_IN_SIZE / 2);
	for (int i = 1; i <= 5; i++) {
		ck_assert(stream_store(&stream, stream.received, memset(piece, i, sizeof(piece)),
				       sizeof(piece)));
		ck_assert_int_eq(*stream_peek(&stream, 1), i);
		held = held ?: batch_hold(stream.in);
		stream.consumed = stream.received;
	}
	ck_assert_int_eq(held->bytes[0], 1);
	batch_drop(held);
	stream_close(&stream);
}

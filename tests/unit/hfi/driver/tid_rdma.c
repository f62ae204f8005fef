// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* TID RDMA between two adapters: what qualifies, recovery, scarcity and errors. */
#include "hfi/driver/tidrdma/state.h"
#include "tests/unit/hfi/driver/verbs/pair.h"

#define PAGE TID_PAGE
#define SEGMENT SEGMENT_BYTES
#define MTU_8192 6

static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ };

static void offer_tid_rdma(struct peer *peer, uint8_t mtu)
{
	peer->qp->verbs->tid_rdma = true;
	qp_reset(peer->qp);
	peer->settings.path_mtu = mtu;
}

/* The first packet starts the negotiation. */
static void connect_and_negotiate(struct peer *a, struct peer *b)
{
	peers_connect(a, b);
	ck_assert_int_eq(peer_transfer(a, b, IBV_WR_RDMA_WRITE, 0, 0), 0);
	fabric_settle(a->rig->fabric);
	expect_completion(a->send_cq, 0, IBV_WC_SUCCESS);
	expect_empty(a->send_cq);
	expect_empty(b->send_cq);
}

static struct pair *negotiated_pair(uint64_t seed, uint8_t mtu)
{
	struct pair *pair = pair_with_lids(IBV_QPT_RC, seed, false);

	offer_tid_rdma(pair->a, mtu);
	offer_tid_rdma(pair->b, mtu);
	connect_and_negotiate(pair->a, pair->b);
	pair->from_a.seen = pair->from_b.seen = 0;
	rig_trace_enable(pair->rig, "input_ibhdr");
	return pair;
}

static struct peer *source_of(struct pair *pair, enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_RDMA_READ ? pair->b : pair->a;
}

static struct peer *sink_of(struct pair *pair, enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_RDMA_READ ? pair->a : pair->b;
}

static void start(struct pair *pair, enum ibv_wr_opcode opcode, size_t offset, uint32_t length)
{
	pattern_fill(source_of(pair, opcode)->memory + offset, length, offset);
	ck_assert_int_eq(peer_transfer(pair->a, pair->b, opcode, offset, length), 0);
	pair_settle(pair);
}

static void expect_done(struct pair *pair, enum ibv_wr_opcode opcode, size_t offset,
			uint32_t length)
{
	const uint8_t *landed = sink_of(pair, opcode)->memory + offset;

	ck_assert_uint_eq(expect_completion(pair->a->send_cq, offset, IBV_WC_SUCCESS).byte_len,
			  length);
	ck_assert(pattern_matches(landed, length, offset) && is_blank(landed + length, PAGE));
}

static void expect_nothing_held(const struct peer *peer)
{
	for (int number = 0; number < HFI_KERNEL_CONTEXTS; number++) {
		const struct tid_context *context = peer->qp->verbs->tid_contexts[number];

		ck_assert(!context || (!context->flows_taken && !context->pairs_taken &&
				       TAILQ_EMPTY(&context->waiting)));
	}
}

static void finish(struct pair *pair)
{
	expect_nothing_held(pair->a);
	expect_nothing_held(pair->b);
	ck_assert_uint_eq(model_next_deadline(&pair->rig->fabric->model), TIME_NEVER);
	pair_free(pair);
}

LOOP_TEST(a_write_is_one_request_and_a_window_for_each_segment, 2)
{
	struct pair *pair = negotiated_pair(1, IBV_MTU_4096 + _i);
	uint32_t length = 2 * SEGMENT + 3 * PAGE;

	start(pair, IBV_WR_RDMA_WRITE, PAGE, length);
	expect_done(pair, IBV_WR_RDMA_WRITE, PAGE, length);
	expect_traced(pair, 1, "TID_RDMA_WRITE_REQ");
	expect_traced(pair, 3, "TID_RDMA_WRITE_RESP");
	expect_traced(pair, 3, "TID_RDMA_ACK");
	/* Hardware keeps the other headers to itself. */
	expect_traced(pair, 3, "TID_RDMA_WRITE_DATA");
	expect_traced(pair, 1, "TID_RDMA_WRITE_DATA_LAST");
	ck_assert_uint_eq(pair->from_a.seen, 1 + DIV_ROUND_UP(length, pair->a->qp->mtu));
	expect_traced(pair, 0, "drop:");
	finish(pair);
}

LOOP_TEST(a_read_fills_scattered_pages, 2)
{
	struct pair *pair = negotiated_pair(1, IBV_MTU_4096 + _i);
	uint32_t pages[] = { 3, 1, 66, 5 }, done = 0;
	struct ib_uverbs_send_wr request = peer_request(pair->b, IBV_WR_RDMA_READ, 7, 100);
	struct ib_uverbs_sge sges[ARRAY_SIZE(pages)];

	for (request.num_sge = 0; request.num_sge < ARRAY_SIZE(pages); request.num_sge++)
		sges[request.num_sge] =
			peer_sge(pair->a, (4 - request.num_sge) * (size_t)2 * SEGMENT,
				 pages[request.num_sge] * PAGE);
	pattern_fill(pair->b->memory + 100, 75 * PAGE, 1);
	ck_assert_int_eq(peer_post(pair->a, &request, sges), 0);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 7, IBV_WC_SUCCESS);
	for (size_t i = 0; i < ARRAY_SIZE(sges); done += sges[i++].length) {
		const uint8_t *landed = (uint8_t *)(uintptr_t)sges[i].addr;

		ck_assert(!memcmp(landed, pair->b->memory + 100 + done, sges[i].length));
		ck_assert(is_blank(landed - PAGE, PAGE) && is_blank(landed + sges[i].length, PAGE));
	}
	expect_traced(pair, 2, "TID_RDMA_READ_REQ");
	expect_traced(pair, 2, "TID_RDMA_READ_RESP");
	finish(pair);
}

static const struct {
	enum ibv_wr_opcode opcode;
	uint32_t offset, length;
	uint8_t mtu;
	bool one_sided, extended_lids, by_tid;
} cases[] = {
	{ IBV_WR_RDMA_WRITE, 0, SEGMENT, IBV_MTU_4096, .by_tid = true },
	{ IBV_WR_RDMA_READ, 0, SEGMENT, MTU_8192, .by_tid = true },
	{ IBV_WR_RDMA_WRITE, 0, SEGMENT - PAGE, IBV_MTU_4096 },
	{ IBV_WR_RDMA_WRITE, 0, SEGMENT + 8, IBV_MTU_4096 },
	{ IBV_WR_RDMA_WRITE, 8, SEGMENT, IBV_MTU_4096 },
	{ IBV_WR_RDMA_READ, 8, SEGMENT, IBV_MTU_4096 },
	{ IBV_WR_RDMA_WRITE_WITH_IMM, 0, SEGMENT, IBV_MTU_4096 },
	{ IBV_WR_RDMA_WRITE, 0, SEGMENT, IBV_MTU_2048 },
	{ IBV_WR_RDMA_WRITE, 0, SEGMENT, IBV_MTU_4096, .one_sided = true },
	{ IBV_WR_RDMA_WRITE, 0, SEGMENT, IBV_MTU_4096, .extended_lids = true },
};

LOOP_TEST(only_what_qualifies_is_converted, ARRAY_SIZE(cases))
{
	struct pair *pair = pair_with_lids(IBV_QPT_RC, 1, cases[_i].extended_lids);

	offer_tid_rdma(pair->a, cases[_i].mtu);
	pair->b->settings.path_mtu = cases[_i].mtu;
	if (!cases[_i].one_sided)
		offer_tid_rdma(pair->b, cases[_i].mtu);
	rig_trace_enable(pair->rig, "input_ibhdr");
	connect_and_negotiate(pair->a, pair->b);
	peer_receive(pair->b, 0, 0);
	start(pair, cases[_i].opcode, cases[_i].offset, cases[_i].length);
	expect_done(pair, cases[_i].opcode, cases[_i].offset, cases[_i].length);
	ck_assert_int_eq(rig_trace_count(pair->rig, "TID_RDMA") > 0, cases[_i].by_tid);
	ck_assert_int_eq(rig_trace_count(pair->rig, "COMPARE_SWAP") > 0,
			 !cases[_i].one_sided && cases[_i].mtu >= IBV_MTU_4096);
	finish(pair);
}

TEST(a_peer_that_dies_during_the_negotiation_is_a_retry_error)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	offer_tid_rdma(pair->a, IBV_MTU_4096);
	offer_tid_rdma(pair->b, IBV_MTU_4096);
	pair->from_b.drop_mask = ~BIT(0);
	connect_and_negotiate(pair->a, pair->b);
	ck_assert(pair->a->qp->tid->awaits_answer);
	pair->from_b.loss = 100;
	start(pair, IBV_WR_RDMA_WRITE, 0, 8);
	fabric_advance(pair->rig->fabric, 10 * NS_PER_S);
	expect_completion(pair->a->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	expect_empty(pair->a->send_cq);
	finish(pair);
}

TEST(a_qp_that_did_not_negotiate_refuses_a_request)
{
	struct pair *pair = negotiated_pair(1, IBV_MTU_4096);

	qp_reset(pair->b->qp);
	pair->b->qp->verbs->tid_rdma = false;
	peer_start(pair->b, IBV_QPS_RTS);
	start(pair, IBV_WR_RDMA_WRITE, 0, SEGMENT);
	expect_traced(pair, 1, "tid_rdma_refused");
	fabric_advance(pair->rig->fabric, 10 * NS_PER_S);
	expect_completion(pair->a->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	ck_assert(is_blank(pair->b->memory, SEGMENT));
	finish(pair);
}

TEST(loopback_stays_plain)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct peer *neighbor = peer_new(pair->rig, "host0", IBV_QPT_RC);

	offer_tid_rdma(pair->a, IBV_MTU_4096);
	offer_tid_rdma(neighbor, IBV_MTU_4096);
	connect_and_negotiate(pair->a, neighbor);
	ck_assert_uint_ne(pair->a->qp->tid->peer.qpn, 0);
	ck_assert_int_eq(peer_transfer(pair->a, neighbor, IBV_WR_RDMA_WRITE, 0, SEGMENT), 0);
	ck_assert(!sq_at(&pair->a->qp->sq, pair->a->qp->sq.tail)->by_tid);
	peer_free(neighbor);
	pair_free(pair);
}

/* A peer in RTR cannot ask first. */
LOOP_TEST(requests_that_wait_behind_the_negotiation_gain_from_it, 2)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	offer_tid_rdma(pair->a, IBV_MTU_4096);
	offer_tid_rdma(pair->b, IBV_MTU_4096);
	peer_aim(pair->a, pair->b);
	peer_aim(pair->b, pair->a);
	peer_start(pair->a, IBV_QPS_RTS);
	peer_start(pair->b, _i ? IBV_QPS_RTR : IBV_QPS_RTS);
	rig_trace_enable(pair->rig, "input_ibhdr");
	for (size_t i = 0; i < PEER_DEPTH; i++)
		ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, i * PAGE,
					       i < 4 ? 4 * SEGMENT : 0),
				 0);
	pair_settle(pair);
	for (size_t i = 0; i < PEER_DEPTH; i++)
		expect_completion(pair->a->send_cq, i * PAGE, IBV_WC_SUCCESS);
	ck_assert_uint_ge(rig_trace_count(pair->rig, "TID_RDMA_WRITE_REQ"), 2);
	finish(pair);
}

/* A sends a request and 32 packets of data, B a window and an ACK; or for a read, the data. */
static const struct {
	enum ibv_wr_opcode opcode;
	uint64_t from_a, from_b;
	bool at_once;
	unsigned int resyncs, packets_from_a;
} losses[] = {
	{ IBV_WR_RDMA_WRITE, BIT(0), 0, false, 0, 34 },
	{ IBV_WR_RDMA_WRITE, 0, BIT(0), false, 0, 34 },
	{ IBV_WR_RDMA_WRITE, BIT(30), 0, true, 0, 36 },
	{ IBV_WR_RDMA_WRITE, BIT(32), 0, false, 1, 35 },
	{ IBV_WR_RDMA_WRITE, BIT(30), BIT(1), false, 1, 37 },
	{ IBV_WR_RDMA_WRITE, BIT(32), BIT(1), false, 2, 36 },
	{ IBV_WR_RDMA_WRITE, 0, BIT(1), false, 1, 34 },
	{ IBV_WR_RDMA_READ, BIT(0), 0, false, 0, 2 },
	{ IBV_WR_RDMA_READ, 0, BIT(0), true, 0, 2 },
	{ IBV_WR_RDMA_READ, 0, BIT(20), true, 0, 2 },
	{ IBV_WR_RDMA_READ, 0, BIT(31), false, 0, 2 },
};

LOOP_TEST(each_kind_of_loss_is_made_good_from_where_it_happened, ARRAY_SIZE(losses))
{
	struct pair *pair = negotiated_pair(1, MTU_8192);

	pair->from_a.drop_mask = losses[_i].from_a;
	pair->from_b.drop_mask = losses[_i].from_b;
	start(pair, losses[_i].opcode, 0, SEGMENT);
	if (!losses[_i].at_once) {
		expect_empty(pair->a->send_cq);
		fabric_advance(pair->rig->fabric, NS_PER_S);
	}
	expect_done(pair, losses[_i].opcode, 0, SEGMENT);
	expect_traced(pair, losses[_i].resyncs, "TID_RDMA_RESYNC");
	ck_assert_uint_eq(pair->from_a.seen, losses[_i].packets_from_a);
	finish(pair);
}

LOOP_TEST(nothing_lands_after_a_gap, 2)
{
	struct pair *pair = negotiated_pair(1, MTU_8192);
	struct noise *data = _i ? &pair->from_b : &pair->from_a;
	struct noise *answers = _i ? &pair->from_a : &pair->from_b;

	data->drop_mask = BIT(_i ? 4 : 5);
	answers->drop_mask = ~BIT(0);
	start(pair, opcodes[_i], 0, SEGMENT);
	ck_assert(pattern_matches(sink_of(pair, opcodes[_i])->memory, 8 * PAGE, 0));
	ck_assert(is_blank(sink_of(pair, opcodes[_i])->memory + 8 * PAGE, SEGMENT));
	pair_free(pair);
}

LOOP_TEST(a_silent_peer_costs_an_error_and_no_resources, 2)
{
	struct pair *pair = negotiated_pair(1, MTU_8192);

	rig_trace_enable(pair->rig, "hfi1_msg_tid_timeout");
	pair->from_a.drop_mask = _i ? UINT64_MAX : ~BIT(0);
	start(pair, opcodes[_i], 0, SEGMENT);
	fabric_advance(pair->rig->fabric, 10 * NS_PER_S);
	expect_completion(pair->a->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	ck_assert_uint_eq(pair->b->events[IBV_EVENT_QP_FATAL], !_i);
	expect_traced(pair, !_i, "resource timeout");
	finish(pair);
}

enum mistake {
	WRONG_KEY,
	TOO_LONG,
	NO_ACCESS,
	SINK_DEREGISTERED,
	SINK_FAULTS,
	SOURCE_FAULTS
};

static const struct {
	enum mistake mistake;
	enum ibv_wc_status of_write, of_read;
} mistakes[] = {
	{ WRONG_KEY, IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_ACCESS_ERR },
	{ TOO_LONG, IBV_WC_REM_ACCESS_ERR, IBV_WC_REM_ACCESS_ERR },
	{ NO_ACCESS, IBV_WC_REM_INV_REQ_ERR, IBV_WC_REM_INV_REQ_ERR },
	{ SINK_DEREGISTERED, IBV_WC_REM_OP_ERR, IBV_WC_LOC_PROT_ERR },
	{ SINK_FAULTS, IBV_WC_REM_OP_ERR, IBV_WC_LOC_PROT_ERR },
	{ SOURCE_FAULTS, IBV_WC_LOC_PROT_ERR, IBV_WC_REM_ACCESS_ERR },
};

LOOP_TEST(errors_are_those_of_plain_rc, 2 * ARRAY_SIZE(mistakes))
{
	struct pair *pair = negotiated_pair(1, MTU_8192);
	enum mistake mistake = mistakes[_i / 2].mistake;
	enum ibv_wr_opcode opcode = opcodes[_i % 2];
	struct peer *sink = sink_of(pair, opcode);
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, SEGMENT);
	struct ib_uverbs_send_wr request =
		peer_request(pair->b, opcode, 0, mistake == TOO_LONG ? PEER_MEMORY - PAGE : 0);

	pattern_fill(source_of(pair, opcode)->memory, SEGMENT, 1);
	request.wr.rdma.rkey ^= mistake == WRONG_KEY ? 0x100 : 0;
	pair->b->qp->attr.qp_access_flags *= mistake != NO_ACCESS;
	sink->fault = mistake == SINK_FAULTS ? -EFAULT : 0;
	source_of(pair, opcode)->fault = mistake == SOURCE_FAULTS ? -EFAULT : 0;
	ck_assert_int_eq(peer_post(pair->a, &request, &sge), 0);
	if (mistake == SINK_DEREGISTERED) {
		const struct inflow *inflow =
			_i % 2 ? &sink->qp->tid->read : &sink->qp->tid->inbound.inflow;

		while (!inflow->open)
			ck_assert(model_run(&pair->rig->fabric->model, 1));
		ck_assert(region_invalidate(sink->pd, sink->mr->key));
	}
	fabric_advance(pair->rig->fabric, 10 * NS_PER_S);
	expect_completion(pair->a->send_cq, 0,
			  _i % 2 ? mistakes[_i / 2].of_read : mistakes[_i / 2].of_write);
	ck_assert(is_blank(sink->memory, PEER_MEMORY));
	finish(pair);
}

#define CROWD 70

/* Each of the two contexts has 32 flows. While no data gets through, all are held. */
static bool block_data(struct link_filter *filter, struct port *port, enum link_direction direction,
		       const struct packet *packet)
{
	return kdeth_control(packet_kdeth(packet)) == TID_EAGER ||
	       bth_opcode(packet_bth(packet)) < TID_WRITE_REQ;
}

LOOP_TEST(requests_wait_their_turn_for_a_flow, 2)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct pair crowd[CROWD];
	struct link_filter filter = { block_data };
	struct link_end *end = rig_port(pair->rig, "sw0", 1)->end;

	for (struct pair *one = crowd; one < crowd + CROWD; one++) {
		*one = (struct pair){ pair->rig, peer_new(pair->rig, "host0", IBV_QPT_RC),
				      peer_new(pair->rig, "host2", IBV_QPT_RC) };
		offer_tid_rdma(one->a, MTU_8192);
		offer_tid_rdma(one->b, MTU_8192);
		one->a->settings.rnr_retry = 0;
		connect_and_negotiate(one->a, one->b);
	}
	end->filter = &filter;
	for (struct pair *one = crowd; one < crowd + CROWD; one++)
		start(one, opcodes[_i], 0, SEGMENT + PAGE);
	fabric_advance(pair->rig->fabric, 30 * NS_PER_MS);
	for (int number = 1; number < HFI_KERNEL_CONTEXTS; number++)
		ck_assert_uint_eq(
			sink_of(crowd, opcodes[_i])->qp->verbs->tid_contexts[number]->flows_taken,
			UINT32_MAX);
	expect_empty(crowd->a->send_cq);
	end->filter = NULL;
	fabric_advance(pair->rig->fabric, NS_PER_S);
	for (struct pair *one = crowd; one < crowd + CROWD; one++) {
		expect_done(one, opcodes[_i], 0, SEGMENT + PAGE);
		peer_free(one->a);
		peer_free(one->b);
	}
	finish(pair);
}

LOOP_TEST(as_many_segments_are_in_flight_as_with_the_driver, 2)
{
	struct pair *pair = negotiated_pair(1, MTU_8192);
	struct link_filter filter = { block_data };
	struct link_end *end = rig_port(pair->rig, "sw0", 1)->end;

	pair->a->qp->attr.max_rd_atomic = 16;
	end->filter = &filter;
	start(pair, opcodes[_i], 0, 7 * SEGMENT);
	expect_traced(pair, _i ? 6 : 4, _i ? "TID_RDMA_READ_REQ" : "TID_RDMA_WRITE_RESP");
	end->filter = NULL;
	fabric_advance(pair->rig->fabric, NS_PER_S);
	expect_done(pair, opcodes[_i], 0, 7 * SEGMENT);
	finish(pair);
}

/* The driver sends such a NAK when its own acknowledgements lag. */
TEST(an_rnr_nak_for_a_later_segment_acknowledges_nothing_and_costs_no_timeout)
{
	struct pair *pair = negotiated_pair(1, MTU_8192);
	struct qp *qp = pair->a->qp;
	uint32_t psn = qp->requester.unacked_psn;

	pair->from_b.drop_mask = BIT(1);
	pattern_fill(pair->a->memory, 2 * SEGMENT, 0);
	ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 2 * SEGMENT), 0);
	while (!pair->b->qp->tid->inbound.pending)
		ck_assert(model_run(&pair->rig->fabric->model, 1));
	reply_acknowledge(pair->b->qp, psn_add(psn, 1), SYNDROME_RNR | 1);
	while (!qp->counters.rnr_naks)
		ck_assert(model_run(&pair->rig->fabric->model, 1));
	ck_assert_uint_eq(qp->requester.unacked_psn, psn);
	pair_settle(pair);
	expect_done(pair, IBV_WR_RDMA_WRITE, 0, 2 * SEGMENT);
	ck_assert_uint_eq(qp->counters.timeouts, 0);
	finish(pair);
}

LOOP_TEST(a_long_request_outlasts_a_generation_through_loss, 2)
{
	struct pair *pair = negotiated_pair(1, IBV_MTU_4096);

	pair->a->qp->attr.max_rd_atomic = 16;
	pair->from_a.loss = pair->from_b.loss = _i;
	pattern_fill(pair->b->memory, PEER_MEMORY, 0);
	for (size_t i = ARRAY_SIZE(opcodes); i--; memset(pair->b->memory, 0, PEER_MEMORY)) {
		ck_assert_int_eq(peer_transfer(pair->a, pair->b, opcodes[i], 0, PEER_MEMORY), 0);
		fabric_advance(pair->rig->fabric, 10 * NS_PER_S);
		expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
		ck_assert(pattern_matches(sink_of(pair, opcodes[i])->memory, PEER_MEMORY, 0));
	}
	finish(pair);
}

TEST(a_request_waits_for_receive_array_entries)
{
	struct pair *pair = negotiated_pair(1, IBV_MTU_4096);
	struct ib_uverbs_sge pages[SEGMENT_PAGES];
	struct inflow inflows[TID_ENTRIES / 2 / SEGMENT_PAGES] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		pages[i] = peer_sge(pair->b, 2 * i * PAGE, PAGE);
	for (size_t i = 0; i < ARRAY_SIZE(inflows); i++)
		inflow_open(&inflows[i], pair->b->qp, (struct buffer){ pages, ARRAY_SIZE(pages) },
			    (struct segment){ .length = SEGMENT });
	rig_trace_enable(pair->rig, "hfi1_msg_alloc_tids");
	start(pair, IBV_WR_RDMA_WRITE, 0, SEGMENT);
	fabric_advance(pair->rig->fabric, 10 * NS_PER_S);
	expect_empty(pair->a->send_cq);
	expect_traced(pair, 1, "insufficient tids");
	inflow_close_all(&inflows[0]);
	pair_settle(pair);
	expect_done(pair, IBV_WR_RDMA_WRITE, 0, SEGMENT);
	for (size_t i = 1; i < ARRAY_SIZE(inflows); i++)
		inflow_close_all(&inflows[i]);
	finish(pair);
}

#define MESSAGES 7
#define SLOT (PEER_MEMORY / 2 / MESSAGES / PAGE * PAGE)

struct stream {
	struct pair pair; /* `a` is the requester */
	size_t base;
	enum ibv_wr_opcode opcodes[MESSAGES];
	uint32_t lengths[MESSAGES];
	unsigned int completed;
};

/* Mostly TID RDMA, with plain requests in between. */
static void post_all(struct stream *stream)
{
	struct model *model = &stream->pair.rig->fabric->model;

	for (size_t i = 0; i < MESSAGES; i++) {
		stream->opcodes[i] = opcodes[model_random(model) % 2];
		stream->lengths[i] = i % 3 == 2 ? 5000 : SEGMENT + model_random(model) % 70 * PAGE;
		start(&stream->pair, stream->opcodes[i], stream->base + i * SLOT,
		      stream->lengths[i]);
	}
}

/* Spoils the data once it is checked, to show up any byte that lands a second time. */
static void check_completed(struct stream *stream)
{
	struct ib_uverbs_wc completion;

	for (; cq_poll(stream->pair.a->send_cq, &completion); stream->completed++) {
		size_t i = stream->completed, offset = stream->base + i * SLOT;
		uint8_t *landed = sink_of(&stream->pair, stream->opcodes[i])->memory + offset;

		ck_assert_uint_eq(completion.status, IBV_WC_SUCCESS);
		ck_assert_uint_eq(completion.wr_id, offset);
		ck_assert(pattern_matches(landed, stream->lengths[i], offset));
		memset(landed, 0, stream->lengths[i]);
	}
}

/* Returns how many times the generation changed by RESYNC. */
static unsigned int simulate(int seed)
{
	struct pair *pair = pair_with_lids(IBV_QPT_RC, seed, false);
	struct stream streams[] = { { { pair->rig, pair->a, pair->b }, 0 },
				    { { pair->rig, pair->b, pair->a }, PEER_MEMORY / 2 } };

	offer_tid_rdma(pair->a, IBV_MTU_4096 + seed % 2);
	offer_tid_rdma(pair->b, IBV_MTU_4096 + seed % 2);
	peers_connect(pair->a, pair->b);
	rig_trace_enable(pair->rig, "hfi1_tid_flow_rcv_resync");
	for (int side = 0; side < 2; side++) {
		struct noise *noise = side ? &pair->from_b : &pair->from_a;

		requester_set_psn(streams[side].pair.a->qp, psn_add(0, -100 - seed));
		streams[side].pair.b->qp->responder.expected_psn = psn_add(0, -100 - seed);
		noise->loss = 2 + seed % 3 * 2;
		noise->duplication = seed / 2 % 2 * 5;
		noise->delay = seed / 4 % 2 * 3;
		noise->max_delay = seed / 8 % 2 ? 200 * NS_PER_MS : 100 * NS_PER_US;
	}
	post_all(&streams[0]);
	post_all(&streams[1]);
	for (int round = 0; streams[0].completed + streams[1].completed < 2 * MESSAGES; round++) {
		ck_assert_msg(round < 10000, "stuck");
		fabric_advance(pair->rig->fabric, 10 * NS_PER_MS);
		check_completed(&streams[0]);
		check_completed(&streams[1]);
	}
	fabric_advance(pair->rig->fabric, NS_PER_S);
	for (struct stream *stream = streams; stream < streams + 2; stream++)
		for (size_t i = 0; i < MESSAGES; i++)
			ck_assert(is_blank(sink_of(&stream->pair, stream->opcodes[i])->memory +
						   stream->base + i * SLOT,
					   SLOT));

	unsigned int resyncs = rig_trace_count(pair->rig, "rcv_resync");

	finish(pair);
	return resyncs;
}

LOOP_TEST(every_byte_arrives_once_through_loss_duplication_and_reordering, 4)
{
	unsigned int resyncs = 0;

	for (int seed = 4 * _i; seed < 4 * _i + 4; seed++)
		resyncs += simulate(seed);
	ck_assert_uint_gt(resyncs, 0);
}

LOOP_TEST(segments_skip_pages_that_were_unmapped, ARRAY_SIZE(opcodes))
{
	struct pair *pair = negotiated_pair(0, MTU_8192);
	struct peer *sink = sink_of(pair, opcodes[_i]);
	const uint8_t *sent = source_of(pair, opcodes[_i])->memory;
	uintptr_t hole = (uintptr_t)sink->memory + PAGE;

	context_change_memory(&sink->context, sink->context.memory,
			      &(struct memory_change){ hole, hole + PAGE, MEMORY_LOST });
	start(pair, opcodes[_i], 0, SEGMENT);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert_uint_gt(rig_trace_count(pair->rig, "TID_RDMA"), 0);
	ck_assert(!memcmp(sink->memory, sent, PAGE) && is_blank(sink->memory + PAGE, PAGE) &&
		  !memcmp(sink->memory + 2 * PAGE, sent + 2 * PAGE, SEGMENT - 2 * PAGE));
	pair_free(pair);
}

static bool damage_first_data(struct link_filter *filter, struct port *port,
			      enum link_direction direction, const struct packet *packet)
{
	struct packet copy = *packet;

	if (direction != LINK_IN || packet_type(packet) != RHF_EXPECTED)
		return true;
	port->end->filter = NULL;
	copy.errors = RHF_ICRC_ERROR;
	link_resume(port, direction, &copy);
	return false;
}

LOOP_TEST(damaged_data_is_not_placed_and_comes_again, ARRAY_SIZE(opcodes))
{
	struct pair *pair = negotiated_pair(0, MTU_8192);
	struct link_filter filter = { damage_first_data };

	sink_of(pair, opcodes[_i])->port->end->filter = &filter;
	start(pair, opcodes[_i], 0, SEGMENT);
	expect_traced(pair, 1, "tid_rdma_refused");
	ck_assert_uint_gt(rig_trace_count(pair->rig, "reason=tid_sequence"), 0);
	expect_done(pair, opcodes[_i], 0, SEGMENT);
	finish(pair);
}

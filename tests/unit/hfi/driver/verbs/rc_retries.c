// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* RC's recovery from loss and from a receiver that is not ready. Times are rdmavt's and hfi1's. */
#include "tests/unit/hfi/driver/verbs/pair.h"

TEST(a_gap_is_repaired_by_one_nak_and_no_timer)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	rig_trace_enable(pair->rig, "hfi1_rc");
	pair->from_a.drop_mask = BIT(2);
	pattern_fill(pair->a->memory, 8192, 3);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8192);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory, 8192, 3));
	ck_assert_uint_eq(pair->from_a.seen, 8 + 6);
	ck_assert_uint_eq(pair->from_b.seen, 2);
	expect_traced(pair, 5, "hfi1_rcv_error");
	expect_traced(pair, 2, "hfi1_ack");
	pair_free(pair);
}

/* The third packet is lost twice: the NAK sends it again, and the one retry a third time. */
TEST(a_nak_leaves_the_retries_for_timeouts)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.retry_cnt = 1;
	peers_connect(pair->a, pair->b);
	pair->from_a.drop_mask = BIT(2) | BIT(8);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8192);
	pair_advance(pair, 2 * ACK_TIMEOUT);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert_uint_eq(pair->a->qp->counters.timeouts, 1);
	pair_free(pair);
}

/* Four more QPs make five, and then a timeout takes a jiffy longer if they are all RC. */
LOOP_TEST(only_rc_qps_lengthen_the_timeout, 2)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct peer *others[4];

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		others[i] = peer_new(pair->rig, "host0", _i ? IBV_QPT_RC : IBV_QPT_UD);
	pair->from_a.drop_mask = BIT(0);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	pair_advance(pair, ACK_TIMEOUT + _i * JIFFY - 1);
	expect_empty(pair->a->send_cq);
	pair_advance(pair, 1);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		peer_free(others[i]);
	pair_free(pair);
}

TEST(a_read_resumes_where_its_response_was_lost)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->from_b.drop_mask = BIT(5);
	pattern_fill(pair->b->memory, 8192, 4);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 0, 8192);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->a->memory, 8192, 4));
	ck_assert_uint_eq(pair->from_b.seen, 8 + 3);
	pair_free(pair);
}

TEST(an_atomic_whose_answer_is_lost_is_not_repeated)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->from_b.drop_mask = 0x3;
	*(uint64_t *)pair->b->memory = 41;
	peer_transfer(pair->a, pair->b, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);
	pair_advance(pair, 2 * ACK_TIMEOUT);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert_uint_eq(*(uint64_t *)pair->a->memory, 41);
	ck_assert_uint_eq(*(uint64_t *)pair->b->memory, 42);
	pair_free(pair);
}

LOOP_TEST(retries_run_out_when_they_should, 8)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.retry_cnt = _i;
	peers_connect(pair->a, pair->b);
	rig_trace_enable(pair->rig, "rvt_rc_timeout");
	pair->from_a.loss = 100;
	peer_receive(pair->a, 64, 8);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 8, 8);
	pair_advance(pair, (_i + 1) * (uint64_t)ACK_TIMEOUT - 1);
	expect_empty(pair->a->send_cq);
	pair_advance(pair, 1);
	expect_completion(pair->a->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	expect_completion(pair->a->send_cq, 8, IBV_WC_WR_FLUSH_ERR);
	expect_completion(pair->a->receive_cq, 64, IBV_WC_WR_FLUSH_ERR);
	ck_assert_uint_eq(pair->from_a.seen, 2 + _i);
	expect_traced(pair, _i + 1, "rvt_rc_timeout");
	ck_assert_uint_eq(model_next_deadline(&pair->rig->fabric->model), TIME_NEVER);
	pair_free(pair);
}

static const struct {
	uint8_t code, retries;
	uint64_t microseconds; /* from rdmavt's table */
} rnr_cases[] = { { 1, 0, 10 },	  { 0, 1, 655360 }, { 5, 2, 60 },
		  { 12, 3, 640 }, { 19, 6, 7680 },  { 31, 6, 491520 } };

LOOP_TEST(rnr_retries_run_out_when_they_should, ARRAY_SIZE(rnr_cases))
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	uint64_t patience = rnr_cases[_i].retries * rnr_cases[_i].microseconds * NS_PER_US;

	pair->a->settings.rnr_retry = rnr_cases[_i].retries;
	pair->b->settings.min_rnr_timer = rnr_cases[_i].code;
	peers_connect(pair->a, pair->b);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
	if (patience) {
		pair_advance(pair, patience - 1);
		expect_empty(pair->a->send_cq);
	}
	pair_advance(pair, 1);
	expect_completion(pair->a->send_cq, 0, IBV_WC_RNR_RETRY_EXC_ERR);
	ck_assert_uint_eq(pair->from_a.seen, 1 + rnr_cases[_i].retries);
	ck_assert_uint_eq(pair->b->qp->state, IBV_QPS_RTS);
	pair_free(pair);
}

TEST(seven_rnr_retries_mean_for_ever)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE_WITH_IMM, 0, 3000);
	pair_advance(pair, NS_PER_S);
	expect_empty(pair->a->send_cq);
	peer_receive(pair->b, 0, 0);
	pair_advance(pair, NS_PER_MS);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert_uint_eq(expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS).opcode,
			  IBV_WC_RECV_RDMA_WITH_IMM);
	pair_free(pair);
}

/* As do_rc_ack() in hfi1. An RNR timer code of 12 is 0.64 ms. */
TEST(each_acknowledgement_renews_the_rnr_retries)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.rnr_retry = 1;
	peers_connect(pair->a, pair->b);
	for (int message = 0; message < 3; message++) {
		peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
		pair_settle(pair);
		expect_empty(pair->a->send_cq);
		peer_receive(pair->b, 0, 8);
		pair_advance(pair, NS_PER_MS);
		expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	}
	pair_free(pair);
}

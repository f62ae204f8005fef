// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What hw_counters says of RC's recovery. Who counts what, and in which unit, is as in hfi1's rc.c. */
#include "tests/unit/hfi/driver/verbs/pair.h"

#define expect_tally(peer, name, count) \
	ck_assert_uint_eq(port_tallied((peer)->port, TALLY_##name), count)

TEST(a_lost_request_is_one_nak_and_resends_all_after_it)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->from_a.drop_mask = BIT(2);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8192);
	pair_settle(pair);
	expect_tally(pair->b, RC_REQUEST_GAPS, 1);
	expect_tally(pair->a, SEQUENCE_NAKS, 1);
	expect_tally(pair->a, RC_RESENDS, 6);
	expect_tally(pair->a, RC_ACKS, 1);
	expect_tally(pair->a, RC_TIMEOUTS, 0);
	pair_free(pair);
}

TEST(a_lost_acknowledgement_is_a_timeout_and_a_duplicate)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->from_b.drop_mask = BIT(0);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	pair_advance(pair, 2 * ACK_TIMEOUT);
	expect_tally(pair->a, RC_TIMEOUTS, 1);
	expect_tally(pair->a, RC_RESENDS, 1);
	expect_tally(pair->b, RC_DUPLICATES, 1);
	pair_free(pair);
}

TEST(a_lost_read_response_resends_one_request)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->from_b.drop_mask = BIT(3);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 0, 8192);
	pair_settle(pair);
	expect_tally(pair->a, RC_RESPONSE_GAPS, 1);
	expect_tally(pair->a, RC_RESENDS, 1);
	pair_free(pair);
}

TEST(a_receiver_that_is_not_ready_is_no_resend)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.rnr_retry = 2;
	peers_connect(pair->a, pair->b);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
	pair_advance(pair, 3 * NS_PER_S);
	expect_tally(pair->a, RNR_NAKS, 3);
	expect_tally(pair->a, RC_RESENDS, 0);
	pair_free(pair);
}

TEST(a_send_beyond_the_credits_waits_once)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->from_a.loss = 100;
	for (int i = 0; i < 4; i++) {
		peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
		pair_settle(pair);
	}
	expect_tally(pair->a, RC_CREDIT_WAITS, 1);
	pair_free(pair);
}

TEST(a_refused_request_is_another_nak)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	peer_receive(pair->b, 0, 4);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
	pair_settle(pair);
	expect_tally(pair->a, OTHER_NAKS, 1);
	pair_free(pair);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An RC connection's path: MTU, addresses, GRH, service level and migration. */
#include "tests/unit/hfi/driver/verbs/pair.h"

LOOP_TEST(peers_that_disagree_on_the_mtu_find_out, 2)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->b->settings.path_mtu = IBV_MTU_2048;
	peers_connect(pair->a, pair->b);
	peer_transfer(pair->a, pair->b, _i ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, 0, 4096);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, _i ? IBV_WC_LOC_LEN_ERR : IBV_WC_REM_INV_REQ_ERR);
	expect_traced(pair, 1, _i ? "rc_bad_response" : "invalid_request");
	pair_free(pair);
}

TEST(a_stranger_cannot_speak_for_the_peer)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct peer *stranger = peer_new(pair->rig, "host1", IBV_QPT_RC);

	peer_aim(stranger, pair->b);
	peer_start(stranger, IBV_QPS_RTS);
	peer_transfer(stranger, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	pair_advance(pair, NS_PER_S);
	expect_completion(stranger->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	expect_traced(pair, 8, "wrong_peer");
	ck_assert_uint_eq(pair->b->copies, 0);
	peer_free(stranger);
	pair_free(pair);
}

/* Both ends have a GRH, one has, or the sender or the receiver names another port's GID. */
LOOP_TEST(a_grh_must_agree_with_the_path, 4)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.dest.is_global = true;
	gid_make(pair->a->settings.dest.dgid, GID_DEFAULT_PREFIX, pair->b->port->guid + (_i == 2));
	pair->b->settings.dest.is_global = _i != 1;
	gid_make(pair->b->settings.dest.dgid, GID_DEFAULT_PREFIX, pair->a->port->guid + (_i == 3));
	peers_connect(pair->a, pair->b);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	pair_advance(pair, NS_PER_S);
	ck_assert_ptr_nonnull(packet_grh(&pair->from_a.last));
	expect_completion(pair->a->send_cq, 0, _i ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS);
	ck_assert_uint_eq(pair->b->copies, !_i);
	pair_free(pair);
}

/* The first path has a P_Key that the port no longer holds. */
TEST(an_armed_qp_migrates_when_its_retries_run_out)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct peer *peers[] = { pair->a, pair->b };

	for (int side = 0; side < 2; side++) {
		struct peer *peer = peers[side];

		port_own_tables(peer->port)->pkeys[5] = 0x8005;
		peer->settings.alt_dest = peer->settings.dest;
		peer->settings.alt_port_num = 1;
		peer->settings.alt_pkey_index = 5;
		peer->settings.path_mig_state = IBV_MIG_REARM;
		ck_assert_int_eq(
			peer_modify(peer, IBV_QPS_RTS, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE), 0);
	}
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	port_own_tables(pair->b->port)->pkeys[0] = 0;
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 8, 8);
	pair_advance(pair, NS_PER_S);
	expect_completion(pair->a->send_cq, 8, IBV_WC_SUCCESS);
	for (int side = 0; side < 2; side++) {
		ck_assert_uint_eq(peers[side]->events[IBV_EVENT_PATH_MIG], 1);
		ck_assert_uint_eq(peers[side]->qp->attr.pkey_index, 5);
	}
	pair_free(pair);
}

TEST(remapping_its_sl_ends_a_connection)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	port_own_tables(pair->a->port)->sl_to_sc[0] = 1;
	port_own_tables(pair->b->port)->sl_to_sc[3] = 1;
	port_announce(pair->a->port, PORT_EVENT_OTHER);
	port_announce(pair->b->port, PORT_EVENT_OTHER);
	ck_assert_uint_eq(pair->a->qp->state, IBV_QPS_ERR);
	ck_assert_uint_eq(pair->b->qp->state, IBV_QPS_RTS);
	pair_free(pair);
}

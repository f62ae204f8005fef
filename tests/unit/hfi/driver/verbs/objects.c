// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The QP state machine, posting, and the queues. */
#include "hfi/driver/verbs/client.h"
#include "tests/unit/hfi/driver/verbs/pair.h"

static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };

LOOP_TEST(each_required_attribute_is_required, ARRAY_SIZE(types))
{
	struct pair *pair = pair_new(types[_i]);

	peer_aim(pair->a, pair->b);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		uint32_t mask = required_mask(types[_i], state);

		for (uint32_t bit = 1; bit <= mask; bit <<= 1)
			if (mask & bit)
				ck_assert_int_eq(peer_modify(pair->a, state, mask & ~bit), -EINVAL);
		ck_assert_int_eq(peer_modify(pair->a, state, mask | IBV_QP_CAP), -EINVAL);
		ck_assert_int_eq(peer_modify(pair->a, state, mask | IBV_QP_RATE_LIMIT),
				 -EOPNOTSUPP);
		ck_assert_uint_eq(pair->a->qp->state, state - 1);
		ck_assert_int_eq(peer_modify(pair->a, state, mask), 0);
	}
	pair_free(pair);
}

/* Rows and columns are Reset, Init, RTR, RTS, SQD, SQE and Error. */
static const char *const legal_moves[] = { "xx.....", "xxx...x", "x..x..x", "x..xx.x",
					   "x..xx.x", NULL,	 "x.....x" };

static void go_to(struct peer *peer, enum ibv_qp_state state)
{
	ck_assert_int_eq(peer_modify(peer, IBV_QPS_RESET, 0), 0);
	peer_start(peer, MIN(state, IBV_QPS_RTS));
	if (state > IBV_QPS_RTS)
		ck_assert_int_eq(peer_modify(peer, state, 0), 0);
}

LOOP_TEST(only_legal_moves_and_posts_succeed, ARRAY_SIZE(types) - 1)
{
	struct pair *pair = pair_new(types[_i]);

	peer_aim(pair->a, pair->b);
	for (enum ibv_qp_state from = 0; from <= IBV_QPS_ERR; from++) {
		for (enum ibv_qp_state to = 0; legal_moves[from] && to <= IBV_QPS_ERR; to++) {
			uint32_t mask = to == from + 1 && to <= IBV_QPS_RTS ?
						required_mask(types[_i], to) :
						0;

			go_to(pair->a, from);
			ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8),
					 from < IBV_QPS_RTS ? -EINVAL : 0);
			ck_assert_int_eq(peer_modify(pair->a, to, mask),
					 legal_moves[from][to] == 'x' ? 0 : -EINVAL);
		}
	}
	pair_free(pair);
}

#define BAD(state, member, value)                                          \
	{                                                                  \
		state, offsetof(struct ib_uverbs_modify_qp, member), value \
	}

static const struct {
	enum ibv_qp_state state;
	size_t offset;
	uint8_t value;
} bad_values[] = {
	BAD(IBV_QPS_INIT, pkey_index, 16),
	BAD(IBV_QPS_INIT, port_num, 0),
	BAD(IBV_QPS_INIT, port_num, 2),
	BAD(IBV_QPS_RTR, path_mtu, 0),
	BAD(IBV_QPS_RTR, path_mtu, 8),
	BAD(IBV_QPS_RTR, min_rnr_timer, 32),
	BAD(IBV_QPS_RTR, max_dest_rd_atomic, 17),
	BAD(IBV_QPS_RTR, dest.port_num, 0),
	BAD(IBV_QPS_RTR, dest.sl, 32),
	BAD(IBV_QPS_RTR, dest.sl, 15),
	BAD(IBV_QPS_RTR, dest.static_rate, 1),
	BAD(IBV_QPS_RTS, retry_cnt, 8),
	BAD(IBV_QPS_RTS, rnr_retry, 8),
};

LOOP_TEST(a_value_out_of_range_changes_nothing, ARRAY_SIZE(bad_values))
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	enum ibv_qp_state state = bad_values[_i].state;
	struct ib_uverbs_query_qp_resp before, after;

	peer_aim(pair->a, pair->b);
	peer_start(pair->a, state - 1);
	qp_query(pair->a->qp, &before);
	((uint8_t *)&pair->a->settings)[bad_values[_i].offset] = bad_values[_i].value;
	ck_assert_int_eq(peer_modify(pair->a, state, required_mask(IBV_QPT_RC, state)), -EINVAL);
	qp_query(pair->a->qp, &after);
	ck_assert_mem_eq(&before, &after, sizeof(before));
	pair_free(pair);
}

TEST(the_mtu_is_at_most_8192_and_at_most_the_vls)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.path_mtu = pair->b->settings.path_mtu = 7;
	port_own_tables(pair->b->port)->vl_mtu[0] = 2048;
	peers_connect(pair->a, pair->b);
	ck_assert_uint_eq(pair->a->qp->mtu, 8192);
	ck_assert_uint_eq(pair->a->qp->attr.path_mtu, 6);
	ck_assert_uint_eq(pair->b->qp->mtu, 2048);
	pair_free(pair);
}

TEST(a_qp_type_is_either_unsupported_or_unknown)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct ib_uverbs_create_qp request = {
		.pd_handle = pair->a->pd->object.handle,
		.send_cq_handle = pair->a->send_cq->object.handle,
		.recv_cq_handle = pair->a->send_cq->object.handle,
		.max_send_wr = 1,
	};
	struct qp *qp;

	for (int type = 0; type <= UINT8_MAX; type++) {
		bool known = (type >= 8 && type <= 10) || type == 0xff;

		request.qp_type = type;
		ck_assert_int_eq(qp_create(&pair->a->context, &request, &qp),
				 type >= 2 && type <= 4 ? 0 :
				 known			? -EOPNOTSUPP :
							  -EINVAL);
	}
	pair_free(pair);
}

TEST(bad_requests_fail_as_they_are_posted)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct peer *a = pair->a, *uc = peer_new(pair->rig, "host1", IBV_QPT_UC);
	struct ib_uverbs_send_wr request = peer_request(pair->b, IBV_WR_RDMA_READ, 1, 0);
	struct ib_uverbs_sge sges[PEER_SGES + 1] = { peer_sge(a, 0, 8) };

	ck_assert_int_eq(peer_transfer(a, pair->b, IBV_WR_BIND_MW, 0, 8), -EINVAL);
	ck_assert_int_eq(peer_transfer(a, pair->b, 200, 0, 8), -EINVAL);
	ck_assert_int_eq(peer_transfer(a, pair->b, IBV_WR_SEND, PEER_MEMORY - 7, 8), -EINVAL);
	ck_assert_int_eq(peer_transfer(a, pair->b, IBV_WR_SEND, -1, 8), -EINVAL);
	ck_assert_int_eq(peer_transfer(a, pair->b, IBV_WR_ATOMIC_FETCH_AND_ADD, 4, 8), -EINVAL);
	ck_assert_int_eq(peer_transfer(a, pair->b, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 4), -EINVAL);
	request.num_sge = PEER_SGES + 1;
	ck_assert_int_eq(peer_post(a, &request, sges), -EINVAL);
	request.num_sge = 1;
	sges[0].lkey = peer_register(a, a->pd, 0, 8, 0)->key;
	ck_assert_int_eq(peer_post(a, &request, sges), -EINVAL);
	peer_aim(uc, pair->b);
	peer_start(uc, IBV_QPS_RTS);
	ck_assert_int_eq(peer_transfer(uc, pair->b, IBV_WR_RDMA_READ, 0, 8), -EINVAL);
	for (int i = 0; i <= PEER_DEPTH; i++)
		ck_assert_int_eq(peer_transfer(a, pair->b, IBV_WR_SEND, 0, 8),
				 i < PEER_DEPTH ? 0 : -ENOMEM);
	ck_assert_uint_eq(a->qp->state, IBV_QPS_RTS);
	peer_free(uc);
	pair_free(pair);
}

TEST(a_client_that_forges_its_tables_gains_nothing)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct shared_tables *tables = pair->a->context.tables;

	tables->regions[pair->a->mr->key >> KEY_INDEX_SHIFT].length *= 2;
	ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, PEER_MEMORY, 4096), 0);
	qp_shared(pair->a->qp)->posted += 1000000;
	qp_shared(pair->a->qp)->next_busy = tables->busy_qps = pair->a->qp->object.handle + 1;
	ck_assert(context_serve(&pair->a->context));
	pair_settle(pair);
	expect_completion(pair->a->send_cq, PEER_MEMORY, IBV_WC_LOC_QP_OP_ERR);
	ck_assert_uint_eq(pair->from_a.seen, 0);
	pair_free(pair);
}

TEST(the_error_state_flushes_and_reset_starts_afresh)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct ib_uverbs_send_wr unsignalled = { 5, 0, IBV_WR_SEND };

	peer_receive(pair->a, 64, 8);
	peer_post(pair->a, &unsignalled, NULL);
	pair_settle(pair);
	ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_ERR, 0), 0);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 8, 8);
	expect_completion(pair->a->send_cq, 5, IBV_WC_WR_FLUSH_ERR);
	expect_completion(pair->a->send_cq, 8, IBV_WC_WR_FLUSH_ERR);
	expect_completion(pair->a->receive_cq, 64, IBV_WC_WR_FLUSH_ERR);
	go_to(pair->a, IBV_QPS_RTS);
	go_to(pair->b, IBV_QPS_RTS);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 16, 8);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 16, IBV_WC_SUCCESS);
	pair_free(pair);
}

/* rdmavt does not touch a receive queue that its client maps, except on the way into Error. */
TEST(receives_posted_in_the_error_state_wait_and_outlast_a_reset)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	ck_assert_int_eq(peer_modify(pair->b, IBV_QPS_ERR, 0), 0);
	peer_receive(pair->b, 64, 8);
	go_to(pair->b, IBV_QPS_RTS);
	expect_empty(pair->b->receive_cq);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
	pair_settle(pair);
	expect_completion(pair->b->receive_cq, 64, IBV_WC_SUCCESS);
	pair_free(pair);
}

TEST(sqd_finishes_what_has_begun_and_holds_the_rest)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->from_b.delay = 100;
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	pair_settle(pair);
	pair->a->settings.en_sqd_async_notify = true;
	ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_SQD, IBV_QP_EN_SQD_ASYNC_NOTIFY), 0);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 8, 8);
	ck_assert(pair->a->qp->requester.draining);
	fabric_advance(pair->rig->fabric, NS_PER_S);
	ck_assert(!pair->a->qp->requester.draining);
	ck_assert_uint_eq(pair->a->events[IBV_EVENT_SQ_DRAINED], 0);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	expect_empty(pair->a->send_cq);
	ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_RTS, 0), 0);
	fabric_advance(pair->rig->fabric, NS_PER_MS);
	expect_completion(pair->a->send_cq, 8, IBV_WC_SUCCESS);
	pair_free(pair);
}

static int claim_state(struct peer *peer, enum ibv_qp_state claimed, uint32_t mask)
{
	peer->settings.cur_qp_state = claimed;
	return peer_modify(peer, IBV_QPS_RTS, IBV_QP_CUR_STATE | mask);
}

LOOP_TEST(cur_qp_state_is_believed_where_the_qp_can_run, ARRAY_SIZE(types))
{
	struct pair *pair = pair_new(types[_i]);
	struct peer *a = pair->a;
	uint32_t from_rtr = required_mask(types[_i], IBV_QPS_RTS);

	ck_assert_int_eq(claim_state(a, IBV_QPS_RTS, 0), -EINVAL);
	peers_connect(a, pair->b);
	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_ERR + 1; state++) {
		bool leads_to_rts = state == IBV_QPS_RTS || state == IBV_QPS_SQD ||
				    (state == IBV_QPS_SQE && types[_i] != IBV_QPT_RC);

		ck_assert_int_eq(claim_state(a, state, 0), leads_to_rts ? 0 : -EINVAL);
	}
	ck_assert_int_eq(claim_state(a, IBV_QPS_RTR, from_rtr), 0);
	pair_free(pair);
}

TEST(cur_qp_state_leads_out_of_error_but_renumbers_no_send)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 0, 8);
	ck_assert_int_eq(claim_state(pair->a, IBV_QPS_RTR, required_mask(IBV_QPT_RC, IBV_QPS_RTS)),
			 -EINVAL);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	peer_modify(pair->a, IBV_QPS_ERR, 0);
	ck_assert_int_eq(claim_state(pair->a, IBV_QPS_RTS, 0), 0);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 8, 8);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 8, IBV_WC_SUCCESS);
	pair_free(pair);
}

TEST(a_qp_armed_with_no_alternate_path_migrates_to_nowhere)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->a->settings.path_mig_state = pair->b->settings.path_mig_state = IBV_MIG_REARM;
	ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_RTS, IBV_QP_PATH_MIG_STATE), 0);
	ck_assert_int_eq(peer_modify(pair->b, IBV_QPS_RTS, IBV_QP_PATH_MIG_STATE), 0);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	pair->a->settings.path_mig_state = IBV_MIG_MIGRATED;
	ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_RTS, IBV_QP_PATH_MIG_STATE), 0);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 8, 8);
	pair_advance(pair, NS_PER_S);
	expect_completion(pair->a->send_cq, 8, IBV_WC_RETRY_EXC_ERR);
	pair_free(pair);
}

TEST(the_first_request_in_rtr_raises_an_event)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	peer_aim(pair->a, pair->b);
	peer_aim(pair->b, pair->a);
	peer_start(pair->a, IBV_QPS_RTS);
	peer_start(pair->b, IBV_QPS_INIT);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 8, 8);
	pair_settle(pair);
	expect_traced(pair, 2, "qp_not_receiving");
	peer_start(pair->b, IBV_QPS_RTR);
	fabric_advance(pair->rig->fabric, NS_PER_S);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	expect_completion(pair->a->send_cq, 8, IBV_WC_SUCCESS);
	ck_assert_uint_eq(pair->b->events[IBV_EVENT_COMM_EST], 1);
	pair_free(pair);
}

static void send_flagged(struct pair *pair, size_t count, uint32_t flags)
{
	for (size_t i = 0; i < count; i++) {
		peer_receive(pair->b, i, 0);
		peer_post(pair->a, &(struct ib_uverbs_send_wr){ i, 0, IBV_WR_SEND, flags }, NULL);
	}
	pair_settle(pair);
}

TEST(a_cq_notifies_once_for_each_arming)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct shared_object *cq = object_shared(&pair->b->receive_cq->object);

	send_flagged(pair, 1, IBV_SEND_SOLICITED);
	client_arm_cq(cq, true);
	send_flagged(pair, 1, 0);
	ck_assert_uint_eq(pair->b->notifications, 0);
	send_flagged(pair, 2, IBV_SEND_SOLICITED);
	ck_assert_uint_eq(pair->b->notifications, 1);
	client_arm_cq(cq, false);
	client_arm_cq(cq, true);
	send_flagged(pair, 2, 0);
	ck_assert_uint_eq(pair->b->notifications, 2);
	client_arm_cq(cq, true);
	peer_receive(pair->b, 0, 0);
	peer_modify(pair->b, IBV_QPS_ERR, 0);
	ck_assert_uint_eq(pair->b->notifications, 3);
	pair_free(pair);
}

/* ibv_req_notify_cq(3): an unsuccessful send is solicited, and a successful one is not. */
TEST(a_failed_send_wakes_a_cq_armed_for_solicited_completions)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	client_arm_cq(object_shared(&pair->a->send_cq->object), true);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert_uint_eq(pair->a->notifications, 0);
	pair->from_a.loss = 100;
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 8, 8);
	pair_advance(pair, NS_PER_S);
	expect_completion(pair->a->send_cq, 8, IBV_WC_RETRY_EXC_ERR);
	ck_assert_uint_eq(pair->a->notifications, 1);
	pair_free(pair);
}

/* ibv_reg_mr(3): remote writes and atomics need local write access too, and reads do not. */
TEST(a_region_that_peers_may_change_must_be_writable)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	uintptr_t start = (uintptr_t)pair->a->memory;
	struct ib_uverbs_reg_mr request = { .start = start, .length = 8, .hca_va = start };
	struct mr *mr;

	request.access_flags = IBV_ACCESS_REMOTE_WRITE;
	ck_assert_int_eq(mr_create(pair->a->pd, &request, &mr), -EINVAL);
	request.access_flags = IBV_ACCESS_REMOTE_ATOMIC;
	ck_assert_int_eq(mr_create(pair->a->pd, &request, &mr), -EINVAL);
	request.access_flags = IBV_ACCESS_REMOTE_READ;
	ck_assert_int_eq(mr_create(pair->a->pd, &request, &mr), 0);
	pair_free(pair);
}

TEST(a_resized_cq_keeps_its_entries_and_an_overrun_is_for_good)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct cq *cq = pair->b->receive_cq;

	send_flagged(pair, 4, 0);
	expect_completion(cq, 0, IBV_WC_SUCCESS);
	ck_assert_int_eq(cq_resize(cq, 2), -EINVAL);
	ck_assert_int_eq(cq_resize(cq, 3), 0);
	ck_assert_uint_eq(pair->b->events[IBV_EVENT_CQ_ERR], 0);
	send_flagged(pair, 3, 0);
	ck_assert_uint_eq(pair->b->events[IBV_EVENT_CQ_ERR], 1);
	ck_assert_uint_eq(pair->b->qp->state, IBV_QPS_ERR);
	for (uint64_t id = 1; id < 4; id++)
		expect_completion(cq, id, IBV_WC_SUCCESS);
	go_to(pair->b, IBV_QPS_INIT);
	peer_receive(pair->b, 0, 0);
	peer_modify(pair->b, IBV_QPS_ERR, 0);
	expect_empty(cq);
	pair_free(pair);
}

TEST(an_srq_resizes_and_warns_once_below_its_limit)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct ib_uverbs_modify_srq change = { 0, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT, 3, 3 };

	peer_use_srq(pair->b, 4);
	peers_connect(pair->a, pair->b);
	for (size_t i = 0; i < 4; i++)
		peer_receive(pair->b, i, 0);
	ck_assert_int_eq(srq_modify(pair->b->srq, &change), -EINVAL);
	change.max_wr = 100;
	ck_assert_int_eq(srq_modify(pair->b->srq, &change), 0);
	for (size_t i = 0; i < 3; i++) {
		peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 0);
		pair_settle(pair);
		expect_completion(pair->b->receive_cq, i, IBV_WC_SUCCESS);
		ck_assert_uint_eq(pair->b->events[IBV_EVENT_SRQ_LIMIT_REACHED], i > 0);
	}
	peer_modify(pair->b, IBV_QPS_ERR, 0);
	ck_assert_uint_eq(pair->b->events[IBV_EVENT_QP_LAST_WQE_REACHED], 1);
	ck_assert_uint_eq(rq_count(&pair->b->srq->rq), 1);
	ck_assert_int_eq(object_destroy(&pair->b->srq->object), -EBUSY);
	pair_free(pair);
}

LOOP_TEST(a_failed_send_raises_no_last_wqe_event_except_in_loopback, 2)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct peer *other = peer_new(pair->rig, _i ? "host0" : "host1", IBV_QPT_RC);

	peer_use_srq(pair->a, 4);
	peer_use_srq(other, 4);
	peers_connect(pair->a, other);
	peer_receive(other, 0, 4);
	peer_transfer(pair->a, other, IBV_WR_SEND, 0, 8);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_REM_INV_REQ_ERR);
	ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_ERR, 0), 0);
	ck_assert_uint_eq(pair->a->events[IBV_EVENT_QP_LAST_WQE_REACHED], _i);
	ck_assert_uint_eq(other->events[IBV_EVENT_QP_LAST_WQE_REACHED], 1);
	peer_free(other);
	pair_free(pair);
}

TEST(an_overrun_raises_no_last_wqe_event)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	peer_use_srq(pair->b, 4);
	peers_connect(pair->a, pair->b);
	ck_assert_int_eq(cq_resize(pair->b->receive_cq, 1), 0);
	send_flagged(pair, 2, 0);
	ck_assert_uint_eq(pair->b->qp->state, IBV_QPS_ERR);
	ck_assert_uint_eq(pair->b->events[IBV_EVENT_QP_LAST_WQE_REACHED], 0);
	pair_free(pair);
}

TEST(limits_are_the_adapters_and_come_back_with_their_client)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct peer *greedy = peer_new(pair->rig, "host0", IBV_QPT_RC);
	struct pd *pd;
	int count = 2;

	while (!pd_create(&greedy->context, &pd))
		count++;
	ck_assert_int_eq(count, 65535);
	ck_assert_int_eq(pd_create(&pair->a->context, &pd), -ENOMEM);
	ck_assert_int_eq(pd_create(&pair->b->context, &pd), 0);
	peer_free(greedy);
	ck_assert_int_eq(pd_create(&pair->a->context, &pd), 0);
	pair_free(pair);
}

TEST(keys_stay_unique_when_the_table_is_full)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct mr *mr = NULL;
	uint32_t old_key = pair->a->mr->key;

	for (int count = 1; count < 65536; count++)
		mr = peer_register(pair->a, pair->a->pd, 0, 8, 0);
	ck_assert_uint_eq(mr->key >> 16, 65535);
	ck_assert_int_eq(mr_create(pair->a->pd, &(struct ib_uverbs_reg_mr){ .length = 8 }, &mr),
			 -ENOMEM);
	object_destroy(&pair->a->mr->object);
	mr = peer_register(pair->a, pair->a->pd, 0, 8, 0);
	ck_assert(mr->key && mr->key != old_key && mr->key >> 16 == old_key >> 16);
	pair_free(pair);
}

TEST(an_idle_qp_is_small_and_waits_for_nothing)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 0, 8);
	pair_settle(pair);
	ck_assert_uint_eq(model_next_deadline(&pair->rig->fabric->model), TIME_NEVER);
	ck_assert_uint_lt(sizeof(struct qp) + sizeof(struct shared_object) +
				  REPLY_COUNT * sizeof(struct reply) +
				  MAX_QP_SGES * sizeof(struct ib_uverbs_sge),
			  4096);
	pair_free(pair);
}

TEST(rdmavt_events_follow_a_request)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	rig_trace_enable(pair->rig, "rvt_*");
	peers_connect(pair->a, pair->b);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0x40, 2000);
	pair_settle(pair);
	expect_traced(pair, 2, "rvt_qpinsert: [hfi1_0] qpn 0x2 bucket 195");
	expect_traced(pair, 1, "wr_id 40 send_flags 2 qpn 2 qpt 2 psn 0 lpsn 1 ssn 1 length 2000");
	expect_traced(pair, 1,
		      "rvt_cq_enter: [hfi1_0] idx 0 wr_id 40 status 0 opcode 1,RDMA_WRITE");
	expect_completion(pair->a->send_cq, 0x40, IBV_WC_SUCCESS);
	rig_trace_enable(pair->rig, "hfi1_DEBUG");
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
	fabric_advance(pair->rig->fabric, NS_PER_MS);
	peer_modify(pair->a, IBV_QPS_ERR, 0);
	peer_modify(pair->a, IBV_QPS_RESET, 0);
	expect_traced(pair, 1, "rvt_cq_poll: [hfi1_0] idx 0 wr_id 40 status 0");
	expect_traced(pair, 2, "rvt_rnrnak_add");
	expect_traced(pair, 1, "rvt_rnrnak_timeout");
	expect_traced(pair, 1, "qpn 0x2 goes from RTS to ERR with status 5, 1 sends waiting");
	expect_traced(pair, 1, "rvt_qpremove");
	pair_free(pair);
}

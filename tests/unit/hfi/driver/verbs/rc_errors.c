// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* RC requests that cannot be served, and memory that goes. Statuses are rdmavt's and hfi1's. */
#include "tests/unit/hfi/driver/verbs/pair.h"

TEST(too_many_reads_at_once_are_an_invalid_request)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.max_rd_atomic = 255;
	peers_connect(pair->a, pair->b);
	for (size_t i = 0; i <= REPLY_COUNT; i++)
		peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 8 * i, 8);
	pair_settle(pair);
	for (size_t i = 0; i < REPLY_COUNT; i++)
		expect_completion(pair->a->send_cq, 8 * i, IBV_WC_SUCCESS);
	expect_completion(pair->a->send_cq, 8 * REPLY_COUNT, IBV_WC_REM_INV_REQ_ERR);
	ck_assert_uint_eq(pair->b->qp->state, IBV_QPS_ERR);
	pair_free(pair);
}

enum flaw {
	NO_FLAW,
	WRONG_KEY,
	STALE_KEY,
	OTHER_PD,
	REGION_FORBIDS,
	QP_FORBIDS,
	MEMORY_FAULTS
};

/* The target region is the 4096 bytes from offset 4096. */
static const struct {
	enum ibv_wr_opcode opcode;
	uint32_t offset, length;
	enum flaw flaw;
	enum ibv_wc_status status;
} remote_cases[] = {
	{ IBV_WR_RDMA_WRITE, 4096, 4096, NO_FLAW, IBV_WC_SUCCESS },
	{ IBV_WR_RDMA_WRITE, 4096, 0, WRONG_KEY, IBV_WC_SUCCESS },
	{ IBV_WR_RDMA_READ, 4096, 0, WRONG_KEY, IBV_WC_SUCCESS },
	{ IBV_WR_RDMA_WRITE, 4096, 4097, NO_FLAW, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_RDMA_WRITE, 4095, 8, NO_FLAW, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_RDMA_READ, 8191, 2, NO_FLAW, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, 8192, 8, NO_FLAW, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, 4100, 8, NO_FLAW, IBV_WC_REM_INV_REQ_ERR },
	{ IBV_WR_RDMA_WRITE, 4096, 8, WRONG_KEY, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_RDMA_WRITE, 4096, 8, STALE_KEY, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_RDMA_WRITE, 4096, 8, OTHER_PD, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_RDMA_WRITE, 4096, 8, REGION_FORBIDS, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_RDMA_READ, 4096, 8, REGION_FORBIDS, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_ATOMIC_CMP_AND_SWP, 4096, 8, REGION_FORBIDS, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_RDMA_WRITE, 4096, 8, QP_FORBIDS, IBV_WC_REM_INV_REQ_ERR },
	{ IBV_WR_RDMA_READ, 4096, 8, QP_FORBIDS, IBV_WC_REM_INV_REQ_ERR },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, 4096, 8, QP_FORBIDS, IBV_WC_REM_INV_REQ_ERR },
	{ IBV_WR_RDMA_WRITE, 4096, 4096, MEMORY_FAULTS, IBV_WC_REM_OP_ERR },
	{ IBV_WR_RDMA_READ, 4096, 4096, MEMORY_FAULTS, IBV_WC_REM_ACCESS_ERR },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, 4096, 8, MEMORY_FAULTS, IBV_WC_REM_OP_ERR },
};

static uint32_t flawed_key(struct peer *peer, enum ibv_wr_opcode opcode, enum flaw flaw)
{
	uint32_t needed = opcode == IBV_WR_RDMA_WRITE ? IBV_ACCESS_REMOTE_WRITE :
			  opcode == IBV_WR_RDMA_READ  ? IBV_ACCESS_REMOTE_READ :
							IBV_ACCESS_REMOTE_ATOMIC;
	struct pd *pd = peer->pd;
	struct mr *mr;
	uint32_t key;

	if (flaw == OTHER_PD)
		pd_create(&peer->context, &pd);
	mr = peer_register(peer, pd, 4096, 4096,
			   ACCESS_ALL & ~(flaw == REGION_FORBIDS ? needed : 0));
	key = mr->key;
	if (flaw == STALE_KEY)
		object_destroy(&mr->object);
	if (flaw == QP_FORBIDS)
		peer->settings.qp_access_flags &= ~needed;
	peer->fault = flaw == MEMORY_FAULTS ? -EFAULT : 0;
	return key + (flaw == WRONG_KEY ? 0x100 : 0);
}

LOOP_TEST(remote_access_is_checked, ARRAY_SIZE(remote_cases))
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	enum ibv_wr_opcode opcode = remote_cases[_i].opcode;
	struct ib_uverbs_send_wr request =
		peer_request(pair->b, opcode, 1, remote_cases[_i].offset);
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, remote_cases[_i].length);
	uint32_t key = flawed_key(pair->b, opcode, remote_cases[_i].flaw);

	*(opcode > IBV_WR_RDMA_READ ? &request.wr.atomic.rkey : &request.wr.rdma.rkey) = key;
	peers_connect(pair->a, pair->b);
	pattern_fill(pair->a->memory, 8192, 6);
	peer_post(pair->a, &request, &sge);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 1, remote_cases[_i].status);
	ck_assert(pattern_matches(pair->a->memory, 8192, 6));
	ck_assert(is_blank(pair->b->memory, 4096) && is_blank(pair->b->memory + 8192, 8192));
	if (remote_cases[_i].status) {
		ck_assert(is_blank(pair->b->memory, 8192));
		ck_assert_uint_eq(pair->a->qp->state, IBV_QPS_ERR);
		ck_assert_uint_eq(pair->b->qp->state, IBV_QPS_ERR);
	}
	pair_free(pair);
}

TEST(peers_name_a_region_by_its_iova)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct ib_uverbs_reg_mr request = { 0,	       (uintptr_t)pair->b->memory + 8192, 64, 0, 0,
					    ACCESS_ALL };
	struct ib_uverbs_send_wr write = { 1, 1, IBV_WR_RDMA_WRITE };
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 8);
	struct mr *mr;

	ck_assert_int_eq(mr_create(pair->b->pd, &request, &mr), 0);
	write.wr.rdma.remote_addr = 56;
	write.wr.rdma.rkey = mr->key;
	pattern_fill(pair->a->memory, 8, 7);
	peer_post(pair->a, &write, &sge);
	pair_settle(pair);
	ck_assert(pattern_matches(pair->b->memory + 8192 + 56, 8, 7));
	expect_empty(pair->a->send_cq);
	pair_free(pair);
}

TEST(a_send_longer_than_its_receive_fails_both_ends)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pattern_fill(pair->a->memory, 3000, 8);
	peer_receive(pair->b, 0, 2999);
	peer_receive(pair->b, 8192, 8192);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 3000);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_REM_INV_REQ_ERR);
	expect_completion(pair->b->receive_cq, 0, IBV_WC_LOC_QP_OP_ERR);
	expect_completion(pair->b->receive_cq, 8192, IBV_WC_WR_FLUSH_ERR);
	ck_assert(is_blank(pair->b->memory + 2999, 16384));
	pair_free(pair);
}

TEST(a_receive_with_a_wrong_lkey_fails_both_ends)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct ib_uverbs_sge sge = peer_sge(pair->b, 0, 64);

	sge.lkey = peer_register(pair->b, pair->b->pd, 0, 64, IBV_ACCESS_REMOTE_READ)->key;
	peer_receive_into(pair->b, 7, &sge, 1);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_REM_OP_ERR);
	expect_completion(pair->b->receive_cq, 7, IBV_WC_LOC_PROT_ERR);
	ck_assert_uint_eq(pair->b->copies, 0);
	pair_free(pair);
}

static const enum ibv_wr_opcode memory_users[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						   IBV_WR_ATOMIC_FETCH_AND_ADD };

LOOP_TEST(a_region_that_goes_fails_its_request_in_turn, ARRAY_SIZE(memory_users))
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct mr *mr = peer_register(pair->a, pair->a->pd, 4096, 4096, ACCESS_ALL);
	struct ib_uverbs_sge sge = { (uintptr_t)pair->a->memory + 4096, 4096, mr->key };
	struct ib_uverbs_send_wr request = peer_request(pair->b, memory_users[_i], 1, 0);

	pattern_fill(pair->b->memory, 4096, 9);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 8192, 8);
	peer_post(pair->a, &request, &sge);
	object_destroy(&mr->object);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 8192, IBV_WC_SUCCESS);
	expect_completion(pair->a->send_cq, 1, IBV_WC_LOC_PROT_ERR);
	ck_assert(is_blank(pair->a->memory, 8192));
	pair_free(pair);
}

static const struct {
	enum ibv_wr_opcode opcode;
	uint32_t length;
	enum ibv_wc_status status;
} fault_cases[] = {
	{ IBV_WR_RDMA_WRITE, 8, IBV_WC_REM_OP_ERR },
	{ IBV_WR_RDMA_WRITE, 1 << 20, IBV_WC_REM_OP_ERR },
	{ IBV_WR_SEND, 1 << 20, IBV_WC_REM_OP_ERR },
	{ IBV_WR_RDMA_READ, 1 << 20, IBV_WC_LOC_PROT_ERR },
};

/* A long message meets the fault between two bursts, when all that was sent has been taken. */
LOOP_TEST(payload_for_unmapped_memory_is_dropped_and_fails_at_once, ARRAY_SIZE(fault_cases))
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	enum ibv_wr_opcode opcode = fault_cases[_i].opcode;

	(opcode == IBV_WR_RDMA_READ ? pair->a : pair->b)->fault = -EFAULT;
	peer_receive(pair->b, 0, 1 << 20);
	peer_transfer(pair->a, pair->b, opcode, 0, fault_cases[_i].length);
	pair_advance(pair, NS_PER_S);
	expect_completion(pair->a->send_cq, 0, fault_cases[_i].status);
	ck_assert_uint_eq(pair->a->qp->counters.timeouts, 0);
	expect_traced(pair, 1, "memory_fault");
	pair_free(pair);
}

LOOP_TEST(a_dying_peer_is_silent, ARRAY_SIZE(memory_users))
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->b->fault = -ESRCH;
	peer_transfer(pair->a, pair->b, memory_users[_i], 0, 8);
	pair_advance(pair, NS_PER_S);
	expect_completion(pair->a->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	pair_free(pair);
}

TEST(send_with_invalidate_closes_the_region)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct ib_uverbs_send_wr request = peer_request(pair->b, IBV_WR_SEND_WITH_INV, 1, 0);
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 8);

	request.ex.invalidate_rkey = pair->b->mr->key;
	peer_receive(pair->b, 0, 8);
	peer_post(pair->a, &request, &sge);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 64, 8);
	pair_settle(pair);

	struct ib_uverbs_wc completion = expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);

	ck_assert_uint_eq(completion.wc_flags, IBV_WC_WITH_INV);
	ck_assert_uint_eq(completion.ex.invalidate_rkey, pair->b->mr->key);
	expect_completion(pair->a->send_cq, 1, IBV_WC_SUCCESS);
	expect_completion(pair->a->send_cq, 64, IBV_WC_REM_ACCESS_ERR);
	pair_free(pair);
}

/* As rc_rcv_resp() in hfi1. Opcode 0x0d is a read's first response, and 0x10 its only one. */
TEST(a_read_whose_last_bytes_promise_more_has_a_length_error)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	pair->from_b.drop_mask = 1;
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 0, 1024);
	pair_settle(pair);

	struct packet response = pair->from_b.last;

	ck_assert_uint_eq(response.header[8], 0x10);
	response.header[8] = 0x0d;
	response.payload = pair->b->memory;
	response.batch = NULL;
	hfi_arrive(pair->a->port, &response);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_LOC_LEN_ERR);
	pair_free(pair);
}

/* As init_sge() in rdmavt. */
LOOP_TEST(a_shared_receive_must_be_in_the_domain_of_the_srq_and_not_of_the_qp, 2)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct peer *b = pair->b;
	struct ib_uverbs_create_qp request = { .qp_type = IBV_QPT_RC, .is_srq = true };
	struct ib_uverbs_sge sge = peer_sge(b, 0, 8);
	struct pd *qp_domain;

	peer_use_srq(b, 4);
	ck_assert_int_eq(pd_create(&b->context, &qp_domain), 0);
	request.pd_handle = qp_domain->object.handle;
	request.send_cq_handle = request.recv_cq_handle = b->receive_cq->object.handle;
	request.srq_handle = b->srq->object.handle;
	ck_assert_int_eq(qp_create(&b->context, &request, &b->qp), 0);
	peers_connect(pair->a, b);
	if (_i)
		sge.lkey = peer_register(b, qp_domain, 0, 8, ACCESS_ALL)->key;
	peer_receive_into(b, 1, &sge, 1);
	peer_transfer(pair->a, b, IBV_WR_SEND, 0, 8);
	pair_settle(pair);
	expect_completion(b->receive_cq, 1, _i ? IBV_WC_LOC_PROT_ERR : IBV_WC_SUCCESS);
	pair_free(pair);
}

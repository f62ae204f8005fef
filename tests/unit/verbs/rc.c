// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* RC, one rule at a time. Statuses and times are those of rdmavt and hfi1. */
#include "tests/unit/verbs/pair.h"

#define ACK_TIMEOUT (4096 << 14) /* nanoseconds, for the peers' setting */

static void advance(struct pair *pair, uint64_t duration)
{
	fabric_advance(pair->rig->fabric, duration);
}

TEST(a_message_is_cut_at_the_mtu)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	rig_trace_enable(pair->rig, "hfi1_ibhdrs");
	pattern_fill(pair->a->memory, 3073, 1);
	peer_receive(pair->b, 0, 4096);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND_WITH_IMM, 0, 3073);
	pair_settle(pair);
	/* Each shows once on its way out and once on its way in. */
	expect_traced(pair, 2, "RC_SEND_FIRST");
	expect_traced(pair, 4, "RC_SEND_MIDDLE");
	expect_traced(pair, 2, "RC_SEND_LAST_WITH_IMMEDIATE");
	expect_traced(pair, 2, "RC_ACKNOWLEDGE");
	expect_traced(pair, 4, "sdma_output_ibhdr");
	expect_traced(pair, 1, "ack_output_ibhdr");

	struct ib_uverbs_wc completion = expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);

	ck_assert_uint_eq(completion.byte_len, 3073);
	ck_assert_uint_eq(completion.wc_flags, IBV_WC_WITH_IMM);
	ck_assert_uint_eq(completion.slid, pair->a->port->lid);
	ck_assert(pattern_matches(pair->b->memory, 3073, 1));
	pair_free(pair);
}

/* The bytes are worked out from the header diagrams of InfiniBand. */
TEST(headers_have_the_standard_layout)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct ib_uverbs_send_wr request = { 1, 1, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_SEND_SOLICITED };
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 5);
	const uint8_t expected[] = {
		0x00, 0x02, 0x00, 0x03, 0x00, 0x0d, 0x00, 0x01, /* LRH */
		0x0b, 0xf0, 0x80, 0x01, 0x00, 0x00, 0x00, 0x02, 0x80, 0xab, 0xcd, 0xef, /* BTH */
		0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, /* RETH */
		0x0a, 0x0b, 0x0c, 0x0d, 0x00, 0x00, 0x00, 0x05, 0xde, 0xad, 0xbe, 0xef,
	};

	pair->a->settings.sq_psn = 0xabcdef;
	peers_connect(pair->a, pair->b);
	request.wr.rdma.remote_addr = 0x0102030405060708;
	request.wr.rdma.rkey = 0x0a0b0c0d;
	request.ex.imm_data = htobe32(0xdeadbeef);
	peer_post(pair->a, &request, &sge);
	pair_settle(pair);
	ck_assert_uint_eq(pair->from_a.last.header_length, sizeof(expected));
	ck_assert_mem_eq(pair->from_a.last.header, expected, sizeof(expected));
	/* An acknowledgement of that PSN that says "remote access error". */
	ck_assert_mem_eq(pair->from_b.last.header + 8,
			 "\x11\x40\x80\x01\0\0\0\x02\0\xab\xcd\xef\x62\0\0\0", 16);
	pair_free(pair);
}

TEST(payload_moves_in_bursts_and_not_by_packet)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.path_mtu = pair->b->settings.path_mtu = IBV_MTU_4096;
	peers_connect(pair->a, pair->b);
	pattern_fill(pair->a->memory, 1 << 20, 2);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 1 << 20);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory, 1 << 20, 2));
	ck_assert_uint_eq(pair->from_a.seen, 256);
	ck_assert_uint_eq(pair->a->copies, (1 << 20) / BURST_BYTES);
	ck_assert_uint_eq(pair->b->copies, (1 << 20) / BURST_BYTES);
	pair_free(pair);
}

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
	advance(pair, 2 * ACK_TIMEOUT);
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
	advance(pair, ACK_TIMEOUT + _i * JIFFY - 1);
	expect_empty(pair->a->send_cq);
	advance(pair, 1);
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
	advance(pair, 2 * ACK_TIMEOUT);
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
	advance(pair, (_i + 1) * (uint64_t)ACK_TIMEOUT - 1);
	expect_empty(pair->a->send_cq);
	advance(pair, 1);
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
		advance(pair, patience - 1);
		expect_empty(pair->a->send_cq);
	}
	advance(pair, 1);
	expect_completion(pair->a->send_cq, 0, IBV_WC_RNR_RETRY_EXC_ERR);
	ck_assert_uint_eq(pair->from_a.seen, 1 + rnr_cases[_i].retries);
	ck_assert_uint_eq(pair->b->qp->state, IBV_QPS_RTS);
	pair_free(pair);
}

TEST(seven_rnr_retries_mean_for_ever)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE_WITH_IMM, 0, 3000);
	advance(pair, NS_PER_S);
	expect_empty(pair->a->send_cq);
	peer_receive(pair->b, 0, 0);
	advance(pair, NS_PER_MS);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert_uint_eq(expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS).opcode,
			  IBV_WC_RECV_RDMA_WITH_IMM);
	pair_free(pair);
}

TEST(credits_hold_sends_back_but_for_one)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	for (size_t i = 0; i < 5; i++)
		peer_receive(pair->b, 8 * i, 8);
	for (size_t i = 0; i < 20; i++)
		peer_transfer(pair->a, pair->b, IBV_WR_SEND, 8 * i, 8);
	pair_settle(pair);
	ck_assert_uint_eq(pair->from_a.seen, 5 + 1);
	pair_free(pair);
}

TEST(outstanding_reads_are_limited_and_a_fence_waits_for_them)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct ib_uverbs_send_wr fenced = peer_request(pair->b, IBV_WR_RDMA_WRITE, 99, 4096);
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 32);

	pair->a->settings.max_rd_atomic = 3;
	peers_connect(pair->a, pair->b);
	pattern_fill(pair->b->memory, 32, 5);
	pair->from_b.delay = 100;
	for (size_t i = 0; i < 4; i++)
		peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 8 * i, 8);
	fenced.send_flags |= IBV_SEND_FENCE;
	peer_post(pair->a, &fenced, &sge);
	pair_settle(pair);
	ck_assert_uint_eq(pair->from_a.seen, 3);
	advance(pair, NS_PER_MS);
	ck_assert(pattern_matches(pair->b->memory + 4096, 32, 5));
	pair_free(pair);
}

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
	advance(pair, NS_PER_S);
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
	advance(pair, NS_PER_S);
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
	advance(pair, NS_PER_S);
	expect_completion(stranger->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	expect_traced(pair, 8, "wrong_peer");
	ck_assert_uint_eq(pair->b->copies, 0);
	peer_free(stranger);
	pair_free(pair);
}

/* Both ends have a GRH, one has, or the GID is another port's. */
LOOP_TEST(a_grh_must_agree_with_the_path, 3)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.dest.is_global = true;
	gid_make(pair->a->settings.dest.dgid, GID_DEFAULT_PREFIX, pair->b->port->guid + (_i == 2));
	pair->b->settings.dest.is_global = _i != 1;
	gid_make(pair->b->settings.dest.dgid, GID_DEFAULT_PREFIX, pair->a->port->guid);
	peers_connect(pair->a, pair->b);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 8);
	advance(pair, NS_PER_S);
	ck_assert_ptr_nonnull(packet_grh(&pair->from_a.last));
	expect_completion(pair->a->send_cq, 0, _i ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS);
	pair_free(pair);
}

TEST(two_qps_of_one_port_talk_inside_the_adapter)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct peer *neighbor = peer_new(pair->rig, "host0", IBV_QPT_RC);

	peers_connect(pair->a, neighbor);
	pattern_fill(neighbor->memory, 600000, 10);
	peer_transfer(pair->a, neighbor, IBV_WR_RDMA_READ, 0, 600000);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->a->memory, 600000, 10));
	ck_assert_uint_eq(pair->from_a.seen, 0);
	peer_free(neighbor);
	pair_free(pair);
}

TEST(many_senders_do_not_overflow_one_receiver)
{
	enum {
		SENDERS = 47,
		LENGTH = 300000
	};
	struct rig *rig = rig_new_active("star:48", 0);
	struct peer *senders[SENDERS], *receivers[SENDERS];

	for (int i = 0; i < SENDERS; i++) {
		senders[i] = peer_new(rig, rig->fabric->topology->hosts[i + 1].name, IBV_QPT_RC);
		receivers[i] = peer_new(rig, "host0", IBV_QPT_RC);
		peers_connect(senders[i], receivers[i]);
		peer_transfer(senders[i], receivers[i], IBV_WR_RDMA_WRITE, 0, LENGTH);
	}
	fabric_settle(rig->fabric);
	ck_assert_str_eq(rig_trace(rig), "");
	for (int i = 0; i < SENDERS; i++) {
		expect_completion(senders[i]->send_cq, 0, IBV_WC_SUCCESS);
		peer_free(senders[i]);
		peer_free(receivers[i]);
	}
	rig_free(rig);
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
	advance(pair, NS_PER_S);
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

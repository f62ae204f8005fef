// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* When a send's buffer is read: never before a fence has passed, and again for each retry. */
#include "hfi/driver/verbs/client.h"
#include "tests/unit/hfi/driver/verbs/pair.h"

#define MIB (1 << 20)

static const uint32_t sizes[] = {
	1, PIO_THRESHOLD, PIO_THRESHOLD + 1, 64 * 1024, BURST_BYTES, MIB
};

/* As settling, with a sender that reads ahead whatever it is asked to. */
static void settle_eagerly(struct pair *pair)
{
	struct model *model = &pair->rig->fabric->model;

	peer_run_copies(pair->a);
	do {
		model_run(model, 1);
		peer_run_copies(pair->a);
	} while (model_has_work(model));
}

static void post_from_start(struct pair *pair, enum ibv_wr_opcode opcode, size_t to,
			    uint32_t length, unsigned int flags)
{
	struct ib_uverbs_send_wr request = peer_request(pair->b, opcode, to, to);
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, length);

	request.send_flags |= flags;
	ck_assert_int_eq(peer_post(pair->a, &request, &sge), 0);
}

LOOP_TEST(a_retry_reads_the_buffer_again, 2 * ARRAY_SIZE(sizes))
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	uint32_t size = sizes[_i / 2];

	/* The first attempt meets no receive, or is lost. */
	pair->from_a.loss = _i % 2 * 100;
	pattern_fill(pair->a->memory, size, 1);
	post_from_start(pair, IBV_WR_SEND, 0, size, 0);
	post_from_start(pair, IBV_WR_SEND, MIB, size, 0);
	settle_eagerly(pair);
	pattern_fill(pair->a->memory, size, 2);
	pair->from_a.loss = 0;
	peer_receive(pair->b, 0, size);
	peer_receive(pair->b, MIB, size);
	pair_advance(pair, 2 * ACK_TIMEOUT);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	expect_completion(pair->a->send_cq, MIB, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory, size, 2));
	ck_assert(pattern_matches(pair->b->memory + MIB, size, 2));
	pair_free(pair);
}

TEST(a_small_send_that_has_to_wait_is_read_when_it_goes)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_SQD, 0), 0);
	post_from_start(pair, IBV_WR_RDMA_WRITE, 0, 64, 0);
	pair_settle(pair);
	pattern_fill(pair->a->memory, 64, 2);
	ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_RTS, 0), 0);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory, 64, 2));
	pair_free(pair);
}

static struct pair *pair_for_fences(bool by_tid)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->qp->verbs->tid_rdma = pair->b->qp->verbs->tid_rdma = by_tid;
	qp_reset(pair->a->qp);
	qp_reset(pair->b->qp);
	peers_connect(pair->a, pair->b);
	post_from_start(pair, IBV_WR_RDMA_WRITE, 0, 0, 0);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(!pair->a->qp->tid == !by_tid);
	return pair;
}

LOOP_TEST(a_fence_holds_back_all_that_follows, 4 * ARRAY_SIZE(sizes))
{
	struct pair *pair = pair_for_fences(_i & 1);
	uint32_t size = sizes[_i / 4];

	pattern_fill(pair->b->memory, size, 7);
	pair->from_b.seen = 0;
	pair->from_b.drop_mask = _i & 2 ? 1 : 0;
	post_from_start(pair, IBV_WR_RDMA_READ, 0, size, 0);
	post_from_start(pair, IBV_WR_RDMA_WRITE, MIB, 0, IBV_SEND_FENCE);
	post_from_start(pair, IBV_WR_RDMA_WRITE, 2 * MIB, size, 0);
	post_from_start(pair, IBV_WR_RDMA_WRITE, 3 * MIB, size, 0);
	for (int round = 0; round < 4; round++) {
		settle_eagerly(pair);
		model_set_time(&pair->rig->fabric->model,
			       pair->rig->fabric->model.now + 2 * ACK_TIMEOUT);
	}
	for (int i = 0; i < 4; i++)
		expect_completion(pair->a->send_cq, i * MIB, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory + 2 * MIB, size, 7));
	ck_assert(pattern_matches(pair->b->memory + 3 * MIB, size, 7));
	pair_free(pair);
}

/* The device may see a request only after the fence has passed, though it was posted before. */
TEST(a_fence_counts_from_the_time_of_posting)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct ib_uverbs_send_wr late = peer_request(pair->b, IBV_WR_RDMA_WRITE, 0, 2 * MIB);
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 64);
	struct shared_tables *tables = pair->a->context.tables;

	pattern_fill(pair->b->memory, 64, 7);
	post_from_start(pair, IBV_WR_RDMA_READ, 0, 64, 0);
	post_from_start(pair, IBV_WR_RDMA_WRITE, MIB, 0, IBV_SEND_FENCE);
	ck_assert_int_eq(client_post(tables, qp_shared(pair->a->qp), &late, &sge, true), 0);
	pair_settle(pair);
	client_list_qp(tables, pair->a->qp->object.handle);
	context_serve(&pair->a->context);
	pair_settle(pair);
	ck_assert(pattern_matches(pair->b->memory + 2 * MIB, 64, 7));
	pair_free(pair);
}

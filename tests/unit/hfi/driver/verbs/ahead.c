// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Reading ahead: the client copies for the device, promptly, late, wrongly or not at all. */
#include "hfi/driver/verbs/client.h"
#include "tests/unit/hfi/driver/verbs/pair.h"

#define MIB (1 << 20)

static void copy_slot(struct peer *peer, int slot)
{
	struct shared_tables *tables = peer->context.tables;

	memcpy(client_ahead_target(tables, slot),
	       (const void *)(uintptr_t)tables->ahead[slot].address, tables->ahead[slot].length);
	client_finish_ahead(tables, slot, true);
}

static unsigned int copy_all(struct peer *peer)
{
	unsigned int count = 0;

	for (int slot; (slot = client_claim_ahead(peer->context.tables)) >= 0; count++)
		copy_slot(peer, slot);
	return count;
}

static bool step(struct pair *pair)
{
	struct model *model = &pair->rig->fabric->model;

	model_run(model, 1);
	return model_has_work(model);
}

/* Gives the number of copies that the sender made. */
static unsigned int settle_with_help(struct pair *pair)
{
	unsigned int count = 0;

	while (step(pair))
		count += copy_all(pair->a);
	return count;
}

static void post_write(struct pair *pair, size_t offset, uint32_t length)
{
	pattern_fill(pair->a->memory + offset, length, offset);
	ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, offset, length), 0);
}

static void expect_written(struct pair *pair, size_t offset, uint32_t length)
{
	expect_completion(pair->a->send_cq, offset, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory + offset, length, offset));
}

static struct pair *pair_with_large_packets(uint64_t seed)
{
	struct pair *pair = pair_with_lids(IBV_QPT_RC, seed, false);

	pair->a->settings.path_mtu = pair->b->settings.path_mtu = IBV_MTU_4096;
	peers_connect(pair->a, pair->b);
	return pair;
}

TEST(the_device_reads_only_the_first_burst_itself)
{
	struct pair *pair = pair_with_large_packets(0);

	post_write(pair, 1, MIB);
	post_write(pair, 2 * MIB, BURST_BYTES / 2);
	ck_assert_uint_eq(settle_with_help(pair), MIB / BURST_BYTES);
	ck_assert_uint_eq(pair->a->copies, 1);
	expect_written(pair, 1, MIB);
	expect_written(pair, 2 * MIB, BURST_BYTES / 2);
	pair_free(pair);
}

TEST(a_client_that_claims_and_never_finishes_holds_nothing_up)
{
	struct pair *pair = pair_with_large_packets(0);
	unsigned int claimed = 0;

	post_write(pair, 0, 4 * MIB);
	while (step(pair))
		claimed += client_claim_ahead(pair->a->context.tables) >= 0;
	ck_assert_uint_eq(claimed, AHEAD_SLOTS);
	expect_written(pair, 0, 4 * MIB);
	pair_free(pair);
}

TEST(a_fenced_request_sends_what_the_read_before_it_fetched)
{
	struct pair *pair = pair_with_large_packets(0);
	struct ib_uverbs_send_wr fenced = peer_request(pair->b, IBV_WR_RDMA_WRITE, 1, 4 * MIB);
	struct ib_uverbs_sge fetched = peer_sge(pair->a, 0, MIB);

	/* The write between them is under way while the read's answer is not. */
	pattern_fill(pair->b->memory, MIB, 7);
	pair->from_b.drop_mask = 1;
	ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 0, MIB), 0);
	post_write(pair, 2 * MIB, BURST_BYTES);
	fenced.send_flags |= IBV_SEND_FENCE;
	ck_assert_int_eq(peer_post(pair->a, &fenced, &fetched), 0);
	ck_assert_uint_gt(settle_with_help(pair), 0);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	expect_written(pair, 2 * MIB, BURST_BYTES);
	expect_completion(pair->a->send_cq, 1, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory + 4 * MIB, MIB, 7));
	pair_free(pair);
}

TEST(a_copy_is_not_sent_once_its_region_has_gone)
{
	struct pair *pair = pair_with_large_packets(0);

	post_write(pair, 0, 2 * BURST_BYTES);
	step(pair);
	ck_assert_uint_eq(copy_all(pair->a), 1);
	ck_assert_int_eq(object_destroy(&pair->a->mr->object), 0);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_LOC_PROT_ERR);
	ck_assert(is_blank(pair->b->memory + BURST_BYTES, BURST_BYTES));
	pair_free(pair);
}

TEST(copies_for_a_qp_that_was_reset_are_never_sent_and_give_way)
{
	struct pair *pair = pair_with_large_packets(0);

	for (int round = 0; round < 3; round++) {
		memset(pair->a->memory, 0xee, MIB);
		ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, MIB), 0);
		step(pair);
		ck_assert_uint_gt(copy_all(pair->a), 0);
		ck_assert_int_eq(peer_modify(pair->a, IBV_QPS_RESET, 0), 0);
		ck_assert_int_eq(peer_modify(pair->b, IBV_QPS_RESET, 0), 0);
		pair_settle(pair);
		peers_connect(pair->a, pair->b);
	}
	for (int round = 0; round < 3; round++) {
		pair->a->copies = 0;
		post_write(pair, 0, PEER_MEMORY);
		settle_with_help(pair);
		expect_written(pair, 0, PEER_MEMORY);
	}
	ck_assert_uint_eq(pair->a->copies, 1);
	pair_free(pair);
}

TEST(packets_on_their_way_outlive_the_context_that_holds_their_payload)
{
	struct pair *pair = pair_with_large_packets(0);

	pair->from_a.delay = 100;
	post_write(pair, 0, MIB);
	ck_assert_uint_gt(settle_with_help(pair), 0);
	peer_free(pair->a);
	pair->a = peer_new(pair->rig, "host0", IBV_QPT_RC);
	fabric_advance(pair->rig->fabric, NS_PER_MS);
	ck_assert(pattern_matches(pair->b->memory, MIB, 0));
	pair_free(pair);
}

/* Up to two copies are in progress at a time, and finish whenever they please. */
static void help_at_random(struct pair *pair, int *claims)
{
	uint64_t choice = model_random(&pair->rig->fabric->model);
	int *claim = &claims[choice % 2];

	if (*claim < 0) {
		*claim = client_claim_ahead(pair->a->context.tables);
		return;
	}
	if (choice / 2 % 8)
		copy_slot(pair->a, *claim);
	else
		client_finish_ahead(pair->a->context.tables, *claim, false);
	*claim = -1;
}

LOOP_TEST(messages_arrive_intact_under_loss_delay_and_any_timing, 12)
{
	struct pair *pair = pair_with_large_packets(_i);
	struct model *model = &pair->rig->fabric->model;
	uint32_t lengths[PEER_MEMORY / MIB];
	int claims[] = { -1, -1 };

	pair->from_a.loss = _i % 2;
	pair->from_a.delay = pair->from_a.duplication = _i / 2 % 2;
	pair->from_a.max_delay = NS_PER_MS;
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		post_write(pair, i * MIB, lengths[i] = model_random(model) % MIB);
	for (int round = 0; pair->a->qp->sq.completed < ARRAY_SIZE(lengths); round++) {
		ck_assert_int_lt(round, 100000);
		for (uint64_t count = model_random(model) % 5; count; count--)
			help_at_random(pair, claims);
		if (!step(pair))
			model_set_time(model, model->now + NS_PER_MS);
	}
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		expect_written(pair, i * MIB, lengths[i]);
	pair_free(pair);
}

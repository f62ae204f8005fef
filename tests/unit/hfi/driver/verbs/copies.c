// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Senders stage and receivers place bulk payload: promptly, late, wrongly or not at all. */
#include "tests/unit/hfi/driver/verbs/pair.h"

#define MIB (1 << 20)

static bool step(struct pair *pair)
{
	struct model *model = &pair->rig->fabric->model;

	model_run(model, 1);
	return model_has_work(model);
}

/* Gives the number of copies that the peer made. */
static unsigned int settle_with(struct pair *pair, struct peer *peer)
{
	unsigned int count = 0;

	do
		count += peer_run_copies(peer);
	while (step(pair) || peer->context.errands.copies);
	return count;
}

static unsigned int settle_with_help(struct pair *pair)
{
	return settle_with(pair, pair->a);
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

TEST(a_sender_that_takes_errands_stages_all_its_payload)
{
	struct pair *pair = pair_with_large_packets(0);

	post_write(pair, 1, MIB);
	post_write(pair, 2 * MIB, BURST_BYTES / 2);
	ck_assert_uint_eq(settle_with_help(pair), MIB / BURST_BYTES + 1);
	ck_assert_uint_eq(pair->a->copies, 0);
	expect_written(pair, 1, MIB);
	expect_written(pair, 2 * MIB, BURST_BYTES / 2);
	pair_free(pair);
}

static const enum ibv_wr_opcode bulk_opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM,
						   IBV_WR_RDMA_READ };

/* Gives the peer that the payload goes to, which has offered to place it. */
static struct peer *start_transfer(struct pair *pair, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct peer *to = opcode == IBV_WR_RDMA_READ ? pair->a : pair->b;

	pattern_fill((to == pair->a ? pair->b : pair->a)->memory, length, 3);
	peer_run_copies(to);
	peer_receive(pair->b, 0, length);
	ck_assert_int_eq(peer_transfer(pair->a, pair->b, opcode, 0, length), 0);
	pair_settle(pair);
	return to;
}

LOOP_TEST(nothing_completes_or_is_acknowledged_before_it_has_landed, ARRAY_SIZE(bulk_opcodes))
{
	struct pair *pair = pair_with_large_packets(0);
	uint32_t first_psn = pair->a->qp->requester.unacked_psn;
	struct peer *to = start_transfer(pair, bulk_opcodes[_i], MIB);
	struct claim claim = peer_claim(to);

	for (uint32_t landed = 0; landed < MIB; landed += BURST_BYTES) {
		expect_empty(pair->a->send_cq);
		expect_empty(pair->b->receive_cq);
		ck_assert(is_blank(to->memory + landed, MIB - landed));
		if (to == pair->b)
			ck_assert_int_le(psn_diff(pair->a->qp->requester.unacked_psn, first_psn),
					 landed / pair->a->qp->mtu);
		ck_assert(claim_copy(&claim) && finish_copy(&claim));
		context_serve(&to->context);
		pair_settle(pair);
	}
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(to->memory, MIB, 3));
	ck_assert_uint_eq(to->copies, 1); /* the last packet */
	pair_free(pair);
}

TEST(a_later_write_or_read_does_not_overtake_what_the_client_places)
{
	struct pair *pair = pair_with_large_packets(0);
	struct ib_uverbs_send_wr write = peer_request(pair->b, IBV_WR_RDMA_WRITE, 1, 0);
	struct ib_uverbs_send_wr read = peer_request(pair->b, IBV_WR_RDMA_READ, 2, 0);
	struct ib_uverbs_sge flag = peer_sge(pair->a, MIB, 8),
			     back = peer_sge(pair->a, MIB + 8, 16);

	start_transfer(pair, IBV_WR_RDMA_WRITE, MIB);
	memcpy(pair->a->memory + MIB, "arrived", 8);
	ck_assert_int_eq(peer_post(pair->a, &write, &flag), 0);
	ck_assert_int_eq(peer_post(pair->a, &read, &back), 0);
	pair_settle(pair);
	ck_assert(is_blank(pair->b->memory, MIB));
	ck_assert_uint_gt(settle_with(pair, pair->b), 0);
	ck_assert_str_eq((char *)pair->b->memory, "arrived");
	ck_assert_str_eq((char *)pair->a->memory + MIB + 8, "arrived");
	ck_assert_mem_eq(pair->a->memory + MIB + 16, pair->a->memory + 8, 8);
	pair_free(pair);
}

LOOP_TEST(the_device_copies_for_a_client_that_fails_to, 2 * FAILINGS)
{
	struct pair *pair = pair_with_large_packets(0);
	struct peer *failing = _i % 2 ? pair->a : pair->b;
	struct claim claim = peer_claim(failing);

	peer_run_copies(failing);
	post_write(pair, 0, 4 * MIB);
	pair_settle(pair);
	ck_assert(claim_copy(&claim));
	fail_copy(&claim, _i / 2);
	pair_advance(pair, 2 * COPY_PATIENCE);
	expect_written(pair, 0, 4 * MIB);
	ck_assert(!finish_copy(&claim));
	for (int slot = 0; slot < STAGE_SLOTS; slot++)
		ck_assert_ptr_null(pair->a->context.slots[slot].lease);
	pair_free(pair);
}

LOOP_TEST(a_transfer_fails_if_neither_client_nor_device_can_place_it, ARRAY_SIZE(bulk_opcodes))
{
	struct pair *pair = pair_with_large_packets(0);
	struct peer *to = start_transfer(pair, bulk_opcodes[_i], MIB);

	to->fault = -EFAULT;
	pair_advance(pair, 2 * COPY_PATIENCE);
	expect_completion(pair->a->send_cq, 0,
			  to == pair->a ? IBV_WC_LOC_PROT_ERR : IBV_WC_REM_OP_ERR);
	pair_free(pair);
}

LOOP_TEST(a_client_places_nothing_after_its_qp_its_region_or_its_pages_have_gone, 3)
{
	struct pair *pair = pair_with_large_packets(0);
	struct claim claim = peer_claim(start_transfer(pair, IBV_WR_RDMA_WRITE, MIB));
	uintptr_t start = (uintptr_t)pair->b->memory;

	ck_assert(claim_copy(&claim));
	if (_i == 0)
		ck_assert_int_eq(peer_modify(pair->b, IBV_QPS_RESET, 0), 0);
	else if (_i == 1)
		ck_assert_int_eq(object_destroy(&pair->b->mr->object), 0);
	else
		context_change_memory(&pair->b->context, &pair->b->client_memory,
				      &(struct memory_change){ start, start + MIB, MEMORY_LOST });
	memset(pair->b->memory, 0, MIB);
	ck_assert(!finish_copy(&claim));
	ck_assert_uint_eq(settle_with(pair, pair->b), 0);
	pair_advance(pair, 2 * COPY_PATIENCE);
	ck_assert(is_blank(pair->b->memory, MIB));
	pair_free(pair);
}

TEST(a_receiver_copies_from_the_stage_of_a_sender_that_has_gone)
{
	struct pair *pair = pair_with_large_packets(0);

	start_transfer(pair, IBV_WR_RDMA_WRITE, MIB);
	peer_free(pair->a);
	pair->a = peer_new(pair->rig, "host0", IBV_QPT_RC);
	ck_assert_uint_gt(settle_with(pair, pair->b), 0);
	ck_assert(pattern_matches(pair->b->memory, MIB, 3));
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

	peer_run_copies(pair->a);
	post_write(pair, 0, 2 * BURST_BYTES);
	step(pair);
	ck_assert_uint_eq(peer_run_copies(pair->a), 2);
	ck_assert_int_eq(object_destroy(&pair->a->mr->object), 0);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_LOC_PROT_ERR);
	ck_assert(is_blank(pair->b->memory, 2 * BURST_BYTES));
	pair_free(pair);
}

TEST(copies_for_a_qp_that_was_reset_are_never_sent_and_give_way)
{
	struct pair *pair = pair_with_large_packets(0);

	peer_run_copies(pair->a);
	for (int round = 0; round < 3; round++) {
		memset(pair->a->memory, 0xee, MIB);
		ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, MIB), 0);
		step(pair);
		ck_assert_uint_gt(peer_run_copies(pair->a), 0);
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
	ck_assert_uint_eq(pair->a->copies, 0);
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

/* A copy is claimed, and finished or failed whenever the client pleases. */
static void help_at_random(struct peer *peer, struct claim *claim, bool *claimed)
{
	uint64_t choice = model_random(peer->context.verbs->model) % 16;

	claim->ring->offered = true;
	if (*claimed && choice < FAILINGS)
		fail_copy(claim, choice);
	else if (*claimed)
		finish_copy(claim);
	*claimed = !*claimed && claim_copy(claim);
	context_serve(&peer->context);
}

LOOP_TEST(messages_arrive_intact_under_loss_delay_and_any_timing, 24)
{
	struct pair *pair = pair_with_large_packets(_i);
	struct model *model = &pair->rig->fabric->model;
	uint32_t lengths[PEER_MEMORY / MIB];
	struct peer *peers[] = { pair->a, pair->b };
	struct claim claims[] = { peer_claim(pair->a), peer_claim(pair->b) };
	bool claimed[2] = { false };

	pair->from_a.loss = pair->from_b.loss = _i % 2;
	pair->from_a.delay = pair->from_a.duplication = _i / 2 % 2;
	pair->from_a.max_delay = NS_PER_MS;
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		bool reads = model_random(model) % 2;

		lengths[i] = model_random(model) % MIB;
		pattern_fill(peers[reads]->memory + i * MIB, lengths[i], i * MIB);
		ck_assert_int_eq(peer_transfer(pair->a, pair->b,
					       reads ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
					       i * MIB, lengths[i]),
				 0);
	}
	for (int round = 0; pair->a->qp->sq.completed < ARRAY_SIZE(lengths); round++) {
		ck_assert_int_lt(round, 100000);
		for (uint64_t count = model_random(model) % 5; count; count--)
			help_at_random(peers[count % 2], &claims[count % 2], &claimed[count % 2]);
		if (!step(pair))
			model_set_time(model, model->now + COPY_PATIENCE / 2);
	}
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		expect_written(pair, i * MIB, lengths[i]);
		ck_assert(pattern_matches(pair->a->memory + i * MIB, lengths[i], i * MIB));
	}
	pair_free(pair);
}

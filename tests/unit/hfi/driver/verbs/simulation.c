// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* RC under random loss, duplication and reordering, with both ends sending. _i is the seed. */
#include "tests/unit/hfi/driver/verbs/pair.h"

#define MESSAGES 60
#define SLOT 40000
/* Each message has its own slot in the half of memory that belongs to its direction. */
#define COUNTER_AT (PEER_MEMORY - 8)

static const enum ibv_wr_opcode opcodes[] = {
	IBV_WR_SEND,
	IBV_WR_SEND_WITH_IMM,
	IBV_WR_RDMA_WRITE,
	IBV_WR_RDMA_WRITE_WITH_IMM,
	IBV_WR_RDMA_READ,
	IBV_WR_ATOMIC_FETCH_AND_ADD,
	IBV_WR_ATOMIC_CMP_AND_SWP,
};

struct message {
	enum ibv_wr_opcode opcode;
	uint32_t length;
	uint64_t count; /* of the atomics before it */
};

struct stream {
	struct peer *from, *to;
	size_t base;
	struct message messages[MESSAGES];
	unsigned int posted, completed, succeeded;
	unsigned int prepared; /* messages for which a receive has been posted, if they need one */
	unsigned int arrived; /* messages up to the last receive completion */
};

static uint64_t draw(const struct stream *stream, uint64_t limit)
{
	return model_random(&stream->from->rig->fabric->model) % limit;
}

static size_t slot_of(const struct stream *stream, unsigned int index)
{
	return stream->base + (size_t)index * SLOT;
}

static bool is_atomic(const struct message *message)
{
	return message->opcode >= IBV_WR_ATOMIC_CMP_AND_SWP;
}

static bool takes_receive(const struct message *message)
{
	return message->opcode != IBV_WR_RDMA_WRITE && message->opcode < IBV_WR_RDMA_READ;
}

static void plan(struct stream *stream)
{
	uint32_t mtu = stream->from->qp->mtu;
	uint64_t count = 0;

	for (unsigned int i = 0; i < MESSAGES; i++) {
		struct message *message = &stream->messages[i];
		uint32_t lengths[] = { draw(stream, 3), draw(stream, 600), draw(stream, SLOT),
				       mtu * (1 + draw(stream, 4)) + draw(stream, 3) - 1 };
		struct peer *source;

		message->opcode = opcodes[draw(stream, ARRAY_SIZE(opcodes))];
		message->length = is_atomic(message) ? 8 : lengths[draw(stream, 4)];
		message->count = count;
		count += is_atomic(message);
		source = message->opcode == IBV_WR_RDMA_READ ? stream->to : stream->from;
		if (!is_atomic(message))
			pattern_fill(source->memory + slot_of(stream, i), message->length, i);
	}
}

/* Both kinds of atomic raise the counter by one, if each is carried out once and in order. */
static void post_next(struct stream *stream)
{
	unsigned int index = stream->posted++;
	const struct message *message = &stream->messages[index];
	size_t slot = slot_of(stream, index);
	uint32_t cut = is_atomic(message) ? 8 : draw(stream, message->length + 1);
	struct ib_uverbs_sge sges[] = { peer_sge(stream->from, slot, cut),
					peer_sge(stream->from, slot + cut, message->length - cut) };
	struct ib_uverbs_send_wr request = peer_request(stream->to, message->opcode, index,
							is_atomic(message) ? COUNTER_AT : slot);

	request.num_sge = 2;
	if (message->opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
		request.wr.atomic.compare_add = message->count;
		request.wr.atomic.swap = message->count + 1;
	}
	if (!draw(stream, 10))
		request.send_flags |= IBV_SEND_FENCE;
	ck_assert_int_eq(peer_post(stream->from, &request, sges), 0);
}

static void prepare_next(struct stream *stream)
{
	unsigned int index = stream->prepared++;
	size_t slot = slot_of(stream, index);
	uint32_t cut = draw(stream, SLOT);
	struct ib_uverbs_sge sges[] = { peer_sge(stream->to, slot, cut),
					peer_sge(stream->to, slot + cut, SLOT - cut) };

	if (takes_receive(&stream->messages[index]))
		peer_receive_into(stream->to, index, sges, 2);
}

static void check_bytes(const struct stream *stream, unsigned int index)
{
	const struct message *message = &stream->messages[index];
	const uint8_t *slot =
		(message->opcode >= IBV_WR_RDMA_READ ? stream->from : stream->to)->memory +
		slot_of(stream, index);

	if (is_atomic(message))
		ck_assert_uint_eq(*(const uint64_t *)slot, message->count);
	else
		ck_assert(pattern_matches(slot, message->length, index));
	ck_assert(is_blank(slot + message->length, MIN(SLOT - message->length, 8192)));
}

/* A receive completes after every earlier send and write has landed, and none is skipped. */
static void check_receives(struct stream *stream)
{
	struct ib_uverbs_wc completion;

	while (cq_poll(stream->to->receive_cq, &completion)) {
		if (completion.status) {
			ck_assert_uint_eq(completion.status, IBV_WC_WR_FLUSH_ERR);
			continue;
		}
		for (; !takes_receive(&stream->messages[stream->arrived]); stream->arrived++)
			if (stream->messages[stream->arrived].opcode == IBV_WR_RDMA_WRITE)
				check_bytes(stream, stream->arrived);

		const struct message *message = &stream->messages[stream->arrived];

		ck_assert_uint_eq(completion.wr_id, stream->arrived);
		ck_assert_uint_eq(completion.byte_len, message->length);
		ck_assert_uint_eq(be32toh(completion.ex.imm_data),
				  message->opcode == IBV_WR_SEND ? 0 : stream->arrived);
		check_bytes(stream, stream->arrived++);
	}
}

/* Successes, then perhaps one retry error, then flushes. */
static void check_sends(struct stream *stream)
{
	struct ib_uverbs_wc completion;

	while (cq_poll(stream->from->send_cq, &completion)) {
		unsigned int index = stream->completed++;

		ck_assert_uint_eq(completion.wr_id, index);
		if (stream->succeeded < index) {
			ck_assert_uint_eq(completion.status, IBV_WC_WR_FLUSH_ERR);
		} else if (completion.status) {
			ck_assert_uint_eq(completion.status, IBV_WC_RETRY_EXC_ERR);
		} else {
			stream->succeeded++;
			check_bytes(stream, index);
			ck_assert(!takes_receive(&stream->messages[index]) ||
				  stream->arrived > index);
		}
	}
}

static void step(struct stream *stream)
{
	check_receives(stream);
	check_sends(stream);
	for (uint64_t count = draw(stream, 8); count && stream->posted < MESSAGES; count--)
		post_next(stream);
	for (uint64_t count = draw(stream, 4); count && stream->prepared < MESSAGES; count--)
		prepare_next(stream);
}

/* Users can start no higher than 2^24 - 1, and the wrap comes at 2^31. */
static void start_near_wrap(struct peer *from, struct peer *to, uint32_t before)
{
	requester_set_psn(from->qp, psn_add(0, -before));
	to->qp->responder.expected_psn = psn_add(0, -before);
}

static struct pair *noisy_pair(int seed, unsigned int loss, uint8_t retries)
{
	struct pair *pair = pair_with_lids(IBV_QPT_RC, seed, seed % 4 == 3);
	struct noise *noises[] = { &pair->from_a, &pair->from_b };
	struct peer *peers[] = { pair->a, pair->b };

	for (int side = 0; side < 2; side++) {
		noises[side]->loss = loss;
		noises[side]->duplication = seed / 2 % 3 * 5;
		noises[side]->delay = seed / 6 % 3 * 3;
		noises[side]->max_delay = seed % 2 ? 200 * NS_PER_MS : 100 * NS_PER_US;
		peers[side]->settings.path_mtu = IBV_MTU_512 + seed % 5;
		peers[side]->settings.max_rd_atomic = 1 << seed % 5;
		peers[side]->settings.sq_psn = PSN_USER_MASK - seed % 64;
		peers[side]->settings.retry_cnt = retries;
	}
	if (seed % 7 == 0)
		peer_use_srq(pair->b, PEER_DEPTH);
	peers_connect(pair->a, pair->b);
	start_near_wrap(pair->b, pair->a, 1 + seed % 64);
	return pair;
}

/* Returns how many of the messages succeeded. */
static unsigned int simulate(struct pair *pair)
{
	struct stream streams[] = { { pair->a, pair->b, 0 },
				    { pair->b, pair->a, PEER_MEMORY / 2 } };

	plan(&streams[0]);
	plan(&streams[1]);
	for (int round = 0; streams[0].completed + streams[1].completed < 2 * MESSAGES; round++) {
		ck_assert_msg(round < 20000, "stuck");
		step(&streams[0]);
		step(&streams[1]);
		fabric_advance(pair->rig->fabric, round < 40 ? 300 * NS_PER_US : 20 * NS_PER_MS);
	}
	/* What is still on its way must change nothing. */
	fabric_advance(pair->rig->fabric, NS_PER_S);
	for (struct stream *stream = streams; stream < streams + 2; stream++) {
		const struct message *last = &stream->messages[MESSAGES - 1];

		check_receives(stream);
		expect_empty(stream->from->send_cq);
		if (stream->succeeded == MESSAGES)
			ck_assert_uint_eq(*(uint64_t *)(stream->to->memory + COUNTER_AT),
					  last->count + is_atomic(last));
	}
	return streams[0].succeeded + streams[1].succeeded;
}

LOOP_TEST(every_message_arrives_once_in_order_and_intact, 60)
{
	struct pair *pair = noisy_pair(_i, _i % 3 * 4, 7);

	ck_assert_uint_eq(simulate(pair), 2 * MESSAGES);
	ck_assert_uint_gt(pair->a->qp->sq.next_psn, PSN_USER_MASK);
	ck_assert_uint_lt(pair->b->qp->sq.next_psn, PSN_USER_MASK);
	if (pair->from_a.loss)
		ck_assert_uint_gt(
			pair->a->qp->counters.timeouts + pair->a->qp->counters.sequence_errors, 0);
	pair_free(pair);
}

LOOP_TEST(heavy_loss_ends_in_a_retry_error_and_spoils_nothing, 20)
{
	struct pair *pair = noisy_pair(_i, 35, 1 + _i % 3);

	ck_assert_uint_lt(simulate(pair), 2 * MESSAGES);
	pair_free(pair);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Atomics as errands, for a client that is prompt, slow, stopped, dead or scribbling. */
#include "tests/unit/hfi/driver/verbs/pair.h"

#define RUNNER 4242
#define RESULT(id) (4096 + 8 * (id))

static bool halted;

static bool is_halted(pid_t pid)
{
	return halted;
}

static struct pair *staffed_pair(void)
{
	static struct context_ops ops;
	struct pair *pair = pair_connected(IBV_QPT_RC);

	ops = *pair->b->context.ops;
	ops.is_halted = is_halted;
	halted = false;
	pair->b->context.ops = &ops;
	object_shared(&pair->b->mr->object)->mr.runner = RUNNER;
	return pair;
}

static uint64_t *word_at(const struct peer *peer, size_t offset)
{
	return (void *)(peer->memory + offset);
}

static void post_add(struct pair *pair, uint64_t id)
{
	struct ib_uverbs_send_wr request =
		peer_request(pair->b, IBV_WR_ATOMIC_FETCH_AND_ADD, id, 0);
	struct ib_uverbs_sge sge = peer_sge(pair->a, RESULT(id), 8);

	request.wr.atomic.compare_add = 1;
	ck_assert_int_eq(peer_post(pair->a, &request, &sge), 0);
	pair_settle(pair);
}

static void expect_added(struct pair *pair, uint64_t id)
{
	expect_completion(pair->a->send_cq, id, IBV_WC_SUCCESS);
	ck_assert_uint_eq(*word_at(pair->a, RESULT(id)), id);
}

static struct errand_ring *ring_of(const struct pair *pair)
{
	return &pair->b->context.tables->errands;
}

static void serve(struct pair *pair)
{
	context_serve(&pair->b->context);
	pair_settle(pair);
}

static bool run_errand(struct pair *pair)
{
	struct errand_order order;
	uint64_t serial;
	bool found = errand_peek(ring_of(pair), &serial, &order);

	if (found)
		errand_run_atomic(ring_of(pair), serial, &order);
	serve(pair);
	return found;
}

static bool move_first(struct pair *pair, enum errand_phase phase)
{
	return errand_move(ring_of(pair), ring_of(pair)->first, ERRAND_POSTED, phase);
}

TEST(the_client_carries_out_each_atomic_and_the_device_copies_nothing)
{
	struct pair *pair = staffed_pair();

	for (int id = 0; id < MAX_FETCHES_IN; id++)
		post_add(pair, id);
	for (int id = 0; id < MAX_FETCHES_IN; id++) {
		expect_empty(pair->a->send_cq);
		ck_assert(run_errand(pair));
		expect_added(pair, id);
	}
	ck_assert_uint_eq(pair->b->copies, 0);
	pair_free(pair);
}

TEST(later_requests_wait_for_the_atomic)
{
	struct pair *pair = staffed_pair();

	pattern_fill(pair->a->memory + 8192, 8192, 1);
	peer_receive(pair->b, 0, 8192);
	post_add(pair, 0);
	ck_assert_int_eq(peer_transfer(pair->a, pair->b, IBV_WR_SEND, 8192, 8192), 0);
	pair_settle(pair);
	ck_assert(is_blank(pair->b->memory, 8192));
	expect_empty(pair->b->receive_cq);
	ck_assert(run_errand(pair));
	expect_added(pair, 0);
	expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory, 8192, 1));
	pair_free(pair);
}

TEST(a_slow_client_is_waited_for_and_retries_add_nothing)
{
	struct pair *pair = staffed_pair();

	post_add(pair, 0);
	pair_advance(pair, 3 * ACK_TIMEOUT);
	ck_assert_uint_gt(pair->a->qp->counters.timeouts, 0);
	ck_assert_uint_eq(*word_at(pair->b, 0), 0);
	ck_assert(run_errand(pair));
	ck_assert(!run_errand(pair));
	expect_added(pair, 0);
	ck_assert_uint_eq(*word_at(pair->b, 0), 1);
	pair_free(pair);
}

TEST(the_device_serves_a_stopped_client_which_then_finds_nothing_to_do)
{
	struct pair *pair = staffed_pair();
	struct errand_order order = { 0 };
	uint64_t seen;

	halted = true;
	post_add(pair, 0);
	post_add(pair, 1);
	ck_assert(errand_peek(ring_of(pair), &seen, &order));
	pair_advance(pair, ACK_TIMEOUT / 2);
	expect_added(pair, 0);
	expect_added(pair, 1);
	post_add(pair, 2);
	errand_run_atomic(ring_of(pair), seen, &order);
	ck_assert_uint_eq(*word_at(pair->b, 0), 2);
	pair_free(pair);
}

TEST(what_a_stopped_client_has_claimed_is_not_done_twice)
{
	struct pair *pair = staffed_pair();

	post_add(pair, 0);
	ck_assert(move_first(pair, ERRAND_CLAIMED));
	halted = true;
	pair_advance(pair, ACK_TIMEOUT * 20L);
	ck_assert_uint_eq(*word_at(pair->b, 0), 0);
	expect_completion(pair->a->send_cq, 0, IBV_WC_RETRY_EXC_ERR);
	pair_free(pair);
}

TEST(a_client_that_dies_with_an_errand_fails_its_qp)
{
	struct pair *pair = staffed_pair();

	post_add(pair, 0);
	ck_assert(move_first(pair, ERRAND_CLAIMED));
	pair->b->fault = -ESRCH;
	pair_advance(pair, ACK_TIMEOUT / 2);
	ck_assert_int_eq(pair->b->qp->state, IBV_QPS_ERR);
	pair_free(pair);
}

LOOP_TEST(the_device_does_what_is_declined_or_scribbled_on, 2)
{
	struct pair *pair = staffed_pair();

	post_add(pair, 0);
	if (_i)
		memset(ring_of(pair), 0xa5, sizeof(struct errand_ring));
	else
		ck_assert(move_first(pair, ERRAND_RETURNED));
	serve(pair);
	expect_added(pair, 0);
	ck_assert_uint_eq(*word_at(pair->b, 0), 1);
	pair_free(pair);
}

LOOP_TEST(an_errand_ends_with_its_qp_its_region_or_its_page, 3)
{
	struct pair *pair = staffed_pair();
	uintptr_t page = (uintptr_t)pair->b->memory;

	post_add(pair, 0);
	post_add(pair, 1);
	if (_i == 0)
		ck_assert_int_eq(peer_modify(pair->b, IBV_QPS_RESET, 0), 0);
	else if (_i == 1)
		ck_assert_int_eq(object_destroy(&pair->b->mr->object), 0);
	else
		context_change_memory(&pair->b->context, &pair->b->client_memory,
				      &(struct memory_change){ page, page + 4096, MEMORY_LOST });
	ck_assert(!run_errand(pair));
	pair_advance(pair, ACK_TIMEOUT / 2);
	ck_assert(!run_errand(pair));
	ck_assert_uint_eq(*word_at(pair->b, 0), 0);
	pair_free(pair);
}

TEST(an_atomic_outlasts_a_flood_of_duplicates)
{
	struct pair *pair = staffed_pair();
	struct qp *qp = pair->b->qp;
	struct transport stray = { .traits = OP_WRITE | OP_ONLY };
	struct packet packet = { 0 };
	uint64_t sent = qp->counters.sent;

	post_add(pair, 0);
	stray.psn = psn_add(qp->responder.expected_psn, -1);
	stray.ack_request = true;
	for (int i = 0; i < 5000; i++)
		inlet_receive(&qp->requests, &stray, &packet);
	ck_assert_uint_eq(qp->counters.sent, sent);
	ck_assert(run_errand(pair));
	expect_added(pair, 0);
	pair_free(pair);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Reading ahead. A thread that spins on a CQ has a CPU and nothing to do, so the device asks it to
 * copy the next bursts into shared memory. The device never waits for that: what is not there in
 * time, it reads itself.
 */
#include "hfi/driver/user/layout.h"
#include "hfi/driver/verbs/qp.h"

/* Below this, asking costs more than it saves. */
#define AHEAD_MIN_BYTES (32 * 1024)
/* For a QP that has the engine to itself. Otherwise the turns of the others give enough time. */
#define AHEAD_BYTES (2 * BURST_BYTES)
/* A copy that has gone unused for this many bursts belongs to a QP that has stopped. */
#define STALE_AFTER 64

/* Packets that point into the shared memory may outlive its context. */
struct lease {
	struct batch *memory;
	struct batch batch;
};

static void end_lease(struct batch *batch)
{
	struct lease *lease = container_of(batch, struct lease, batch);

	batch_drop(lease->memory);
	free(lease);
}

static struct batch *lease_new(struct context *context)
{
	struct lease *lease = xmalloc(sizeof(*lease));

	*lease = (struct lease){ batch_hold(context->tables_holder), { 1, end_lease } };
	return &lease->batch;
}

/* Messages are cut at multiples of BURST_BYTES. */
static uint32_t piece_start(uint32_t offset)
{
	return offset - offset % BURST_BYTES;
}

static uint32_t piece_length(const struct wqe *wqe, uint32_t start)
{
	return MIN(wqe->length - start, BURST_BYTES);
}

/* False unless the piece is worth it, lies in one run of addresses, and is still registered. */
static bool locate(const struct qp *qp, const struct wqe *wqe, uint32_t start, uint64_t *address)
{
	struct buffer buffer = wqe_buffer(qp, wqe);

	return piece_length(wqe, start) >= AHEAD_MIN_BYTES &&
	       buffer_locate(qp->verbs, &buffer, start, piece_length(wqe, start), address);
}

static int find_slot(const struct context *context, const struct wqe *wqe, uint32_t start)
{
	for (int i = 0; i < AHEAD_SLOTS; i++)
		if (context->ahead[i].wqe == wqe->serial && context->ahead[i].start == start)
			return i;
	return -1;
}

/* Takes back a request that nobody has begun on. Gives the state that the slot was in. */
static uint32_t withdraw(struct context *context, int slot)
{
	uint32_t state = AHEAD_WANTED;

	atomic_compare_exchange_strong(&context->tables->ahead[slot].state, &state, AHEAD_UNUSED);
	return state;
}

static int take_free_slot(struct context *context)
{
	for (int i = 0; i < AHEAD_SLOTS; i++) {
		const struct ahead_slot *slot = &context->ahead[i];

		if ((!slot->wqe || context->bursts - slot->asked_at > STALE_AFTER) &&
		    (!slot->lease || slot->lease->holders == 1) &&
		    withdraw(context, i) != AHEAD_COPYING)
			return i;
	}
	return -1;
}

/* False if there is no use in going on. */
static bool ask(struct qp *qp, const struct wqe *wqe, uint32_t start)
{
	struct context *context = qp->object.context;
	struct shared_ahead *shared;
	struct ahead_slot *slot;
	uint64_t address;
	int index;

	if (find_slot(context, wqe, start) >= 0)
		return true;
	if (!locate(qp, wqe, start, &address) || (index = take_free_slot(context)) < 0)
		return false;
	slot = &context->ahead[index];
	shared = &context->tables->ahead[index];
	*slot = (struct ahead_slot){
		.wqe = wqe->serial,
		.start = start,
		.asked_at = context->bursts,
		.displacement = copy_displacement(address, 0),
		.lease = slot->lease ?: lease_new(context),
	};
	shared->address = address;
	shared->length = piece_length(wqe, start);
	shared->displacement = slot->displacement;
	shared->turn = context->ahead_turn++;
	atomic_store_explicit(&shared->state, AHEAD_WANTED, memory_order_release);
	return true;
}

/* A fenced request may send what an earlier read has yet to fetch. */
static bool may_read_early(const struct wqe *wqe)
{
	return !wqe->status && !(wqe->operation->traits & OP_FETCH) &&
	       !(wqe->request.send_flags & IBV_SEND_FENCE);
}

/* Asks for the pieces after this one of the current WQE. */
static void ask_after(struct qp *qp, const struct wqe *wqe, uint32_t start)
{
	uint32_t count = qp->sq.current;
	uint32_t reach = TAILQ_EMPTY(&qp->verbs->ready) ? AHEAD_BYTES : BURST_BYTES;

	for (uint32_t asked = 0; asked < reach; asked += piece_length(wqe, start)) {
		start += piece_length(wqe, start);
		if (start == wqe->length) {
			if (++count == qp->sq.head)
				return;
			wqe = sq_at(&qp->sq, count);
			start = 0;
			if (!may_read_early(wqe))
				return;
		}
		if (!ask(qp, wqe, start))
			return;
	}
}

static bool take(struct qp *qp, const struct wqe *wqe, uint32_t offset, struct payload *payload)
{
	struct context *context = qp->object.context;
	uint32_t start = piece_start(offset), rest = start + piece_length(wqe, start) - offset;
	int index = find_slot(context, wqe, start);
	struct ahead_slot *slot;
	uint64_t address;

	if (index < 0)
		return false;
	slot = &context->ahead[index];
	if (withdraw(context, index) != AHEAD_DONE || !locate(qp, wqe, start, &address)) {
		slot->wqe = 0;
		return false;
	}
	payload->bytes =
		context->tables->ahead_bytes[index] + slot->displacement + (offset - start);
	payload->length = MIN(payload->length, rest);
	payload->batch = slot->lease;
	/* Until the packets are made, this hold is what keeps the slot. */
	batch_hold(slot->lease);
	if (payload->length == rest)
		slot->wqe = 0;
	return true;
}

bool ahead_gather(struct qp *qp, const struct wqe *wqe, uint32_t offset, uint32_t length,
		  struct payload *payload)
{
	struct context *context = qp->object.context;
	struct buffer buffer = wqe_buffer(qp, wqe);
	bool taken;

	if (wqe->length < AHEAD_MIN_BYTES || !context->tables_holder)
		return engine_gather(qp, &buffer, offset, length, payload);
	context->bursts++;
	length = MIN(length, piece_start(offset) + BURST_BYTES - offset);
	payload->length = length;
	taken = take(qp, wqe, offset, payload);
	ask_after(qp, wqe, piece_start(offset));
	if (!taken)
		return engine_gather(qp, &buffer, offset, length, payload);
	batch_drop(payload->batch);
	return true;
}

void ahead_forget(struct qp *qp)
{
	struct context *context = qp->object.context;

	for (int i = 0; i < AHEAD_SLOTS; i++) {
		if (context->ahead[i].wqe) {
			withdraw(context, i);
			context->ahead[i].wqe = 0;
		}
	}
}

void ahead_close(struct context *context)
{
	for (int i = 0; i < AHEAD_SLOTS; i++)
		batch_drop(context->ahead[i].lease);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/errands.h"

#include <utlist.h>

static struct errand **posted_at(struct errands *errands, uint64_t serial)
{
	return &errands->posted[serial % ERRAND_SLOTS];
}

/* Anything but a phase, if the client has scribbled. */
static uint64_t phase_of(struct errands *errands, uint64_t serial)
{
	return errand_slot(errands->ring, serial)->ticket - errand_ticket(serial, ERRAND_UNUSED);
}

static bool is_under_way(uint64_t phase)
{
	return phase == ERRAND_POSTED || phase == ERRAND_CLAIMED;
}

static void lose_patience(struct timer *timer)
{
	struct errands *errands = container_of(timer, struct errands, patience);

	if (errands_collect(errands))
		return;
	errands->ring->offered = false;
	errands_recall_copies(errands);
	errands->ops->wake(errands, false);
}

static void be_patient(struct errands *errands)
{
	errands->patience.fire = lose_patience;
	timer_start(errands->model, &errands->patience, COPY_PATIENCE);
}

static void post(struct errands *errands, struct errand *errand)
{
	struct errand_slot *slot = errand_slot(errands->ring, errands->next);

	errand->serial = errands->next++;
	*posted_at(errands, errand->serial) = errand;
	slot->order = errand->order;
	slot->ticket = errand_ticket(errand->serial, ERRAND_POSTED);
	if (errand_is_copy(&errand->order) && !errands->copies++)
		be_patient(errands);
}

static void unpost(struct errands *errands, struct errand *errand)
{
	*posted_at(errands, errand->serial) = NULL;
	if (errand_is_copy(&errand->order) && !--errands->copies)
		timer_stop(errands->model, &errands->patience);
}

static void stop_waiting(struct errands *errands, struct errand *errand)
{
	DL_DELETE(errands->waiting, errand);
	errand->prev = NULL;
}

/* Lets the client pass what has ended, fills the free slots, and wakes whoever is needed next. */
static void move_on(struct errands *errands)
{
	const struct errand *next;

	while (errands->first != errands->next && !*posted_at(errands, errands->first) &&
	       phase_of(errands, errands->first) != ERRAND_CLAIMED)
		errands->first++;
	errands->ring->first = errands->first;
	while (errands->waiting && errands->next - errands->first < ERRAND_SLOTS) {
		struct errand *errand = errands->waiting;

		stop_waiting(errands, errand);
		post(errands, errand);
	}
	next = *posted_at(errands, errands->first);
	if (next && phase_of(errands, errands->first) == ERRAND_POSTED)
		errands->ops->wake(errands, !errand_is_copy(&next->order));
}

void errand_submit(struct errands *errands, struct errand *errand)
{
	DL_APPEND(errands->waiting, errand);
	move_on(errands);
}

static void finish(struct errands *errands, struct errand *errand, enum errand_end end)
{
	unpost(errands, errand);
	errand->finish(errand, end, errand_slot(errands->ring, errand->serial)->result);
}

bool errands_collect(struct errands *errands)
{
	uint64_t serial, phase;

	for (serial = errands->first;
	     serial != errands->next && !is_under_way(phase = phase_of(errands, serial)); serial++)
		if (*posted_at(errands, serial))
			finish(errands, *posted_at(errands, serial),
			       phase == ERRAND_DONE ? ERRAND_BY_CLIENT : ERRAND_DECLINED);
	if (serial == errands->first)
		return false;
	errands->first = serial;
	if (errands->copies)
		be_patient(errands);
	move_on(errands);
	return true;
}

/* Whether the client will not go on with a posted errand, and has not done it. */
static bool take_back(struct errands *errands, const struct errand *errand)
{
	struct errand_ring *ring = errands->ring;

	if (errand_move(ring, errand->serial, ERRAND_POSTED, ERRAND_RETURNED))
		return true;
	if (!errand_is_copy(&errand->order))
		return false;
	if (errand_move(ring, errand->serial, ERRAND_CLAIMED, ERRAND_RETURNED))
		errands->ops->preempt(errand_slot(ring, errand->serial)->cpu);
	return phase_of(errands, errand->serial) != ERRAND_DONE;
}

bool errand_withdraw(struct errands *errands, struct errand *errand)
{
	if (errand->prev) {
		stop_waiting(errands, errand);
		return true;
	}
	if (!take_back(errands, errand) && !errand_is_copy(&errand->order))
		return false;
	unpost(errands, errand);
	move_on(errands);
	return true;
}

void errand_cancel(struct errands *errands, struct errand *errand)
{
	if (!errand_withdraw(errands, errand))
		unpost(errands, errand);
}

/* The newest are taken back first, or the client could start one before an older one has ended. */
static void recall(struct errands *errands, bool atomics_too)
{
	bool taken[ERRAND_SLOTS] = { false };
	struct errand *errand;

	for (uint64_t serial = errands->next; serial-- != errands->first;)
		if ((errand = *posted_at(errands, serial)) &&
		    (atomics_too || errand_is_copy(&errand->order)))
			taken[serial % ERRAND_SLOTS] = take_back(errands, errand);
	for (uint64_t serial = errands->first; serial != errands->next; serial++) {
		errand = *posted_at(errands, serial);
		if (errand && taken[serial % ERRAND_SLOTS])
			finish(errands, errand, ERRAND_RECALLED);
		else if (errand && errand_is_copy(&errand->order))
			finish(errands, errand, ERRAND_BY_CLIENT);
	}
	move_on(errands);
}

void errands_recall_copies(struct errands *errands)
{
	if (errands && errands->copies)
		recall(errands, false);
}

void errands_recall(struct errands *errands)
{
	while (errands->waiting) {
		struct errand *errand = errands->waiting;

		stop_waiting(errands, errand);
		errand->finish(errand, ERRAND_RECALLED, 0);
	}
	if (errands->first != errands->next)
		recall(errands, true);
}

static void finish_placing(struct errand *errand, enum errand_end end, uint64_t result)
{
	struct placing *placing = container_of(errand, struct placing, errand);
	const struct errand_order *order = &errand->order;
	int error = 0;

	if (end != ERRAND_BY_CLIENT)
		error = memory_write(placing->memory, order->address,
				     placing->batch->stage->base + order->offset, order->length);
	batch_drop(placing->batch);
	placing->landed(placing, error);
}

void placing_start(struct errands *errands, struct placing *placing, struct client_memory *memory,
		   uint64_t to, struct iovec from, struct batch *batch)
{
	placing->errand = (struct errand){
		.order = { .kind = ERRAND_PLACE,
			   .address = to,
			   .stage = batch->stage->id,
			   .offset = (const uint8_t *)from.iov_base - batch->stage->base,
			   .length = from.iov_len },
		.finish = finish_placing,
	};
	placing->memory = memory;
	placing->batch = batch_hold(batch);
	errand_submit(errands, &placing->errand);
}

void placing_cancel(struct errands *errands, struct placing *placing)
{
	errand_cancel(errands, &placing->errand);
	batch_drop(placing->batch);
}

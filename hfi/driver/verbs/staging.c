// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Bulk payload leaves from a slot of the context's stage, where its receiver can copy it from. The
 * sender's client fills the slots a few bursts ahead, if it takes errands. Otherwise the device does.
 */
#include "hfi/driver/user/layout.h"
#include "hfi/driver/verbs/qp.h"

/* For a QP that has the engine to itself. Otherwise the turns of the others give enough time. */
#define AHEAD_BYTES (2 * BURST_BYTES)
/* A piece that has gone unsent for this many bursts belongs to a QP that has stopped. */
#define STALE_AFTER 64

static bool is_bulk(const struct qp *qp, const struct source *source)
{
	return source->length >= ERRAND_MIN_BYTES && qp->object.context->tables_holder;
}

/* Messages are cut at multiples of BURST_BYTES. */
static uint32_t piece_start(uint32_t offset)
{
	return offset - offset % BURST_BYTES;
}

static uint32_t piece_length(const struct source *source, uint32_t start)
{
	return MIN(source->length - start, BURST_BYTES);
}

/* False unless the piece lies in one run of addresses, and is still registered. */
static bool locate(const struct qp *qp, const struct source *source, uint32_t start,
		   uint64_t *address)
{
	return buffer_locate(qp->object.context, &source->buffer, start,
			     piece_length(source, start), address);
}

#define for_each_slot(context, slot)                                                            \
	for (struct stage_slot *slot = (context)->slots; slot < (context)->slots + STAGE_SLOTS; \
	     slot++)

static struct stage_slot *find_slot(struct qp *qp, const struct source *source, uint32_t start)
{
	for_each_slot(qp->object.context,
		      slot) if (slot->serial == source->serial && slot->start == start) return slot;
	return NULL;
}

static void take_back(struct context *context, struct stage_slot *slot)
{
	if (slot->state != SLOT_ORDERED)
		return;
	errand_cancel(&context->errands, &slot->errand);
	slot->state = SLOT_EMPTY;
}

/* The slot is free once its packets have let go too. */
static void let_go(struct context *context, struct stage_slot *slot)
{
	take_back(context, slot);
	slot->serial = 0;
	batch_drop(&slot->lease->batch);
}

static void wake_qp(void *lender)
{
	const struct stage_slot *slot = lender;

	if (slot->qp && slot->qp->waits_for_stage) {
		slot->qp->waits_for_stage = false;
		engine_schedule(slot->qp);
	}
}

static void finish(struct errand *errand, enum errand_end end, uint64_t result)
{
	struct stage_slot *slot = container_of(errand, struct stage_slot, errand);

	slot->state = end == ERRAND_BY_CLIENT ? SLOT_FILLED : SLOT_EMPTY;
	wake_qp(slot);
}

static struct stage_slot *free_slot(struct context *context)
{
	for_each_slot(context, slot)
	{
		if (slot->serial && context->bursts - slot->taken_at > STALE_AFTER)
			let_go(context, slot);
		if (!slot->lease)
			return slot;
	}
	return NULL;
}

/* The piece's slot, which the client is asked to fill if it is new. NULL if it can have none. */
static struct stage_slot *reserve(struct qp *qp, const struct source *source, uint32_t start)
{
	struct context *context = qp->object.context;
	struct stage_slot *slot = find_slot(qp, source, start);
	uint64_t address;
	size_t offset;

	if (slot || !locate(qp, source, start, &address) || !(slot = free_slot(context)))
		return slot;
	offset = (slot - context->slots) * sizeof(context->tables->stage[0]);
	*slot = (struct stage_slot){
		.errand.order = { .kind = ERRAND_STAGE,
				  .address = address,
				  .offset = offset + copy_displacement(address, 0),
				  .length = piece_length(source, start) },
		.errand.finish = finish,
		.qp = qp,
		.serial = source->serial,
		.start = start,
		.taken_at = context->bursts,
	};
	lease_start(&slot->lease, context->tables_holder, context->tables_holder->stage, wake_qp,
		    slot);
	if (errands_take_copy(&context->errands)) {
		slot->state = SLOT_ORDERED;
		errand_submit(&context->errands, &slot->errand);
	}
	return slot;
}

/* Has the client fill slots with the pieces after this one. */
static void read_ahead(struct qp *qp, struct source source, uint32_t start)
{
	uint32_t reach = TAILQ_EMPTY(&qp->verbs->ready) ? AHEAD_BYTES : BURST_BYTES;

	for (uint32_t asked = 0; asked < reach && errands_take_copy(&qp->object.context->errands);
	     asked += piece_length(&source, start)) {
		start += piece_length(&source, start);
		if (start == source.length) {
			if (!source.advance(qp, &source) || !is_bulk(qp, &source))
				return;
			start = 0;
		}
		if (!reserve(qp, &source, start))
			return;
	}
}

/* A QP waits only for its own receiver, so that a slow one delays no other QP. */
static bool will_free_slot(const struct qp *qp)
{
	for_each_slot(qp->object.context,
		      slot) if (slot->lease && !slot->serial && slot->qp == qp) return true;
	return false;
}

bool staging_is_awaited(struct qp *qp, const struct source *source, uint32_t offset)
{
	const struct stage_slot *slot;
	bool awaited;

	if (!is_bulk(qp, source))
		return false;
	slot = reserve(qp, source, piece_start(offset));
	if (slot)
		read_ahead(qp, *source, piece_start(offset));
	awaited = slot ? slot->state == SLOT_ORDERED : will_free_slot(qp);
	qp->waits_for_stage |= awaited;
	return awaited;
}

bool staging_gather(struct qp *qp, const struct source *source, uint32_t offset, uint32_t length,
		    struct payload *payload)
{
	struct context *context = qp->object.context;
	uint32_t start = piece_start(offset), end = start + piece_length(source, start);
	struct stage_slot *slot = is_bulk(qp, source) ? find_slot(qp, source, start) : NULL;
	uint64_t address;
	uint8_t *bytes;

	if (is_bulk(qp, source)) {
		context->bursts++;
		length = MIN(length, end - offset);
	}
	if (slot && !locate(qp, source, start, &address))
		let_go(context, slot);
	if (!slot || !slot->serial) {
		if (is_bulk(qp, source))
			read_ahead(qp, *source, start);
		return engine_gather(qp, &source->buffer, offset, length, payload);
	}
	slot->taken_at = context->bursts;
	bytes = (uint8_t *)context->tables->stage + slot->errand.order.offset + (offset - start);
	errands_collect(&context->errands);
	take_back(context, slot);
	if (slot->state == SLOT_EMPTY &&
	    !buffer_read(context, &source->buffer, offset, bytes, end - offset))
		return false;
	slot->state = SLOT_FILLED;
	*payload = (struct payload){ bytes, length, &slot->lease->batch };
	engine_hold(qp->verbs, payload->batch);
	read_ahead(qp, *source, start);
	if (offset + length == end)
		let_go(context, slot);
	return true;
}

void staging_forget(struct qp *qp)
{
	for_each_slot(qp->object.context, slot)
	{
		if (slot->qp != qp)
			continue;
		wake_qp(slot);
		slot->qp = NULL;
		if (slot->serial)
			let_go(qp->object.context, slot);
	}
}

void staging_close(struct context *context)
{
	for_each_slot(context, slot) lease_abandon(&slot->lease);
}

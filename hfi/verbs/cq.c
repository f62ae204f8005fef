// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Completion queues. The client polls them in shared memory. */
#include "hfi/events/rvt.h"
#include "hfi/verbs/device.h"
#include "hfi/verbs/ring.h"

#define ENTRY_SIZE sizeof(struct ib_uverbs_wc)

static int allocate_ring(struct context *context, struct queue_memory *memory, uint32_t capacity)
{
	if (!capacity || capacity > MAX_CQ_ENTRIES)
		return -EINVAL;
	return queue_allocate(context, memory, ring_size(capacity, ENTRY_SIZE)) ? 0 : -ENOMEM;
}

int cq_create(struct context *context, uint32_t capacity, struct cq **created)
{
	struct cq *cq = object_new(context, OBJECT_CQ, sizeof(*cq));
	int error = cq ? allocate_ring(context, &cq->memory, capacity) : -ENOMEM;

	if (error) {
		if (cq)
			object_destroy(&cq->object);
		return error;
	}
	cq->capacity = capacity;
	trace_rvt(context->verbs, rvt_create_cq, .cqe = capacity);
	*created = cq;
	return 0;
}

void cq_release(struct object *object)
{
	queue_free(object->context, &container_of(object, struct cq, object)->memory);
}

int cq_resize(struct cq *cq, uint32_t capacity)
{
	struct ring *ring = cq->memory.base;
	uint32_t tail = ring_index(&ring->tail, cq->capacity);
	uint32_t count = ring_count(cq->head, tail, cq->capacity);
	struct queue_memory memory;
	int error =
		count > capacity ? -EINVAL : allocate_ring(cq->object.context, &memory, capacity);

	if (error)
		return error;
	ring_move(memory.base, ring, cq->capacity, ENTRY_SIZE, tail, count);
	queue_free(cq->object.context, &cq->memory);
	cq->memory = memory;
	cq->capacity = capacity;
	cq->head = count;
	return 0;
}

static void notify_if_armed(struct cq *cq, bool solicited)
{
	_Atomic uint32_t *armed = &object_shared(&cq->object)->cq_armed;
	uint32_t wanted = atomic_load(armed);

	if (wanted == ARMED_ANY || (wanted == ARMED_SOLICITED && solicited)) {
		atomic_store(armed, ARMED_NOT);
		cq->object.context->ops->notify(cq);
	}
}

bool cq_enter(struct cq *cq, const struct ib_uverbs_wc *completion, bool solicited)
{
	struct ring *ring = cq->memory.base;
	uint32_t next = ring_next(cq->head, cq->capacity);

	if (!cq->overrun && next == ring_index(&ring->tail, cq->capacity)) {
		cq->overrun = true;
		object_event(&cq->object, IBV_EVENT_CQ_ERR);
	}
	if (cq->overrun)
		return false;
	trace_rvt(cq->object.context->verbs, rvt_cq_enter, .wr_id = completion->wr_id,
		  .status = completion->status, .opcode = completion->opcode,
		  .qpn = completion->qp_num, .length = completion->byte_len, .idx = cq->head,
		  .flags = completion->wc_flags, .imm = be32toh(completion->ex.imm_data));
	memcpy(ring->entries + cq->head * ENTRY_SIZE, completion, ENTRY_SIZE);
	cq->head = next;
	/* Fully ordered: a client arms and then polls, and must get the entry or the event. */
	atomic_store(&ring->head, next);
	notify_if_armed(cq, solicited || completion->status != IBV_WC_SUCCESS);
	return true;
}

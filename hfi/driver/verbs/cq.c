// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Completion queues. The client polls them in shared memory. */
#include "hfi/driver/verbs/device.h"
#include "hfi/driver/verbs/ring.h"
#include "hfi/events/rvt.h"

#define ENTRY_SIZE sizeof(struct ib_uverbs_wc)

#define trace_entry(verbs, event, entry, index)                                                   \
	trace_rvt(verbs, event, .wr_id = (entry)->wr_id, .status = (entry)->status,               \
		  .opcode = (entry)->opcode, .qpn = (entry)->qp_num, .length = (entry)->byte_len, \
		  .idx = (index), .flags = (entry)->wc_flags,                                     \
		  .imm = be32toh((entry)->ex.imm_data))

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
	trace_rvt(context->verbs, rvt_create_cq, .ip = RVT_POINTER(context->pid, cq->object.handle),
		  .cqe = capacity);
	*created = cq;
	return 0;
}

/*
 * Reads the client's index. A real device never learns that an entry was polled in user space, and
 * we learn it only here, so the event comes late.
 */
static uint32_t read_tail(struct cq *cq)
{
	const struct ring *ring = cq->memory.base;
	struct verbs *verbs = cq->object.context->verbs;
	uint32_t tail = ring_index(&ring->tail, cq->capacity);

	if (trace_enabled(&verbs->hfi->node.task, rvt_cq_poll) && !verbs->model->options.strict)
		for (uint32_t at = cq->seen_tail; at != tail && at != cq->head;
		     at = ring_next(at, cq->capacity))
			trace_entry(verbs, rvt_cq_poll,
				    (const struct ib_uverbs_wc *)ring->entries + at, at);
	return cq->seen_tail = tail;
}

void cq_release(struct object *object)
{
	struct cq *cq = container_of(object, struct cq, object);

	if (cq->head != cq->seen_tail)
		read_tail(cq);
	queue_free(object->context, &cq->memory);
}

int cq_resize(struct cq *cq, uint32_t capacity)
{
	struct ring *ring = cq->memory.base;
	uint32_t tail = read_tail(cq);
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
	cq->seen_tail = 0;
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

	if (!cq->overrun && next == read_tail(cq)) {
		cq->overrun = true;
		object_event(&cq->object, IBV_EVENT_CQ_ERR);
	}
	if (cq->overrun)
		return false;
	trace_entry(cq->object.context->verbs, rvt_cq_enter, completion, cq->head);
	memcpy(ring->entries + cq->head * ENTRY_SIZE, completion, ENTRY_SIZE);
	cq->head = next;
	/* Fully ordered: a client arms and then polls, and must get the entry or the event. */
	atomic_store(&ring->head, next);
	cq->object.context->ops->announce(cq->object.context);
	notify_if_armed(cq, solicited || completion->status != IBV_WC_SUCCESS);
	return true;
}

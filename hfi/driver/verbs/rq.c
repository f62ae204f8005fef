// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Receive queues, shared or not. The client posts to them in shared memory, and tells nobody. */
#include "hfi/driver/verbs/device.h"
#include "hfi/driver/verbs/ring.h"

#include <rdma/rvt-abi.h>

static size_t entry_size(const struct rq *rq)
{
	return sizeof(struct rvt_rwqe) + rq->max_sges * sizeof(struct rvt_wqe_sge);
}

bool rq_init(struct rq *rq, struct context *context, uint32_t capacity, uint32_t max_sges)
{
	*rq = (struct rq){ .capacity = capacity, .max_sges = max_sges };
	return queue_allocate(context, &rq->memory, ring_size(capacity, entry_size(rq)));
}

uint32_t rq_count(const struct rq *rq)
{
	const struct ring *ring = rq->memory.base;

	return ring_count(ring_index(&ring->head, rq->capacity), rq->tail, rq->capacity);
}

bool rq_take(struct rq *rq, struct receive *receive)
{
	struct ring *ring = rq->memory.base;
	const struct rvt_rwqe *entry = (const void *)(ring->entries + rq->tail * entry_size(rq));

	if (!rq_count(rq))
		return false;
	receive->id = entry->wr_id;
	receive->sge_count = *(const volatile uint8_t *)&entry->num_sge;
	receive->sge_count = MIN(receive->sge_count, rq->max_sges);
	receive->held = true;
	memcpy(receive->sges, entry->sg_list, receive->sge_count * sizeof(*receive->sges));
	rq->tail = ring_next(rq->tail, rq->capacity);
	atomic_store_explicit(&ring->tail, rq->tail, memory_order_release);
	return true;
}

bool srq_take(struct srq *srq, struct receive *receive)
{
	if (!rq_take(&srq->rq, receive))
		return false;
	if (rq_count(&srq->rq) < srq->limit) {
		srq->limit = 0;
		object_event(&srq->object, IBV_EVENT_SRQ_LIMIT_REACHED);
	}
	return true;
}

int srq_create(struct pd *pd, const struct ib_uverbs_create_srq *request, struct srq **created)
{
	struct srq *srq;

	if (!request->max_wr || request->max_wr > MAX_SRQ_REQUESTS || !request->max_sge ||
	    request->max_sge > MAX_SRQ_SGES)
		return -EINVAL;
	srq = object_new(pd->object.context, OBJECT_SRQ, sizeof(*srq));
	if (!srq)
		return -ENOMEM;
	srq->object.user_handle = request->user_handle;
	srq->pd = pd;
	srq->limit = request->srq_limit;
	pd->object.users++;
	if (!rq_init(&srq->rq, pd->object.context, request->max_wr, request->max_sge)) {
		object_destroy(&srq->object);
		return -ENOMEM;
	}
	*created = srq;
	return 0;
}

void srq_release(struct object *object)
{
	struct srq *srq = container_of(object, struct srq, object);

	queue_free(object->context, &srq->rq.memory);
	srq->pd->object.users--;
}

static int srq_resize(struct srq *srq, uint32_t capacity)
{
	struct rq *old = &srq->rq, resized;
	uint32_t count = rq_count(old);

	if (capacity > MAX_SRQ_REQUESTS || capacity < count)
		return -EINVAL;
	if (!rq_init(&resized, srq->object.context, capacity, old->max_sges))
		return -ENOMEM;
	ring_move(resized.memory.base, old->memory.base, old->capacity, entry_size(old), old->tail,
		  count);
	queue_free(srq->object.context, &old->memory);
	*old = resized;
	return 0;
}

int srq_modify(struct srq *srq, const struct ib_uverbs_modify_srq *request)
{
	bool resizes = request->attr_mask & IBV_SRQ_MAX_WR;
	uint32_t limit = request->attr_mask & IBV_SRQ_LIMIT ? request->srq_limit : srq->limit;
	int error;

	if (limit > (resizes ? request->max_wr : srq->rq.capacity))
		return -EINVAL;
	error = resizes ? srq_resize(srq, request->max_wr) : 0;
	if (!error)
		srq->limit = limit;
	return error;
}

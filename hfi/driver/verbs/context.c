// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A client's context: its handles, the life of its objects, and room for their queues. */
#include "hfi/driver/verbs/qp.h"

/* In the order in which they can be made: an object relies only on earlier kinds. */
static const struct {
	uint32_t limit;
	void (*release)(struct object *object);
} kinds[] = {
	[OBJECT_PD] = { MAX_PDS },
	[OBJECT_MR] = { MAX_MRS, mr_release },
	[OBJECT_AH] = { MAX_AHS, ah_release },
	[OBJECT_CQ] = { MAX_CQS, cq_release },
	[OBJECT_SRQ] = { MAX_SRQS, srq_release },
	[OBJECT_QP] = { MAX_QPS, qp_release },
};

static uint32_t take_handle(struct context *context)
{
	struct spares *spares = &context->spare_handles;

	if (spares->count)
		return spares->numbers[--spares->count];
	context->objects = xgrow(context->objects, context->handle_count, sizeof(void *));
	return context->handle_count++;
}

void *object_new(struct context *context, enum object_kind kind, size_t size)
{
	uint32_t *count = &context->verbs->object_counts[kind];
	struct object *object;

	if (*count == kinds[kind].limit || !(object = calloc(1, size)))
		return NULL;
	++*count;
	*object =
		(struct object){ .context = context, .handle = take_handle(context), .kind = kind };
	object->number = context->verbs->objects_made[kind]++;
	context->objects[object->handle] = object;
	object_shared(object)->kind = kind;
	return object;
}

int object_destroy(struct object *object)
{
	struct context *context = object->context;

	if (object->users)
		return -EBUSY;
	if (kinds[object->kind].release)
		kinds[object->kind].release(object);
	memset(object_shared(object), 0, sizeof(struct shared_object));
	context->verbs->object_counts[object->kind]--;
	context->objects[object->handle] = NULL;
	APPEND(context->spare_handles.numbers, context->spare_handles.count, object->handle);
	free(object);
	return 0;
}

void *context_find(const struct context *context, uint32_t handle, enum object_kind kind)
{
	struct object *object = handle < context->handle_count ? context->objects[handle] : NULL;

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): object_destroy() empties the slot */
	return object && object->kind == kind ? object : NULL;
}

int context_handle_error(const struct context *context, uint32_t handle)
{
	return handle < context->handle_count && context->objects[handle] ? -EINVAL : -ENOENT;
}

int pd_create(struct context *context, struct pd **created)
{
	struct verbs *verbs = context->verbs;
	struct pd *pd = object_new(context, OBJECT_PD, sizeof(*pd));

	if (!pd)
		return -ENOMEM;
	verbs->last_domain = verbs->last_domain % UINT32_MAX + 1;
	pd->domain = verbs->last_domain;
	*created = pd;
	return 0;
}

/* Sizes are powers of two, which wastes only address space, and makes any spare piece fit. */
bool queue_allocate(struct context *context, struct queue_memory *memory, size_t size)
{
	size_t page = context->page_size;
	uint8_t order = __builtin_ctz(ring_slots(MAX(size, page)));
	struct spares *spares = &context->spare_queues[order];
	uint64_t offset = context->shared_used;

	if (spares->count)
		offset = (uint64_t)spares->numbers[--spares->count] * page;
	else if (BIT(order) <= SHARED_SIZE - offset)
		context->shared_used += BIT(order);
	else
		return false;
	*memory = (struct queue_memory){ (uint8_t *)context->tables + offset, offset, order };
	return true;
}

void queue_free(struct context *context, struct queue_memory *memory)
{
	struct spares *spares = &context->spare_queues[memory->order];

	if (!memory->base)
		return;
	context->ops->discard(memory->base, BIT(memory->order));
	APPEND(spares->numbers, spares->count, memory->offset / context->page_size);
	memory->base = NULL;
}

void context_open(struct context *context, struct hfi *hfi)
{
	context->verbs = verbs_of(hfi);
	context->number = context->verbs->contexts_opened++;
	context->errands = (struct errands){ &context->ops->errands, &context->tables->errands,
					     context->verbs->model };
	context->shared_used = ROUND_UP(sizeof(struct shared_tables), context->page_size);
}

static void destroy_all(struct context *context, enum object_kind kind)
{
	for (uint32_t handle = 0; handle < context->handle_count; handle++) {
		void *object = context_find(context, handle, kind);

		if (object && kind == OBJECT_QP)
			qp_detach_all(object);
		if (object)
			object_destroy(object);
	}
}

void context_close(struct context *context)
{
	for (enum object_kind kind = OBJECT_QP; kind != OBJECT_NONE; kind--)
		destroy_all(context, kind);
	staging_close(context);
	free(context->objects);
	free(context->spare_handles.numbers);
	for (size_t order = 0; order < ARRAY_SIZE(context->spare_queues); order++)
		free(context->spare_queues[order].numbers);
}

static bool take_sends(struct context *context)
{
	_Atomic uint32_t *top = &context->tables->busy_qps;
	struct qp *oldest = NULL, *qp;
	uint32_t next;

	if (!atomic_load(top))
		return false;
	/* Turn the stack over, so that QPs send in the order of posting. It may hold a loop. */
	next = atomic_exchange(top, 0);
	while ((qp = context_find(context, next - 1, OBJECT_QP)) && !qp->sq.listed) {
		next = atomic_load(&qp_shared(qp)->next_busy);
		qp->sq.listed = true;
		qp->sq.next_listed = oldest;
		oldest = qp;
	}
	for (qp = oldest; qp; qp = qp->sq.next_listed) {
		qp->sq.listed = false;
		atomic_exchange(&qp_shared(qp)->listed, false);
		sq_take_posted(qp);
	}
	return true;
}

bool context_serve(struct context *context)
{
	bool collected = errands_collect(&context->errands);

	return take_sends(context) || collected;
}

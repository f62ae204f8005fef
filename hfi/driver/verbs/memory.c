// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Registered memory: keys, and every copy to or from a client. No byte moves without its check. */
#include "hfi/driver/verbs/qp.h"

#define KEY_GENERATION_SHIFT 8

static int check_registration(const struct ib_uverbs_reg_mr *request)
{
	const uint32_t changes = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
	const uint32_t known = changes | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
			       IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB |
			       IBV_ACCESS_OPTIONAL_RANGE;
	uint32_t access = request->access_flags;

	if (access & ~known || (access & changes && !(access & IBV_ACCESS_LOCAL_WRITE)))
		return -EINVAL;
	if ((request->start ^ request->hca_va) % ADAPTER_PAGE)
		return -EINVAL;
	return !request->length || request->start + request->length < request->start ? -EINVAL : 0;
}

static void set_region(struct context *context, uint32_t key, const struct region *region)
{
	context->verbs->regions.entries[key >> KEY_INDEX_SHIFT] = *region;
	context->tables->regions[key >> KEY_INDEX_SHIFT] = *region;
}

/* Entries are taken in turn and keys count generations, so a stale key seldom fits again. */
static uint32_t take_key(struct verbs *verbs)
{
	uint32_t index, key;

	do {
		index = verbs->next_region++ % MAX_MRS;
		/* Or each round would repeat the keys of the last. */
		verbs->key_generation += index == MAX_MRS - 1;
		if (index == verbs->regions.count)
			APPEND(verbs->regions.entries, verbs->regions.count, (struct region){ 0 });
	} while (verbs->regions.entries[index].domain);
	do
		key = index << KEY_INDEX_SHIFT | ++verbs->key_generation << KEY_GENERATION_SHIFT;
	while (!key);
	return key;
}

/* As ib_umem_get() counts: a page that is registered twice is pinned twice. */
static uint64_t pages_of(uint64_t start, uint64_t end)
{
	return (end - 1) / ADAPTER_PAGE - start / ADAPTER_PAGE + 1;
}

int mr_create_in(struct pd *pd, struct client_memory *memory,
		 const struct ib_uverbs_reg_mr *request, struct mr **created)
{
	struct context *context = pd->object.context;
	uint64_t end = request->start + request->length;
	int error = check_registration(request);
	struct mr *mr;

	if (error)
		return error;
	if (context->verbs->model->options.strict &&
	    !memory_may_pin(memory, pages_of(request->start, end)))
		return -ENOMEM;
	mr = object_new(context, OBJECT_MR, sizeof(*mr));
	if (!mr)
		return -ENOMEM;
	mr->pd = pd;
	mr->key = take_key(context->verbs);
	mr->memory = memory;
	mr->start = request->start;
	mr->end = end;
	memory->pinned_pages += pages_of(mr->start, mr->end);
	pd->object.users++;
	set_region(context, mr->key,
		   &(struct region){ request->start, request->length, request->hca_va, mr->key,
				     pd->domain, request->access_flags, mr->object.handle });
	mr_pin(mr);
	*created = mr;
	return 0;
}

void mr_release(struct object *object)
{
	struct mr *mr = container_of(object, struct mr, object);

	errands_recall(&object->context->errands);
	mr_unpin(mr);
	mr->memory->pinned_pages -= pages_of(mr->start, mr->end);
	set_region(object->context, mr->key, &(struct region){ 0 });
	mr->pd->object.users--;
}

bool region_resolve(const struct verbs *verbs, const struct pd *pd,
		    const struct transport *transport, uint32_t access, struct ib_uverbs_sge *sge)
{
	const struct region *region = region_find(verbs->regions, pd->domain, transport->rkey);

	*sge = (struct ib_uverbs_sge){ transport->address, transport->length, transport->rkey };
	if (region)
		sge->addr += region->start - region->iova;
	return check_sges(verbs->regions, pd->domain, sge, 1, access) >= 0;
}

bool region_invalidate(const struct pd *pd, uint32_t key)
{
	struct context *context = pd->object.context;
	bool found = region_find(context->verbs->regions, pd->domain, key);

	if (found) {
		errands_recall(&context->errands);
		set_region(context, key, &(struct region){ .domain = pd->domain });
	}
	return found;
}

/*
 * Appends the pieces that hold these bytes of a buffer, joining those that touch. They are checked
 * anew, since a region may go while a request waits. The list has room for a buffer's worth.
 */
static bool add_pieces(const struct verbs *verbs, const struct buffer *buffer, uint32_t offset,
		       uint32_t length, uint32_t access, struct iovec *pieces, size_t *count)
{
	for (uint32_t i = 0; length && i < buffer->count; i++) {
		const struct ib_uverbs_sge *sge = &buffer->sges[i];
		uint32_t skipped = MIN(offset, sge->length);
		struct iovec piece = { (void *)(uintptr_t)(sge->addr + skipped),
				       MIN(length, sge->length - skipped) };
		struct iovec *previous = *count ? &pieces[*count - 1] : NULL;

		offset -= skipped;
		length -= piece.iov_len;
		if (!piece.iov_len)
			continue;
		if (!region_covers(verbs->regions, buffer->domain, sge, access))
			return false;
		if (previous &&
		    (uintptr_t)previous->iov_base + previous->iov_len == (uintptr_t)piece.iov_base)
			previous->iov_len += piece.iov_len;
		else
			pieces[(*count)++] = piece;
	}
	return !length;
}

bool buffer_locate(const struct context *context, const struct buffer *buffer, uint32_t offset,
		   uint32_t length, uint64_t *address)
{
	struct iovec pieces[MAX_SRQ_SGES];
	size_t count = 0;

	if (buffer_is_indirect(context, buffer) ||
	    !add_pieces(context->verbs, buffer, offset, length, 0, pieces, &count) || count != 1)
		return false;
	*address = (uintptr_t)pieces->iov_base;
	return true;
}

bool context_copy(struct context *context, const struct iovec *local, const struct iovec *remote,
		  size_t count, bool writes)
{
	const struct client_memory_ops *ops = context->memory->ops;
	int error = count ? (writes ? ops->write : ops->read)(context->memory, local, 1, remote,
							      count) :
			    0;

	context->owner_died |= error == -ESRCH;
	return !error;
}

static bool buffer_copy(struct context *context, const struct buffer *buffer, uint32_t offset,
			struct iovec local, bool writes)
{
	struct iovec remote[MAX_SRQ_SGES];
	size_t count = 0;

	if (buffer_is_indirect(context, buffer))
		return indirect_copy(context, buffer, offset, local, writes);
	return add_pieces(context->verbs, buffer, offset, local.iov_len,
			  writes ? IBV_ACCESS_LOCAL_WRITE : 0, remote, &count) &&
	       context_copy(context, &local, remote, count, writes);
}

bool buffer_read(struct context *context, const struct buffer *buffer, uint32_t offset, void *to,
		 uint32_t length)
{
	return buffer_copy(context, buffer, offset, (struct iovec){ to, length }, false);
}

bool buffer_write(struct context *context, const struct buffer *buffer, uint32_t offset,
		  const void *from, uint32_t length)
{
	return buffer_copy(context, buffer, offset, (struct iovec){ (void *)from, length }, true);
}

static void split_off_tail(struct scatter *scatter)
{
	struct iovec *last = &scatter->remote[scatter->remote_count - 1];

	if (last->iov_len <= ORDERED_TAIL)
		return;
	last->iov_len -= ORDERED_TAIL;
	last[1] =
		(struct iovec){ (void *)((uintptr_t)last->iov_base + last->iov_len), ORDERED_TAIL };
	scatter->remote_count++;
}

static void scatter_clear(struct scatter *scatter)
{
	batch_drop(scatter->batch);
	scatter->inlet = NULL;
	scatter->remote_count = 0;
}

void scatter_hand_over(struct inlet *inlet)
{
	struct scatter *scatter = &inlet->qp->verbs->scatter;

	if (scatter->inlet != inlet || !scatter->for_client || scatter->remote_count != 1 ||
	    (scatter->local.iov_len < ERRAND_MIN_BYTES && !inlet->pieces) ||
	    !errands_take_copy(&inlet->qp->object.context->errands))
		return;
	inlet_place(inlet, scatter);
	scatter_clear(scatter);
}

/* Writes land in order, so the client loses the pieces that it has yet to copy. */
static void finish_earlier(const struct inlet *inlet)
{
	if (inlet->pieces)
		errands_recall_copies(&inlet->qp->object.context->errands);
}

static void scatter_write(struct scatter *scatter)
{
	struct inlet *inlet = scatter->inlet;
	bool written;

	finish_earlier(inlet);
	written = context_copy(inlet->qp->object.context, &scatter->local, scatter->remote,
			       scatter->remote_count, true);
	scatter_clear(scatter);
	if (written)
		inlet_owe(inlet, scatter->ack);
	else
		inlet->ops->failed(inlet->qp);
}

void scatter_flush(struct verbs *verbs)
{
	if (verbs->scatter.inlet)
		scatter_hand_over(verbs->scatter.inlet);
	if (verbs->scatter.inlet)
		scatter_write(&verbs->scatter);
}

void scatter_forget(struct qp *qp)
{
	struct scatter *scatter = &qp->verbs->scatter;

	if (scatter->inlet && scatter->inlet->qp == qp)
		scatter_clear(scatter);
	inlet_empty(&qp->requests);
	inlet_empty(&qp->responses);
}

static bool scatter_continues(const struct scatter *scatter, const struct inlet *inlet,
			      const struct buffer *buffer, const struct packet *packet)
{
	return scatter->inlet == inlet && scatter->batch == packet->batch &&
	       (uint8_t *)scatter->local.iov_base + scatter->local.iov_len == packet->payload &&
	       scatter->remote_count + buffer->count < ARRAY_SIZE(scatter->remote);
}

/* TID RDMA's packets pass no inlet, so they could overtake what a client copies. */
static void scatter_begin(struct scatter *scatter, struct inlet *inlet, const struct packet *packet)
{
	scatter->inlet = inlet;
	scatter->for_client = batch_is_staged(packet->batch) && !inlet->qp->sq.negotiates &&
			      errands_take_copy(&inlet->qp->object.context->errands);
	scatter->ack.wanted = false;
	scatter->batch = packet->batch ? batch_hold(packet->batch) : NULL;
	scatter->local = (struct iovec){ (void *)packet->payload, 0 };
}

bool scatter_add(struct inlet *inlet, const struct buffer *buffer, uint32_t offset,
		 const struct packet *packet, enum scatter_end end)
{
	struct qp *qp = inlet->qp;
	struct context *context = qp->object.context;
	struct scatter *scatter = &qp->verbs->scatter;
	bool indirect = buffer_is_indirect(context, buffer);

	if (scatter->inlet && (indirect || !scatter_continues(scatter, inlet, buffer, packet)))
		scatter_flush(qp->verbs);
	if (!qp_receives(qp))
		return false;
	if (indirect) {
		finish_earlier(inlet);
		if (!buffer_write(context, buffer, offset, packet->payload, packet->payload_length))
			inlet->ops->failed(qp);
		return qp_receives(qp);
	}
	if (!scatter->inlet)
		scatter_begin(scatter, inlet, packet);
	scatter->local.iov_len += packet->payload_length;
	if (!add_pieces(qp->verbs, buffer, offset, packet->payload_length, IBV_ACCESS_LOCAL_WRITE,
			scatter->remote, &scatter->remote_count)) {
		scatter_clear(scatter);
		inlet->ops->failed(qp);
		return false;
	}
	if (end == END_WATCHED && scatter->remote_count)
		split_off_tail(scatter);
	if (end != END_NOT || !packet->batch)
		scatter_write(scatter);
	if (end == END_WATCHED)
		context->ops->announce(context);
	return qp_receives(qp);
}

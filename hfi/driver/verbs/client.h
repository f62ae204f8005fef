/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The client's side of the shared memory: for the shim, and for tests that stand in for it. */
#pragma once

#include "hfi/driver/verbs/shared.h"

static inline void copy_payload(uint8_t *to, const struct ib_uverbs_sge *sges, uint32_t count)
{
	for (const struct ib_uverbs_sge *sge = sges; sge < sges + count; to += sge++->length)
		if (sge->length)
			memcpy(to, (const void *)(uintptr_t)sge->addr, sge->length);
}

/* From a fenced request on, one may send what an earlier read has yet to fetch. */
static inline bool is_behind_fence(const struct shared_qp *qp, uint32_t posted)
{
	uint32_t completed = atomic_load_explicit(&qp->completed, memory_order_acquire);

	return qp->fence_end - 1 - completed <= posted - completed;
}

static inline bool may_copy_payload(const struct ib_uverbs_send_wr *request, uint8_t qp_type,
				    int64_t length)
{
	return length <= PIO_THRESHOLD &&
	       !(find_operation(request->opcode, qp_type)->traits & OP_FETCH);
}

/* For a list that check_send() has passed. */
static inline bool is_direct(const struct shared_tables *tables, const struct ib_uverbs_sge *sges,
			     uint32_t count)
{
	for (const struct ib_uverbs_sge *sge = sges; sge < sges + count; sge++)
		if (sge->length && tables->regions[sge->lkey >> KEY_INDEX_SHIFT].indirect)
			return false;
	return true;
}

/*
 * Gives 0, -EINVAL or -ENOMEM, as rdmavt does. One thread at a time may post to a QP. Only the
 * `opener` of the context finds the bytes of direct regions at their addresses.
 */
static inline int client_post(struct shared_tables *tables, struct shared_qp *qp,
			      const struct ib_uverbs_send_wr *request,
			      const struct ib_uverbs_sge *sges, bool opener)
{
	const struct send_rules rules = qp->rules;
	const struct shared_object *ah = rules.qp_type == IBV_QPT_UD ?
						 shared_find(tables, request->wr.ud.ah, OBJECT_AH) :
						 NULL;
	int64_t length = check_send(&rules, (struct region_table){ tables->regions, MAX_MRS },
				    ah ? &ah->ah : NULL, request, sges);
	uint32_t posted = atomic_load_explicit(&qp->posted, memory_order_relaxed);
	struct send_entry *entry = send_entry_at((uint8_t *)tables + qp->queue, &rules, posted);

	if (length < 0)
		return length;
	if (posted - atomic_load_explicit(&qp->completed, memory_order_acquire) >=
	    rules.max_requests)
		return -ENOMEM;
	entry->request = *request;
	for (uint32_t i = 0; i < request->num_sge; i++)
		entry->sges[i] = sges[i];
	if (request->send_flags & IBV_SEND_FENCE)
		qp->fence_end = posted + 1;
	entry->copied = opener && !is_behind_fence(qp, posted) &&
			may_copy_payload(request, rules.qp_type, length) &&
			is_direct(tables, sges, request->num_sge);
	if (entry->copied)
		copy_payload((uint8_t *)entry + send_copy_offset(&rules), sges, request->num_sge);
	atomic_store_explicit(&qp->posted, posted + 1, memory_order_release);
	return 0;
}

/* Points the device to a QP that has new requests, so that it need not search. */
static inline void client_list_qp(struct shared_tables *tables, uint32_t handle)
{
	struct shared_qp *qp = &tables->objects[handle].qp;
	uint32_t top = atomic_load(&tables->busy_qps);

	if (atomic_exchange(&qp->listed, true))
		return;
	do
		atomic_store_explicit(&qp->next_busy, top, memory_order_relaxed);
	while (!atomic_compare_exchange_weak(&tables->busy_qps, &top, handle + 1));
}

/* Asking for solicited completions does not narrow an earlier request for all. */
static inline void client_arm_cq(struct shared_object *cq, bool solicited_only)
{
	uint32_t not_armed = ARMED_NOT;

	if (solicited_only)
		atomic_compare_exchange_strong(&cq->cq_armed, &not_armed, ARMED_SOLICITED);
	else
		atomic_store(&cq->cq_armed, ARMED_ANY);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The send queue: takes the client's entries in as WQEs, and completes them in order. */
#include "hfi/driver/tidrdma/tidrdma.h"
#include "hfi/events/rvt.h"

static uint32_t wqe_slots(const struct sq *sq)
{
	return ring_slots(sq->rules.max_requests + sq->negotiates);
}

static size_t wqe_size(const struct sq *sq)
{
	return sizeof(struct wqe) + sq->rules.max_sges * sizeof(struct ib_uverbs_sge);
}

struct wqe *sq_at(const struct sq *sq, uint32_t count)
{
	return (void *)(sq->wqes + (count & (wqe_slots(sq) - 1)) * wqe_size(sq));
}

static const struct operation *operation_of(const struct qp *qp,
					    const struct ib_uverbs_send_wr *request)
{
	static const struct operation invalid;

	return find_operation(request->opcode, qp->type) ?: &invalid;
}

/* The shim has checked this, so only a client that goes around it meets the error. */
static void check_wqe(const struct qp *qp, struct wqe *wqe)
{
	const struct ah *ah =
		qp->type == IBV_QPT_UD ?
			context_find(qp->object.context, wqe->request.wr.ud.ah, OBJECT_AH) :
			NULL;
	int64_t length = check_send(&qp->sq.rules, qp->verbs->regions, ah ? &ah->rules : NULL,
				    &wqe->request, wqe->sges);

	wqe->operation = operation_of(qp, &wqe->request);
	if (length < 0 || (wqe->copy && length > PIO_THRESHOLD)) {
		wqe->status = IBV_WC_LOC_QP_OP_ERR;
		return;
	}
	wqe->length = length;
	if (ah)
		wqe->address = ah->address;
}

static void number_wqe(struct qp *qp, struct wqe *wqe)
{
	struct sq *sq = &qp->sq;
	bool single = qp->type == IBV_QPT_UD || wqe->operation->traits & OP_ATOMIC;

	wqe->ssn = ++sq->last_ssn;
	wqe->psn = sq->next_psn;
	wqe->last_psn = psn_add(wqe->psn, single ? 0 : qp_packets(qp, wqe->length) - 1);
	if (qp->tid)
		tid_rdma_convert(qp, wqe);
	sq->next_psn = psn_add(wqe->last_psn, 1);
}

/* Takes back the numbers of the WQEs that have not begun, and gives the first of those. */
static uint32_t unnumber(struct qp *qp)
{
	struct sq *sq = &qp->sq;
	uint32_t count = sq->current;

	while (count != sq->head && psn_diff(sq_at(sq, count)->psn, qp->requester.end_psn) < 0)
		count++;
	if (count != sq->head) {
		sq->next_psn = sq_at(sq, count)->psn;
		sq->last_ssn = sq_at(sq, count)->ssn - 1;
	}
	return count;
}

static void number_from(struct qp *qp, uint32_t count)
{
	for (; count != qp->sq.head; count++)
		number_wqe(qp, sq_at(&qp->sq, count));
}

void sq_renumber(struct qp *qp)
{
	number_from(qp, unnumber(qp));
}

/* The size of rdmavt's ring, which events count in: one slot stays empty, and one is reserved. */
static uint32_t driver_slots(const struct sq *sq)
{
	return sq->rules.max_requests + 2;
}

static void trace_post(const struct qp *qp, const struct wqe *wqe)
{
	const struct sq *sq = &qp->sq;

	trace_rvt(qp->verbs, rvt_post_one_wr,
		  .wqe = RVT_POINTER(qp->qpn, sq->head % driver_slots(sq)),
		  .wr_id = wqe->request.wr_id, .qpn = qp->qpn, .qpt = qp->type, .psn = wqe->psn,
		  .lpsn = wqe->last_psn, .length = wqe->length, .opcode = wqe->request.opcode,
		  .size = driver_slots(sq),
		  .avail = sq->rules.max_requests - (sq->taken - sq->completed),
		  .head = sq->head % driver_slots(sq), .last = sq->tail % driver_slots(sq),
		  .ssn = wqe->ssn, .send_flags = wqe->request.send_flags,
		  .pid = qp->object.context->pid, .num_sge = wqe->request.num_sge,
		  .wr_num_sge = wqe->request.num_sge);
}

static void take_entry(struct qp *qp)
{
	struct sq *sq = &qp->sq;
	const struct send_entry *entry = send_entry_at(sq->memory.base, &sq->rules, sq->taken++);
	struct wqe *wqe = sq_at(sq, sq->head);

	*wqe = (struct wqe){
		.request = entry->request,
		.serial = ++qp->verbs->last_wqe_serial,
		.copy = entry->copied ? (const uint8_t *)entry + send_copy_offset(&sq->rules) :
					NULL,
	};
	/* From here on, use the copy: the client can still write to the entry. */
	atomic_signal_fence(memory_order_seq_cst);
	memcpy(wqe->sges, entry->sges,
	       MIN(wqe->request.num_sge, sq->rules.max_sges) * sizeof(*wqe->sges));
	atomic_signal_fence(memory_order_seq_cst);
	check_wqe(qp, wqe);
	number_wqe(qp, wqe);
	trace_post(qp, wqe);
	sq->head++;
}

static void reserve_wqes(struct sq *sq)
{
	if (!sq->wqes)
		sq->wqes = xreallocarray(NULL, wqe_slots(sq), wqe_size(sq));
}

void sq_post_own(struct qp *qp, const struct ib_uverbs_send_wr *request)
{
	struct sq *sq = &qp->sq;
	uint32_t place = unnumber(qp);

	reserve_wqes(sq);
	for (uint32_t count = sq->head++; count != place; count--)
		memcpy(sq_at(sq, count), sq_at(sq, count - 1), wqe_size(sq));
	*sq_at(sq, place) = (struct wqe){ *request, operation_of(qp, request), .own = true };
	number_from(qp, place);
	engine_schedule(qp);
}

void sq_take_posted(struct qp *qp)
{
	struct sq *sq = &qp->sq;
	uint32_t posted = atomic_load(&qp_shared(qp)->posted);

	reserve_wqes(sq);
	while (sq->taken != posted && sq->taken - sq->completed < sq->rules.max_requests)
		take_entry(qp);
	if (qp->state == IBV_QPS_ERR)
		sq_flush(qp);
	else
		engine_schedule(qp);
}

static void publish_completed(struct qp *qp, uint32_t completed)
{
	qp->sq.completed = completed;
	atomic_store_explicit(&qp_shared(qp)->completed, completed, memory_order_release);
}

void sq_complete(struct qp *qp, enum ibv_wc_status status)
{
	struct sq *sq = &qp->sq;
	const struct wqe *wqe = sq_at(sq, sq->tail);
	struct ib_uverbs_wc completion = {
		.wr_id = wqe->request.wr_id,
		.status = status,
		.opcode = wqe->operation->completion,
		.byte_len = wqe->length,
	};

	trace_rvt(qp->verbs, rvt_qp_send_completion,
		  .wqe = RVT_POINTER(qp->qpn, sq->tail % driver_slots(sq)),
		  .wr_id = completion.wr_id, .qpn = qp->qpn, .qpt = qp->type, .length = wqe->length,
		  .idx = sq->tail % driver_slots(sq), .ssn = wqe->ssn,
		  .opcode = wqe->request.opcode, .send_flags = wqe->request.send_flags);
	if (sq->current == sq->tail++)
		sq->current++;
	if (wqe->own)
		return;
	/* Whoever sees the completion may post again at once. */
	publish_completed(qp, sq->completed + 1);
	if (status || qp->signal_all || wqe->request.send_flags & IBV_SEND_SIGNALED)
		qp_complete(qp, qp->send_cq, &completion, false);
}

void sq_flush(struct qp *qp)
{
	while (qp->sq.tail != qp->sq.head)
		sq_complete(qp, IBV_WC_WR_FLUSH_ERR);
}

void sq_clear(struct qp *qp)
{
	struct sq *sq = &qp->sq;

	free(sq->wqes);
	*sq = (struct sq){ .rules = sq->rules, .memory = sq->memory, .taken = sq->taken };
	publish_completed(qp, sq->taken);
}

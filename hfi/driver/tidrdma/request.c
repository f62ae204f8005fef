// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Which requests go by TID RDMA, and what reads and writes have in common. */
#include "hfi/driver/tidrdma/state.h"

static bool is_whole_pages(uint64_t address, uint32_t length)
{
	return (address | length) % TID_PAGE == 0;
}

/* It is the receiver's buffer that must be made of pages. */
static bool is_aligned(const struct wqe *wqe)
{
	if (wqe->request.opcode == IBV_WR_RDMA_WRITE)
		return is_whole_pages(wqe->request.wr.rdma.remote_addr, wqe->length);
	for (uint32_t i = 0; i < wqe->request.num_sge; i++)
		if (wqe->sges[i].length && !is_whole_pages(wqe->sges[i].addr, wqe->sges[i].length))
			return false;
	return wqe->request.opcode == IBV_WR_RDMA_READ;
}

static bool path_allows(const struct qp *qp)
{
	struct route route;

	qp_begin(qp, &route);
	return !route.link.bypass && !port_has_lid(route.port, route.link.dlid);
}

/* A write takes one PSN for each segment. To the peer, each segment of a read is a message. */
void tid_rdma_convert(struct qp *qp, struct wqe *wqe)
{
	uint32_t segments = DIV_ROUND_UP(wqe->length, SEGMENT_BYTES);

	wqe->by_tid = qp->tid->peer.qpn && wqe->length >= SEGMENT_BYTES && is_aligned(wqe) &&
		      path_allows(qp);
	if (!wqe->by_tid)
		return;
	if (wqe->operation->traits & OP_READ)
		qp->sq.last_ssn += segments - 1;
	else
		wqe->last_psn = psn_add(wqe->psn, segments - 1);
	trace_wqe(qp, setup_tid_wqe, wqe);
}

bool tid_rdma_request(struct qp *qp, struct wqe *wqe)
{
	return wqe->operation->traits & OP_READ ? read_request(qp, wqe) : write_request(qp, wqe);
}

void tid_rdma_respond(struct qp *qp)
{
	if (qp_receives(qp))
		write_respond(qp);
	if (qp_receives(qp))
		read_respond(qp);
}

void tid_rdma_halt(struct qp *qp)
{
	struct tid_qp *tid = qp->tid;

	window_close(&tid->read);
	window_close(&tid->inbound.window);
	timer_stop(qp->verbs->model, &tid->inbound.reaper);
	opfn_halt(qp);
}

struct wqe *tid_active_wqe(const struct qp *qp, uint32_t kind)
{
	if (qp->sq.tail == qp->sq.head)
		return NULL;

	struct wqe *wqe = sq_at(&qp->sq, qp->sq.tail);
	bool begun = psn_diff(wqe->psn, qp->requester.end_psn) < 0;

	return wqe->by_tid && wqe->operation->traits & kind && begun ? wqe : NULL;
}

void tid_await(struct qp *qp, uint32_t psns)
{
	struct requester *requester = &qp->requester;

	requester->next_psn = psn_add(requester->unacked_psn, psns);
	if (psn_diff(requester->next_psn, requester->end_psn) > 0)
		requester->end_psn = requester->next_psn;
	timer_stop(qp->verbs->model, &requester->timer);
	completer_await_answer(qp);
}

bool tid_resolve(const struct tid_arrival *arrival, uint32_t access, struct ib_uverbs_sge *target)
{
	struct transport request = { .address = tid_address(arrival->header),
				     .rkey = tid_rkey(arrival->header),
				     .length = tid_length(arrival->header) };

	return arrival->qp->attr.qp_access_flags & access &&
	       region_resolve(arrival->qp->verbs, arrival->qp->pd, &request, access, target);
}

bool tid_admit_request(const struct tid_arrival *arrival, uint32_t access, uint32_t max_length,
		       struct ib_uverbs_sge *target)
{
	struct qp *qp = arrival->qp;
	uint32_t length = tid_length(arrival->header);
	uint64_t receiver = access == IBV_ACCESS_REMOTE_WRITE ? tid_address(arrival->header) : 0;
	bool valid = !qp->responder.kind && qp->attr.qp_access_flags & access && length &&
		     length <= max_length && is_whole_pages(receiver, length);

	qp->responder.nak_sent = false;
	if (valid && tid_resolve(arrival, access, target))
		return true;
	responder_object(qp, valid ? DENIED : INVALID, arrival->packet);
	return false;
}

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

void tid_rdma_halt(struct qp *qp)
{
	struct tid_qp *tid = qp->tid;

	inflow_close_all(&tid->read);
	inflow_close_all(&tid->inbound.inflow);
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

enum verdict tid_check_request(const struct tid_arrival *arrival, uint32_t access,
			       uint32_t max_length, struct ib_uverbs_sge *target)
{
	struct qp *qp = arrival->qp;
	struct transport request = { .address = tid_address(arrival->header),
				     .rkey = tid_rkey(arrival->header),
				     .length = tid_length(arrival->header) };
	uint64_t receiver = access == IBV_ACCESS_REMOTE_WRITE ? request.address : 0;

	if (!(qp->attr.qp_access_flags & access) || !request.length ||
	    request.length > max_length || !is_whole_pages(receiver, request.length))
		return INVALID;
	return region_resolve(qp->verbs, qp->pd, &request, access, target) ? PROCEED : DENIED;
}

/* While writes are pending, the PSN that is due has been asked for, so a NAK would mislead. */
void tid_take_unexpected(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;

	qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
	if (psn_diff(arrival->psn, qp->responder.expected_psn) > 0 && !qp->tid->inbound.pending)
		responder_report_gap(qp);
}

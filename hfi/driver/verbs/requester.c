// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The requester: decides when a WQE may go, and cuts it into packets. */
#include "hfi/driver/tidrdma/tidrdma.h"

/* Bounds what a silent peer costs, and how far a loss sets the requester back. */
#define WINDOW 2048
/* hfi1 asks for an acknowledgement this often within a message. */
#define ACK_INTERVAL 16

void requester_set_psn(struct qp *qp, uint32_t psn)
{
	struct requester *requester = &qp->requester;

	qp->sq.next_psn = psn;
	requester->unacked_psn = requester->next_psn = requester->end_psn = psn;
}

/* How many more packets may go before one is acknowledged. */
static int32_t window_left(const struct requester *requester)
{
	return (requester->probing ? 1 : WINDOW) -
	       psn_diff(requester->next_psn, requester->unacked_psn);
}

/* One message may go beyond the peer's credits, since only its answer can bring more. */
static bool has_credit(const struct qp *qp, const struct wqe *wqe)
{
	const struct requester *requester = &qp->requester;

	return !(wqe->operation->traits & (OP_SEND | OP_IMMEDIATE)) ||
	       requester->unlimited_credit || qp->sq.current == qp->sq.tail ||
	       msn_diff(wqe->ssn, requester->credit_limit) <= 1;
}

static bool waits_for_credit(struct qp *qp, const struct wqe *wqe)
{
	bool waits = !has_credit(qp, wqe);

	if (waits && !qp->requester.waits_credit)
		port_tally(qp_port(qp), TALLY_RC_CREDIT_WAITS, 1);
	qp->requester.waits_credit = waits;
	return waits;
}

static bool may_start(struct qp *qp, const struct wqe *wqe)
{
	const struct requester *requester = &qp->requester;

	if (!qp_allows(qp, MAY_START) && psn_diff(wqe->psn, requester->end_psn) >= 0)
		return false;
	if (wqe->by_tid)
		return qp->sq.current == qp->sq.tail;
	if (wqe->request.send_flags & IBV_SEND_FENCE && requester->fetches)
		return false;
	if (wqe->operation->traits & OP_FETCH)
		return requester->fetches < MAX(qp->attr.max_rd_atomic, 1U);
	return !waits_for_credit(qp, wqe);
}

/* The WQE to send from, or NULL if the requester must wait. */
static struct wqe *next_wqe(struct qp *qp)
{
	const struct requester *requester = &qp->requester;
	struct wqe *wqe;

	if (!qp_allows(qp, MAY_SEND) || qp->sq.current == qp->sq.head || requester->waits_rnr ||
	    window_left(requester) <= 0)
		return NULL;
	wqe = sq_at(&qp->sq, qp->sq.current);
	if (wqe->status)
		return qp->sq.current == qp->sq.tail ? wqe : NULL;
	return requester->next_psn != wqe->psn || may_start(qp, wqe) ? wqe : NULL;
}

void requester_forget_copies(struct qp *qp)
{
	qp->requester.copies_after = qp->verbs->last_wqe_serial;
	staging_forget(qp);
}

static bool next_source(const struct qp *qp, struct source *source);

static struct source source_at(const struct qp *qp, uint32_t position)
{
	const struct wqe *wqe = sq_at(&qp->sq, position);

	return (struct source){ wqe->serial, wqe_buffer(qp, wqe), wqe->length, position,
				next_source };
}

/* A fenced request may send what an earlier read has yet to fetch. */
static bool next_source(const struct qp *qp, struct source *source)
{
	const struct wqe *wqe = sq_at(&qp->sq, source->position + 1);

	if (source->position + 1 == qp->sq.head || wqe->status ||
	    wqe->operation->traits & OP_FETCH || wqe->request.send_flags & IBV_SEND_FENCE)
		return false;
	*source = source_at(qp, source->position + 1);
	return true;
}

bool wqe_payload(struct qp *qp, struct wqe *wqe, uint32_t offset, uint32_t length,
		 struct payload *payload)
{
	struct source source = source_at(qp, qp->sq.current);

	if (wqe->copy && wqe->serial > qp->requester.copies_after)
		*payload = (struct payload){ wqe->copy + offset, length };
	else if (!staging_gather(qp, &source, offset, length, payload))
		wqe->status = IBV_WC_LOC_PROT_ERR;
	return !wqe->status;
}

/* The bytes of the message that come before the next PSN. */
static uint32_t bytes_sent(const struct qp *qp, const struct wqe *wqe)
{
	return psn_diff(qp->requester.next_psn, wqe->psn) * qp->mtu;
}

/* Sends a read or an atomic. A read that was cut short asks only for the rest. */
static void send_fetch(struct qp *qp, const struct wqe *wqe)
{
	const struct ib_uverbs_send_wr *request = &wqe->request;
	struct route route;
	struct transport transport = qp_begin(qp, &route);

	transport.traits = wqe->operation->traits | OP_ONLY;
	transport.psn = qp->requester.next_psn;
	transport.ack_request = true;
	if (transport.traits & OP_READ) {
		transport.address = request->wr.rdma.remote_addr + bytes_sent(qp, wqe);
		transport.rkey = request->wr.rdma.rkey;
		transport.length = wqe->length - bytes_sent(qp, wqe);
	} else {
		bool adds = transport.traits & OP_FETCH_ADD;

		transport.address = request->wr.atomic.remote_addr;
		transport.rkey = request->wr.atomic.rkey;
		transport.operand = adds ? request->wr.atomic.compare_add : request->wr.atomic.swap;
		transport.compare = adds ? 0 : request->wr.atomic.compare_add;
	}
	qp_send(qp, &route, &transport, NULL);
	qp->requester.fetches++;
	qp->requester.next_psn = psn_add(wqe->last_psn, 1);
}

/* Fills in what differs between the packets of a send or a write. */
static void describe_segment(const struct qp *qp, const struct wqe *wqe,
			     struct transport *transport)
{
	uint32_t psn = qp->requester.next_psn, traits = wqe->operation->traits;
	int32_t index = psn_diff(psn, wqe->psn);
	bool last = psn == wqe->last_psn;

	transport->psn = psn;
	transport->traits = (last ? traits | OP_LAST : traits & OP_KIND) | (index ? 0 : OP_FIRST);
	transport->solicited = last && traits & (OP_SEND | OP_IMMEDIATE) &&
			       wqe->request.send_flags & IBV_SEND_SOLICITED;
	transport->ack_request =
		qp->type == IBV_QPT_RC &&
		(last || (index && index % ACK_INTERVAL == 0) || window_left(&qp->requester) == 1);
}

static void send_segments(struct qp *qp, struct wqe *wqe)
{
	struct requester *requester = &qp->requester;
	uint32_t offset = bytes_sent(qp, wqe);
	uint32_t count = MIN(engine_allowance(qp), (uint32_t)window_left(requester));
	struct route route;
	struct transport transport = qp_begin(qp, &route);
	struct payload burst;

	if (!wqe_payload(qp, wqe, offset, MIN(count * qp->mtu, wqe->length - offset), &burst))
		return;
	transport.note = wqe->request.ex.imm_data;
	transport.address = wqe->request.wr.rdma.remote_addr;
	transport.rkey = wqe->request.wr.rdma.rkey;
	transport.length = wqe->length;
	do {
		struct payload segment = payload_take(&burst, qp->mtu);

		describe_segment(qp, wqe, &transport);
		qp_send(qp, &route, &transport, &segment);
		requester->next_psn = psn_add(requester->next_psn, 1);
	} while (burst.length);
}

static bool awaits_payload(struct qp *qp, const struct wqe *wqe)
{
	struct source source = source_at(qp, qp->sq.current);

	return !(wqe->operation->traits & OP_FETCH) &&
	       staging_is_awaited(qp, &source, bytes_sent(qp, wqe));
}

static void send_from(struct qp *qp, struct wqe *wqe)
{
	if (qp->type == IBV_QPT_UD)
		ud_send(qp, wqe);
	else if (wqe->operation->traits & OP_FETCH)
		send_fetch(qp, wqe);
	else
		send_segments(qp, wqe);
}

static void note_progress(struct qp *qp, const struct wqe *wqe)
{
	struct requester *requester = &qp->requester;

	if (psn_diff(requester->next_psn, requester->end_psn) > 0)
		requester->end_psn = requester->next_psn;
	if (psn_diff(requester->next_psn, wqe->last_psn) > 0)
		qp->sq.current++;
	if (qp->type == IBV_QPT_RC)
		completer_await_answer(qp);
	else
		completer_advance(qp, requester->next_psn);
}

void requester_send(struct qp *qp)
{
	struct wqe *wqe;

	while (engine_may_send(qp) && (wqe = next_wqe(qp))) {
		if (wqe->status) {
			completer_fail(qp, wqe->status);
			return;
		}
		if (wqe->by_tid) {
			if (tid_rdma_request(qp, wqe))
				continue;
			break;
		}
		if (awaits_payload(qp, wqe))
			break;
		send_from(qp, wqe);
		if (!wqe->status)
			note_progress(qp, wqe);
	}
	/* The driver reads what has to wait only when its turn comes. */
	if (engine_may_send(qp))
		qp->requester.copies_after = qp->verbs->last_wqe_serial;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The completer: turns responses and their absence into completions and retries. */
#include "hfi/driver/tidrdma/tidrdma.h"
#include "hfi/events/rc.h"
#include "hfi/events/rvt.h"

#define RNR_RETRY_FOREVER 7

DROP_REASON(rc_stale_response, COUNT, "An RC response for no request that awaits one.");
DROP_REASON(rc_response_gap, COUNT, "An RC response that follows a lost one.");
DROP_REASON(rc_bad_response, COUNT, "An RC response of a kind or length that was not asked for.");

static struct wqe *oldest(const struct qp *qp)
{
	return sq_at(&qp->sq, qp->sq.tail);
}

/* rdmavt waits at least four jiffies, even if asked to wait for ever, and longer when busy. */
uint64_t completer_timeout_for(const struct qp *qp, uint8_t timeout)
{
	/* On slowed links, queues must not look like losses: allow for a millisecond of them. */
	uint64_t queueing = qp->verbs->model->options.slowdown * NS_PER_MS;

	return MAX(UINT64_C(4096) << MIN(timeout, 31), 4 * JIFFY) + qp->verbs->rc_qps / 5 * JIFFY +
	       queueing;
}

void completer_await_answer(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	if (timer_running(&requester->timer))
		return;
	requester->extended_wait = false;
	timer_start(qp->verbs->model, &requester->timer,
		    completer_timeout_for(qp, qp->attr.timeout));
}

void completer_fail(struct qp *qp, enum ibv_wc_status status)
{
	scatter_forget(qp);
	/* The client learns the cause through the first request of its own. */
	if (oldest(qp)->own && qp->sq.tail + 1 != qp->sq.head)
		sq_complete(qp, status);
	sq_complete(qp, status);
	/* Of the driver's requesters, only that of an RC loopback announces the error. */
	if (qp->type == IBV_QPT_RC && port_has_lid(qp_port(qp), qp->address.dlid))
		qp_fail(qp, IBV_WC_WR_FLUSH_ERR);
	else
		qp_fail_quietly(qp, IBV_WC_WR_FLUSH_ERR);
}

void completer_check_drained(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	if (!requester->draining ||
	    (qp->sq.tail != qp->sq.head && psn_diff(oldest(qp)->psn, requester->end_psn) < 0))
		return;
	requester->draining = false;
}

static void retire_oldest(struct qp *qp)
{
	const struct wqe *wqe = oldest(qp);

	if (qp->type == IBV_QPT_RC)
		trace_rc(trace_hfi1, qp, hfi1_rc_completion, wqe->last_psn);
	if (wqe->operation->traits & OP_FETCH && qp->sq.current != qp->sq.tail)
		qp->requester.fetches--;
	if (port_has_lid(qp_port(qp),
			 qp->type == IBV_QPT_UD ? wqe->address.dlid : qp->address.dlid))
		port_tally(qp_port(qp), TALLY_LOOPED, 1);
	sq_complete(qp, IBV_WC_SUCCESS);
	completer_check_drained(qp);
}

void completer_advance(struct qp *qp, uint32_t psn)
{
	struct requester *requester = &qp->requester;

	requester->unacked_psn = psn;
	if (psn_diff(requester->next_psn, psn) < 0)
		requester->next_psn = psn;
	if (psn_diff(psn, oldest(qp)->last_psn) > 0)
		retire_oldest(qp);
	requester->retries_used = requester->rnr_retries_used = 0;
	requester->probing = requester->rewound = requester->waits_rnr = false;
	timer_stop(qp->verbs->model, &requester->timer);
	if (requester->next_psn != psn)
		completer_await_answer(qp);
	if (qp->sq.current != qp->sq.head)
		engine_schedule(qp);
}

/* Goes back to the first PSN that has not been acknowledged. */
static void go_back(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	qp->sq.current = qp->sq.tail;
	requester->next_psn = requester->unacked_psn;
	requester->fetches = 0;
	requester->rewound = true;
	requester_forget_copies(qp);
	timer_stop(qp->verbs->model, &requester->timer);
	engine_schedule(qp);
}

void completer_retry(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	if (requester->retries_used < qp->attr.retry_cnt) {
		requester->retries_used++;
	} else if (qp->attr.path_mig_state == IBV_MIG_ARMED) {
		qp_migrate(qp);
		requester->retries_used = 0;
	} else {
		completer_fail(qp, IBV_WC_RETRY_EXC_ERR);
		return;
	}
	/* The driver counts the packets that go again, and a read's request is one. */
	port_tally(qp_port(qp), TALLY_RC_RESENDS,
		   oldest(qp)->operation->traits & OP_READ ?
			   1 :
			   psn_diff(requester->next_psn, requester->unacked_psn));
	go_back(qp);
}

/* Many packets may tell of one gap. After the first, only the timer asks again. */
static void retry_for_gap(struct qp *qp)
{
	if (qp->requester.rewound)
		return;
	qp->counters.sequence_errors++;
	completer_retry(qp);
}

/* A peer that reports a gap is there, so the driver gives back every retry. */
static void take_sequence_nak(struct qp *qp)
{
	port_tally(qp_port(qp), TALLY_SEQUENCE_NAKS, 1);
	if (qp->requester.rewound)
		return;
	retry_for_gap(qp);
	qp->requester.retries_used = 0;
}

void completer_timeout(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, requester.timer);
	struct requester *requester = &qp->requester;

	if (requester->waits_rnr) {
		requester->waits_rnr = false;
		trace_rvt(qp->verbs, rvt_rnrnak_timeout, .qpn = qp->qpn,
			  .s_flags = qp_driver_flags(qp));
		engine_schedule(qp);
	} else if (model_has_work(qp->verbs->model) && !requester->extended_wait) {
		/* If the whole daemon was held up, the answer may be in a queue already. */
		requester->extended_wait = true;
		timer_start(qp->verbs->model, timer, JIFFY);
	} else {
		trace_rc(trace_rvt, qp, rvt_rc_timeout, requester->unacked_psn);
		qp->counters.timeouts++;
		port_tally(qp_port(qp), TALLY_RC_TIMEOUTS, 1);
		requester->probing = true;
		completer_retry(qp);
	}
}

static void wait_for_receiver(struct qp *qp, unsigned int code)
{
	struct requester *requester = &qp->requester;
	uint32_t microseconds = 10 * aeth_scale(code ?: 32);

	port_tally(qp_port(qp), TALLY_RNR_NAKS, 1);
	if (requester->waits_rnr)
		return;
	qp->counters.rnr_naks++;
	/* A TID RDMA write waits for the peer's adapter, which is sure to come round. */
	if (qp->attr.rnr_retry != RNR_RETRY_FOREVER && !oldest(qp)->by_tid &&
	    requester->rnr_retries_used++ >= qp->attr.rnr_retry) {
		completer_fail(qp, IBV_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	go_back(qp);
	requester->retries_used = 0;
	requester->waits_rnr = requester->probing = true;
	trace_rvt(qp->verbs, rvt_rnrnak_add, .qpn = qp->qpn, .s_flags = qp_driver_flags(qp),
		  .to = microseconds);
	timer_start(qp->verbs->model, &requester->timer, microseconds * NS_PER_US);
}

static void take_refusal(struct qp *qp, enum ibv_wc_status status)
{
	port_tally(qp_port(qp), TALLY_OTHER_NAKS, 1);
	completer_fail(qp, status);
}

static void take_nak(struct qp *qp, uint8_t syndrome, const struct packet *packet)
{
	if ((syndrome & SYNDROME_CLASS) == SYNDROME_RNR)
		wait_for_receiver(qp, syndrome & SYNDROME_VALUE);
	else if (syndrome == NAK_SEQUENCE)
		take_sequence_nak(qp);
	else if (syndrome == NAK_INVALID_REQUEST)
		take_refusal(qp, IBV_WC_REM_INV_REQ_ERR);
	else if (syndrome == NAK_REMOTE_ACCESS)
		take_refusal(qp, IBV_WC_REM_ACCESS_ERR);
	else if (syndrome == NAK_REMOTE_OPERATION)
		take_refusal(qp, IBV_WC_REM_OP_ERR);
	else
		qp_drop(qp, &drop_rc_bad_response, packet);
}

static void take_credits(struct qp *qp, const struct transport *response)
{
	struct requester *requester = &qp->requester;
	unsigned int code = response->syndrome & SYNDROME_VALUE;
	uint32_t limit = response->msn + aeth_scale(code);

	if (code == CREDITS_UNLIMITED)
		requester->unlimited_credit = true;
	else if (msn_diff(limit, requester->credit_limit) > 0)
		requester->credit_limit = limit;
}

/* Accepts everything before `psn`. False if that would pass a read or an atomic unanswered. */
static bool acknowledge(struct qp *qp, uint32_t psn)
{
	while (psn_diff(psn, qp->requester.unacked_psn) > 0) {
		const struct wqe *wqe = oldest(qp);

		if (wqe->operation->traits & OP_FETCH)
			return false;
		completer_advance(qp, psn_diff(psn, wqe->last_psn) > 0 ? psn_add(wqe->last_psn, 1) :
									 psn);
	}
	return true;
}

static void fail_for_response(struct qp *qp, const struct packet *packet, enum ibv_wc_status status)
{
	qp_drop(qp, &drop_rc_bad_response, packet);
	completer_fail(qp, status);
}

static void fail_to_place(struct qp *qp)
{
	qp_drop_unplaced(qp);
	completer_fail(qp, IBV_WC_LOC_PROT_ERR);
}

static bool place_read_data(struct qp *qp, const struct wqe *wqe, const struct transport *response,
			    const struct packet *packet)
{
	struct buffer buffer = wqe_buffer(qp, wqe);
	uint32_t offset = psn_diff(response->psn, wqe->psn) * qp->mtu;
	bool last = response->psn == wqe->last_psn;

	if (packet->payload_length != MIN(qp->mtu, wqe->length - offset) ||
	    last != !!(response->traits & OP_LAST)) {
		fail_for_response(qp, packet, IBV_WC_LOC_LEN_ERR);
		return false;
	}
	return scatter_add(&qp->responses, &buffer, offset, packet, last ? END_REPORTED : END_NOT);
}

static bool place_original(struct qp *qp, const struct wqe *wqe, const struct transport *response)
{
	struct buffer buffer = wqe_buffer(qp, wqe);

	if (wqe->own) {
		opfn_take_reply(qp, response->original);
		return true;
	}
	if (buffer_write(qp->object.context, &buffer, 0, &response->original,
			 sizeof(response->original)))
		return true;
	fail_to_place(qp);
	return false;
}

static void take_data(struct qp *qp, const struct transport *response, const struct packet *packet)
{
	const struct wqe *wqe = oldest(qp);
	bool of_read = response->traits & OP_READ_RESPONSE;

	if (wqe->by_tid || !(wqe->operation->traits & (of_read ? OP_READ : OP_ATOMIC)))
		fail_for_response(qp, packet, IBV_WC_LOC_QP_OP_ERR);
	else if (of_read ? place_read_data(qp, wqe, response, packet) :
			   place_original(qp, wqe, response))
		completer_advance(qp, psn_add(response->psn, 1));
}

/* A responder writes payload late. If that fails, it refuses a PSN that may not have left yet. */
static bool is_awaited(const struct qp *qp, const struct transport *response)
{
	const struct requester *requester = &qp->requester;

	if (response->psn == requester->end_psn)
		return response->syndrome == NAK_REMOTE_OPERATION &&
		       response->psn != qp->sq.next_psn;
	return psn_diff(response->psn, requester->unacked_psn) >= 0 &&
	       psn_diff(response->psn, requester->end_psn) < 0;
}

static void take(struct qp *qp, const struct transport *response, const struct packet *packet)
{
	bool positive = (response->syndrome & SYNDROME_CLASS) == SYNDROME_ACK;
	bool plain_ack = positive && response->traits & OP_ACK;

	trace_rc(trace_hfi1, qp, hfi1_ack, response->psn);
	if (qp->tid && tid_rdma_take_rnr_nak(qp, response))
		return;
	if (!is_awaited(qp, response)) {
		qp_drop(qp, &drop_rc_stale_response, packet);
		return;
	}
	if (positive && response->traits & OP_AETH) {
		port_tally(qp_port(qp), TALLY_RC_ACKS, 1);
		take_credits(qp, response);
	}
	/* Any response also acknowledges the requests before its own. */
	if (!acknowledge(qp, psn_add(response->psn, plain_ack))) {
		qp_drop(qp, &drop_rc_response_gap, packet);
		port_tally(qp_port(qp), TALLY_RC_RESPONSE_GAPS, !qp->requester.rewound);
		retry_for_gap(qp);
	} else if (!positive) {
		take_nak(qp, response->syndrome, packet);
	} else if (!plain_ack) {
		take_data(qp, response, packet);
	}
}

static bool continues(const struct qp *qp, const struct transport *response)
{
	return (response->traits & (OP_READ_RESPONSE | OP_ONLY)) == OP_READ_RESPONSE &&
	       response->psn == qp->requester.unacked_psn;
}

const struct inlet_ops completer_inlet = { continues, take, fail_to_place };

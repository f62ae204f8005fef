// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * TID RDMA WRITE, at the receiver. The PSN that the QP expects is that of the oldest segment, so
 * that no plain acknowledgement covers data that has yet to arrive.
 */
#include "hfi/driver/tidrdma/state.h"

#define WAIT_CODE 20 /* an RNR time of 10 ms. The window is sent as soon as it opens */
#define REAP_TIMEOUTS (8 * 7) /* of the sender's, as in the driver */

/* No packet of plain RC continues a message of this kind. */
#define TID_WRITE_KIND OP_KIND

static uint64_t reap_time(const struct qp *qp)
{
	return REAP_TIMEOUTS * completer_timeout_for(qp, qp->tid->peer.timeout);
}

/* A sender that has died must not keep a window from others. */
static void reap(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct write_responder, reaper)->qp;

	trace_message(qp, tid_timeout, "resource timeout = ", reap_time(qp) / JIFFY);
	object_event(&qp->object, IBV_EVENT_QP_FATAL);
	qp_fail(qp, IBV_WC_RESP_TIMEOUT_ERR);
}

static void keep_alive(struct qp *qp)
{
	qp->tid->inbound.qp = qp;
	qp->tid->inbound.reaper.fire = reap;
	timer_start(qp->verbs->model, &qp->tid->inbound.reaper, reap_time(qp));
}

/* The pending write that has this segment, or NULL. */
static struct inbound_write *write_at(const struct qp *qp, uint32_t psn)
{
	struct write_responder *inbound = &qp->tid->inbound;

	for (uint32_t age = 0; age < inbound->pending; age++) {
		struct inbound_write *write = pending_write(inbound, age);

		if (psn_diff(psn, write->psn) >= 0 && psn_diff(psn, write->last_psn) <= 0)
			return write;
	}
	return NULL;
}

static bool open_next(struct qp *qp)
{
	struct inflow *inflow = &qp->tid->inbound.inflow;
	uint32_t psn = psn_add(qp->responder.expected_psn, inflow->open);
	const struct inbound_write *write = write_at(qp, psn);

	if (!write || inflow->open == WRITE_SEGMENTS)
		return false;

	uint32_t offset = psn_diff(psn, write->psn) * (uint32_t)SEGMENT_BYTES;
	struct segment segment = { psn, offset, MIN(write->target.length - offset, SEGMENT_BYTES) };

	trace_inbound(qp, write_alloc_res, write);
	return inflow_open(inflow, qp, (struct buffer){ &write->target, 1, qp->pd->domain },
			   segment);
}

static void announce(struct qp *qp, struct window *window)
{
	struct packet packet;

	tid_set_aeth(qp, tid_begin(qp, &packet, TID_WRITE_RESP, window->segment.psn), SYNDROME_ACK);
	trace_inbound(qp, build_write_resp, write_at(qp, window->segment.psn));
	trace_segment(qp, build_write_resp, &window->segment);
	tid_send(qp, &packet, &window->segment);
	window->announced = true;
	keep_alive(qp);
}

/* A window acknowledges earlier requests, so it must follow the replies to them. */
void tid_rdma_respond(struct qp *qp)
{
	struct inflow *inflow = &qp->tid->inbound.inflow;

	while (!inflow->waits && open_next(qp))
		continue;
	for (uint32_t age = 0; age < inflow->open && !qp->responder.replies_pending; age++)
		if (!inflow_window(inflow, age)->announced)
			announce(qp, inflow_window(inflow, age));
}

static void answer(struct qp *qp)
{
	tid_rdma_respond(qp);
	if (qp->tid->inbound.inflow.waits)
		reply_acknowledge(qp, qp->responder.expected_psn, SYNDROME_RNR | WAIT_CODE);
}

static void answer_again(struct qp *qp, uint32_t psn)
{
	struct inflow *inflow = &qp->tid->inbound.inflow;

	trace_inbound(qp, rcv_err, write_at(qp, psn));
	for (uint32_t age = psn_diff(psn, qp->responder.expected_psn); age < inflow->open; age++)
		inflow_window(inflow, age)->announced = false;
	answer(qp);
}

/* A bad request behind others is refused when it comes again, since a NAK would fail those. */
static void take_next(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct write_responder *inbound = &qp->tid->inbound;
	struct inbound_write *write = pending_write(inbound, inbound->pending);
	enum verdict verdict =
		tid_check_request(arrival, IBV_ACCESS_REMOTE_WRITE, MAX_MESSAGE, &write->target);

	if (verdict && inbound->pending) {
		tid_take_unexpected(arrival);
	} else if (qp->responder.kind && !inbound->pending) {
		responder_object(qp, INVALID, arrival->packet);
	} else if (verdict) {
		responder_object(qp, verdict, arrival->packet);
	} else {
		write->psn = arrival->psn;
		write->last_psn = psn_add(write->psn, (write->target.length - 1) / SEGMENT_BYTES);
		inbound->pending++;
		qp->responder.kind = TID_WRITE_KIND;
		qp->responder.nak_sent = false;
		trace_inbound(qp, rcv_write_req, write);
		answer(qp);
	}
}

void write_take_request(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct write_responder *inbound = &qp->tid->inbound;
	uint32_t next = qp->responder.expected_psn;

	if (inbound->pending)
		next = psn_add(pending_write(inbound, inbound->pending - 1)->last_psn, 1);
	if (arrival->psn == next && inbound->pending < WRITE_REQUESTS)
		take_next(arrival);
	else if (psn_diff(arrival->psn, qp->responder.expected_psn) >= 0 &&
		 write_at(qp, arrival->psn))
		answer_again(qp, arrival->psn);
	else
		tid_take_unexpected(arrival);
}

struct tid_ack {
	uint32_t psn; /* a segment's. The driver ignores one older than it awaits */
	uint32_t flow_psn, resync_psn;
	uint8_t syndrome;
};

static void acknowledge(struct qp *qp, struct tid_ack ack)
{
	struct packet packet;
	uint8_t *header = tid_begin(qp, &packet, TID_ACK, ack.flow_psn);

	tid_set_aeth(qp, header, ack.syndrome);
	tid_set_resync_psn(header, ack.resync_psn);
	tid_set_acked_psn(header, ack.psn);
	tid_set_flow_qpn(header, qp->tid->inbound.inflow.flow_qpn);
	if (write_at(qp, ack.psn))
		trace_inbound(qp, make_tid_ack, write_at(qp, ack.psn));
	tid_send(qp, &packet, NULL);
}

static void finish_segment(struct qp *qp, const struct segment *segment)
{
	struct write_responder *inbound = &qp->tid->inbound;
	bool last = segment->psn == pending_write(inbound, 0)->last_psn;

	inflow_close_oldest(&inbound->inflow);
	qp->responder.expected_psn = psn_add(segment->psn, 1);
	qp->responder.msn += last;
	trace_inbound(qp, rcv_write_data, pending_write(inbound, 0));
	acknowledge(qp, (struct tid_ack){ segment->psn, segment_end_psn(segment) - 1 });
	inbound->finished += last;
	inbound->pending -= last;
	if (!inbound->pending)
		qp->responder.kind = 0;
	if (inbound->inflow.open)
		keep_alive(qp);
	else
		timer_stop(qp->verbs->model, &inbound->reaper);
}

/* Acknowledges the segments that are whole. False if the connection has ended. */
static bool take_stock(struct qp *qp)
{
	const struct window *window;

	while ((window = inflow_collect(&qp->tid->inbound.inflow))) {
		if (window->faulted) {
			responder_refuse(qp, window->segment.psn, NAK_REMOTE_OPERATION,
					 IBV_WC_LOC_PROT_ERR);
			return false;
		}
		if (window->segment.next < window->segment.packets)
			break;
		finish_segment(qp, &window->segment);
	}
	return true;
}

static void take_out_of_sequence(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct write_responder *inbound = &qp->tid->inbound;
	const struct segment *segment = &inflow_window(&inbound->inflow, 0)->segment;
	uint32_t due = inbound->inflow.due_psn;

	trace_hfi1(qp->verbs, hfi1_eflags_err_write, qp->qpn, RHF_EXPECTED,
		   rhf_type_error(arrival->packet->errors), arrival->psn);
	trace_inbound(qp, handle_kdeth_eflags, pending_write(inbound, 0));
	trace_segment(qp, handle_kdeth_eflags, segment);
	if (arrival->psn < due || inbound->nak_psn == due)
		return;
	inbound->nak_psn = due;
	acknowledge(qp, (struct tid_ack){ segment->psn, due, .syndrome = NAK_SEQUENCE });
	keep_alive(qp);
}

void write_take_data(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	const struct inflow *inflow = &qp->tid->inbound.inflow;
	uint32_t closed = inflow->closed;

	if (!inflow_owns(inflow, arrival) || !take_stock(qp))
		return;
	if (arrival->packet->errors && inflow->open)
		take_out_of_sequence(arrival);
	if (inflow->closed != closed)
		answer(qp);
}

/*
 * A RESYNC asks for the next generation, or for the one that has begun already. With no window
 * open, the next begins of itself.
 */
void write_take_resync(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct write_responder *inbound = &qp->tid->inbound;
	struct inflow *inflow = &inbound->inflow;
	uint32_t wanted = psn_add(arrival->psn, 1), last_arrived = inflow->earlier_psn;
	bool is_next = wanted == next_generation_psn(inflow->end_psn);

	if (!inflow->flow_qpn || (!is_next && wanted != (inflow->end_psn & ~TID_FLOW_SEQUENCE))) {
		qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
		return;
	}
	if (!take_stock(qp))
		return;
	if (is_next)
		last_arrived = inflow_last_arrived(inflow);
	if (is_next && inflow->open) {
		inflow_resync(inflow);
		trace_inbound(qp, rcv_resync, pending_write(inbound, 0));
		trace_segment(qp, rcv_resync, &inflow_window(inflow, 0)->segment);
	}
	if (inflow->open)
		keep_alive(qp);
	acknowledge(qp,
		    (struct tid_ack){ psn_add(qp->responder.expected_psn, inflow->open ? 0 : -1),
				      arrival->psn, last_arrived });
	answer(qp);
}

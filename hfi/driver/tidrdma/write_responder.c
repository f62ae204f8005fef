// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* TID RDMA WRITE, at the receiver. The PSN that the QP expects is that of the open segment. */
#include "hfi/driver/tidrdma/state.h"

#define NO_GAP UINT32_MAX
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
	struct qp *qp = container_of(timer, struct inbound_write, reaper)->window.qp;

	trace_message(qp, tid_timeout, "resource timeout = ", reap_time(qp) / JIFFY);
	object_event(&qp->object, IBV_EVENT_QP_FATAL);
	qp_fail(qp, IBV_WC_RESP_TIMEOUT_ERR);
}

static void keep_alive(struct qp *qp)
{
	qp->tid->inbound.reaper.fire = reap;
	timer_start(qp->verbs->model, &qp->tid->inbound.reaper, reap_time(qp));
}

void write_respond(struct qp *qp)
{
	struct window *window = &qp->tid->inbound.window;
	struct packet packet;

	if (window->state != WINDOW_OPEN || window->announced)
		return;
	tid_set_aeth(qp, tid_begin(qp, &packet, TID_WRITE_RESP, window->segment.psn), SYNDROME_ACK);
	trace_inbound(qp, build_write_resp);
	trace_segment(qp, build_write_resp, &window->segment);
	tid_send(qp, &packet, &window->segment);
	window->announced = true;
	keep_alive(qp);
}

static void answer(struct qp *qp)
{
	struct window *window = &qp->tid->inbound.window;

	window->announced = false;
	if (window->state == WINDOW_OPEN)
		write_respond(qp);
	else
		reply_acknowledge(qp, window->segment.psn, SYNDROME_RNR | WAIT_CODE);
}

static void open_next(struct qp *qp)
{
	struct inbound_write *write = &qp->tid->inbound;
	uint32_t psn = qp->responder.expected_psn;
	uint32_t offset = psn_diff(psn, write->psn) * (uint32_t)SEGMENT_BYTES;

	window_open(&write->window, qp, (struct buffer){ &write->target, 1, qp->pd->domain }, psn,
		    offset, MIN(write->target.length - offset, SEGMENT_BYTES));
	write->nak_psn = write->resync_psn = NO_GAP;
	trace_inbound(qp, write_alloc_res);
	answer(qp);
}

void write_take_request(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct inbound_write *write = &qp->tid->inbound;

	if (arrival->psn != qp->responder.expected_psn) {
		qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
	} else if (qp->responder.kind == TID_WRITE_KIND) {
		trace_inbound(qp, rcv_err);
		answer(qp);
	} else if (tid_admit_request(arrival, IBV_ACCESS_REMOTE_WRITE, MAX_MESSAGE,
				     &write->target)) {
		write->psn = arrival->psn;
		write->last_psn = psn_add(write->psn, (write->target.length - 1) / SEGMENT_BYTES);
		qp->responder.kind = TID_WRITE_KIND;
		trace_inbound(qp, rcv_write_req);
		open_next(qp);
	}
}

static void acknowledge(struct qp *qp, const struct tid_ack *ack)
{
	struct packet packet;
	uint8_t *header = tid_begin(qp, &packet, TID_ACK, ack->flow_psn);

	tid_set_aeth(qp, header, ack->syndrome);
	tid_set_resync_psn(header, ack->resync_psn);
	tid_set_acked_psn(header, ack->psn);
	tid_set_flow_qpn(header, ack->flow_qpn);
	trace_inbound(qp, make_tid_ack);
	tid_send(qp, &packet, NULL);
}

static struct tid_ack ack_for(const struct segment *segment, uint32_t packet)
{
	return (struct tid_ack){ segment->psn, segment_flow_psn(segment, packet),
				 segment->flow_qpn };
}

static void finish_segment(struct qp *qp)
{
	struct inbound_write *write = &qp->tid->inbound;
	const struct segment *segment = &write->window.segment;
	bool last = segment->psn == write->last_psn;

	trace_inbound(qp, rcv_write_data);
	write->last_ack = ack_for(segment, segment->packets - 1);
	timer_stop(qp->verbs->model, &write->reaper);
	window_close(&write->window);
	qp->responder.expected_psn = psn_add(segment->psn, 1);
	qp->responder.msn += last;
	acknowledge(qp, &write->last_ack);
	if (last)
		qp->responder.kind = 0;
	else
		open_next(qp);
}

/* Takes stock of the open window. True if more of it is to come. */
static bool is_incomplete(struct qp *qp)
{
	struct window *window = &qp->tid->inbound.window;

	if (!window_collect(window))
		responder_refuse(qp, window->segment.psn, NAK_REMOTE_OPERATION,
				 IBV_WC_LOC_PROT_ERR);
	else if (window->segment.next == window->segment.packets)
		finish_segment(qp);
	else
		return true;
	return false;
}

void write_take_data(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct inbound_write *write = &qp->tid->inbound;
	const struct segment *segment = &write->window.segment;
	uint64_t errors = arrival->packet->errors;

	if (!window_owns(&write->window, arrival)) {
		if (!errors)
			qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
		return;
	}
	if (errors) {
		trace_hfi1(qp->verbs, hfi1_eflags_err_write, qp->qpn, RHF_EXPECTED,
			   rhf_type_error(errors), arrival->psn);
		trace_inbound(qp, handle_kdeth_eflags);
		trace_segment(qp, handle_kdeth_eflags, segment);
	}
	if (!is_incomplete(qp))
		return;

	struct tid_ack nak = ack_for(segment, segment->next);

	if (segment_packet(segment, arrival->psn) >= segment->next &&
	    write->nak_psn != nak.flow_psn) {
		write->nak_psn = nak.flow_psn;
		nak.syndrome = NAK_SEQUENCE;
		acknowledge(qp, &nak);
		keep_alive(qp);
	}
}

/* A repeated RESYNC names the generation that has begun already, and gets the same answer. */
static bool resync(struct qp *qp, uint32_t new_psn)
{
	struct inbound_write *write = &qp->tid->inbound;
	const struct segment *segment = &write->window.segment;

	if (new_psn == next_generation_psn(segment->flow_psn)) {
		write->resync_psn = psn_add(segment_flow_psn(segment, segment->next), -1);
		window_resync(&write->window);
		trace_inbound(qp, rcv_resync);
		trace_segment(qp, rcv_resync, segment);
	} else if (new_psn != segment->flow_psn || write->resync_psn == NO_GAP) {
		return false;
	}

	struct tid_ack ack = ack_for(segment, segment->first - 1);

	ack.resync_psn = write->resync_psn;
	acknowledge(qp, &ack);
	keep_alive(qp);
	return true;
}

void write_take_resync(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct inbound_write *write = &qp->tid->inbound;
	uint32_t psn = tid_acked_psn(arrival->header);

	if (write->window.state == WINDOW_OPEN && psn == write->window.segment.psn) {
		if (!is_incomplete(qp) || resync(qp, psn_add(arrival->psn, 1)))
			return;
	} else if (write->last_ack.flow_qpn && psn == write->last_ack.psn) {
		acknowledge(qp, &write->last_ack);
		return;
	}
	qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
}

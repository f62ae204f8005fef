// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* TID RDMA READ: each segment is a request of its own, which carries the requester's window. */
#include "hfi/driver/tidrdma/state.h"

/* After a loss, a window covers only the rest of its segment. */
static void open_next(struct qp *qp, const struct wqe *wqe)
{
	uint32_t psn = qp->requester.unacked_psn, offset = psn_diff(psn, wqe->psn) * qp->mtu;

	trace_wqe(qp, build_read_req, wqe);
	window_open(&qp->tid->read, qp, wqe_buffer(qp, wqe), psn, offset,
		    MIN(SEGMENT_BYTES - offset % SEGMENT_BYTES, wqe->length - offset));
}

static void ask(struct qp *qp, const struct wqe *wqe, struct window *window)
{
	const struct segment *segment = &window->segment;
	struct packet packet;
	uint8_t *header = tid_begin(qp, &packet, TID_READ_REQ, segment->psn);

	tid_set_address(header, wqe->request.wr.rdma.remote_addr + segment->offset);
	tid_set_rkey(header, wqe->request.wr.rdma.rkey);
	tid_set_length(header, segment->length);
	trace_wqe(qp, make_req_read, wqe);
	trace_segment(qp, build_read_pkt, segment);
	tid_send(qp, &packet, segment);
	window->announced = true;
	tid_await(qp, segment->packets);
}

/* Closes the window, and keeps what has arrived in sequence. False if that is nothing. */
static bool settle(struct qp *qp)
{
	struct window *window = &qp->tid->read;
	bool written = window_collect(window);
	uint32_t arrived = window->segment.next;

	window_close(window);
	qp->requester.next_psn = qp->requester.unacked_psn;
	if (!written)
		completer_fail(qp, IBV_WC_LOC_PROT_ERR);
	else if (arrived)
		completer_advance(qp, psn_add(window->segment.psn, arrived));
	return arrived || !written;
}

bool read_request(struct qp *qp, struct wqe *wqe)
{
	struct window *window = &qp->tid->read;

	if (qp->requester.next_psn != qp->requester.unacked_psn)
		return false;
	if (window->state == WINDOW_OPEN && window->announced) {
		trace_segment(qp, restart_req, &window->segment);
		trace_wqe(qp, restart_req, wqe);
		settle(qp);
		return true;
	}
	if (window->state == WINDOW_CLOSED)
		open_next(qp, wqe);
	if (window->state == WINDOW_OPEN)
		ask(qp, wqe, window);
	return false;
}

void read_take_data(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct window *window = &qp->tid->read;
	const struct segment *segment = &window->segment;
	const struct wqe *wqe = tid_active_wqe(qp, OP_READ);

	if (!wqe || !window_owns(window, arrival)) {
		if (!arrival->packet->errors)
			qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
		return;
	}
	window_collect(window);
	if (arrival->packet->errors) {
		trace_wqe(qp, read_kdeth_eflags, wqe);
		trace_segment(qp, read_kdeth_eflags, segment);
	} else {
		trace_wqe(qp, rcv_read_resp, wqe);
		trace_segment(qp, rcv_read_resp, segment);
	}
	if (segment->next == segment->packets) {
		settle(qp);
	} else if (segment_packet(segment, arrival->psn) >= segment->next) {
		qp->counters.sequence_errors++;
		if (!settle(qp))
			completer_retry(qp);
	}
}

static bool take_window(const struct tid_arrival *arrival, const struct ib_uverbs_sge *source)
{
	struct qp *qp = arrival->qp;
	struct segment *segment = &qp->tid->served;

	qp->tid->source = *source;
	segment->length = source->length;
	if (!segment_accept(segment, arrival))
		return false;
	trace_words(qp, rcv_read_req, segment);
	trace_segment(qp, rcv_read_req, segment);
	trace_tid(qp, req_rcv_read_req, describe_served(qp));
	engine_schedule(qp);
	return true;
}

/* Only the latest segment, or its rest, can be wanted again. */
static void take_again(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	uint32_t length = tid_length(arrival->header);
	struct ib_uverbs_sge source;

	if (!length || length > SEGMENT_BYTES ||
	    psn_add(arrival->psn, qp_packets(qp, length)) != qp->responder.expected_psn ||
	    !tid_resolve(arrival, IBV_ACCESS_REMOTE_READ, &source) ||
	    !take_window(arrival, &source))
		qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
	else
		trace_tid(qp, req_rcv_err, describe_served(qp));
}

void read_take_request(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct responder *responder = &qp->responder;
	struct ib_uverbs_sge source;

	if (arrival->psn != responder->expected_psn) {
		take_again(arrival);
	} else if (tid_admit_request(arrival, IBV_ACCESS_REMOTE_READ, SEGMENT_BYTES, &source)) {
		if (!take_window(arrival, &source)) {
			responder_object(qp, INVALID, arrival->packet);
			return;
		}
		responder->expected_psn = psn_add(arrival->psn, qp->tid->served.packets);
		responder->msn++;
	}
}

void read_respond(struct qp *qp)
{
	struct segment *segment = &qp->tid->served;
	struct buffer buffer = { &qp->tid->source, 1, qp->pd->domain };
	uint32_t offset, length;
	struct payload burst;

	if (segment->next >= segment->packets || !engine_may_send(qp))
		return;
	length = segment_next_burst(qp, segment, &offset);
	if (engine_gather(qp, &buffer, offset, length, &burst))
		segment_send(qp, segment, burst, TID_READ_RESP);
	else
		responder_refuse(qp, segment->psn, NAK_REMOTE_ACCESS, IBV_WC_LOC_PROT_ERR);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * TID RDMA READ, at the reader. Each segment is a request of its own, which carries its window. The
 * driver repeats only whole segments, so after a loss the flow lets pass what it has had.
 */
#include "hfi/driver/tidrdma/state.h"

static uint32_t segments_allowed(const struct qp *qp)
{
	uint32_t allowed = MIN(qp->attr.max_rd_atomic, qp->tid->peer.max_reads);

	return allowed > READ_SEGMENTS ? READ_SEGMENTS : allowed ?: 1;
}

/* The window for the next PSN, or NULL if that must wait. */
static struct window *next_window(struct qp *qp, const struct wqe *wqe)
{
	struct inflow *inflow = &qp->tid->read;
	uint32_t psn = qp->requester.next_psn, offset = psn_diff(psn, wqe->psn) * qp->mtu;
	uint32_t age = psn_diff(psn, qp->requester.unacked_psn) * qp->mtu / SEGMENT_BYTES;

	if (offset >= wqe->length || age >= segments_allowed(qp))
		return NULL;
	if (age < inflow->open)
		return inflow_window(inflow, age);

	struct segment segment = { psn, offset, MIN(SEGMENT_BYTES, wqe->length - offset),
				   .of_read = true };

	trace_wqe(qp, build_read_req, wqe);
	return inflow_open(inflow, qp, wqe_buffer(qp, wqe), segment) ? inflow_window(inflow, age) :
								       NULL;
}

static void ask(struct qp *qp, const struct wqe *wqe, struct window *window)
{
	const struct segment *segment = &window->segment;
	struct packet packet;
	uint8_t *header = tid_begin(qp, &packet, TID_READ_REQ, segment->psn);

	if (window->announced) {
		trace_segment(qp, restart_req, segment);
		trace_wqe(qp, restart_req, wqe);
	}
	tid_set_address(header, wqe->request.wr.rdma.remote_addr + segment->offset);
	tid_set_rkey(header, wqe->request.wr.rdma.rkey);
	tid_set_length(header, segment->length);
	trace_wqe(qp, make_req_read, wqe);
	trace_segment(qp, build_read_pkt, segment);
	tid_send(qp, &packet, segment);
	window->announced = true;
	tid_await(qp, psn_diff(segment->psn, qp->requester.unacked_psn) + segment->packets);
}

/* Accepts the segments that are whole. False if the read has ended. */
static bool take_stock(struct qp *qp, const struct wqe *wqe)
{
	struct inflow *inflow = &qp->tid->read;
	uint32_t due = inflow->due_psn, tail = qp->sq.tail;
	const struct window *window;

	while ((window = inflow_collect(inflow))) {
		const struct segment *segment = &window->segment;
		uint32_t end = psn_add(segment->psn, segment->packets);

		if (window->faulted) {
			completer_fail(qp, IBV_WC_LOC_PROT_ERR);
			return false;
		}
		if (segment->next < segment->packets)
			break;
		trace_wqe(qp, rcv_read_resp, wqe);
		trace_segment(qp, rcv_read_resp, segment);
		inflow_close_oldest(inflow);
		completer_advance(qp, end);
	}
	if (inflow->due_psn != due) {
		qp->requester.retries_used = 0;
		qp->requester.rewound = false;
	}
	return qp->sq.tail == tail;
}

bool read_request(struct qp *qp, struct wqe *wqe)
{
	struct window *window;

	/* Data that came before a timeout shows only in the flow. */
	if (qp->requester.next_psn == qp->requester.unacked_psn && !take_stock(qp, wqe))
		return true;
	window = next_window(qp, wqe);
	if (window)
		ask(qp, wqe, window);
	return window;
}

/* Many packets tell of one gap. One from before the gap shows that the repetition has begun. */
static void take_out_of_sequence(struct qp *qp, uint32_t flow_psn)
{
	if (flow_psn < qp->tid->read.due_psn) {
		qp->requester.rewound = false;
	} else if (!qp->requester.rewound) {
		qp->counters.sequence_errors++;
		completer_retry(qp);
	}
}

void read_take_data(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct inflow *inflow = &qp->tid->read;
	const struct wqe *wqe = tid_active_wqe(qp, OP_READ);

	if (!wqe || !inflow_owns(inflow, arrival) || !take_stock(qp, wqe) || !inflow->open ||
	    !arrival->packet->errors)
		return;
	trace_wqe(qp, read_kdeth_eflags, wqe);
	trace_segment(qp, read_kdeth_eflags, &inflow_window(inflow, 0)->segment);
	take_out_of_sequence(qp, arrival->psn);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * TID RDMA WRITE, at the sender. One request earns a window for each segment in turn. A NAK says
 * where to go on from; after silence, a RESYNC asks for that and starts a new generation.
 */
#include "hfi/driver/tidrdma/state.h"

static bool has_window(const struct qp *qp)
{
	return qp->tid->write.packets && qp->tid->write.psn == qp->requester.unacked_psn;
}

static uint32_t bytes_done(const struct qp *qp, const struct wqe *wqe)
{
	return psn_diff(qp->requester.unacked_psn, wqe->psn) * (uint32_t)SEGMENT_BYTES;
}

/* A RESYNC has the PSN just before the generation that it asks for. */
static uint32_t resync_psn(const struct segment *segment)
{
	return psn_add(next_generation_psn(segment->flow_psn), -1);
}

static void send_request(struct qp *qp, const struct wqe *wqe)
{
	struct packet packet;
	uint8_t *header = tid_begin(qp, &packet, TID_WRITE_REQ, qp->requester.unacked_psn);

	tid_set_address(header, wqe->request.wr.rdma.remote_addr + bytes_done(qp, wqe));
	tid_set_rkey(header, wqe->request.wr.rdma.rkey);
	tid_set_length(header, wqe->length - bytes_done(qp, wqe));
	trace_wqe(qp, make_req_write, wqe);
	tid_send(qp, &packet, NULL);
}

/* The driver leaves the segment's PSN out. With it, a late RESYNC cannot disturb the next one. */
static void send_resync(struct qp *qp, const struct wqe *wqe)
{
	struct packet packet;
	uint8_t *header = tid_begin(qp, &packet, TID_RESYNC, resync_psn(&qp->tid->write));

	tid_set_acked_psn(header, qp->tid->write.psn);
	qp->tid->resyncing = true;
	trace_wqe(qp, tid_retry_timeout, wqe);
	tid_send(qp, &packet, NULL);
}

bool write_request(struct qp *qp, struct wqe *wqe)
{
	struct segment *segment = &qp->tid->write;
	uint32_t offset, length;
	struct payload burst;

	if (qp->requester.next_psn == qp->requester.unacked_psn) {
		(has_window(qp) ? send_resync : send_request)(qp, wqe);
		tid_await(qp, 1);
		return false;
	}
	if (!has_window(qp) || qp->tid->resyncing || segment->next == segment->packets)
		return false;
	trace_wqe(qp, make_tid_pkt, wqe);
	length = segment_next_burst(qp, segment, &offset);
	if (wqe_payload(qp, wqe, offset, length, &burst))
		segment_send(qp, segment, burst,
			     segment->psn == wqe->last_psn ? TID_WRITE_DATA_LAST : TID_WRITE_DATA);
	return true;
}

/* The next window comes unasked. */
static void finish_segment(struct qp *qp, const struct wqe *wqe)
{
	uint32_t psn = qp->requester.unacked_psn;
	bool last = psn == wqe->last_psn;

	qp->tid->write.packets = 0;
	completer_advance(qp, psn_add(psn, 1));
	if (!last)
		tid_await(qp, 1);
}

/* Only progress restores the retries, so a path that loses all data ends in an error. */
static void send_from(struct qp *qp, uint32_t packet, bool progress)
{
	struct requester *requester = &qp->requester;

	qp->tid->write.next = qp->tid->confirmed = packet;
	qp->tid->resyncing = false;
	requester->probing = requester->rewound = requester->waits_rnr = false;
	if (progress)
		requester->retries_used = 0;
	tid_await(qp, 1);
	engine_schedule(qp);
}

void write_take_window(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct segment *segment = &qp->tid->write;
	const struct wqe *wqe = tid_active_wqe(qp, OP_WRITE);

	/* The next segment's window stands for a lost acknowledgement of this one. */
	if (wqe && has_window(qp) && segment->psn != wqe->last_psn &&
	    arrival->psn == psn_add(segment->psn, 1))
		finish_segment(qp, wqe);
	if (!wqe || has_window(qp) || arrival->psn != qp->requester.unacked_psn) {
		qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
		return;
	}
	segment->offset = bytes_done(qp, wqe);
	segment->length = MIN(wqe->length - segment->offset, SEGMENT_BYTES);
	if (!segment_accept(segment, arrival)) {
		completer_fail(qp, IBV_WC_LOC_LEN_ERR);
		return;
	}
	trace_segment(qp, rcv_write_resp, segment);
	trace_words(qp, rcv_write_resp, segment);
	trace_wqe(qp, rcv_write_resp, wqe);
	send_from(qp, 0, true);
}

static bool take_nak(struct qp *qp, uint32_t psn)
{
	struct tid_qp *tid = qp->tid;
	uint32_t missing = segment_packet(&tid->write, psn);

	if (tid->resyncing || missing < tid->confirmed || missing >= tid->write.next)
		return false;
	qp->counters.sequence_errors++;
	requester_forget_copies(qp);
	send_from(qp, missing, missing > tid->confirmed);
	return true;
}

static bool take_resync_ack(struct qp *qp, uint32_t last_arrived)
{
	struct tid_qp *tid = qp->tid;
	struct segment *segment = &tid->write;
	uint32_t missing = segment_packet(segment, psn_add(last_arrived, 1));

	if (!tid->resyncing || missing >= segment->packets)
		return false;
	segment->flow_psn = next_generation_psn(segment->flow_psn);
	segment->first = missing;
	requester_forget_copies(qp);
	send_from(qp, missing, missing > tid->confirmed);
	return true;
}

static bool take_ack(const struct tid_arrival *arrival, const struct wqe *wqe)
{
	struct qp *qp = arrival->qp;
	const struct segment *segment = &qp->tid->write;

	trace_wqe(qp, rcv_tid_ack, wqe);
	trace_segment(qp, rcv_tid_ack, segment);
	if ((tid_syndrome(arrival->header) & SYNDROME_CLASS) != SYNDROME_ACK)
		return take_nak(qp, arrival->psn);
	if (arrival->psn == resync_psn(segment))
		return take_resync_ack(qp, tid_resync_psn(arrival->header));
	if (arrival->psn != segment_flow_psn(segment, segment->packets - 1))
		return false;
	finish_segment(qp, wqe);
	return true;
}

void write_take_ack(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	const uint8_t *header = arrival->header;
	const struct wqe *wqe = tid_active_wqe(qp, OP_WRITE);

	trace_hfi1(qp->verbs, hfi1_rcv_tid_ack, qp->qpn,
		   tid_syndrome(header) << 24 | tid_msn(header), arrival->psn,
		   tid_acked_psn(header), tid_resync_psn(header));
	if (!wqe || !has_window(qp) || tid_acked_psn(header) != qp->tid->write.psn ||
	    !take_ack(arrival, wqe))
		qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * TID RDMA WRITE, at the sender. One request earns a window for each segment, several at a time. A
 * NAK says where to go on from; after silence, a RESYNC asks for that and starts a new generation.
 *
 * Only the oldest segment's PSN counts as sent, so that no plain response about a later one can
 * acknowledge segments whose data has yet to arrive.
 */
#include "hfi/driver/tidrdma/state.h"

static uint32_t windows_held(const struct qp *qp)
{
	return MAX(psn_diff(qp->tid->write.ungranted_psn, qp->requester.unacked_psn), 0);
}

/* Age 0 is the first that has not been acknowledged. */
static struct segment *segment_of_age(const struct qp *qp, uint32_t age)
{
	return &qp->tid->write.segments[(qp->requester.unacked_psn + age) % SEGMENT_RING];
}

static uint32_t bytes_before(const struct wqe *wqe, uint32_t psn)
{
	return psn_diff(psn, wqe->psn) * (uint32_t)SEGMENT_BYTES;
}

static uint32_t place_of(const struct qp *qp, const struct segment *segment, uint32_t packet)
{
	return segment->offset + MIN(packet * qp->mtu, segment->length);
}

/* Finds where in the message the packet with a flow PSN starts, or would. */
static bool find_place(const struct qp *qp, uint32_t flow_psn, uint32_t *place)
{
	for (uint32_t age = 0; age < windows_held(qp); age++) {
		const struct segment *segment = segment_of_age(qp, age);
		uint32_t packet = segment_packet(segment, flow_psn);

		if (packet <= segment->packets) {
			*place = place_of(qp, segment, packet);
			return true;
		}
	}
	return false;
}

/* A RESYNC has the PSN just before the generation that it asks for. */
static uint32_t resync_psn(const struct qp *qp)
{
	return psn_add(next_generation_psn(segment_of_age(qp, 0)->flow_psn), -1);
}

static void send_request(struct qp *qp, const struct wqe *wqe)
{
	uint32_t psn = qp->requester.unacked_psn, done = bytes_before(wqe, psn);
	struct packet packet;
	uint8_t *header = tid_begin(qp, &packet, TID_WRITE_REQ, psn);

	qp->tid->write =
		(struct write_requester){ .ungranted_psn = psn, .sent = done, .confirmed = done };
	tid_set_address(header, wqe->request.wr.rdma.remote_addr + done);
	tid_set_rkey(header, wqe->request.wr.rdma.rkey);
	tid_set_length(header, wqe->length - done);
	trace_wqe(qp, make_req_write, wqe);
	tid_send(qp, &packet, NULL);
}

static void send_resync(struct qp *qp, const struct wqe *wqe)
{
	struct packet packet;

	tid_begin(qp, &packet, TID_RESYNC, resync_psn(qp));
	qp->tid->write.resyncing = true;
	trace_wqe(qp, tid_retry_timeout, wqe);
	tid_send(qp, &packet, NULL);
}

/* False if there is no window for it. */
static bool send_data(struct qp *qp, struct wqe *wqe)
{
	struct write_requester *write = &qp->tid->write;
	uint32_t done = bytes_before(wqe, qp->requester.unacked_psn);
	uint32_t place = MAX(write->sent, done), age = (place - done) / SEGMENT_BYTES;
	struct segment *segment = segment_of_age(qp, age);
	struct payload burst;

	if (place == wqe->length || age >= windows_held(qp))
		return false;

	uint32_t left = segment->offset + segment->length - place;

	trace_wqe(qp, make_tid_pkt, wqe);
	if (!wqe_payload(qp, wqe, place, MIN(engine_allowance(qp) * qp->mtu, left), &burst))
		return true;
	segment->next = (place - segment->offset) / qp->mtu;
	write->sent = place + burst.length;
	segment_send(qp, segment, burst,
		     segment->psn == wqe->last_psn ? TID_WRITE_DATA_LAST : TID_WRITE_DATA);
	return true;
}

bool write_request(struct qp *qp, struct wqe *wqe)
{
	if (qp->requester.next_psn != qp->requester.unacked_psn)
		return !qp->tid->write.resyncing && send_data(qp, wqe);
	if (tid_active_wqe(qp, OP_WRITE) && windows_held(qp))
		send_resync(qp, wqe);
	else
		send_request(qp, wqe);
	tid_await(qp, 1);
	return false;
}

/* The peer has answered, so the wait for it starts again. */
static void go_on(struct qp *qp)
{
	struct requester *requester = &qp->requester;

	qp->tid->write.resyncing = false;
	requester->probing = requester->rewound = requester->waits_rnr = false;
	tid_await(qp, 1);
	engine_schedule(qp);
}

/*
 * All before this place has arrived. False if that ends the write. Only progress restores the
 * retries, so a path that loses all data ends in an error.
 */
static bool confirm(struct qp *qp, const struct wqe *wqe, uint32_t place)
{
	struct write_requester *write = &qp->tid->write;
	bool whole = place == wqe->length;
	uint32_t psn = whole ? psn_add(wqe->last_psn, 1) : psn_add(wqe->psn, place / SEGMENT_BYTES);

	if (place > write->confirmed)
		qp->requester.retries_used = 0;
	write->confirmed = place;
	write->sent = MAX(write->sent, place);
	if (psn != qp->requester.unacked_psn) {
		tid_await(qp, psn_diff(psn, qp->requester.unacked_psn));
		completer_advance(qp, psn);
	}
	if (whole)
		return false;
	go_on(qp);
	/* Ask again at once for a window that was lost or put off. */
	if (write->missed_window && !windows_held(qp))
		qp->requester.next_psn = psn;
	return true;
}

/* A window follows the last in its flow, or starts a generation. That means all else has arrived. */
static bool admit_window(const struct tid_arrival *arrival, const struct wqe *wqe)
{
	struct qp *qp = arrival->qp;
	uint32_t held = windows_held(qp), flow_psn = tid_flow_psn(arrival->header);
	int32_t age = psn_diff(arrival->psn, qp->requester.unacked_psn);

	if (age < (int32_t)held || psn_diff(arrival->psn, wqe->last_psn) > 0)
		return false;
	qp->tid->write.missed_window = true;
	if (age > (int32_t)held || held == SEGMENT_RING)
		return false;
	if (held && flow_psn != segment_end_psn(segment_of_age(qp, held - 1))) {
		if (flow_psn & TID_FLOW_SEQUENCE)
			return false;
		confirm(qp, wqe, bytes_before(wqe, arrival->psn));
	}
	qp->tid->write.missed_window = false;
	return true;
}

void write_take_window(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	const struct wqe *wqe = tid_active_wqe(qp, OP_WRITE);

	if (!wqe || !admit_window(arrival, wqe)) {
		qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
		return;
	}

	uint32_t held = windows_held(qp);
	struct segment *segment = segment_of_age(qp, held);

	segment->offset = bytes_before(wqe, arrival->psn);
	segment->length = MIN(wqe->length - segment->offset, SEGMENT_BYTES);
	if (!segment_accept(segment, arrival)) {
		completer_fail(qp, IBV_WC_LOC_LEN_ERR);
		return;
	}
	qp->tid->write.ungranted_psn = psn_add(arrival->psn, 1);
	trace_segment(qp, rcv_write_resp, segment);
	trace_words(qp, rcv_write_resp, segment);
	trace_wqe(qp, rcv_write_resp, wqe);
	if (held) {
		engine_schedule(qp);
	} else {
		qp->requester.retries_used = 0;
		go_on(qp);
	}
}

/* The driver then grants nothing until it is asked again, which we do once the windows are used. */
bool tid_rdma_take_rnr_nak(struct qp *qp, const struct transport *response)
{
	if ((response->syndrome & SYNDROME_CLASS) != SYNDROME_RNR ||
	    !tid_active_wqe(qp, OP_WRITE) || !windows_held(qp) ||
	    response->psn != qp->tid->write.ungranted_psn)
		return false;
	port_tally(qp_port(qp), TALLY_RNR_NAKS, 1);
	qp->counters.rnr_naks++;
	qp->tid->write.missed_window = true;
	return true;
}

static void send_again_from(struct qp *qp, uint32_t place)
{
	qp->tid->write.sent = place;
	requester_forget_copies(qp);
}

static bool take_nak(struct qp *qp, const struct wqe *wqe, uint32_t flow_psn)
{
	const struct write_requester *write = &qp->tid->write;
	uint32_t place;

	if (!find_place(qp, flow_psn, &place) || place < write->confirmed || place >= write->sent)
		return false;
	qp->counters.sequence_errors++;
	confirm(qp, wqe, place);
	send_again_from(qp, place);
	return true;
}

/* A last packet that is not of this generation means that nothing of it has arrived. */
static void take_resync_ack(struct qp *qp, const struct wqe *wqe, uint32_t last_arrived)
{
	const struct segment *oldest = segment_of_age(qp, 0);
	uint32_t flow_psn = next_generation_psn(oldest->flow_psn), place;

	if (!find_place(qp, psn_add(last_arrived, 1), &place))
		place = place_of(qp, oldest, oldest->first);
	if (!confirm(qp, wqe, place))
		return;
	for (uint32_t age = 0; age < windows_held(qp); age++) {
		struct segment *segment = segment_of_age(qp, age);

		segment->next = age ? 0 : (place - segment->offset) / qp->mtu;
		flow_psn = segment_renumber(segment, flow_psn);
	}
	send_again_from(qp, place);
}

static bool take_ack(const struct tid_arrival *arrival, const struct wqe *wqe)
{
	struct qp *qp = arrival->qp;
	bool positive = (tid_syndrome(arrival->header) & SYNDROME_CLASS) == SYNDROME_ACK;
	uint32_t place;

	trace_wqe(qp, rcv_tid_ack, wqe);
	trace_segment(qp, rcv_tid_ack, segment_of_age(qp, 0));
	if (qp->tid->write.resyncing) {
		if (!positive || arrival->psn != resync_psn(qp))
			return false;
		take_resync_ack(qp, wqe, tid_resync_psn(arrival->header));
		return true;
	}
	if (!positive)
		return take_nak(qp, wqe, arrival->psn);
	if (!find_place(qp, psn_add(arrival->psn, 1), &place) || place <= qp->tid->write.confirmed)
		return false;
	confirm(qp, wqe, place);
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
	if (!wqe || !windows_held(qp) || !take_ack(arrival, wqe))
		qp_drop(qp, &drop_tid_rdma_stale, arrival->packet);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* TID RDMA READ, at the sender. A segment is a reply like that to any read, but is aimed. */
#include "hfi/driver/tidrdma/state.h"

static struct served_read *served_by(const struct qp *qp, const struct reply *reply)
{
	return &qp->tid->served[reply - qp->responder.replies];
}

bool tid_rdma_serves(const struct qp *qp, const struct reply *reply)
{
	return qp->tid && reply->kind && served_by(qp, reply)->serial == reply->serial;
}

void tid_rdma_send_reply(struct qp *qp, struct reply *reply, struct payload burst)
{
	struct segment *segment = &served_by(qp, reply)->segment;

	segment->next = psn_diff(reply->next_psn, reply->psn);
	segment_send(qp, segment, burst, TID_READ_RESP);
	reply->next_psn = psn_add(reply->psn, segment->next);
}

static enum verdict check(const struct tid_arrival *arrival, struct ib_uverbs_sge *source,
			  struct segment *segment)
{
	enum verdict verdict =
		tid_check_request(arrival, IBV_ACCESS_REMOTE_READ, SEGMENT_BYTES, source);

	*segment = (struct segment){ .length = tid_length(arrival->header), .of_read = true };
	return verdict ?: segment_accept(segment, arrival) ? PROCEED : INVALID;
}

static struct transport as_plain_read(const struct segment *segment)
{
	return (struct transport){ .traits = OP_READ,
				   .psn = segment->psn,
				   .length = segment->length };
}

static void serve(struct qp *qp, const struct reply *reply, const struct segment *segment)
{
	*served_by(qp, reply) = (struct served_read){ reply->serial, *segment };
	trace_words(qp, rcv_read_req, segment);
	trace_segment(qp, rcv_read_req, segment);
	trace_tid(qp, req_rcv_read_req, describe_served(qp, segment));
}

/* As in the driver, only a whole segment can be wanted again. */
static bool serve_again(struct qp *qp, const struct segment *segment)
{
	struct transport request = as_plain_read(segment);

	for (unsigned int i = 0; qp->responder.replies && i < REPLY_COUNT; i++) {
		const struct reply *reply = &qp->responder.replies[i];

		if (!tid_rdma_serves(qp, reply) || reply->psn != segment->psn ||
		    reply->source.length != segment->length)
			continue;
		trace_tid(qp, req_rcv_err, describe_served(qp, segment));
		reply_again(qp, &request);
		serve(qp, reply, segment);
		return true;
	}
	return false;
}

static void serve_next(struct qp *qp, const struct ib_uverbs_sge *source,
		       const struct segment *segment)
{
	struct responder *responder = &qp->responder;
	const struct reply *reply = &responder->replies[responder->next_reply];
	struct transport request = as_plain_read(segment);

	responder->expected_psn = psn_add(segment->psn, segment->packets);
	responder->msn++;
	responder->nak_sent = false;
	reply_add(qp, &request, source, 0);
	serve(qp, reply, segment);
}

void read_take_request(const struct tid_arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct ib_uverbs_sge source;
	struct segment segment;
	enum verdict verdict = check(arrival, &source, &segment);

	if (arrival->psn != qp->responder.expected_psn) {
		if (verdict || !serve_again(qp, &segment))
			tid_take_unexpected(arrival);
	} else if (qp->responder.kind || !reply_has_room(qp)) {
		responder_object(qp, INVALID, arrival->packet);
	} else if (verdict) {
		responder_object(qp, verdict, arrival->packet);
	} else {
		serve_next(qp, &source, &segment);
	}
}

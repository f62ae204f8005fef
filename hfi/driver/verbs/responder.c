// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The responder of RC and UC. A request passes through the steps in turn, and the first that
 * objects gives the verdict. RC answers it; UC, which cannot, waits for the next message.
 */
#include "hfi/driver/tidrdma/tidrdma.h"
#include "hfi/events/rc.h"

DROP_REASON(rc_duplicate, COUNT, "An RC request that was carried out before.",
	    .tally = TALLY_RC_DUPLICATES);
DROP_REASON(rc_request_gap, COUNT, "An RC request that follows a lost or refused one.");
DROP_REASON(invalid_request, driver_drops,
	    "A request out of place, too long, or of a kind that the QP does not allow.");
DROP_REASON(remote_access, driver_drops,
	    "The R_Key does not allow this access to these addresses.");
DROP_REASON(bad_receive_request, driver_drops, "The posted receive names unregistered memory.");

/* What the driver does about each. FAULTED has been dealt with when a step reports it. */
static const struct {
	const struct drop_reason *reason;
	uint8_t nak;
	enum ibv_wc_status status; /* of a receive that is under way */
} objections[] = {
	[NOT_READY] = { &drop_no_receive_posted },
	[INVALID] = { &drop_invalid_request, NAK_INVALID_REQUEST, IBV_WC_LOC_QP_OP_ERR },
	[DENIED] = { &drop_remote_access, NAK_REMOTE_ACCESS, IBV_WC_LOC_PROT_ERR },
	[BAD_RECEIVE] = { &drop_bad_receive_request, NAK_REMOTE_OPERATION, IBV_WC_LOC_PROT_ERR },
};

struct arrival {
	struct qp *qp;
	struct responder *responder;
	const struct transport *request;
	const struct packet *packet;
	uint32_t traits;
	struct ib_uverbs_sge target; /* what an R_Key has opened */
	uint64_t original;
};

void responder_refuse(struct qp *qp, uint32_t psn, uint8_t nak, enum ibv_wc_status status)
{
	qp->failing = status;
	if (qp->type == IBV_QPT_RC)
		reply_acknowledge(qp, psn, nak);
	/* Earlier reads get their answers first, and then the engine does this. */
	if (!qp->responder.replies_pending)
		qp_fail(qp, status);
}

static void refuse_for_fault(struct qp *qp)
{
	qp_drop_unplaced(qp);
	responder_refuse(qp, qp->responder.expected_psn, NAK_REMOTE_OPERATION, IBV_WC_LOC_PROT_ERR);
}

static enum verdict check_order(struct arrival *arrival)
{
	uint32_t needed = arrival->traits & OP_FIRST ? 0 : arrival->traits & OP_KIND;

	return arrival->responder->kind == needed ? PROCEED : INVALID;
}

static enum verdict announce_connection(struct arrival *arrival)
{
	struct qp *qp = arrival->qp;

	/* The driver's loopback does not announce it. */
	if (qp->state == IBV_QPS_RTR && !arrival->responder->established &&
	    !port_has_lid(qp_port(qp), qp->address.dlid))
		object_event(&qp->object, IBV_EVENT_COMM_EST);
	arrival->responder->established = true;
	return PROCEED;
}

static bool negotiates(const struct arrival *arrival)
{
	return arrival->qp->tid && arrival->traits & OP_COMPARE_SWAP &&
	       arrival->request->address == OPFN_ADDRESS;
}

static enum verdict check_fetch(struct arrival *arrival)
{
	const struct transport *request = arrival->request;

	if (arrival->traits & OP_ATOMIC && request->address % sizeof(uint64_t) &&
	    !negotiates(arrival))
		return INVALID;
	return request->length <= MAX_MESSAGE && reply_has_room(arrival->qp) ? PROCEED : INVALID;
}

static enum verdict check_rkey(struct arrival *arrival)
{
	const struct qp *qp = arrival->qp;
	uint32_t access = arrival->traits & OP_WRITE ? IBV_ACCESS_REMOTE_WRITE :
			  arrival->traits & OP_READ  ? IBV_ACCESS_REMOTE_READ :
						       IBV_ACCESS_REMOTE_ATOMIC;

	if (negotiates(arrival)) {
		arrival->target.length = arrival->request->length;
		return PROCEED;
	}
	if (!(qp->attr.qp_access_flags & access))
		return INVALID;
	return region_resolve(qp->verbs, qp->pd, arrival->request, access, &arrival->target) ?
		       PROCEED :
		       DENIED;
}

static enum verdict begin_write(struct arrival *arrival)
{
	arrival->responder->write_target = arrival->target;
	arrival->responder->room = arrival->target.length;
	arrival->responder->received = 0;
	return PROCEED;
}

static enum verdict hold_receive(struct arrival *arrival)
{
	return qp_hold_receive(arrival->qp) ? PROCEED : NOT_READY;
}

static enum verdict begin_send(struct arrival *arrival)
{
	int64_t room = qp_receive_room(arrival->qp);

	arrival->responder->room = MIN(room, MAX_MESSAGE);
	arrival->responder->received = 0;
	return room < 0 ? BAD_RECEIVE : PROCEED;
}

static enum verdict check_length(struct arrival *arrival)
{
	uint32_t length = arrival->packet->payload_length;
	uint32_t left = arrival->responder->room - arrival->responder->received;

	if (!(arrival->traits & OP_LAST))
		return length == arrival->qp->mtu && length <= left ? PROCEED : INVALID;
	return length == left || (length < left && arrival->traits & OP_SEND) ? PROCEED : INVALID;
}

static enum verdict place_payload(struct arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct responder *responder = arrival->responder;
	struct buffer buffer = { &responder->write_target, 1, qp->pd->domain };
	enum scatter_end end =
		arrival->traits & (OP_SEND | OP_IMMEDIATE) ? END_REPORTED : END_WATCHED;

	if (arrival->traits & OP_SEND)
		buffer = qp_receive_buffer(qp);
	if (!scatter_add(&qp->requests, &buffer, responder->received, arrival->packet,
			 arrival->traits & OP_LAST ? end : END_NOT))
		return FAULTED;
	responder->received += arrival->packet->payload_length;
	return PROCEED;
}

static enum verdict run_atomic_or_negotiate(struct arrival *arrival)
{
	if (negotiates(arrival)) {
		arrival->original = opfn_respond(arrival->qp, arrival->request->compare);
		return PROCEED;
	}
	atomic_start(arrival->qp, arrival->request, &arrival->target);
	return UNDER_WAY;
}

static enum verdict move_on(struct arrival *arrival)
{
	const struct transport *request = arrival->request;
	struct responder *responder = arrival->responder;
	bool last = arrival->traits & OP_LAST;

	responder->expected_psn =
		psn_add(request->psn,
			arrival->traits & OP_READ ? qp_packets(arrival->qp, request->length) : 1);
	responder->kind = last ? 0 : arrival->traits & OP_KIND;
	responder->msn += last;
	return PROCEED;
}

static enum verdict complete_receive(struct arrival *arrival)
{
	struct qp *qp = arrival->qp;
	struct ib_uverbs_wc completion = {
		.byte_len = arrival->responder->received,
		.src_qp = qp->attr.dest_qp_num,
		.slid = qp->address.dlid,
		.sl = qp->address.given.sl,
	};

	qp_complete_receive(qp, arrival->request, &completion);
	return PROCEED;
}

static enum verdict answer(struct arrival *arrival)
{
	if (arrival->traits & OP_FETCH)
		reply_add(arrival->qp, arrival->request, &arrival->target, arrival->original);
	else if (arrival->request->ack_request && arrival->qp->type == IBV_QPT_RC &&
		 !inlet_acknowledge_later(&arrival->qp->requests, arrival->request->psn))
		reply_acknowledge(arrival->qp, arrival->request->psn, SYNDROME_ACK);
	return PROCEED;
}

void responder_finish_atomic(struct qp *qp, const struct transport *request,
			     const struct ib_uverbs_sge *target, bool done, uint64_t original)
{
	struct arrival arrival = { qp,	    &qp->responder, request, NULL, request->traits,
				   *target, original };

	if (!done) {
		refuse_for_fault(qp);
		return;
	}
	move_on(&arrival);
	answer(&arrival);
}

/* A step applies to packets that have any of the first traits, and all of the second. */
static const struct step {
	enum verdict (*run)(struct arrival *arrival);
	uint32_t any, all;
} steps[] = {
	{ check_order, OP_KIND },
	{ announce_connection, OP_KIND, OP_FIRST },
	{ check_fetch, OP_FETCH },
	{ check_rkey, OP_WRITE | OP_FETCH, OP_FIRST },
	{ begin_write, OP_WRITE, OP_FIRST },
	{ hold_receive, OP_SEND, OP_FIRST },
	{ begin_send, OP_SEND, OP_FIRST },
	{ check_length, OP_SEND | OP_WRITE },
	{ hold_receive, OP_WRITE, OP_IMMEDIATE },
	{ place_payload, OP_SEND | OP_WRITE },
	{ run_atomic_or_negotiate, OP_ATOMIC },
	{ move_on, OP_KIND },
	{ complete_receive, OP_SEND | OP_IMMEDIATE, OP_LAST },
	{ answer, OP_KIND },
};

static enum verdict run_steps(struct arrival *arrival)
{
	enum verdict verdict = PROCEED;

	for (const struct step *step = steps; !verdict && step < steps + ARRAY_SIZE(steps); step++)
		if (arrival->traits & step->any && (arrival->traits & step->all) == step->all)
			verdict = step->run(arrival);
	return verdict;
}

void responder_object(struct qp *qp, enum verdict verdict, const struct packet *packet)
{
	struct responder *responder = &qp->responder;

	qp_drop(qp, objections[verdict].reason, packet);
	if (qp->type == IBV_QPT_UC && verdict != BAD_RECEIVE) {
		responder->kind = 0;
	} else if (verdict == NOT_READY) {
		responder->nak_sent = true;
		reply_acknowledge(qp, responder->expected_psn,
				  SYNDROME_RNR | qp->attr.min_rnr_timer);
	} else {
		responder_refuse(qp, responder->expected_psn, objections[verdict].nak,
				 objections[verdict].status);
	}
}

void responder_report_gap(struct qp *qp)
{
	if (qp->responder.nak_sent)
		return;
	qp->responder.nak_sent = true;
	port_tally(qp_port(qp), TALLY_RC_REQUEST_GAPS, 1);
	reply_acknowledge(qp, qp->responder.expected_psn, NAK_SEQUENCE);
}

static void take_unexpected(struct qp *qp, const struct transport *request,
			    const struct packet *packet)
{
	struct responder *responder = &qp->responder;
	bool duplicate = psn_diff(request->psn, responder->expected_psn) < 0;

	trace_rc(trace_hfi1, qp, hfi1_rcv_error, request->psn);
	qp_drop(qp, duplicate ? &drop_rc_duplicate : &drop_rc_request_gap, packet);
	if (!duplicate)
		responder_report_gap(qp);
	else if (request->traits & OP_FETCH)
		reply_again(qp, request);
	else if (request->ack_request)
		reply_acknowledge(qp, psn_add(responder->expected_psn, -1), SYNDROME_ACK);
}

static void take(struct qp *qp, const struct transport *request, const struct packet *packet)
{
	struct responder *responder = &qp->responder;
	struct arrival arrival = { qp, responder, request, packet, request->traits };
	bool expected = request->psn == responder->expected_psn;
	enum verdict verdict;

	if (qp->type == IBV_QPT_RC && !expected) {
		take_unexpected(qp, request, packet);
		return;
	}
	/* UC gives up on a message that lost a packet, and keeps its receive for the next. */
	if (qp->type == IBV_QPT_UC && (!expected || request->traits & OP_FIRST))
		responder->kind = 0;
	responder->nak_sent = false;
	verdict = run_steps(&arrival);
	if (verdict != PROCEED && verdict != FAULTED && verdict != UNDER_WAY)
		responder_object(qp, verdict, packet);
}

static bool continues(const struct qp *qp, const struct transport *request)
{
	return !(request->traits & OP_ONLY) && request->psn == qp->responder.expected_psn;
}

const struct inlet_ops responder_inlet = { continues, take, refuse_for_fault };

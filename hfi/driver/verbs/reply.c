// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What an RC responder sends: read data, atomic results and acknowledgements, in PSN order. */
#include "hfi/driver/tidrdma/tidrdma.h"

uint8_t reply_credit_code(const struct qp *qp)
{
	uint8_t code = 0;
	uint32_t posted;

	if (qp->srq)
		return CREDITS_UNLIMITED;
	posted = rq_count(&qp->rq);
	while (code + 1 < CREDITS_UNLIMITED && aeth_scale(code + 1) <= posted)
		code++;
	return code;
}

static struct transport begin_response(const struct qp *qp, struct route *route, uint32_t traits,
				       uint32_t psn, uint8_t syndrome)
{
	struct transport response = qp_begin(qp, route);

	response.traits = traits;
	response.psn = psn;
	response.syndrome = syndrome == SYNDROME_ACK ? reply_credit_code(qp) : syndrome;
	response.msn = qp->responder.msn & MSN_MASK;
	return response;
}

static void send_acknowledgement(struct qp *qp, uint32_t psn, uint8_t syndrome)
{
	struct route route;
	struct transport response = begin_response(qp, &route, OP_ACK | OP_ONLY, psn, syndrome);

	/* On hardware, pinned pages outlast their process, so its peers hear of no fault. */
	if (!qp->object.context->owner_died)
		qp_send(qp, &route, &response, NULL);
	qp->responder.ack_pending = false;
}

void reply_acknowledge(struct qp *qp, uint32_t psn, uint8_t syndrome)
{
	struct responder *responder = &qp->responder;

	qp->requests.owed.wanted = false;
	if (!responder->replies_pending) {
		send_acknowledgement(qp, psn, syndrome);
	} else if (!responder->ack_pending || psn_diff(psn, responder->ack_psn) >= 0) {
		port_tally(qp_port(qp), TALLY_RC_QUEUED_ACKS, 1);
		responder->ack_pending = true;
		responder->ack_psn = psn;
		responder->ack_syndrome = syndrome;
	}
}

/* Age 0 is the newest. */
static struct reply *reply_of_age(const struct responder *responder, unsigned int age)
{
	return &responder->replies[(responder->next_reply + REPLY_COUNT - 1 - age) % REPLY_COUNT];
}

static void set_pending(struct qp *qp, struct reply *reply, bool pending)
{
	qp->responder.replies_pending += pending - reply->pending;
	reply->pending = pending;
}

static void start_reply(struct qp *qp, struct reply *reply, uint32_t psn)
{
	reply->serial = ++qp->verbs->last_wqe_serial;
	reply->start_psn = reply->next_psn = psn;
	set_pending(qp, reply, true);
	engine_schedule(qp);
}

bool reply_has_room(struct qp *qp)
{
	struct responder *responder = &qp->responder;
	const struct reply *oldest;

	if (!responder->replies)
		responder->replies = xcalloc(REPLY_COUNT, sizeof(*responder->replies));
	oldest = &responder->replies[responder->next_reply];
	return !oldest->kind || oldest->sent;
}

void reply_add(struct qp *qp, const struct transport *request, const struct ib_uverbs_sge *source,
	       uint64_t original)
{
	struct responder *responder = &qp->responder;
	struct reply *reply = &responder->replies[responder->next_reply];

	set_pending(qp, reply, false);
	*reply = (struct reply){
		.kind = request->traits & OP_KIND,
		.psn = request->psn,
		.last_psn = psn_add(responder->expected_psn, -1),
		.source = *source,
		.original = original,
	};
	responder->next_reply = (responder->next_reply + 1) % REPLY_COUNT;
	/* This reply says all that an acknowledgement of earlier requests would. */
	responder->ack_pending = qp->requests.owed.wanted = false;
	start_reply(qp, reply, reply->psn);
}

static uint32_t offset_at(const struct qp *qp, const struct reply *reply, uint32_t psn)
{
	return psn_diff(psn, reply->psn) * qp->mtu;
}

/* A read is carried out again, from where it is asked. An atomic never is. */
void reply_again(struct qp *qp, const struct transport *request)
{
	for (unsigned int age = 0; qp->responder.replies && age < REPLY_COUNT; age++) {
		struct reply *reply = reply_of_age(&qp->responder, age);

		if (!(reply->kind & request->traits) || psn_diff(request->psn, reply->psn) < 0 ||
		    psn_diff(request->psn, reply->last_psn) > 0)
			continue;
		if (request->length == reply->source.length - offset_at(qp, reply, request->psn) &&
		    (!reply->pending || psn_diff(request->psn, reply->next_psn) < 0)) {
			staging_forget(qp);
			start_reply(qp, reply, request->psn);
		}
		return;
	}
}

static void send_original(struct qp *qp, struct reply *reply)
{
	struct route route;
	struct transport response =
		begin_response(qp, &route, OP_ATOMIC_ACK | OP_ONLY, reply->psn, SYNDROME_ACK);

	response.original = reply->original;
	qp_send(qp, &route, &response, NULL);
	reply->next_psn = psn_add(reply->psn, 1);
}

static bool next_source(const struct qp *qp, struct source *source);

static struct source source_of(const struct qp *qp, const struct reply *reply)
{
	return (struct source){ reply->serial,
				{ &reply->source, 1, qp->pd->domain },
				reply->source.length,
				reply - qp->responder.replies,
				next_source };
}

static bool next_source(const struct qp *qp, struct source *source)
{
	uint32_t position = (source->position + 1) % REPLY_COUNT;
	const struct reply *reply = &qp->responder.replies[position];

	if (position == qp->responder.next_reply || !reply->pending ||
	    reply->next_psn != reply->psn)
		return false;
	*source = source_of(qp, reply);
	return true;
}

static bool awaits_payload(struct qp *qp, const struct reply *reply)
{
	struct source source = source_of(qp, reply);

	return staging_is_awaited(qp, &source, offset_at(qp, reply, reply->next_psn));
}

static bool send_read_data(struct qp *qp, struct reply *reply)
{
	struct source source = source_of(qp, reply);
	uint32_t offset = offset_at(qp, reply, reply->next_psn);
	uint32_t length = MIN(engine_allowance(qp) * qp->mtu, reply->source.length - offset);
	struct route route;
	struct transport response = begin_response(qp, &route, 0, 0, SYNDROME_ACK);
	struct payload burst;

	if (!staging_gather(qp, &source, offset, length, &burst))
		return false;
	if (tid_rdma_serves(qp, reply)) {
		tid_rdma_send_reply(qp, reply, burst);
		return true;
	}
	do {
		struct payload segment = payload_take(&burst, qp->mtu);

		response.psn = reply->next_psn;
		response.traits = OP_READ_RESPONSE |
				  (response.psn == reply->start_psn ? OP_FIRST : 0) |
				  (response.psn == reply->last_psn ? OP_LAST : 0);
		qp_send(qp, &route, &response, &segment);
		reply->next_psn = psn_add(reply->next_psn, 1);
	} while (burst.length);
	return true;
}

static struct reply *oldest_pending(const struct responder *responder)
{
	unsigned int age = 0;

	for (unsigned int left = responder->replies_pending;; age++)
		if (reply_of_age(responder, age)->pending && !--left)
			return reply_of_age(responder, age);
}

void reply_send_pending(struct qp *qp)
{
	struct responder *responder = &qp->responder;

	while (responder->replies_pending && engine_may_send(qp)) {
		struct reply *reply = oldest_pending(responder);

		if (reply->kind & OP_ATOMIC) {
			send_original(qp, reply);
		} else if (awaits_payload(qp, reply)) {
			return;
		} else if (!send_read_data(qp, reply)) {
			/* A TID RDMA reader knows only of whole segments. */
			uint32_t psn = tid_rdma_serves(qp, reply) ? reply->psn : reply->next_psn;

			send_acknowledgement(qp, psn, NAK_REMOTE_ACCESS);
			qp_fail(qp, IBV_WC_LOC_PROT_ERR);
			return;
		}
		if (psn_diff(reply->next_psn, reply->last_psn) > 0) {
			reply->sent = true;
			set_pending(qp, reply, false);
		}
	}
	if (responder->ack_pending && !responder->replies_pending)
		send_acknowledgement(qp, responder->ack_psn, responder->ack_syndrome);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The send engine. Each run sends one burst and then steps back, so that receivers empty their
 * queues in between. A QP that lacks credit has no turn until it is woken.
 */
#include "hfi/driver/descriptors.h"
#include "hfi/driver/tidrdma/tidrdma.h"
#include "hfi/driver/user/layout.h"
#include "hfi/events/ibhdrs.h"

#define BURST_PACKETS (BURST_BYTES / ADAPTER_PAGE)
#define BATCH_SIZE (BURST_BYTES + MTU_MAX + ADAPTER_PAGE)
/* Each QP may overdraw a queue by a burst, so bursts shrink when more than this many wait. */
#define WAITING_QPS_AT_FULL_BURST 16

static void enqueue(struct qp *qp)
{
	if (!qp->ready)
		TAILQ_INSERT_TAIL(&qp->verbs->ready, qp, ready_link);
	qp->ready = true;
}

void engine_forget(struct qp *qp)
{
	if (qp->ready)
		TAILQ_REMOVE(&qp->verbs->ready, qp, ready_link);
	qp->ready = false;
}

void engine_schedule(struct qp *qp)
{
	enqueue(qp);
	model_defer(qp->verbs->model, &qp->verbs->engine);
}

static void set_waiting(struct qp *qp, bool waits)
{
	qp->verbs->waiting_qps += waits - qp->waits_for_credit;
	qp->waits_for_credit = waits;
}

static void wake(void *owner)
{
	struct qp *qp = owner;

	if (qp->waits_for_credit)
		engine_schedule(qp);
}

void engine_start_afresh(struct qp *qp)
{
	wake(qp);
	set_waiting(qp, false);
	sender_close(qp->sender);
	qp->sender = NULL;
}

/* For a CQ that has overrun, CQ_ERR is the driver's only event. */
static void fail_as_planned(struct qp *qp)
{
	if (qp->send_cq->overrun || qp->receive_cq->overrun)
		qp_fail_quietly(qp, qp->failing);
	else
		qp_fail(qp, qp->failing);
}

void engine_hold(struct verbs *verbs, struct batch *batch)
{
	struct batch *previous = verbs->sending;

	verbs->sending = batch ? batch_hold(batch) : NULL;
	batch_drop(previous);
}

static void take_turn(struct qp *qp)
{
	engine_forget(qp);
	reply_send_pending(qp);
	if (qp->failing && !qp->responder.replies_pending)
		fail_as_planned(qp);
	if (qp->tid && qp_receives(qp))
		tid_rdma_respond(qp);
	requester_send(qp);
	engine_hold(qp->verbs, NULL);
	set_waiting(qp, qp->sender && !sender_may_send(qp->sender));
	if (!qp->verbs->budget && !qp->waits_for_credit)
		enqueue(qp);
}

static void run(struct work *work)
{
	struct verbs *verbs = container_of(work, struct verbs, engine);

	verbs->budget =
		DIV_ROUND_UP(BURST_PACKETS, 1 + verbs->waiting_qps / WAITING_QPS_AT_FULL_BURST);
	while (verbs->budget && !TAILQ_EMPTY(&verbs->ready))
		take_turn(TAILQ_FIRST(&verbs->ready));
	model_cancel(verbs->model, work);
	if (!TAILQ_EMPTY(&verbs->ready))
		model_defer(verbs->model, work);
}

void engine_init(struct verbs *verbs)
{
	TAILQ_INIT(&verbs->ready);
	verbs->engine.run = run;
}

static uint32_t cost_of(uint32_t payload_length)
{
	return payload_length > ADAPTER_PAGE ? DIV_ROUND_UP(payload_length, ADAPTER_PAGE) : 1;
}

uint32_t engine_allowance(const struct qp *qp)
{
	return DIV_ROUND_UP(qp->verbs->budget, cost_of(qp->mtu));
}

/* The same batch serves again and again, and so stays in the cache, unless packets linger. */
static uint8_t *take_room(struct verbs *verbs, size_t length)
{
	if (verbs->batch && verbs->batch->holders == 1)
		verbs->batch_used = 0;
	if (!verbs->batch || length > BATCH_SIZE - verbs->batch_used) {
		batch_drop(verbs->batch);
		verbs->batch = batch_new(BATCH_SIZE);
		verbs->batch_used = 0;
	}
	verbs->batch_used += length;
	return verbs->batch->bytes + verbs->batch_used - length;
}

bool engine_gather(struct qp *qp, const struct buffer *buffer, uint32_t offset, uint32_t length,
		   struct payload *payload)
{
	bool large = length >= 4 * ADAPTER_PAGE;
	uint8_t *room = take_room(qp->verbs, length + (large ? ADAPTER_PAGE : 0));

	if (large)
		room += copy_displacement(buffer->sges->addr + offset, (uintptr_t)room);

	*payload = (struct payload){ room, length, qp->verbs->batch };
	return buffer_read(qp->object.context, buffer, offset, room, length);
}

void engine_send(struct qp *qp, struct port *port, struct packet *packet, enum send_method method)
{
	struct verbs *verbs = qp->verbs;

	if (method == BY_PIO)
		trace_output(verbs->hfi, pio_output_ibhdr, packet);
	else if (method == BY_SDMA)
		trace_sdma_output(verbs->hfi, packet);
	else
		trace_output(verbs->hfi, ack_output_ibhdr, packet);
	qp->counters.sent++;
	verbs->budget -= MIN(verbs->budget, cost_of(packet->payload_length));
	if (unlikely(!qp->sender))
		qp->sender = sender_new(wake, qp);
	packet->sender = qp->sender;
	hfi_send_or_loop(port, packet);
}

/* As hfi1 chooses: PIO for a lone packet of a connection whose packets have been small of late. */
static enum send_method choose_method(struct qp *qp, uint32_t traits, uint32_t payload_length)
{
	if (traits & OP_ACK && !qp->responder.ack_pending)
		return BY_DIRECT_ACK;
	qp->typical_payload = (qp->typical_payload + payload_length) / 2;
	if (qp->type == IBV_QPT_UD || qp->typical_payload > PIO_THRESHOLD)
		return BY_SDMA;
	return (traits & (OP_ONLY | OP_READ_RESPONSE | OP_INVALIDATE)) == OP_ONLY ? BY_PIO :
										    BY_SDMA;
}

/* As with the adapter's header generator, one middle packet's headers serve for the next. */
static void build_packet(struct route *route, const struct transport *transport,
			 const struct payload *payload)
{
	struct packet *packet = &route->packet;
	bool middle = !(transport->traits & OP_ONLY);

	if (middle && route->holds_middle) {
		uint8_t *bth = packet->header + packet->header_length - bth_size;

		bth_set_ack_request(bth, transport->ack_request);
		bth_set_psn(bth, transport->psn);
		packet->payload = payload->bytes;
		return;
	}
	transport_encode(transport, packet, &route->link);
	packet_finish(packet, payload->bytes, payload->length, payload->batch);
	route->holds_middle = middle;
}

void qp_send(struct qp *qp, struct route *route, const struct transport *transport,
	     const struct payload *payload)
{
	static const struct payload none;

	payload = payload ?: &none;
	build_packet(route, transport, payload);
	engine_send(qp, route->port, &route->packet,
		    choose_method(qp, transport->traits, payload->length));
}

struct transport qp_begin(const struct qp *qp, struct route *route)
{
	address_route(&qp->address, qp_node(qp), qp->attr.pkey_index, route);
	return (struct transport){
		.qp_type = qp->type,
		.qpn = qp->attr.dest_qp_num,
		.migrated = qp->attr.path_mig_state == IBV_MIG_MIGRATED,
		.extended = qp->sq.negotiates,
	};
}

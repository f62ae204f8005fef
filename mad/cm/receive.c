// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The CM's agent: matches each message with its id, and makes new ids for requests. */
#include "mad/cm/id.h"
#include "mad/core/drop.h"
#include "mad/core/service.h"

DROP_REASON(cm_unsupported, COUNT, "a CM message that is unknown, or about alternate paths");

#define HOLD_TIME (500 * NS_PER_MS)
#define MAX_HELD 64

/*
 * perftest connects a second time without waiting for its server to listen again. It gets away
 * with that on hardware, where resolving a path takes longer than here. So a REQ for no service,
 * from a peer that has a connection already, waits a little for a listener.
 */
struct held_request {
	struct cm *cm;
	struct mad_address from;
	uint8_t mad[MAD_SIZE_IB];
	struct timer timer;
	TAILQ_ENTRY(held_request) link;
};

static void receive_message(struct cm *cm, const struct mad_message *message, bool may_hold);

static void forget_held(struct held_request *held)
{
	timer_stop(held->cm->port->node->model, &held->timer);
	TAILQ_REMOVE(&held->cm->held, held, link);
	held->cm->held_count--;
	free(held);
}

static void release_held(struct timer *timer)
{
	struct held_request *held = container_of(timer, struct held_request, timer);

	receive_message(held->cm, &(struct mad_message){ held->from, held->mad }, false);
	forget_held(held);
}

static bool is_connected_to(const struct cm *cm, uint64_t guid)
{
	for (const struct cm_entry *entry = cm->index; entry; entry = entry->hh.next)
		if (entry->key.peer == guid && entry->id->state == CM_ESTABLISHED)
			return true;
	return false;
}

static bool hold(struct cm *cm, const struct mad_message *req)
{
	struct model *model = cm->port->node->model;

	if (model->options.strict || cm->held_count == MAX_HELD ||
	    !is_connected_to(cm, cm_req_guid(req->data)))
		return false;

	struct held_request *held = xmalloc(sizeof(*held));

	*held = (struct held_request){ cm, req->address, .timer.fire = release_held };
	memcpy(held->mad, req->data, sizeof(held->mad));
	TAILQ_INSERT_TAIL(&cm->held, held, link);
	cm->held_count++;
	timer_start(model, &held->timer, HOLD_TIME);
	return true;
}

static void remember_offer(struct cm_id *id, const uint8_t *mad, const struct cm_event *details)
{
	id->remote_id = cm_sender_id(mad);
	id->remote = details->offer;
	id->remote.private_data = NULL;
}

/* A QP has one connection, so an earlier one is dead; 12.9.8.3.1 has both ended. */
static bool claim_remote(struct cm_id *id, uint64_t guid)
{
	struct cm_id *earlier = cm_find(id->cm, BY_REMOTE_QPN, guid, id->remote.qpn);

	if (earlier && earlier->state == CM_ESTABLISHED)
		cm_disconnect(earlier);
	if (earlier || cm_find(id->cm, BY_REMOTE_ID, guid, id->remote_id))
		return false;
	cm_index(id, BY_REMOTE_ID, guid, id->remote_id);
	cm_index(id, BY_REMOTE_QPN, guid, id->remote.qpn);
	return true;
}

static void reject(struct cm_id *id, int status)
{
	cm_step(id, CM_REJECT, &(struct cm_event){ .status = status });
}

/* Gives the reason to reject it, or 0. */
static int examine_req(struct cm_id *id, const uint8_t *mad)
{
	struct port *port = id->cm->port;
	struct mad_address by_path;

	id->path = cm_parse_path(mad);
	id->ack_timeout = id->path.lifetime + 1;
	id->timeout = cm_duration(cm_req_local_timeout(mad));
	id->max_retries = cm_req_max_retries(mad);
	if (cm_req_transport(mad) > CM_UC)
		return CM_REJECT_TRANSPORT;
	id->transport = cm_req_transport(mad);
	if (!id->path.mtu || id->path.mtu > MTU_CODE_MAX)
		return CM_REJECT_MTU;
	if (!port_has_gid(port, id->path.sgid) || !path_mad_address(&id->path, port, &by_path))
		return CM_REJECT_GID;
	if (!claim_remote(id, cm_req_guid(mad)))
		return CM_REJECT_STALE;
	id->peer.pkey_index = by_path.pkey_index;
	gid_set_interface_id(id->path.sgid, port->guid);
	return 0;
}

static int examine_sidr_req(struct cm_id *id, const uint8_t *mad)
{
	id->transport = CM_UD;
	id->path = (struct path){ .service_id = cm_sidr_req_service_id(mad),
				  .pkey = cm_sidr_req_pkey(mad),
				  .slid = id->cm->port->lid,
				  .dlid = id->peer.lid };
	cm_index(id, BY_LOOKUP, id->peer.lid, id->remote_id);
	return 0;
}

static enum cm_verdict offer_to_listener(struct cm_id *id, const struct cm_offer *offer)
{
	struct cm_listener *listener = id->cm->listener;
	struct cm_request request = { id->cm->port, id->transport, id->path, *offer };

	return listener ? listener->request(listener, id, &request) : CM_NO_SERVICE;
}

static void take_request(struct cm *cm, enum cm_input input, const struct mad_message *message,
			 const struct cm_event *details, bool may_hold)
{
	const uint8_t *mad = message->data;
	struct cm_id *id = cm_id_new(cm);
	bool lookup = input == CM_SIDR_REQ;

	id->peer = message->address;
	id->tid = mad_tid(mad);
	remember_offer(id, mad, details);
	cm_step(id, input, NULL);

	int reason = lookup ? examine_sidr_req(id, mad) : examine_req(id, mad);

	if (reason) {
		reject(id, reason);
		cm_id_free(id);
		return;
	}
	switch (offer_to_listener(id, &details->offer)) {
	case CM_TAKEN:
		return;
	case CM_NO_SERVICE:
		if (lookup || !may_hold || !hold(cm, message))
			reject(id, lookup ? CM_LOOKUP_NO_SERVICE : CM_REJECT_NO_SERVICE);
		break;
	case CM_REFUSED:
		cm_reject(id, CM_REJECT_CONSUMER, &(struct cm_offer){});
		break;
	case CM_BUSY:
		break;
	}
	cm_id_free(id);
}

static struct cm_id *match(struct cm *cm, enum cm_input input, const struct mad_message *message)
{
	const uint8_t *mad = message->data;
	uint32_t sender = cm_sender_id(mad);
	struct cm_id *id;

	if (input == CM_REQ)
		return cm_find(cm, BY_REMOTE_ID, cm_req_guid(mad), sender);
	if (input == CM_SIDR_REQ)
		return cm_find(cm, BY_LOOKUP, message->address.lid, sender);
	if (input == CM_SIDR_REP)
		return cm_find(cm, BY_LOCAL_ID, 0, cm_sidr_rep_request_id(mad));
	if (input == CM_REJ && cm_rej_reason(mad) == CM_REJECT_TIMEOUT)
		return cm_find(cm, BY_REMOTE_ID, cm_rej_info_guid(mad), sender);

	id = cm_find(cm, BY_LOCAL_ID, 0, cm_receiver_id(mad));
	if (!id || (id->state != CM_REQ_SENT && id->remote_id != sender))
		return NULL;
	return input != CM_DREQ || cm_dreq_receiver_qpn(mad) == id->local.qpn ? id : NULL;
}

/* Lets the state machine trace it, and answer if it must. */
static void take_stray(struct cm *cm, enum cm_input input, const struct mad_message *message)
{
	struct cm_id nobody = { .cm = cm,
				.local_id = cm_receiver_id(message->data),
				.remote_id = cm_sender_id(message->data),
				.tid = mad_tid(message->data),
				.peer = message->address };

	cm_step(&nobody, input, NULL);
}

static void take_first_rep(struct cm_id *id, const uint8_t *mad, const struct cm_event *details)
{
	remember_offer(id, mad, details);
	id->ack_timeout = MAX(id->ack_timeout, cm_rep_ack_delay(mad));
	if (claim_remote(id, cm_rep_guid(mad))) {
		cm_step(id, CM_REP, details);
		return;
	}
	reject(id, CM_REJECT_STALE);
	id->handler(id->owner, &(struct cm_event){ CM_EVENT_REJECTED, CM_REJECT_STALE });
}

static void take_mra(struct cm_id *id, const uint8_t *mad)
{
	if (cm_step(id, CM_MRA, NULL) == 0)
		timer_start(id->cm->port->node->model, &id->timer,
			    cm_duration(cm_mra_timeout(mad)) + cm_duration(id->ack_timeout));
}

static void receive_message(struct cm *cm, const struct mad_message *message, bool may_hold)
{
	const uint8_t *mad = message->data;
	enum cm_input input = cm_message_of(mad);

	if (!input) {
		port_drop(cm->port, &drop_cm_unsupported, message->address.lid, cm->port->lid);
		return;
	}

	struct cm_event details = cm_parse(input, mad);
	struct cm_id *id = match(cm, input, message);

	if (!id && (input == CM_REQ || input == CM_SIDR_REQ)) {
		take_request(cm, input, message, &details, may_hold);
	} else if (!id) {
		take_stray(cm, input, message);
	} else if (input == CM_REP && id->state == CM_REQ_SENT) {
		take_first_rep(id, mad, &details);
	} else if (input == CM_MRA) {
		take_mra(id, mad);
	} else {
		if (input == CM_DREQ)
			id->tid = mad_tid(mad);
		cm_step(id, input, &details);
	}
}

static void receive(struct mad_agent *agent, const struct mad_message *message)
{
	receive_message(agent->params.owner, message, true);
}

static void *start(struct port *port)
{
	struct cm *cm = xcalloc(1, sizeof(*cm));
	struct mad_agent_params params = {
		.receive = receive,
		.owner = cm,
		.name = "ib_cm",
		.qpn = 1,
		.class = UMAD_CLASS_CM,
		.class_version = CM_CLASS_VERSION,
		.methods = { BIT(UMAD_METHOD_SEND) },
	};

	cm->port = port;
	TAILQ_INIT(&cm->held);
	/* If a program took the class first, the messages are its own, and we can only send. */
	if (mad_agent_register(port, &params, &cm->agent)) {
		params.class = params.class_version = params.methods[0] = 0;
		mad_agent_register(port, &params, &cm->agent);
	}
	return cm;
}

/* Every id has been closed by its owner. */
static void stop(void *state)
{
	struct cm *cm = state;

	TAILQ_FOREACH_SAFE(held, &cm->held, link)
		forget_held(held);
	mad_agent_unregister(cm->agent);
	free(cm);
}

static const struct mad_service cm_service = { UMAD_CLASS_CM, start, stop };
MAD_SERVICE(cm_service);

struct cm *cm_of(struct port *port)
{
	return mad_service_state(port, &cm_service);
}

void cm_listen(struct port *port, struct cm_listener *listener, uint64_t service_id)
{
	struct cm *cm = cm_of(port);

	cm->listener = listener;
	TAILQ_FOREACH_SAFE(held, &cm->held, link)
		if (cm_req_service_id(held->mad) == service_id)
			release_held(&held->timer);
}

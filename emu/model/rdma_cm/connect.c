// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Connections and lookups: between the program's commands and events, and the CM's. */
#include "emu/model/rdma_cm/id.h"
#include "mad/sa/multicast.h"

#define UDP_QKEY 0x01234567
#define MAX_RETRY_COUNT 7
#define QPN_MASK 0xffffff

static const uint8_t qp_types[] = {
	[CM_RC] = IBV_QPT_RC, [CM_UC] = IBV_QPT_UC, [CM_UD] = IBV_QPT_UD
};

/* Once used, it is fixed. */
uint32_t id_qkey(struct ucma_id *id)
{
	if (!id->qkey)
		id->qkey = id->space == RDMA_PS_IPOIB ? QKEY_IPOIB : UDP_QKEY;
	return id->qkey;
}

static bool adopt_qkey(struct ucma_id *id, uint32_t qkey)
{
	if (!qkey || (id->qkey && id->qkey != qkey))
		return false;
	id->qkey = qkey;
	return true;
}

static size_t header_size(const struct ucma_id *id)
{
	return id->source.family == AF_IB ? 0 : ip_cm_size;
}

static void describe_offer(struct rdma_ucm_event_resp *event, const struct cm_offer *offer,
			   bool datagram)
{
	struct rdma_ucm_conn_param *connected = &event->param.conn;
	struct rdma_ucm_ud_param *ud = &event->param.ud;

	event->ece = (struct rdma_ucm_ece){ offer->vendor_id, offer->vendor_options };
	if (datagram) {
		ud->qp_num = offer->qpn;
		ud->qkey = offer->qkey;
		ud->private_data_len = offer->private_size;
	} else {
		connected->qp_num = offer->qpn;
		connected->srq = offer->srq;
		connected->responder_resources = offer->resources;
		connected->initiator_depth = offer->depth;
		connected->flow_control = offer->flow_control;
		connected->retry_count = offer->retry_count;
		connected->rnr_retry_count = offer->rnr_retry_count;
		connected->private_data_len = offer->private_size;
	}
	if (offer->private_size)
		memcpy(datagram ? ud->private_data : connected->private_data, offer->private_data,
		       offer->private_size);
}

static void report_lookup(struct ucma_id *id, const struct cm_event *found)
{
	struct ucma_event *event;

	if (found->status != CM_LOOKUP_FOUND) {
		event = event_post(id, EVENT_UNREACHABLE, found->status);
	} else if (!adopt_qkey(id, found->offer.qkey)) {
		event = event_post(id, EVENT_ADDR_ERROR, -EINVAL);
	} else {
		event = event_post(id, EVENT_ESTABLISHED, 0);
		event->response.param.ud.ah_attr = path_user_address(&id->path, id->port);
	}
	describe_offer(&event->response, &found->offer, true);
}

static void handle_cm_event(void *owner, const struct cm_event *event)
{
	static const enum ucma_event_type types[] = {
		[CM_EVENT_REPLY] = EVENT_CONNECT_RESPONSE,
		[CM_EVENT_ESTABLISHED] = EVENT_ESTABLISHED,
		[CM_EVENT_REJECTED] = EVENT_REJECTED,
		[CM_EVENT_UNREACHABLE] = EVENT_UNREACHABLE,
		[CM_EVENT_DISCONNECTED] = EVENT_DISCONNECTED,
		[CM_EVENT_TIMEWAIT_EXIT] = EVENT_TIMEWAIT_EXIT,
	};
	struct ucma_id *id = owner;

	if (id->state != (event->type == CM_EVENT_TIMEWAIT_EXIT ? ID_DISCONNECTED : ID_CONNECTED))
		return;
	if (event->type == CM_EVENT_DISCONNECTED)
		id->state = ID_DISCONNECTED;
	if (!id->uid)
		return;
	if (event->type == CM_EVENT_LOOKED_UP)
		report_lookup(id, event);
	else
		describe_offer(&event_post(id, types[event->type], event->status)->response,
			       &event->offer, id_is_datagram(id));
}

/* The two ends of a request, if its private data names them and ours is on this port. */
struct ends {
	bool valid;
	union address own, peer;
};

static struct ends ip_ends(const struct ucma *ucma, uint32_t host, const struct cm_request *request)
{
	struct ends ends = {};

	if (!ip_cm_read(request->offer.private_data, &ends.peer, &ends.own))
		return ends;

	const struct ipoib *ipoib = interface_asked(request, &ends.own);

	ends.valid = ipoib || address_is_any(&ends.own) ||
		     (ib0_host(&ends.own) == host && request->port == ib0_port(ucma->fabric, host));
	if (ipoib) {
		address_set_scope(&ends.own, ipoib->config.index);
		address_set_scope(&ends.peer, ipoib->config.index);
	}
	address_set_port(&ends.own, request->path.service_id);
	return ends;
}

static struct ends gid_ends(const struct ucma_id *listener, const struct cm_request *request)
{
	const struct path *path = &request->path;
	struct ends ends = { true, listener->source, { .ib = { AF_IB } } };

	if (request->transport != CM_UD) {
		ends.own.ib.sib_pkey = ends.peer.ib.sib_pkey = htobe16(path->pkey);
		ends.own.ib.sib_flowinfo = ends.peer.ib.sib_flowinfo = htobe32(path->flow_label);
		memcpy(&ends.own.ib.sib_addr, path->sgid, GID_SIZE);
		memcpy(&ends.peer.ib.sib_addr, path->dgid, GID_SIZE);
	}
	return ends;
}

static bool wants(const struct ucma_id *listener, const struct cm_request *request,
		  const struct ends *ends)
{
	const union address *bound = &listener->source;

	if (listener->qp_type && listener->qp_type != qp_types[request->transport])
		return false;
	if (bound->family == AF_IB)
		return true;
	if (!ends->valid)
		return false;
	if (address_is_any(bound))
		return bound->family == ends->own.family || !id_is_family_only(listener);
	return address_equal(bound, &ends->own);
}

static void announce(struct ucma_id *listener, struct cm_id *connection,
		     const struct cm_request *request, const struct ends *ends)
{
	struct ucma_id *id = id_new(listener->file, listener->space, qp_types[request->transport]);
	struct ucma_event *event = event_post(listener, EVENT_CONNECT_REQUEST, 0);
	struct cm_offer offer = request->offer;

	id->unannounced = true;
	id->state = ID_CONNECTED;
	id->source = ends->own;
	id->destination = ends->peer;
	id->connection = connection;
	id_attach(id, request->port);
	id->has_route = !id_is_datagram(id);
	if (id->has_route)
		id->path = request->path;
	cm_adopt(connection, handle_cm_event, id);

	listener->backlog--;
	event->child = id;
	event->response.id = id->number;
	offer.private_data += header_size(id);
	offer.private_size -= header_size(id);
	describe_offer(&event->response, &offer, id_is_datagram(listener));
}

enum cm_verdict ucma_take_request(struct cm_listener *handle, struct cm_id *connection,
				  const struct cm_request *request)
{
	struct ucma *ucma = container_of(handle, struct ucma, listener);
	uint32_t host = node_plan(request->port->node)->host;
	struct ends ends = ip_ends(ucma, host, request);
	enum cm_verdict verdict = CM_NO_SERVICE;

	for (struct ucma_id *id = service_first_id(ucma, host, request->path.service_id); id;
	     id = LIST_NEXT(id, service_link)) {
		if (id->state != ID_LISTENING || (id->port && id->port != request->port))
			continue;
		verdict = CM_REFUSED;
		if (!wants(id, request, &ends))
			continue;
		if (!id->backlog || file_is_full(id->file))
			return CM_BUSY;
		if (id->source.family == AF_IB)
			ends = gid_ends(id, request);
		announce(id, connection, request, &ends);
		return CM_TAKEN;
	}
	return verdict;
}

static struct cm_offer offer_of(const struct rdma_ucm_conn_param *given,
				const struct rdma_ucm_ece *ece)
{
	return (struct cm_offer){
		.qpn = given->qp_num & QPN_MASK,
		.resources = given->responder_resources,
		.depth = given->initiator_depth,
		.retry_count = MIN(given->retry_count, MAX_RETRY_COUNT),
		.rnr_retry_count = MIN(given->rnr_retry_count, MAX_RETRY_COUNT),
		.flow_control = given->flow_control,
		.srq = given->srq,
		.vendor_id = ece->vendor_id,
		.vendor_options = ece->attr_mod,
		.private_data = given->private_data,
		.private_size = given->private_data_len,
	};
}

int id_connect(struct ucma_id *id, const struct rdma_ucm_connect *command)
{
	const uint8_t *type = memchr(qp_types, id->qp_type, sizeof(qp_types));
	uint8_t private_data[ip_cm_size + RDMA_MAX_PRIVATE_DATA];

	if (!command->conn_param.valid || id->state != ID_ROUTE_RESOLVED || !type)
		return -EINVAL;

	struct cm_request request = { id->port, type - qp_types, id->path,
				      offer_of(&command->conn_param, &command->ece) };

	if (header_size(id))
		ip_cm_write(private_data, &id->source, &id->destination);
	memcpy(private_data + header_size(id), request.offer.private_data,
	       request.offer.private_size);
	request.offer.private_data = private_data;
	request.offer.private_size += header_size(id);
	request.path.service_id = id_service(id, &id->destination);

	int error = cm_connect(&request, handle_cm_event, id, &id->connection);

	if (!error)
		id->state = ID_CONNECTED;
	return error;
}

static int accept_lookup(struct ucma_id *id, struct cm_offer *offer, uint32_t qkey)
{
	if (qkey && id->source.family == AF_IB && !adopt_qkey(id, qkey))
		return -EINVAL;
	offer->qkey = id_qkey(id);
	return cm_accept(id->connection, offer);
}

/* Without parameters, it is the active side that accepts the reply. */
int id_accept(struct ucma_id *id, const struct rdma_ucm_accept *command)
{
	const struct rdma_ucm_conn_param *given = &command->conn_param;
	struct cm_offer offer = given->valid ? offer_of(given, &command->ece) : (struct cm_offer){};
	int error;

	if (id->state != ID_CONNECTED)
		return -EINVAL;
	if (id_is_datagram(id))
		error = accept_lookup(id, &offer, given->valid ? given->qkey : 0);
	else
		error = given->valid ? cm_accept(id->connection, &offer) :
				       cm_confirm(id->connection);
	if (error)
		cm_reject(id->connection, CM_REJECT_CONSUMER, &(struct cm_offer){});
	else if (given->valid)
		id->uid = command->uid;
	return error;
}

int id_reject(struct ucma_id *id, const struct rdma_ucm_reject *command)
{
	uint8_t reason = command->reason ?: CM_REJECT_CONSUMER;

	if (!id->connection || (reason != CM_REJECT_CONSUMER && reason != CM_REJECT_VENDOR_OPTION))
		return -EINVAL;
	return cm_reject(id->connection, reason,
			 &(struct cm_offer){ .private_data = command->private_data,
					     .private_size = command->private_data_len });
}

static int unconnected_attributes(struct ucma_id *id, struct ib_uverbs_qp_attr *qp)
{
	int pkey_index = partition_index(id->port, id->path.pkey);

	if (pkey_index < 0)
		return -ENOENT;
	qp->qp_attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			   (id_is_datagram(id) ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
	qp->pkey_index = pkey_index;
	qp->port_num = id->port->number;
	if (id_is_datagram(id))
		qp->qkey = id_qkey(id);
	return 0;
}

int id_qp_attributes(struct ucma_id *id, struct ib_uverbs_qp_attr *qp)
{
	if (!id->connection || id_is_datagram(id))
		return unconnected_attributes(id, qp);

	int error = cm_qp_attributes(id->connection, qp);

	if (qp->qp_attr_mask & IBV_QP_TIMEOUT && id->ack_timeout >= 0)
		qp->timeout = id->ack_timeout;
	return error;
}

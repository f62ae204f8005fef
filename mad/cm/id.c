// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Ids, the index that finds them, and what their owners ask of them. */
#include "mad/cm/id.h"

#include <errno.h>
#include <infiniband/verbs.h>

struct cm_id *cm_find(struct cm *cm, enum cm_key_kind kind, uint64_t peer, uint32_t number)
{
	struct cm_key key;
	struct cm_entry *entry;

	memset(&key, 0, sizeof(key));
	key.peer = peer;
	key.number = number;
	key.kind = kind;
	HASH_FIND(hh, cm->index, &key, sizeof(key), entry);
	return entry ? entry->id : NULL;
}

void cm_index(struct cm_id *id, enum cm_key_kind kind, uint64_t peer, uint32_t number)
{
	struct cm_entry *entry = &id->entries[kind];

	*entry = (struct cm_entry){ { peer, number, kind }, id };
	HASH_ADD(hh, id->cm->index, key, sizeof(entry->key), entry);
}

void cm_unindex(struct cm_id *id, enum cm_key_kind kind)
{
	struct cm_entry *entry = &id->entries[kind];

	if (entry->id && id->cm->index)
		HASH_DEL(id->cm->index, entry);
	entry->id = NULL;
}

struct cm_id *cm_id_new(struct cm *cm)
{
	struct cm_id *id = xmalloc(sizeof(*id));

	*id = (struct cm_id){ .cm = cm, .state = CM_IDLE, .timer.fire = cm_timer_fired };
	while (!id->local_id || cm_find(cm, BY_LOCAL_ID, 0, id->local_id))
		id->local_id = model_random(cm->port->node->model);
	id->psn = model_random(cm->port->node->model) & 0xffffff;
	cm_index(id, BY_LOCAL_ID, 0, id->local_id);
	return id;
}

void cm_id_free(struct cm_id *id)
{
	timer_stop(id->cm->port->node->model, &id->timer);
	for (int kind = 0; kind < CM_KEY_KINDS; kind++)
		cm_unindex(id, kind);
	free(id);
}

void cm_adopt(struct cm_id *id, cm_handler *handler, void *owner)
{
	id->handler = handler;
	id->owner = owner;
}

static int offer(struct cm_id *id, enum cm_input input, const struct cm_offer *local)
{
	int error = cm_step(id, input, &(struct cm_event){ .offer = *local });

	if (!error) {
		id->local = *local;
		id->local.private_data = NULL;
	}
	return error;
}

int cm_connect(const struct cm_request *request, cm_handler *handler, void *owner,
	       struct cm_id **result)
{
	struct cm_id *id = cm_id_new(cm_of(request->port));
	int error = -ENOENT;

	cm_adopt(id, handler, owner);
	id->active = true;
	id->transport = request->transport;
	id->path = request->path;
	id->ack_timeout = MIN(id->path.lifetime + 1, 31); /* there and back */
	id->timeout = cm_duration(id->ack_timeout) + cm_duration(CM_RESPONSE_TIMEOUT);
	id->max_retries = CM_MAX_RETRIES;
	if (path_mad_address(&id->path, request->port, &id->peer))
		error = offer(id, id->transport == CM_UD ? CM_LOOK_UP : CM_CONNECT,
			      &request->offer);
	if (error)
		cm_id_free(id);
	else
		*result = id;
	return error;
}

int cm_accept(struct cm_id *id, const struct cm_offer *local)
{
	return offer(id, CM_ACCEPT, local);
}

int cm_confirm(struct cm_id *id)
{
	return cm_step(id, CM_CONFIRM, NULL);
}

static int refusal(const struct cm_id *id, enum cm_reject_reason reason)
{
	return id->transport == CM_UD ? CM_LOOKUP_REJECTED : (int)reason;
}

int cm_reject(struct cm_id *id, enum cm_reject_reason reason, const struct cm_offer *local)
{
	return cm_step(id, CM_REJECT,
		       &(struct cm_event){ .status = refusal(id, reason), .offer = *local });
}

int cm_disconnect(struct cm_id *id)
{
	return cm_step(id, CM_DISCONNECT, NULL);
}

int cm_data_arrived(struct cm_id *id)
{
	return id->state == CM_ESTABLISHED ? -EISCONN : cm_step(id, CM_DATA, NULL);
}

void cm_close(struct cm_id *id)
{
	/* Only this reason lets a peer that has not yet answered find the request (12.6.7.2). */
	int reason = id->state == CM_REQ_SENT ? CM_REJECT_TIMEOUT : CM_REJECT_CONSUMER;

	cm_step(id, CM_CLOSE, &(struct cm_event){ .status = refusal(id, reason) });
	cm_id_free(id);
}

const char *cm_state_name(const struct cm_id *id)
{
	return cm_state_names[id->state];
}

uint32_t cm_own_qpn(const struct cm_id *id)
{
	return id->local.qpn;
}

/* The offer that fixes the reads and atomics in flight: the REP, or until then the REQ. */
static const struct cm_offer *agreement(const struct cm_id *id)
{
	return (id->active ? id->state == CM_REQ_SENT : id->state != CM_REQ_RCVD) ? &id->local :
										    &id->remote;
}

static void for_init(const struct cm_id *id, struct ib_uverbs_qp_attr *qp)
{
	qp->qp_attr_mask |= IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	qp->qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	if (agreement(id)->resources)
		qp->qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
	qp->pkey_index = id->peer.pkey_index;
	qp->port_num = id->cm->port->number;
}

static void for_receiving(const struct cm_id *id, struct ib_uverbs_qp_attr *qp)
{
	qp->qp_attr_mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	qp->ah_attr = path_user_address(&id->path, id->cm->port);
	qp->path_mtu = id->path.mtu;
	qp->dest_qp_num = id->remote.qpn;
	qp->rq_psn = id->psn;
	if (id->transport == CM_RC) {
		qp->qp_attr_mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		qp->max_dest_rd_atomic = agreement(id)->resources;
	}
}

static void for_sending(const struct cm_id *id, struct ib_uverbs_qp_attr *qp)
{
	qp->qp_attr_mask |= IBV_QP_SQ_PSN;
	qp->sq_psn = id->remote.psn;
	if (id->transport == CM_RC) {
		qp->qp_attr_mask |= IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC |
				    IBV_QP_TIMEOUT;
		qp->retry_cnt = (id->active ? id->local : id->remote).retry_count;
		qp->rnr_retry = id->remote.rnr_retry_count;
		qp->max_rd_atomic = agreement(id)->depth;
		/* Linux adds the delay of the adapter, 0, which shows only in a loopback. */
		qp->timeout = MAX(id->ack_timeout, 2);
	}
}

int cm_qp_attributes(const struct cm_id *id, struct ib_uverbs_qp_attr *qp)
{
	bool knows_peer = id->state >= CM_REQ_RCVD && id->state <= CM_ESTABLISHED;

	if (qp->qp_state == IBV_QPS_INIT && (knows_peer || id->state == CM_REQ_SENT))
		for_init(id, qp);
	else if (qp->qp_state == IBV_QPS_RTR && knows_peer)
		for_receiving(id, qp);
	else if (qp->qp_state == IBV_QPS_RTS && knows_peer)
		for_sending(id, qp);
	else
		return -EINVAL;
	qp->qp_attr_mask |= IBV_QP_STATE;
	return 0;
}

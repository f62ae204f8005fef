// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The verbs client of an adapter: finds the QP for each packet, and checks who may talk to it. */
#include "hfi/driver/tidrdma/tidrdma.h"
#include "mad/core/pkey.h"
#include "mad/sma/trap.h"

DROP_REASON(bad_opcode, driver_drops, "No such opcode, or not one for this type of QP.");
DROP_REASON(unknown_qp, driver_drops, "No QP has this number.");
DROP_REASON(qp_not_receiving, driver_drops, "The QP is in Reset, Init or Error.");
DROP_REASON(not_attached, driver_drops, "No QP is attached to this multicast group.");
DROP_REASON(qp_pkey, rcv_constraint_errors, "The P_Key does not match the QP's.");
DROP_REASON(wrong_peer, driver_drops, "The LID or GID is not that of the QP's peer.");
DROP_REASON(no_receive_posted, COUNT, "The QP has no receive request.");
DROP_REASON(memory_fault, COUNT, "Payload was for registered memory that has gone.");

void qp_drop(const struct qp *qp, const struct drop_reason *reason, const struct packet *packet)
{
	packet_drop(qp_port(qp), reason, packet);
}

void qp_drop_unplaced(const struct qp *qp)
{
	port_drop(qp_port(qp), &drop_memory_fault, qp->address.dlid, qp_port(qp)->lid);
}

void qp_report_key(const struct qp *qp, enum violation kind, const struct transport *transport,
		   const struct packet *packet)
{
	struct port *port = qp_port(qp);
	struct bad_key bad = {
		.key = kind == VIOLATION_PKEY ? packet_pkey(packet) : transport->qkey,
		.slid = packet_slid(packet),
		.dlid = packet_dlid(packet),
		.source_qpn = transport->source_qpn,
		.destination_qpn = qp->qpn,
		.sl = port->tables->sc_to_sl[packet_sc(packet)],
	};

	trap_bad_key(port, kind, &bad);
}

const struct drop_reason *qp_admit(struct qp *qp, const struct hfi_received *received,
				   const struct transport *transport)
{
	const struct packet *packet = &received->packet;
	struct port *port = received->port;
	bool migrates = transport->migrated && qp->attr.path_mig_state == IBV_MIG_ARMED;
	uint16_t pkey_index = migrates ? qp->attr.alt_pkey_index : qp->attr.pkey_index;

	if (!qp_receives(qp))
		return &drop_qp_not_receiving;
	if (transport->qp_type != qp->type)
		return &drop_bad_opcode;
	if (!pkeys_match(packet_pkey(packet), pkey_at(port, pkey_index))) {
		port_record_error(port, COUNTER_rcv_constraint_errors,
				  (struct error_info){ .pkey = packet_pkey(packet),
						       .slid = packet_slid(packet) });
		qp_report_key(qp, VIOLATION_PKEY, transport, packet);
		return &drop_qp_pkey;
	}
	if (qp->type == IBV_QPT_UD)
		return port == qp_port(qp) ? NULL : &drop_unknown_qp;
	if (!address_matches(migrates ? &qp->alternate : &qp->address, port, packet))
		return &drop_wrong_peer;
	if (migrates)
		qp_migrate(qp);
	else if (!transport->migrated && qp->attr.path_mig_state == IBV_MIG_REARM)
		qp->attr.path_mig_state = IBV_MIG_ARMED;
	return NULL;
}

static void deliver(struct qp *qp, const struct hfi_received *received,
		    const struct transport *transport)
{
	const struct packet *packet = &received->packet;
	const struct drop_reason *reason =
		qp ? qp_admit(qp, received, transport) : &drop_unknown_qp;

	if (reason) {
		packet_drop(received->port, reason, packet);
		return;
	}
	qp->counters.received++;
	if (transport->extended && qp->sq.negotiates)
		opfn_heard(qp);
	if (qp->type == IBV_QPT_UD)
		ud_receive(qp, transport, packet);
	else if (transport->traits & OP_RESPONSE)
		inlet_receive(&qp->responses, transport, packet);
	else
		inlet_receive(&qp->requests, transport, packet);
}

static void deliver_to_group(struct verbs *verbs, const struct hfi_received *received,
			     const struct transport *transport)
{
	const struct packet *packet = &received->packet;
	const uint8_t *grh = packet_grh(packet);
	struct qp *const *members;
	size_t count =
		grh ? group_members(verbs, grh + grh_dgid_at, packet_dlid(packet), &members) : 0;

	if (!count && !received->ipoib_has_copy)
		packet_drop(received->port, &drop_not_attached, packet);
	for (size_t i = 0; i < count; i++)
		deliver(members[i], received, transport);
}

static void receive(struct hfi_client *client, const struct hfi_received *received)
{
	struct verbs *verbs = container_of(client, struct verbs, client);
	struct transport transport;

	if (rhf_type(received->rhf) <= RHF_EAGER)
		tid_rdma_receive(verbs, received);
	else if (!transport_decode(&transport, &received->packet))
		packet_drop(received->port, &drop_bad_opcode, &received->packet);
	else if (lid_is_multicast(packet_dlid(&received->packet)))
		deliver_to_group(verbs, received, &transport);
	else
		deliver(qp_find(verbs, transport.qpn), received, &transport);
}

static void flush(struct hfi_client *client)
{
	scatter_flush(container_of(client, struct verbs, client));
}

/* As the driver does, ends the connections whose SL a manager has mapped to another SC. */
static void follow_tables(struct port_listener *listener, struct port *port, enum port_event event)
{
	struct verbs *verbs = container_of(listener, struct verbs, listener);

	for (struct qp *qp = verbs->qps; qp && event == PORT_EVENT_OTHER; qp = qp->hh.next)
		if (qp->type != IBV_QPT_UD && qp_allows(qp, MAY_SEND) &&
		    qp->sc != address_sc(&qp->address, port->node))
			qp_fail(qp, IBV_WC_WR_FLUSH_ERR);
}

static void destroy(struct hfi_client *client)
{
	struct verbs *verbs = container_of(client, struct verbs, client);

	LIST_REMOVE(&verbs->listener, link);
	model_cancel(verbs->model, &verbs->engine);
	batch_drop(verbs->batch);
	for (int number = 0; number < HFI_KERNEL_CONTEXTS; number++)
		free(verbs->tid_contexts[number]);
	free(verbs->regions.entries);
	free(verbs);
}

struct verbs *verbs_of(struct hfi *hfi)
{
	struct kernel *kernel = kernel_of(hfi);
	struct verbs *verbs;

	if (kernel->verbs)
		return container_of(kernel->verbs, struct verbs, client);
	verbs = xcalloc(1, sizeof(*verbs));
	verbs->client =
		(struct hfi_client){ .receive = receive, .flush = flush, .destroy = destroy };
	verbs->hfi = hfi;
	verbs->model = hfi->node.model;
	verbs->tid_rdma = verbs->model->options.tid_rdma;
	verbs->listener.notify = follow_tables;
	LIST_INSERT_HEAD(&hfi->node.listeners, &verbs->listener, link);
	engine_init(verbs);
	kernel->verbs = &verbs->client;
	return verbs;
}

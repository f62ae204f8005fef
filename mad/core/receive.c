// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* One MAD enters a node: checks, its directed route, then the SMA, the PMA or an agent. */
#include "mad/core/events.h"
#include "mad/core/pkey.h"
#include "mad/core/responder.h"
#include "mad/sma/trap.h"

#define SA_WELL_KNOWN_GUID UINT64_C(0x0200000000000002)
#define REPLY_HOP_LIMIT 0xff

DROP_REASON(
	mad_malformed, driver_drops,
	"A MAD has a wrong base version, length or CM method, or the wrong QP, SC or kind of LID.");
DROP_REASON(mad_qkey, COUNT, "A MAD for QP1 has the wrong Q_Key.");
DROP_REASON(pma_pkey, COUNT, "A port has a request's P_Key, but its PMA does not accept that key.");
DROP_REASON(mad_gid, COUNT, "A MAD's GRH names a GID that the port does not have.");
DROP_REASON(trap_no_manager, driver_drops, "A trap has reached a port whose issm nobody holds.");
DROP_REASON(mad_no_agent, COUNT, "No agent is registered for a MAD that needs no reply.");
DROP_REASON(mad_unexpected_response, COUNT, "A response matches no pending request.");
DROP_REASON(agent_silent, COUNT, "An injected fault keeps the node's SMA and PMA silent.");

void deliver_whole(struct mad_agent *agent, struct mad_message *message)
{
	if (mad_is_response(message->data)) {
		struct mad_send *send = send_answered_by(agent, message);

		if (send) {
			message->context = send->message.context;
			send_free(send);
		} else if (mad_agent_uses_our_rmpp(&agent->params) || !mad_is_rmpp(message->data)) {
			agent_drop(agent, &drop_mad_unexpected_response, message);
			return;
		}
	}
	agent->params.receive(agent, message);
}

/* Linux hands over the answer to a route of no hops even if the request had no timeout. */
static bool offer_to_agents(struct port *port, const struct mad_address *from, const uint8_t *mad,
			    size_t length, bool from_self)
{
	struct mad_agent *agent = agent_for(port, mad);
	struct mad_message message = { .address = *from, .data = mad, .length = length };

	if (!agent)
		return false;
	trace_agent(agent, ib_mad_recv_done_agent);
	if (mad_agent_uses_our_rmpp(&agent->params) && mad_is_rmpp(mad))
		rmpp_receive(agent, &message);
	else if (from_self && !send_answered_by(agent, &message))
		agent->params.receive(agent, &message);
	else
		deliver_whole(agent, &message);
	return true;
}

void send_reply(struct port *port, const struct mad_address *to, uint8_t *mad, size_t length,
		bool to_self)
{
	if (!to_self)
		mad_transmit(&(struct transmission){ port, to, mad, length });
	/* A slowed SMA answers every retry, of which only one may count. */
	else if (!offer_to_agents(port, to, mad, length, !port->node->agent_fault.delay))
		port_drop(port, &drop_mad_unexpected_response, to->lid, port->lid);
}

static void reply(const struct mad_query *query, bool to_self, bool late)
{
	struct mad_address to = *query->from;
	size_t length = mad_is_opa(query->mad) ? ROUND_UP(query->length, 8) : MAD_SIZE_IB;

	to.pkey_index = key_for_reply(query->port, query->mad, to.pkey_index);
	if (late)
		parcel_reply_late(query->port, &to, query->mad, length, to_self);
	else
		send_reply(query->port, &to, query->mad, length, to_self);
}

static bool is_get_or_set(const uint8_t *mad)
{
	return mad_method(mad) == UMAD_METHOD_GET || mad_method(mad) == UMAD_METHOD_SET;
}

static enum mad_verdict ask_own_agents(struct mad_query *query)
{
	const struct agent_fault *fault = &query->port->node->agent_fault;
	uint8_t *mad = query->mad;
	bool is_smp = class_is_smp(mad_class(mad));

	if (!is_smp && mad_class(mad) != UMAD_CLASS_PERF_MGMT)
		return MAD_PASS;
	if (fault->silent && is_get_or_set(mad)) {
		port_drop(query->arrival, &drop_agent_silent, query->from->lid, query->port->lid);
		return MAD_CONSUMED;
	}
	if (fault->busy && is_get_or_set(mad)) {
		mad_make_response(mad, UMAD_STATUS_BUSY);
		return MAD_REPLY;
	}
	memset(mad + query->length, 0, mad_max_size(mad) - query->length);
	return is_smp ? sma_respond(query) : pma_respond(query);
}

static void dispatch(struct mad_query *query, bool from_self)
{
	enum mad_verdict verdict = ask_own_agents(query);
	uint8_t *mad = query->mad;

	if (verdict == MAD_REPLY)
		reply(query, from_self, query->port->node->agent_fault.delay);
	if (verdict != MAD_PASS ||
	    offer_to_agents(query->port, query->from, mad, query->length, from_self))
		return;
	if (!is_get_or_set(mad)) {
		port_drop(query->arrival,
			  mad_is_response(mad) ? &drop_mad_unexpected_response : &drop_mad_no_agent,
			  query->from->lid, query->port->lid);
		return;
	}
	mad_make_response(mad, UMAD_STATUS_ATTR_NOT_SUPPORTED);
	query->length = class_is_smp(mad_class(mad)) ? smp_data_offset(mad) : mad_size;
	reply(query, from_self, false);
}

void receive_from_self(struct port *port, const struct mad_address *from, uint8_t *mad,
		       size_t length)
{
	dispatch(&(struct mad_query){ port, port, from, true, mad, length }, true);
}

/* Before it has a LID, a host reaches its own PMA at the permissive one, and the driver loops it. */
static bool is_looped_without_lid(const struct mad_datagram *datagram)
{
	return datagram->destination_qpn && datagram->dlid == LID_PERMISSIVE;
}

static bool breaks_cm_rule(const uint8_t *mad)
{
	return mad_class(mad) == UMAD_CLASS_CM && mad_method(mad) != UMAD_METHOD_SEND &&
	       mad_attribute(mad) != UMAD_ATTR_CLASS_PORT_INFO;
}

/* An InfiniBand MAD may come with more than its 256 bytes. No multicast group has QP0 or QP1. */
static bool is_well_formed(const struct mad_datagram *datagram)
{
	const uint8_t *mad = datagram->data;
	bool on_qp0 = !datagram->destination_qpn;

	if (datagram->length < mad_size || datagram->length > MAD_SIZE_OPA ||
	    (!mad_is_opa(mad) && mad_base_version(mad) != MAD_VERSION_IB))
		return false;
	if (class_is_smp(mad_class(mad)) != on_qp0 || (datagram->sc == SC_MANAGEMENT) != on_qp0 ||
	    lid_is_multicast(datagram->dlid) || breaks_cm_rule(mad))
		return false;
	return mad_is_directed(mad) || is_looped_without_lid(datagram) ||
	       (datagram->slid != LID_PERMISSIVE && datagram->dlid != LID_PERMISSIVE);
}

/* True if the SMP has reached its destination. */
static bool follow_path(struct port *port, const struct mad_datagram *datagram, uint8_t *smp)
{
	struct node *node = port->node;
	struct smi_view view =
		smi_view(smp, mad_is_opa(smp) && mad_class_version(smp) == MAD_VERSION_OPA);
	uint8_t pointer = smp_hop_pointer(smp);

	trace_smp(node, &view, pointer, false);

	struct smi_verdict verdict =
		smi_receive(&view, (struct smi_place){ node_is_switch(node), node->port_count,
						       datagram->via->number });

	if (smi_discards(verdict.action)) {
		smi_drop(datagram->via, verdict.action, datagram->slid, datagram->dlid);
	} else if (verdict.action != SMI_HERE) {
		trace_smp(node, &view, pointer, true);
		smp_forward(port, datagram, smp, verdict);
	}
	return verdict.action == SMI_HERE;
}

static void describe_sender(const struct port *port, const struct mad_datagram *datagram,
			    struct mad_address *from)
{
	from->lid = datagram->slid;
	from->qpn = datagram->source_qpn;
	from->qkey = datagram->source_qpn ? MAD_QKEY_GSI : 0;
	from->sl = port->tables->sc_to_sl[datagram->sc];
	from->path_bits = datagram->dlid & (BIT(port->lmc) - 1);
	from->bypass = datagram->bypass;
	from->global = datagram->global || datagram->bypass;
	from->hop_limit = from->global ? REPLY_HOP_LIMIT : 0;
	if (datagram->global) {
		memcpy(from->gid, datagram->global->source, GID_SIZE);
		from->flow_label = datagram->global->flow_label;
		from->traffic_class = datagram->global->traffic_class;
	} else if (datagram->bypass) {
		/* As the driver does, since a 16-bit LID cannot name the sender. */
		gid_make(from->gid, port->gid_prefix, gid_id_for_lid(datagram->slid));
	}
}

static bool has_gid(const struct port *port, const uint8_t *gid)
{
	uint64_t id = gid_interface_id(gid);

	return id == SA_WELL_KNOWN_GUID || (gid_prefix(gid) == port->gid_prefix &&
					    (id == port->guid || id == gid_id_for_lid(port->lid)));
}

/* It is hfi1 that refuses these, so InfiniBand's form passes unless the fabric is strict. */
static bool is_trap_without_manager(const struct port *port, const struct mad_datagram *datagram)
{
	return !datagram->destination_qpn && mad_method(datagram->data) == UMAD_METHOD_TRAP &&
	       !(port->capabilities & PORT_CAP_IS_SM) && !port_has_lid(port, datagram->slid) &&
	       !node_is_switch(port->node) && !follows_ib_rules(port, datagram->data);
}

static const struct drop_reason *check(const struct port *port, const struct mad_datagram *datagram)
{
	if (!is_well_formed(datagram))
		return &drop_mad_malformed;
	if (datagram->destination_qpn && datagram->qkey != MAD_QKEY_GSI)
		return &drop_mad_qkey;
	if (datagram->global && !has_gid(port, datagram->global->destination))
		return &drop_mad_gid;
	return is_trap_without_manager(port, datagram) ? &drop_trap_no_manager : NULL;
}

static void refuse_pkey(struct port *port, const struct mad_datagram *datagram)
{
	if (pkey_admits(port, datagram->pkey) &&
	    key_is_refused_by_pma(port, datagram->data, datagram->pkey)) {
		port_drop(datagram->via, &drop_pma_pkey, datagram->slid, datagram->dlid);
		return;
	}
	port_drop_keyed(datagram->via, &drop_mad_pkey, datagram->slid, datagram->dlid,
			datagram->pkey);
	if (datagram->destination_qpn)
		trap_bad_key(port, VIOLATION_PKEY,
			     &(struct bad_key){ datagram->pkey, datagram->slid, datagram->dlid,
						datagram->source_qpn, datagram->destination_qpn,
						datagram->sl });
}

void mad_receive(struct port *port, const struct mad_datagram *datagram)
{
	const struct drop_reason *reason = check(port, datagram);
	bool local = port_has_lid(port, datagram->slid) || is_looped_without_lid(datagram);
	struct mad_address from = { 0 };
	uint8_t mad[MAD_SIZE_OPA];

	if (reason) {
		port_drop(datagram->via, reason, datagram->slid, datagram->dlid);
		return;
	}
	mad_copy(mad, datagram->data, datagram->length);

	/* A switch passes directed routes on whatever their P_Key. */
	bool directed = mad_is_directed(mad), is_switch = node_is_switch(port->node);

	if (directed && is_switch && !follow_path(port, datagram, mad))
		return;

	int pkey_index = key_for_receiving(port, datagram, local);

	if (pkey_index < 0) {
		refuse_pkey(port, datagram);
		return;
	}
	from.pkey_index = pkey_index;
	describe_sender(port, datagram, &from);
	trace_received(port, &from, mad, datagram->length);
	if (directed && !is_switch && !follow_path(port, datagram, mad))
		return;
	dispatch(&(struct mad_query){ port, datagram->via, &from, local, mad,
				      mad_is_opa(mad) ? datagram->length : MAD_SIZE_IB },
		 false);
}

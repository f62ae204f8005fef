// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* One MAD leaves a node: its directed route, its addresses and its P_Key. */
#include <errno.h>

#include "mad/core/events.h"

DROP_REASON(dr_hop_count, vl15_dropped, "A directed route has more than 63 hops.");
DROP_REASON(dr_hop_pointer, vl15_dropped, "A directed route's hop pointer does not fit its path.");
DROP_REASON(dr_port, vl15_dropped, "A directed route names a port that it cannot leave by.");
DROP_REASON(dr_not_a_switch, vl15_dropped, "A directed route leads on through an adapter.");
DROP_REASON(dr_source_lid, vl15_dropped, "An adapter cannot send a DrSLID of more than 16 bits.");

void smi_drop(struct port *port, enum smi_action action, uint32_t slid, uint32_t dlid)
{
	static const struct drop_reason *const reasons[] = {
		[SMI_BAD_HOP_COUNT] = &drop_dr_hop_count,
		[SMI_BAD_HOP_POINTER] = &drop_dr_hop_pointer,
		[SMI_BAD_PORT] = &drop_dr_port,
		[SMI_NOT_A_SWITCH] = &drop_dr_not_a_switch,
		[SMI_BAD_SOURCE_LID] = &drop_dr_source_lid,
	};

	port_drop(port, reasons[action], slid, dlid);
}

/* What QP1 sends to the permissive LID turns back in the adapter, and keeps its true source. */
static uint32_t source_lid(const struct port *port, const struct mad_datagram *datagram,
			   uint8_t path_bits)
{
	if ((datagram->dlid == LID_PERMISSIVE && !datagram->source_qpn) || !port->lid)
		return LID_PERMISSIVE;
	return port->lid | (path_bits & (BIT(port->lmc) - 1));
}

static void follow_verdict(struct port *port, struct mad_datagram *datagram,
			   struct smi_verdict verdict)
{
	if (verdict.action == SMI_EXIT && node_is_switch(port->node)) {
		datagram->via = &port->node->ports[verdict.port];
		datagram->dlid = LID_PERMISSIVE;
	} else if (verdict.dlid) {
		datagram->dlid = verdict.dlid;
	}
}

void smp_forward(struct port *port, const struct mad_datagram *arrived, const uint8_t *smp,
		 struct smi_verdict verdict)
{
	struct mad_datagram datagram = *arrived;

	datagram.data = smp;
	datagram.via = NULL;
	follow_verdict(port, &datagram, verdict);
	datagram.slid = source_lid(port, &datagram, 0);
	port->node->ops->send(port, &datagram);
}

static struct smi_verdict start_directed(const struct transmission *transmission)
{
	struct node *node = transmission->port->node;
	uint8_t *smp = transmission->mad;
	struct smi_view view = smi_view(smp, mad_class_version(smp) == MAD_VERSION_OPA);

	trace_smp(node, &view, smp_hop_pointer(smp), true);
	return smi_send(&view, (struct smi_place){ node_is_switch(node), node->port_count,
						   transmission->port->number });
}

static int send_to_self(const struct transmission *transmission, size_t length)
{
	struct mad_address from = { .lid = LID_PERMISSIVE,
				    .pkey_index = transmission->to->pkey_index };

	if (!key_admits_local_smp(transmission->port, transmission->mad, from.pkey_index))
		return -EINVAL;
	parcel_for_self(transmission->port, &from, transmission->mad, length);
	return 0;
}

static void describe_global(const struct port *port, const struct mad_address *to,
			    struct global_route *global)
{
	gid_make(global->source, port->gid_prefix, port->guid);
	memcpy(global->destination, to->gid, GID_SIZE);
	global->flow_label = to->flow_label;
	global->traffic_class = to->traffic_class;
	global->hop_limit = to->hop_limit;
}

int mad_transmit(const struct transmission *transmission)
{
	const struct mad_agent *agent = transmission->agent;
	const struct mad_address *to = transmission->to;
	const uint8_t *mad = transmission->mad;
	struct port *port = transmission->port;
	unsigned int qpn = agent ? agent->params.qpn : !class_is_smp(mad_class(mad));
	struct global_route global;
	struct mad_datagram datagram = {
		.data = mad,
		.length = mad_is_opa(mad) ? transmission->length : MAD_SIZE_IB,
		.dlid = to->lid,
		.source_qpn = qpn,
		.destination_qpn = to->qpn,
		/* A Q_Key with its top bit set stands for the QP's own. */
		.qkey = to->qkey >> 31 ? (qpn ? MAD_QKEY_GSI : 0) : to->qkey,
		.pkey = key_for_sending(port, mad, to->pkey_index),
		.sl = to->sl,
		.sc = qpn ? port->tables->sl_to_sc[to->sl % SC_COUNT] : SC_MANAGEMENT,
		.bypass = to->bypass,
	};

	if (mad_is_directed(mad)) {
		struct smi_verdict verdict = start_directed(transmission);

		if (smi_discards(verdict.action)) {
			smi_drop(port, verdict.action, port->lid, to->lid);
			return -EINVAL;
		}
		if (verdict.action == SMI_HERE)
			return send_to_self(transmission, datagram.length);
		follow_verdict(port, &datagram, verdict);
	}
	datagram.slid = source_lid(port, &datagram, to->path_bits);
	if (to->global && gid_oui(to->gid) != GID_LID_OUI) {
		describe_global(port, to, &global);
		datagram.global = &global;
	}
	trace_posted(transmission);
	port->node->ops->send(port, &datagram);
	trace_completed(transmission);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/fabric/rules.h"
#include "mad/core/pkey.h"
#include "mad/node/node.h"

/* The code by which the PMA's ErrorInfo tells a wrong DLID from other receive errors. */
#define RCV_ERROR_BAD_DLID 5

DROP_REASON(port_down, xmit_discards, "The port to leave by has no link.",
	    .tally = TALLY_SEND_NO_LINK);
DROP_REASON(port_not_active, xmit_discards,
	    "The port to leave by is not Active, so only VL15 passes.",
	    .tally = TALLY_SEND_NO_LINK);
DROP_REASON(port_not_armed, rcv_errors,
	    "The receiving port is still in Init, so only VL15 passes.");
DROP_REASON(no_vl, xmit_discards, "The port maps the packet's SC to no VL that is in use.",
	    .tally = TALLY_SEND_NO_VL);
DROP_REASON(mtu, xmit_discards, "The payload is larger than the MTU of the packet's VL.",
	    .tally = TALLY_SEND_TOO_LONG);
DROP_REASON(pkey_outbound, xmit_constraint_errors,
	    "The port to leave by enforces P_Keys and lacks this one.");
DROP_REASON(pkey_inbound, rcv_constraint_errors,
	    "The receiving switch port enforces P_Keys and lacks this one.");
DROP_REASON(wrong_dlid, rcv_errors, "The DLID is not one of the receiving adapter's.",
	    RCV_ERROR_BAD_DLID);
DROP_REASON(no_route, rcv_switch_relay_errors, "The switch has no forwarding entry for the DLID.");
DROP_REASON(forwarding_loop, xmit_discards,
	    "The tables hold a loop: the packet has crossed 64 switches, or has too many copies.");

/*
 * A switch port holds the table of the adapter that it faces, so it checks what that adapter may
 * receive and send. The end node checks SMPs.
 */
static bool may_leave(const struct port *port, uint16_t pkey)
{
	return node_is_switch(port->node) ? pkey_admits(port, pkey) : pkey_permits(port, pkey);
}

static bool smp_may_leave(const struct port *port, uint16_t pkey)
{
	return (pkey & PKEY_BASE) == PKEY_BASE || !port->enforce_outbound ||
	       node_is_switch(port->node);
}

const struct drop_reason *rule_egress(const struct port *port, const struct packet_label *label)
{
	if (port->state == PORT_DOWN)
		return &drop_port_down;
	if (label->sc == SC_MANAGEMENT)
		return smp_may_leave(port, label->pkey) ? NULL : &drop_pkey_outbound;
	if (port->state != PORT_ACTIVE)
		return &drop_port_not_active;

	unsigned int vl = port_vl_from(port, label->ingress, label->sc);

	if (vl >= DATA_VLS || !port->tables->vl_mtu[vl])
		return &drop_no_vl;
	if (label->payload_length > port->tables->vl_mtu[vl])
		return &drop_mtu;
	if (port->enforce_outbound && !may_leave(port, label->pkey))
		return &drop_pkey_outbound;
	return NULL;
}

const struct drop_reason *rule_ingress(const struct port *port, const struct packet_label *label)
{
	bool management = label->sc == SC_MANAGEMENT;

	if (port->state == PORT_DOWN || (port->state == PORT_INIT && !management))
		return &drop_port_not_armed;
	if (node_is_switch(port->node))
		return port->enforce_inbound && !management && !pkey_permits(port, label->pkey) ?
			       &drop_pkey_inbound :
			       NULL;
	if (port_has_lid(port, label->dlid) || lid_is_multicast(label->dlid))
		return NULL;
	return management && label->dlid == LID_PERMISSIVE ? NULL : &drop_wrong_dlid;
}

uint8_t switch_map_sc(const struct port *in, const struct port *out, uint8_t sc)
{
	return in->sc_to_sc && sc != SC_MANAGEMENT && out->number ? in->sc_to_sc[out->number][sc] :
								    sc;
}

const struct drop_reason *rule_forward(const struct port *in, struct packet_label *label,
				       struct port **out)
{
	struct node *node = in->node;
	bool management = label->sc == SC_MANAGEMENT;
	unsigned int number = 0;

	if (label->dlid == LID_PERMISSIVE ? !management : !port_has_lid(node->ports, label->dlid)) {
		number = switch_lookup(node->sw, label->dlid);
		if (!number || number > node->port_count)
			return &drop_no_route;
	}
	*out = &node->ports[number];
	if (unlikely((*out)->state == PORT_DOWN))
		*out = switch_detour(node, label->dlid) ?: *out;
	label->ingress = in->number;
	label->sc = switch_map_sc(in, *out, label->sc);
	/* Mapping data to SC15 is how a manager forbids a turn. */
	return label->sc == SC_MANAGEMENT && !management ? &drop_no_vl : NULL;
}

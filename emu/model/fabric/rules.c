// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/fabric/rules.h"
#include "emu/common/fault/verdict.h"
#include "emu/model/fabric/fabric.h"
#include "mad/core/pkey.h"

/* The code by which the PMA's ErrorInfo tells a wrong DLID from other receive errors. */
#define RCV_ERROR_BAD_DLID 5
/*
 * No route crosses a switch twice. A loop may go on this much longer, so that counters show it.
 * Hardware lets it go on for ever, as opafm's loop test expects, and so counts no discard.
 */
#define SPARE_HOPS 64

DROP_REASON(port_down, xmit_discards, "The port to leave by has no link.",
	    .tally = TALLY_SEND_NO_LINK, .verdict = PATH_NOT_ACTIVE);
DROP_REASON(port_not_active, xmit_discards,
	    "The port to leave by is not Active, so only VL15 passes.", .tally = TALLY_SEND_NO_LINK,
	    .verdict = PATH_NOT_ACTIVE);
DROP_REASON(port_not_armed, rcv_errors, "The receiving port is still in Init, so only VL15 passes.",
	    .verdict = PATH_NOT_ACTIVE);
DROP_REASON(no_vl, xmit_discards, "The port maps the packet's SC to no VL that is in use.",
	    .tally = TALLY_SEND_NO_VL, .verdict = PATH_NO_ROUTE);
DROP_REASON(mtu, xmit_discards, "The payload is larger than the MTU of the packet's VL.",
	    .tally = TALLY_SEND_TOO_LONG, .verdict = PATH_MTU);
DROP_REASON(pkey_outbound, xmit_constraint_errors,
	    "The port to leave by enforces P_Keys and lacks this one.", .verdict = PATH_PKEY);
DROP_REASON(pkey_inbound, rcv_constraint_errors,
	    "The receiving switch port enforces P_Keys and lacks this one.", .verdict = PATH_PKEY);
DROP_REASON(wrong_dlid, rcv_errors, "The DLID is not one of the receiving adapter's.",
	    RCV_ERROR_BAD_DLID, .verdict = PATH_NO_ROUTE);
DROP_REASON(no_route, rcv_switch_relay_errors, "The switch has no forwarding entry for the DLID.",
	    .verdict = PATH_NO_ROUTE);
DROP_REASON(
	forwarding_loop, COUNT,
	"The tables hold a loop: the packet has crossed 64 more switches than there are, or has too many copies.",
	.verdict = PATH_LOOP);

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

static const struct drop_reason *rule_egress(const struct walk *walk)
{
	const struct port *port = walk->port;
	const struct packet_label *label = &walk->label;

	if (port->state == PORT_DOWN)
		return &drop_port_down;
	if (label->sc == SC_MANAGEMENT)
		return smp_may_leave(port, label->pkey) ? NULL : &drop_pkey_outbound;
	if (port->state != PORT_ACTIVE)
		return &drop_port_not_active;

	unsigned int vl = walk_vl(walk);

	if (vl >= DATA_VLS || !port->tables->vl_mtu[vl])
		return &drop_no_vl;
	if (label->payload_length > port->tables->vl_mtu[vl])
		return &drop_mtu;
	if (port->enforce_outbound && !may_leave(port, label->pkey))
		return &drop_pkey_outbound;
	return NULL;
}

static const struct drop_reason *rule_ingress(const struct port *port,
					      const struct packet_label *label)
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
	if (lid_is_extended(label->dlid) && hfi_of(port->node)->driver &&
	    hfi_of(port->node)->driver->checks_extended_lids)
		return NULL;
	return management && label->dlid == LID_PERMISSIVE ? NULL : &drop_wrong_dlid;
}

const struct drop_reason *walk_turn(struct walk *walk, struct port *out)
{
	struct packet_label *label = &walk->label;
	const struct port *in = walk->port;
	bool management = label->sc == SC_MANAGEMENT;

	if (in->sc_to_sc && !management && out->number)
		label->sc = in->sc_to_sc[out->number][label->sc];
	/* Mapping data to SC15 is how a manager forbids a turn. VL15 carries no multicast. */
	if (label->sc == SC_MANAGEMENT && (!management || lid_is_multicast(label->dlid)))
		return &drop_no_vl;
	label->ingress = in->number;
	walk->port = out;
	walk->stage = out->number ? WALK_LEAVE : WALK_ARRIVED;
	return NULL;
}

static const struct drop_reason *cross_switch(struct walk *walk)
{
	struct node *node = walk->port->node;
	uint32_t dlid = walk->label.dlid;

	if (++walk->hops > fabric_of(node)->switch_count + SPARE_HOPS)
		return &drop_forwarding_loop;
	if (lid_is_multicast(dlid)) {
		walk->stage = WALK_REPLICATE;
		return NULL;
	}
	if (dlid == LID_PERMISSIVE ? walk->label.sc == SC_MANAGEMENT :
				     port_has_lid(node->ports, dlid))
		return walk_turn(walk, node->ports);

	unsigned int number = switch_lookup(node->sw, dlid);

	if (!number || number > node->port_count)
		return &drop_no_route;

	struct port *out = &node->ports[number];

	if (unlikely(out->state == PORT_DOWN))
		out = switch_detour(node, dlid) ?: out;
	return walk_turn(walk, out);
}

const struct drop_reason *walk_step(struct walk *walk)
{
	struct port *port = walk->port;

	switch (walk->stage) {
	case WALK_LEAVE:
		walk->stage = WALK_CROSS;
		return rule_egress(walk);
	case WALK_CROSS:
		if (unlikely(port->state == PORT_DOWN)) /* while the packet waited */
			return &drop_port_down;
		walk->port = port->end->peer;
		walk->stage = WALK_ENTER;
		return NULL;
	case WALK_ENTER:
		walk->stage = node_is_switch(port->node) ? WALK_SWITCH : WALK_ARRIVED;
		return rule_ingress(port, &walk->label);
	case WALK_SWITCH:
		return cross_switch(walk);
	default:
		return NULL;
	}
}

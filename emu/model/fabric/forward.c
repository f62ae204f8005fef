// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A packet's way through cables and switches. */
#include "emu/model/fabric/forward.h"
#include "emu/model/fabric/copies.h"
#include "emu/model/fabric/rules.h"
#include "hfi/driver/management.h"

DROP_REASON(malformed, rcv_errors, "The packet lacks the headers that its LRH announces.");
DROP_REASON(switch_icrc, driver_drops, "A damaged packet has reached a switch's own port 0.");

struct journey {
	struct fabric *fabric;
	const struct packet *packet;
	struct packet_label label;
	unsigned int hops;
	struct packet changed; /* `packet`, once it differs from what was sent */
};

static enum send_result leave(struct journey *journey, struct port *port);

static enum send_result discard(const struct journey *journey, struct port *port,
				const struct drop_reason *reason)
{
	packet_drop(port, reason, journey->packet);
	return SEND_DONE;
}

static void count(struct port *port, enum link_direction direction,
		  const struct packet_label *label)
{
	uint8_t ingress = direction == LINK_OUT ? label->ingress : 0;
	uint8_t vl = port_vl_from(port, ingress, label->sc);
	bool multicast = lid_is_multicast(label->dlid);

	if (direction == LINK_OUT) {
		port_count_vl(port, COUNTER_xmit_data, vl, label->wire_length);
		port_count_vl(port, COUNTER_xmit_packets, vl, 1);
		port_count(port, COUNTER_multicast_xmit_packets, multicast);
	} else {
		port_count_vl(port, COUNTER_rcv_data, vl, label->wire_length);
		port_count_vl(port, COUNTER_rcv_packets, vl, 1);
		port_count(port, COUNTER_multicast_rcv_packets, multicast);
	}
}

static void observe(const struct journey *journey, struct port *port, enum link_direction direction)
{
	struct fabric_tap *tap;

	count(port, direction, &journey->label);
	LIST_FOREACH(tap, &journey->fabric->taps, link)
		tap->see(tap, port, direction, journey->packet);
}

static struct packet *own_packet(struct journey *journey)
{
	if (journey->packet != &journey->changed)
		journey->changed = *journey->packet;
	journey->packet = &journey->changed;
	return &journey->changed;
}

/* Whoever takes the packet out of the journey may bring it back, and then its age must count. */
static const struct packet *hand_over(struct journey *journey)
{
	own_packet(journey)->hops = journey->hops;
	return journey->packet;
}

static bool passes_filter(struct journey *journey, struct port *port, enum link_direction direction)
{
	struct link_filter *filter = port->end->filter;

	return likely(!filter) || filter->pass(filter, port, direction, hand_over(journey));
}

static void follow_label_sc(struct journey *journey)
{
	if (unlikely(packet_sc(journey->packet) != journey->label.sc))
		packet_set_sc(own_packet(journey), journey->label.sc);
}

static enum send_result enter_port0(const struct journey *journey, struct port *in)
{
	struct port *port0 = in->node->ports;
	struct mad_datagram datagram;
	struct global_route global;

	if (journey->packet->errors)
		return discard(journey, in, &drop_switch_icrc);
	if (packet_to_mad(journey->packet, in, &datagram, &global)) {
		count(port0, LINK_IN, &journey->label);
		mad_receive_later(port0, &datagram);
	}
	return SEND_DONE;
}

static enum send_result send_copy(const struct journey *journey, struct port *in, struct port *out)
{
	struct journey copy = { journey->fabric, journey->packet, journey->label, journey->hops };

	copy.label.ingress = in->number;
	copy.label.sc = switch_map_sc(in, out, copy.label.sc);
	if (copy.label.sc == SC_MANAGEMENT)
		return discard(journey, in, &drop_no_vl);
	follow_label_sc(&copy);
	return leave(&copy, out);
}

static bool is_member(const uint64_t *members, const struct port *port)
{
	return members && members[port->number / 64] & BIT(port->number % 64);
}

static enum send_result replicate(struct journey *journey, struct port *in)
{
	const uint64_t *members = switch_lookup_multicast(in->node->sw, journey->label.dlid);
	enum send_result result = SEND_DONE;
	unsigned int count = 0;

	for_each_port(in->node, port)
		count += is_member(members, port);
	if (!count)
		return discard(journey, in, &drop_no_route);
	if (!copies_allow(journey->fabric, NULL, journey->packet, journey->hops, count))
		return discard(journey, in, &drop_forwarding_loop);
	for_each_port(in->node, port)
		if (port != in && is_member(members, port) &&
		    send_copy(journey, in, port) == SEND_CONGESTED)
			result = SEND_CONGESTED;
	return result;
}

static enum send_result cross_switch(struct journey *journey, struct port *in)
{
	struct port *out;

	if (++journey->hops > SWITCH_HOPS_MAX)
		return discard(journey, in, &drop_forwarding_loop);
	if (lid_is_multicast(journey->label.dlid))
		return replicate(journey, in);

	const struct drop_reason *reason = rule_forward(in, &journey->label, &out);

	if (reason)
		return discard(journey, in, reason);
	follow_label_sc(journey);
	return out->number ? leave(journey, out) : enter_port0(journey, in);
}

static enum send_result enter_filtered(struct journey *journey, struct port *port)
{
	const struct drop_reason *reason = rule_ingress(port, &journey->label);

	observe(journey, port, LINK_IN);
	if (reason)
		return discard(journey, port, reason);
	if (node_is_switch(port->node))
		return cross_switch(journey, port);
	return hfi_arrive(port, journey->packet);
}

static enum send_result enter(struct journey *journey, struct port *port)
{
	return passes_filter(journey, port, LINK_IN) ? enter_filtered(journey, port) : SEND_DONE;
}

static enum send_result cross_cable(struct journey *journey, struct port *port)
{
	struct link_end *end = port->end;

	if (unlikely(port->state == PORT_DOWN)) /* while a filter held the packet */
		return discard(journey, port, &drop_port_down);
	if (end->carrier)
		return end->carrier->carry(end->carrier, hand_over(journey));
	return enter(journey, end->peer);
}

static enum send_result leave(struct journey *journey, struct port *port)
{
	const struct drop_reason *reason = rule_egress(port, &journey->label);

	if (reason)
		return discard(journey, port, reason);
	observe(journey, port, LINK_OUT);
	return passes_filter(journey, port, LINK_OUT) ? cross_cable(journey, port) : SEND_DONE;
}

static enum send_result set_out(enum send_result (*first_step)(struct journey *, struct port *),
				struct port *port, const struct packet *packet)
{
	struct journey journey;

	journey.fabric = fabric_of(port->node);
	journey.packet = packet;
	journey.label = packet_label(packet);
	journey.hops = packet->hops;
	if (!packet_is_well_formed(packet))
		return discard(&journey, port, &drop_malformed);
	return first_step(&journey, port);
}

enum send_result link_transmit(struct port *port, const struct packet *packet)
{
	return set_out(leave, port, packet);
}

enum send_result link_arrive(struct port *port, const struct packet *packet)
{
	return set_out(enter, port, packet);
}

enum send_result link_resume(struct port *port, enum link_direction direction,
			     const struct packet *packet)
{
	return set_out(direction == LINK_OUT ? cross_cable : enter_filtered, port, packet);
}

void switch_send_mad(struct port *port0, const struct mad_datagram *datagram)
{
	struct packet packet;

	packet_from_mad(&packet, datagram);

	struct packet_label label = packet_label(&packet);

	count(port0, LINK_OUT, &label);
	if (datagram->via)
		set_out(leave, datagram->via, &packet);
	else
		set_out(cross_switch, port0, &packet);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A packet's way through cables and switches. */
#include "emu/model/fabric/forward.h"
#include "emu/model/fabric/copies.h"
#include "emu/model/fabric/counters.h"
#include "emu/model/fabric/egress.h"
#include "emu/model/timing/live.h"
#include "hfi/driver/management.h"

DROP_REASON(malformed, rcv_errors, "The packet lacks the headers that its LRH announces.");
DROP_REASON(switch_icrc, driver_drops, "A damaged packet has reached a switch's own port 0.");

struct journey {
	struct fabric *fabric;
	struct wire *wire; /* NULL if cables take no time */
	const struct packet *packet;
	struct walk walk;
	struct walk *copies; /* of a multicast, which go on from their switches after `walk` */
	size_t copy_count;
	struct packet changed; /* `packet`, once it differs from what was sent */
};

/* This and the other steps return whether the packet goes on. */
static bool obey(const struct journey *journey, const struct drop_reason *reason)
{
	if (unlikely(reason))
		packet_drop(journey->walk.port, reason, journey->packet);
	return !reason;
}

static void count(struct port *port, enum link_direction direction,
		  const struct packet_label *label)
{
	count_packet(port_counters(port), port, direction, label);
}

static void observe(const struct journey *journey, enum link_direction direction)
{
	struct fabric_tap *tap;

	count(journey->walk.port, direction, &journey->walk.label);
	LIST_FOREACH(tap, &journey->fabric->taps, link)
		tap->see(tap, journey->walk.port, direction, journey->packet);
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
	own_packet(journey)->hops = journey->walk.hops;
	return journey->packet;
}

static inline bool passes_filter(struct journey *journey, enum link_direction direction)
{
	struct port *port = journey->walk.port;
	struct link_filter *filter = port->end->filter;

	return likely(!filter) || filter->pass(filter, port, direction, hand_over(journey));
}

static bool go_out(struct journey *journey)
{
	observe(journey, LINK_OUT);
	return passes_filter(journey, LINK_OUT);
}

static bool leave(struct journey *journey)
{
	if (unlikely(packet_sc(journey->packet) != journey->walk.label.sc))
		packet_set_sc(own_packet(journey), journey->walk.label.sc);
	if (!obey(journey, walk_step(&journey->walk)))
		return false;
	if (likely(!journey->wire))
		return go_out(journey);
	live_carry(journey->wire, &journey->walk, journey->packet);
	return false;
}

static bool cross_cable(struct journey *journey)
{
	struct port *port = journey->walk.port;
	struct link_carrier *carrier = port->end->carrier;
	uint8_t ingress = journey->walk.label.ingress;

	if (!obey(journey, walk_step(&journey->walk)))
		return false;
	if (!carrier)
		return passes_filter(journey, LINK_IN);
	if (!carrier->divert(carrier, hand_over(journey)))
		egress_offer(port, port_vl_from(port, ingress, packet_sc(journey->packet)),
			     journey->packet);
	return false;
}

static bool is_member(const uint64_t *members, const struct port *port)
{
	return members && members[port->number / 64] & BIT(port->number % 64);
}

static bool replicate(struct journey *journey)
{
	struct port *in = journey->walk.port;
	const uint64_t *members = switch_lookup_multicast(in->node->sw, journey->walk.label.dlid);
	unsigned int count = 0;

	for_each_port(in->node, port)
		count += is_member(members, port);
	if (!count)
		return obey(journey, &drop_no_route);
	if (!copies_allow(journey->fabric, NULL, journey->packet, journey->walk.hops, count))
		return obey(journey, &drop_forwarding_loop);
	journey->copies =
		xreallocarray(journey->copies, journey->copy_count + count, sizeof(struct walk));
	for (struct port *out = in->node->ports + in->node->port_count; out->number; out--) {
		struct walk copy = journey->walk;

		if (out != in && is_member(members, out) && obey(journey, walk_turn(&copy, out)))
			journey->copies[journey->copy_count++] = copy;
	}
	return false;
}

static void enter_port0(const struct journey *journey, struct port *port0)
{
	struct port *in = &port0->node->ports[journey->walk.label.ingress];
	struct mad_datagram datagram;
	struct global_route global;

	if (journey->packet->errors) {
		packet_drop(in, &drop_switch_icrc, journey->packet);
	} else if (packet_to_mad(journey->packet, in, &datagram, &global)) {
		count(port0, LINK_IN, &journey->walk.label);
		mad_receive_later(port0, &datagram);
	}
}

static bool advance(struct journey *journey)
{
	struct walk *walk = &journey->walk;

	switch (walk->stage) {
	case WALK_LEAVE:
		return leave(journey);
	case WALK_CROSS:
		return cross_cable(journey);
	case WALK_ENTER:
		observe(journey, LINK_IN);
		return obey(journey, walk_step(walk));
	case WALK_SWITCH:
		return obey(journey,
			    journey->wire ? wire_step(journey->wire, walk) : walk_step(walk));
	case WALK_REPLICATE:
		return replicate(journey);
	case WALK_ARRIVED:
		if (!walk->port->number)
			enter_port0(journey, walk->port);
		else if (!journey->wire ||
			 !live_heed_marks(journey->wire, walk->port, journey->packet))
			hfi_arrive(walk->port, journey->packet);
	}
	return false;
}

static bool take_copy(struct journey *journey)
{
	if (!journey->copy_count)
		return false;
	journey->walk = journey->copies[--journey->copy_count];
	return true;
}

/* `changed` is too large to clear for every packet. */
static void begin(struct journey *journey, struct walk walk, const struct packet *packet)
{
	journey->fabric = fabric_of(walk.port->node);
	journey->wire = journey->fabric->model.wire;
	journey->packet = packet;
	journey->walk = walk;
	journey->copies = NULL;
	journey->copy_count = 0;
}

static void travel(struct journey *journey)
{
	while (advance(journey) || take_copy(journey))
		continue;
	free(journey->copies);
}

static void set_out(struct port *port, enum walk_stage stage, const struct packet *packet)
{
	struct journey journey;

	begin(&journey, (struct walk){ port, stage, packet_label(packet), packet->hops }, packet);
	if (obey(&journey, packet_is_well_formed(packet) ? NULL : &drop_malformed))
		travel(&journey);
}

void link_deliver(const struct walk *walk, const struct packet *packet)
{
	struct journey journey;

	begin(&journey, *walk, packet);
	if (go_out(&journey))
		travel(&journey);
}

void link_transmit(struct port *port, const struct packet *packet)
{
	set_out(port, WALK_LEAVE, packet);
}

void link_arrive(struct port *port, const struct packet *packet)
{
	struct link_filter *filter = port->end->filter;

	if (filter && packet_is_well_formed(packet) && !filter->pass(filter, port, LINK_IN, packet))
		return;
	set_out(port, WALK_ENTER, packet);
}

void link_resume(struct port *port, enum link_direction direction, const struct packet *packet)
{
	set_out(port, direction == LINK_OUT ? WALK_CROSS : WALK_ENTER, packet);
}

void switch_send_mad(struct port *port0, const struct mad_datagram *datagram)
{
	struct packet packet;

	packet_from_mad(&packet, datagram);

	struct packet_label label = packet_label(&packet);

	count(port0, LINK_OUT, &label);
	if (datagram->via)
		set_out(datagram->via, WALK_LEAVE, &packet);
	else
		set_out(port0, WALK_SWITCH, &packet);
}

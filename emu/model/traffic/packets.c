// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A flow's packets: a label without bytes, which takes the steps that every packet takes. */
#include "emu/model/fabric/counters.h"
#include "emu/model/fault/flows.h"
#include "emu/model/traffic/flow.h"
#include "mad/core/drop_event.h"
#include "mad/core/pkey.h"

/* One packet in so many notes the ports that it passes. Primes, as alltoall goes in rounds. */
#define SCOUT_EVERY 127
#define SCOUT_EVERY_IN_ROUNDS 13
/* A sink with this many of a flow's BECNs on their way sends no more, as when hfi1 lacks credit. */
#define NOTICES_MAX 16

struct flow_packet {
	struct flight flight;
	struct flows *flows; /* so that a hop need not touch the flow */
	struct flow *flow;
	struct port *to;
	struct port *marker; /* the last port that set FECN, or NULL */
	uint64_t departure;
	bool has_left, is_scout, is_notice;
};

static struct flow_packet *packet_of(struct flight *flight)
{
	return container_of(flight, struct flow_packet, flight);
}

/* It is as long as a middle packet of an RC message: LRH, BTH, payload and ICRC. */
struct packet_label flow_label(const struct flow *flow, const struct port *from,
			       const struct port *to, uint32_t size)
{
	uint32_t length = bth_size + size + ICRC_SIZE;

	return (struct packet_label){
		.dlid = to->lid,
		.slid = from->lid,
		.payload_length = size,
		.wire_length = route_needs_bypass(from->lid, to->lid) ?
				       ROUND_UP(lrh16_size + length + 1, FLIT_SIZE) :
				       ROUND_UP(lrh_size + length, WORD_SIZE),
		.pkey = flow->pkey ?: pkey_at(flow->from, 0),
		.sc = from->tables->sl_to_sc[flow->sl],
	};
}

static struct port_counters *counters_of(struct wire *wire, const struct port *port)
{
	return wire_counters(wire, wire_port(wire, port));
}

static void finish(struct wire *wire, struct flow_packet *packet)
{
	struct flows *flows = packet->flows;

	wire_release(wire, &packet->flight.loan);
	packet->flow->notices -= packet->is_notice;
	flows->packet_count--;
	pool_put(&flows->packets, packet);
}

static void drop(struct wire *wire, struct flight *flight, const struct drop_reason *reason)
{
	struct flow *flow = packet_of(flight)->flow;
	struct port *port = flight->walk.port;
	const struct packet_label *label = &flight->walk.label;
	struct port_counters *counters = counters_of(wire, port);

	if (wire_is_live(wire)) {
		port_drop_keyed(port, reason, label->slid, label->dlid, label->pkey);
	} else {
		if (reason->counter != COUNTER_COUNT)
			counters->value[reason->counter]++;
		if (!flow->drop_reason)
			trace(&port->node->task, drop, .node = port->node->name,
			      .reason = reason->name, .port = port->number, .slid = label->slid,
			      .dlid = label->dlid);
	}
	if (reason->counter == COUNTER_xmit_discards && reason->tally != TALLY_SEND_NO_VL)
		++*counter_of_vl(counters, reason->counter, walk_vl(&flight->walk));
	if (!packet_of(flight)->is_notice) {
		flow->sent += !packet_of(flight)->has_left;
		flow->dropped++;
		flow->drop_reason = reason;
		flow->drop_port = port;
		vote_for(&flow->dropper, port, 1);
	}
	finish(wire, packet_of(flight));
}

static void depart(struct wire *wire, struct flight *flight)
{
	struct flow_packet *packet = packet_of(flight);
	struct port *port = flight->walk.port;

	count_packet(wire_counters(wire, flight->out), port, LINK_OUT, &flight->walk.label);
	if (!packet->has_left) {
		packet->departure = wire->agenda.now;
		packet->flow->sent += !packet->is_notice;
	}
	packet->has_left = true;
	if (flight->is_marked)
		packet->marker = port;
	if (packet->is_scout)
		flow_note_port(packet->flow, port);
}

static void arrive(struct wire *wire, struct flight *flight);

static const struct flight_ops flow_ops = { depart, arrive, drop };

static bool launch(struct flow *flow, struct port *from, struct port *to, bool is_notice)
{
	struct wire *wire = flow->flows->wire;
	struct flow_packet *packet = pool_get(&flow->flows->packets, sizeof(*packet));
	struct flight *flight = &packet->flight;
	struct packet_label label = flow_label(flow, from, to, is_notice ? 0 : flow->size);

	*packet = (struct flow_packet){
		.flight = { .ops = &flow_ops,
			    .walk = walk_from(from, label),
			    .entry.size = ROUND_UP(label.wire_length, FLIT_SIZE) },
		.flows = flow->flows,
		.flow = flow,
		.to = to,
		.is_scout =
			!is_notice &&
			flow->sent % (flow->goes_round ? SCOUT_EVERY_IN_ROUNDS : SCOUT_EVERY) == 0,
		.is_notice = is_notice,
	};
	flow->flows->packet_count++;
	flow->notices += is_notice;

	/* Only the SMA sends on VL15, so an SL that maps to it is as good as unmapped. */
	const struct drop_reason *reason =
		label.sc == SC_MANAGEMENT ? &drop_no_vl : walk_step(&flight->walk);

	if (!reason && !is_notice && !pkey_permits(from, label.pkey))
		reason = &drop_pkey_outbound;
	if (reason) {
		drop(wire, flight, reason);
	} else if (is_notice) {
		wire_queue(wire, seat_of(from, walk_lane(&flight->walk)), flight);
	} else {
		flight->entry.sender = flow->sender;
		flow->source = &wire_port(wire, from)->lanes[walk_lane(&flight->walk)];
		wire_queue(wire, FIRST_SENDER_SEAT + (flow - flow->flows->all), flight);
	}
	return !reason;
}

bool flow_send(struct flow *flow)
{
	struct flows *flows = flow->flows;
	struct port *to = flow->to;

	if (flow->goes_round) {
		do
			flow->next_host = (flow->next_host + 1) % flows->host_count;
		while (flow->next_host == flow->host);
		flow->to = flows->hosts[flow->next_host];
	}
	return launch(flow, flow->from, to, false);
}

static void deliver(struct wire *wire, struct flow_packet *packet)
{
	struct flow *flow = packet->flow;
	const struct walk *walk = &packet->flight.walk;

	if (packet->marker)
		counters_add(counters_of(wire, walk->port), COUNTER_rcv_fecn,
			     port_vl_from(walk->port, 0, walk->label.sc), 1);
	if (packet->is_notice) {
		wire_slow_down(wire, walk->port, walk->label.sc, walk->label.slid);
		return;
	}
	flow->delivered++;
	flow->flows->delivered++;
	flow_note_latency(flow, (wire->agenda.now - packet->departure) / PS_PER_NS);
	if (!packet->marker)
		return;
	flow->fecns++;
	vote_for(&flow->marker, packet->marker, 1);
	if (flow->notices < NOTICES_MAX)
		launch(flow, walk->port, flow->from, true);
}

static const struct drop_reason *meet_faults(struct flow_packet *packet,
					     enum link_direction direction, uint64_t *delay)
{
	const struct port *port = packet->flight.walk.port;

	return unlikely(port->end->filter) ?
		       faults_strike_flow(port, direction, &packet->flows->random_state, delay) :
		       NULL;
}

/* From the far end of a cable to the next cable, or to the sink. */
static void enter(struct agenda *agenda, struct event *event)
{
	struct wire *wire = wire_of(agenda);
	struct flight *flight = container_of(event, struct flight, event);
	struct flow_packet *packet = packet_of(flight);
	struct walk *walk = &flight->walk;
	const struct port *in = walk->port;
	const struct drop_reason *reason;

	count_packet(counters_of(wire, in), in, LINK_IN, &walk->label);
	walk->hops = 0; /* as on hardware, it may go round a loop for ever */
	do
		reason = walk->stage == WALK_SWITCH ? wire_step(wire, walk) : walk_step(walk);
	while (!reason && walk->stage != WALK_CROSS && !walk_has_ended(walk));

	if (!reason && walk->stage == WALK_CROSS) {
		wire_queue(wire, seat_of(in, flight->lane), flight);
		return;
	}
	if (!reason && walk->port != packet->to)
		reason = &drop_wrong_dlid;
	if (!reason && !pkey_admits(walk->port, walk->label.pkey))
		reason = &drop_pkey_inbound;
	if (reason) {
		drop(wire, flight, reason);
		return;
	}
	deliver(wire, packet);
	finish(wire, packet);
}

static void arrive(struct wire *wire, struct flight *flight)
{
	struct flow_packet *packet = packet_of(flight);
	uint64_t delay = 0;

	if (packet->flows->is_stopped) {
		finish(wire, packet);
		return;
	}

	const struct drop_reason *reason = meet_faults(packet, LINK_OUT, &delay) ?:
						   walk_step(&flight->walk)	 ?:
						   meet_faults(packet, LINK_IN, &delay);

	if (reason) {
		drop(wire, flight, reason);
	} else if (unlikely(delay)) {
		/* It keeps its credits, as on a longer cable. A fault's time is the model's. */
		flight->event.fire = enter;
		agenda_add(&wire->agenda, &flight->event,
			   wire->agenda.now +
				   delay * PS_PER_NS /
					   (wire_is_live(wire) ?
						    wire->fabric->model.options.slowdown :
						    1));
	} else {
		enter(&wire->agenda, &flight->event);
	}
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A port sends: inputs take turns, credits go out and come back, and waiting is counted. */
#include "emu/model/timing/internal.h"

/*
 * One turn in so many goes to the packet that has waited longest. Perfectly even turns would
 * balance a cycle of routes on the edge of a deadlock, where real switches fall into it.
 */
#define OLDEST_EVERY 64
/* Steps of the golden ratio pick those turns evenly, yet in step with no number of inputs. */
#define GOLDEN_STEP 0x9e3779b9

static uint32_t beyond_dedicated(const struct buffer_control *buffers, unsigned int lane,
				 uint32_t units)
{
	return units - MIN(units, buffers->vl[lane].dedicated);
}

static struct input *next_to_send(const struct lane *lane)
{
	return lane->favoured ?: lane->first;
}

/* For its next packet. A VL uses its dedicated credits, and then the shared ones. */
static bool lane_has_credit(const struct lane *lane)
{
	const struct timed_port *port = lane->port;
	const struct buffer_control *buffers = &port->port->tables->buffers;
	unsigned int index = lane_index(lane);
	uint32_t shared = beyond_dedicated(
		buffers, index, lane->units_out + units_of(input_first(next_to_send(lane))));

	/* No setting may keep a manager from mending it. */
	if (!shared || (index == LANE_MANAGEMENT && !lane->units_out))
		return true;
	if (shared > buffers->vl[index].shared)
		return false;
	for (unsigned int lanes = port->lanes_in_debt & ~BIT(index); lanes; lanes &= lanes - 1) {
		unsigned int other = __builtin_ctz(lanes);

		shared += beyond_dedicated(buffers, other, port->lanes[other].units_out);
	}
	return shared <= buffers->overall_shared;
}

static void set_starved(struct wire *wire, struct lane *lane, bool starved)
{
	uint64_t now = agenda_time(&wire->agenda);

	if (lane->is_starved)
		lane->starved_time += now - lane->starved_since;
	lane->starved_since = now;
	lane->is_starved = starved;
	lane->was_starved |= starved;
}

/* VLs that wait together share the count, so that theirs add up to the port's. */
static void count_wait(struct wire *wire, struct timed_port *port)
{
	uint64_t now = agenda_time(&wire->agenda);
	uint64_t flits = flits_between(port->port, port->waiting_since, now);

	for (unsigned int lanes = port->lanes_waiting; lanes; lanes &= lanes - 1) {
		uint64_t share = lanes & (lanes - 1) ? flits / __builtin_popcount(lanes) : flits;

		counters_add(wire_counters(wire, port), COUNTER_xmit_wait, __builtin_ctz(lanes),
			     share);
		flits -= share;
	}
	port->waiting_time += now - port->waiting_since;
	port->waiting_since = now;
}

void wire_settle(struct wire *wire, struct timed_port *port)
{
	if (port->lanes_waiting)
		count_wait(wire, port);
}

void credits_return(struct agenda *agenda, struct event *event)
{
	struct wire *wire = wire_of(agenda);
	struct loan loan = container_of(event, struct credit_return, event)->loan;
	struct timed_port *port = loan.lender;

	pool_put(&wire->returns, event);
	port->lanes[loan.lane].units_out -= loan.units;
	if (!port->lanes[loan.lane].units_out)
		port->lanes_in_debt &= ~BIT(loan.lane);
	if (port->lanes_waiting)
		port_send_next(wire, port);
}

static void release_at(struct wire *wire, struct loan *loan, uint64_t time)
{
	if (!loan->lender)
		return;

	struct credit_return *back = pool_get(&wire->returns, sizeof(*back));

	back->event.fire = credits_return;
	back->loan = *loan;
	agenda_add(&wire->agenda, &back->event, time + DELAY_PER_METRE * loan->metres);
	*loan = (struct loan){ 0 };
}

void wire_release(struct wire *wire, struct loan *loan)
{
	release_at(wire, loan, wire->agenda.now);
}

/* The line is in this order, so an input that was empty for a while loses no turn. */
static uint32_t turns_until(const struct lane *lane, uint32_t seat)
{
	return seat - lane->next_seat;
}

/* Most packets come from the input that was last served, since it has just had credits back. */
static struct input *find_input(struct wire *wire, struct lane *lane, uint32_t seat)
{
	struct input **place = &lane->first;

	if (lane->first && lane->last->seat == seat)
		return lane->last;
	if (lane->first && turns_until(lane, lane->last->seat) < turns_until(lane, seat))
		place = &lane->last->next_in_line;
	while (*place && turns_until(lane, (*place)->seat) < turns_until(lane, seat))
		place = &(*place)->next_in_line;
	if (*place && (*place)->seat == seat)
		return *place;

	struct input *input = pool_get(&wire->inputs, sizeof(*input));

	input->next_in_line = *place;
	input->head_since = agenda_time(&wire->agenda);
	input->seat = seat;
	queue_init(&input->queue, seat < FIRST_SENDER_SEAT ? QUEUE_CREDITS : 0);
	if (!*place)
		lane->last = input;
	return *place = input;
}

/* The first in line goes to the back. */
static void pass_turn(struct lane *lane)
{
	struct input *input = lane->first;

	lane->next_seat = input->seat + 1;
	if (input == lane->last)
		return;
	lane->first = input->next_in_line;
	input->next_in_line = NULL;
	lane->last = lane->last->next_in_line = input;
}

static void leave_line(struct wire *wire, struct lane *lane, struct input *input)
{
	struct input **place = &lane->first, *before = NULL;

	for (; *place != input; place = &before->next_in_line)
		before = *place;
	*place = input->next_in_line;
	if (lane->last == input)
		lane->last = before;
	if (!lane->first)
		lane->port->lanes_in_line &= ~BIT(lane_index(lane));
	pool_put(&wire->inputs, input);
}

/* Takes an input's first packet, which will have left the switch at `gone`. */
static struct flight *take(struct wire *wire, struct lane *lane, struct input *input, uint64_t gone)
{
	struct flight *flight = input_first(input);
	struct loan *loan = &flight->loan;

	if (lane->is_starved)
		set_starved(wire, lane, false);
	lane->bytes -= flight->entry.size;
	lane->favoured = NULL;
	if (loan->lender)
		vote_for(&loan->lender->lanes[loan->lane].awaited, lane, gone - flight->entry.time);
	release_at(wire, loan, gone);
	queue_take(&input->queue);
	if (flight->entry.sender)
		sender_drop(flight->entry.sender);
	flight->entry.sender = NULL;
	input->head_since = agenda_time(&wire->agenda);
	if (queue_is_empty(&input->queue))
		leave_line(wire, lane, input);
	return flight;
}

static struct input *find_oldest(const struct lane *lane)
{
	struct input *oldest = lane->first;

	for (struct input *input = oldest; input; input = input->next_in_line)
		if (input_first(input)->entry.time < input_first(oldest)->entry.time)
			oldest = input;
	return oldest;
}

static void take_in_turn(struct wire *wire, struct lane *lane, uint64_t gone)
{
	struct input *input = next_to_send(lane);
	uint32_t seat = input->seat;
	bool is_in_turn = !lane->favoured;

	take(wire, lane, input, gone);
	if (is_in_turn && lane->first == input)
		pass_turn(lane);
	else if (is_in_turn)
		lane->next_seat = seat + 1;
	lane->phase += GOLDEN_STEP;
	if (lane->phase < UINT32_MAX / OLDEST_EVERY && node_is_switch(lane->port->port->node))
		lane->favoured = find_oldest(lane);
}

static void keep_busy(struct wire *wire, struct timed_port *port, uint64_t until)
{
	port->is_busy = true;
	port->free_at = until;
	agenda_add(&wire->agenda, &port->done, until);
}

/* It takes no time, but the port goes on by an event, so that many discards need no stack. */
static void discard(struct wire *wire, struct lane *lane, struct input *input,
		    const struct drop_reason *reason)
{
	struct flight *flight = take(wire, lane, input, wire->agenda.now);

	if (reason != &drop_port_down)
		counters_add(wire_counters(wire, lane->port), COUNTER_congestion_discards,
			     flight->lane, 1);
	keep_busy(wire, lane->port, MAX(wire->agenda.now, lane->port->free_at));
	flight->ops->drop(wire, flight, reason);
}

void flight_arrives(struct agenda *agenda, struct event *event)
{
	struct flight *flight = container_of(event, struct flight, event);

	flight->ops->arrive(wire_of(agenda), flight);
}

/* A switch acts on a packet's first bits, and an adapter on its last. */
static void transmit(struct wire *wire, struct lane *lane)
{
	struct timed_port *timed = lane->port;
	const struct port *port = timed->port;
	struct flight *flight = input_first(next_to_send(lane));
	uint64_t duration = wire_time(flight->entry.size, port_data_mbps(port));
	uint64_t start = MAX(wire->agenda.now, timed->free_at), end = start + duration;
	uint64_t gap = timed->throttle ? congestion_gap(wire, timed, duration) : 0;
	uint8_t metres = port_cable_metres(port);
	uint64_t cable = DELAY_PER_METRE * metres;

	flight->is_marked = (lane->bytes > flight->entry.size || lane->congested_since) &&
			    congestion_marks(wire, lane, flight);
	take_in_turn(wire, lane, end);
	arbiter_charge(&timed->arbiter, flight->lane, flight->entry.size);
	lane->was_starved = false;
	lane->expiries = 0;
	timed->sending_time += duration;
	timed->sent_until = end;
	timed->pausing_time += gap;
	keep_busy(wire, timed, end + gap);

	flight->loan = (struct loan){ timed, units_of(flight), flight->lane, metres };
	lane->units_out += flight->loan.units;
	timed->lanes_in_debt |= BIT(flight->lane);
	if (flight->ops->depart)
		flight->ops->depart(wire, flight);
	flight->tail = end + cable + SWITCH_DELAY;
	flight->event.fire = flight_arrives;
	agenda_add(&wire->agenda, &flight->event,
		   cable + (port->neighbor.type == NODE_SWITCH ? start + SWITCH_DELAY : end));
}

static bool discard_expired(struct wire *wire, struct timed_port *port)
{
	for (unsigned int lanes = port->lanes_in_line; lanes; lanes &= lanes - 1) {
		struct lane *lane = &port->lanes[__builtin_ctz(lanes)];

		for (struct input *input = lane->first; input; input = input->next_in_line) {
			const struct drop_reason *reason = lifetimes_verdict(wire, lane, input);

			if (reason) {
				discard(wire, lane, input, reason);
				return true;
			}
		}
	}
	return false;
}

static unsigned int ready_lanes(struct wire *wire, struct timed_port *port)
{
	unsigned int ready = 0;

	for (unsigned int lanes = port->lanes_in_line; lanes; lanes &= lanes - 1) {
		struct lane *lane = &port->lanes[__builtin_ctz(lanes)];
		bool starved = !lane_has_credit(lane);

		if (starved != lane->is_starved)
			set_starved(wire, lane, starved);
		if (!starved)
			ready |= lanes & -lanes;
	}
	return ready;
}

void port_send_next(struct wire *wire, struct timed_port *port)
{
	if (port->is_busy || !port->lanes_in_line)
		return;
	wire_settle(wire, port);
	port->lanes_waiting = 0;
	if (unlikely(port->port->state == PORT_DOWN)) {
		struct lane *lane = &port->lanes[__builtin_ctz(port->lanes_in_line)];

		discard(wire, lane, lane->first, &drop_port_down);
		return;
	}
	if (unlikely(wire->agenda.now >= port->next_check)) {
		if (discard_expired(wire, port))
			return;
		lifetimes_plan(wire, port);
	}

	unsigned int ready = ready_lanes(wire, port);
	int lane = ready ? arbiter_choose(&port->arbiter, port->port->tables, ready) : NO_LANE;

	if (lane != NO_LANE) {
		transmit(wire, &port->lanes[lane]);
		return;
	}
	port->lanes_waiting = port->lanes_in_line;
	port->waiting_since = agenda_time(&wire->agenda);
	if (!port->is_watched)
		lifetimes_watch(wire, port);
}

void port_done(struct agenda *agenda, struct event *event)
{
	struct timed_port *port = container_of(event, struct timed_port, done);

	port->is_busy = false;
	port_send_next(wire_of(agenda), port);
}

static void enter_input(struct agenda *agenda, struct event *event)
{
	struct flight *flight = container_of(event, struct flight, event);
	struct lane *lane = &flight->out->lanes[flight->lane];

	flight->entry.time = agenda_time(agenda);
	queue_add(&find_input(wire_of(agenda), lane, flight->seat)->queue, &flight->entry);
	lane->bytes += flight->entry.size;
	flight->out->lanes_in_line |= BIT(flight->lane);
	port_send_next(wire_of(agenda), flight->out);
}

/* From a slow link to a faster one, a packet starts late enough not to overtake its own tail. */
void wire_queue(struct wire *wire, uint32_t seat, struct flight *flight)
{
	uint64_t duration = wire_time(flight->entry.size, port_data_mbps(flight->walk.port));
	uint64_t lead = MAX(duration, SLOT_PS);

	flight->out = wire_port(wire, flight->walk.port);
	flight->lane = walk_lane(&flight->walk);
	flight->seat = seat;
	flight->event.fire = enter_input;
	if (flight->tail > wire->agenda.now + lead)
		agenda_add(&wire->agenda, &flight->event, flight->tail - lead);
	else
		enter_input(&wire->agenda, &flight->event);
}

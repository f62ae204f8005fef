// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A lane waits for the lanes at which its credits lie. A deadlock is a cycle of such waits. */
#include "emu/model/timing/internal.h"

/* A shorter lack of credits is ordinary congestion. */
#define LEAST_WAIT (20 * PS_PER_US)

/* What one input of a switch has queued. */
struct holdings {
	struct lane *oldest;
	uint64_t oldest_time;
	uint32_t units;
	bool may_move;
};

static void add_holdings(struct holdings *holdings, struct lane *lane, uint32_t seat)
{
	const struct input *input = lane->first;

	while (input && input->seat != seat)
		input = input->next_in_line;
	if (!input || queue_is_empty(&input->queue))
		return;
	for (const struct queued *entry = input->queue.first; entry; entry = entry->next)
		holdings->units += container_of(entry, struct flight, entry)->loan.units;
	holdings->may_move |= !lane->is_starved;
	if (!holdings->oldest || input->queue.first->time < holdings->oldest_time) {
		holdings->oldest = lane;
		holdings->oldest_time = input->queue.first->time;
	}
}

static struct holdings find_holdings(const struct wire *wire, const struct lane *lane)
{
	const struct port *peer = lane->port->port->end->peer;
	struct holdings holdings = { 0 };

	if (!lane->is_starved || agenda_time(&wire->agenda) < lane->starved_since + LEAST_WAIT ||
	    !peer || !node_is_switch(peer->node) || !wire_find_port(wire, peer))
		return holdings;
	for_each_port(peer->node, port) {
		struct timed_port *out = wire_find_port(wire, port);

		for (unsigned int lanes = out->lanes_in_line; lanes; lanes &= lanes - 1)
			add_holdings(&holdings, &out->lanes[__builtin_ctz(lanes)],
				     seat_of(peer, lane_index(lane)));
	}
	return holdings.units == lane->units_out ? holdings : (struct holdings){ 0 };
}

struct lane *lane_stuck_behind(const struct wire *wire, const struct lane *lane)
{
	return find_holdings(wire, lane).oldest;
}

/* A lane that must send before this one can, or NULL if this one may yet get credits. */
static struct lane *awaited_by(const struct wire *wire, const struct lane *lane)
{
	struct holdings holdings = lane ? find_holdings(wire, lane) : (struct holdings){ 0 };

	return holdings.may_move ? NULL : holdings.oldest;
}

/* A lane of the cycle that this one leads to, or NULL (Floyd's method). */
static struct lane *find_cycle(const struct wire *wire, struct lane *slow)
{
	struct lane *fast = slow;

	do {
		slow = awaited_by(wire, slow);
		fast = awaited_by(wire, awaited_by(wire, fast));
	} while (fast && fast != slow);
	return fast;
}

bool lane_is_deadlocked(const struct wire *wire, struct lane *lane)
{
	return wire->has_broken_deadlock || find_cycle(wire, lane);
}

static void record(struct wire *wire, struct lane *start)
{
	struct deadlock *deadlock = &wire->deadlock;
	struct lane *lane = start;

	deadlock->length = deadlock->since_ns = 0;
	do {
		APPEND(deadlock->steps, deadlock->length,
		       (struct deadlock_step){ lane->port->port, lane_vl(lane) });
		deadlock->since_ns = MAX(deadlock->since_ns, lane->starved_since / PS_PER_NS);
		lane = awaited_by(wire, lane);
	} while (lane != start);
}

void deadlock_note(struct wire *wire, struct lane *lane)
{
	if (wire->has_broken_deadlock || !(lane = find_cycle(wire, lane)))
		return;
	record(wire, lane);
	wire->has_broken_deadlock = true;
}

static struct lane *find_cycle_from(const struct wire *wire, struct node *node)
{
	struct lane *cycle = NULL;

	for_each_port(node, port) {
		struct timed_port *timed = wire_find_port(wire, port);

		for (size_t i = 0; timed && timed->lanes_in_line && i < LANES && !cycle; i++)
			cycle = find_cycle(wire, &timed->lanes[i]);
	}
	return cycle;
}

const struct deadlock *wire_deadlock(struct wire *wire)
{
	struct lane *cycle = NULL;

	if (wire->has_broken_deadlock)
		return &wire->deadlock;
	for (size_t i = 0; i < wire->node_count && !cycle; i++)
		cycle = find_cycle_from(wire, wire->fabric->nodes[i]);
	wire->deadlock.length = 0;
	if (cycle)
		record(wire, cycle);
	return &wire->deadlock;
}

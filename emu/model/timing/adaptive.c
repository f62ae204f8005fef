// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Adaptive routing by load: a switch moves a LID from a congested port to a quieter one of its
 * group. The moves are the wire's own, so a simulation leaves the forwarding tables as they are.
 */
#include "emu/model/timing/internal.h"

/* SwitchInfo's AdaptiveRouting. */
#define ALGORITHM(setting) ((setting) >> 11 & 7)
#define FREQUENCY(setting) ((setting) >> 8 & 7)
#define LOST_ROUTES_ONLY 0x80
#define THRESHOLD(setting) ((setting) >> 4 & 7)

#define SHORTEST_PERIOD (64000 * PS_PER_US)

enum {
	RANDOM,
	GREEDY,
	GREEDY_RANDOM
};

/* In bytes bound for the lane. The percentages are opafm.xml's; that of 0 is assumed. */
static uint32_t threshold_of(const struct port *port, unsigned int lane)
{
	static const uint8_t percent[] = { 80, 100, 90, 80, 70, 65, 60, 55 };
	const struct buffer_control *buffers = &port->tables->buffers;
	uint32_t units = buffers->vl[lane].dedicated +
			 MIN(buffers->vl[lane].shared, buffers->overall_shared);

	return units * BUFFER_UNIT * percent[THRESHOLD(port->node->sw->adaptive_routing)] / 100;
}

static uint32_t load_of(const struct timed_port *port)
{
	uint32_t load = port->is_busy;

	for (size_t i = 0; i < LANES; i++)
		load += port->lanes[i].bytes;
	return load;
}

static struct port *find_quieter(struct wire *wire, const struct port *busy, unsigned int lane,
				 const uint64_t *group)
{
	unsigned int algorithm = ALGORITHM(busy->node->sw->adaptive_routing), equals = 0;
	uint32_t least = UINT32_MAX;
	struct port *best = NULL;

	for_each_port(busy->node, port) {
		if (port == busy || !group_offers(group, port))
			continue;

		uint32_t load = load_of(wire_port(wire, port));

		if (load >= threshold_of(port, lane))
			continue;
		load = algorithm == RANDOM ? 0 : load;
		if (load < least)
			equals = 0;
		if (load < least || (load == least && algorithm != GREEDY)) {
			least = load;
			if (random_next(&wire->random_state) % ++equals == 0)
				best = port;
		}
	}
	return best;
}

static void remember(struct timed_node *node, uint32_t lid, const struct port *port)
{
	uint32_t size = port->node->sw->group_by_lid_size;

	if (lid >= node->moved_size) {
		node->moved = xreallocarray(node->moved, size, 1);
		memset(node->moved + node->moved_size, 0, size - node->moved_size);
		node->moved_size = size;
	}
	node->moved[lid] = port->number;
}

/* `walk` has turned to the port that the tables name. */
static struct port *adapt(struct wire *wire, const struct walk *walk, const uint64_t *group)
{
	struct port *out = walk->port;
	struct timed_port *timed = wire_port(wire, out);
	struct timed_node *node = &wire->nodes[fabric_node_index(out->node)];
	uint32_t lid = walk->label.dlid;
	unsigned int lane = walk_lane(walk);

	if (lid < node->moved_size && node->moved[lid] &&
	    group_offers(group, &out->node->ports[node->moved[lid]])) {
		out = &out->node->ports[node->moved[lid]];
		timed = wire_port(wire, out);
	}
	if (wire->agenda.now < timed->next_move ||
	    timed->lanes[lane].bytes < threshold_of(out, lane))
		return out;

	struct port *quieter = find_quieter(wire, out, lane, group);

	if (!quieter)
		return out;
	timed->next_move =
		wire->agenda.now + (SHORTEST_PERIOD << FREQUENCY(out->node->sw->adaptive_routing));
	remember(node, lid, quieter);
	return quieter;
}

const struct drop_reason *wire_step(struct wire *wire, struct walk *walk)
{
	const struct node *node = walk->port->node;

	if (walk->stage != WALK_SWITCH || likely(!node->sw->adaptive_routing) ||
	    node->sw->adaptive_routing & LOST_ROUTES_ONLY || walk->label.sc == SC_MANAGEMENT)
		return walk_step(walk);

	const uint64_t *group = switch_group(node, walk->label.dlid);
	struct walk before = *walk;
	const struct drop_reason *reason = walk_step(walk);

	if (reason || !group || walk->stage != WALK_LEAVE)
		return reason;

	struct port *out = adapt(wire, walk, group);

	before.hops = walk->hops;
	*walk = before;
	return walk_turn(walk, out);
}

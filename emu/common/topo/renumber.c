/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/renumber.h"

#include "emu/common/topo/builder.h"

#define OPA_LANES 4

struct copy {
	struct topo_builder builder;
	const struct topology *from;
	struct renumbering *changes;
	struct topo_link *links; /* where each cable's ends are in the copy */
};

static void place_cable(struct copy *copy, uint32_t node, uint8_t port, struct topo_end place)
{
	uint32_t link = copy->from->nodes[node].ports[port].link;
	const struct topo_end *far = topology_peer(copy->from, node, port);

	copy->links[link].end[far == copy->from->links[link].end] = place;
}

static bool has_cable(const struct topology *topology, uint32_t node, uint8_t port)
{
	const struct topo_end *far = topology_peer(topology, node, port);

	return far && topology->nodes[node].role != TOPO_ROUTER &&
	       topology->nodes[far->node].role != TOPO_ROUTER;
}

static void copy_switch(struct copy *copy, uint32_t index)
{
	const struct topo_node *node = &copy->from->nodes[index];
	int ports = MIN(node->port_count, OPAFM_MAX_SWITCH_PORTS), spare = ports + 1;
	int new = topo_add_node(&copy->builder, true, ports, node->description);

	if (new < 0)
		return;
	topo_node(&copy->builder, new)->enhanced_port0 = node->enhanced_port0;
	topo_node(&copy->builder, new)->ports[0].lid = node->ports[0].lid;
	for (int port = 1; port <= node->port_count; port++) {
		if (!has_cable(copy->from, index, port))
			continue;
		while (port > ports && --spare > 0 && has_cable(copy->from, index, spare))
			continue;
		if (spare <= 0) {
			topo_fail(&copy->builder,
				  "\"%s\" has more cables than the %d that opafm allows",
				  node->description, OPAFM_MAX_SWITCH_PORTS);
			return;
		}
		copy->changes->moved += port > ports;
		place_cable(copy, index, port,
			    (struct topo_end){ new, port > ports ? spare : port });
	}
}

/* Omni-Path's IDs no longer tell an aggregation node, so its description must. */
static int add_adapter(struct copy *copy, uint32_t index, const char *description)
{
	char text[TOPO_DESCRIPTION_SIZE + 1];

	if (copy->from->nodes[index].role == TOPO_AGGREGATION_NODE &&
	    !strcasestr(description, TOPO_AGGREGATION_WORDS)) {
		snprintf(text, sizeof(text), "%.47s " TOPO_AGGREGATION_WORDS, description);
		description = text;
	}

	int new = topo_add_node(&copy->builder, false, 1, description);

	if (new >= 0 && index == copy->from->initiator)
		copy->builder.topology->initiator = new;
	return new;
}

/* An hfi1 has one port, and opafm quarantines the second that it finds of a node. */
static void copy_adapter(struct copy *copy, uint32_t index)
{
	const struct topo_node *node = &copy->from->nodes[index];
	char description[TOPO_DESCRIPTION_SIZE + 1];
	unsigned int cables = 0;

	if (node->role == TOPO_ROUTER) {
		copy->changes->routers++;
		return;
	}
	for (int port = 1; port <= node->port_count; port++) {
		if (!has_cable(copy->from, index, port))
			continue;
		snprintf(description, sizeof(description), "%.55s port %u", node->description,
			 (uint8_t)port);

		int new = add_adapter(copy, index, cables++ ? description : node->description);

		if (new < 0)
			return;
		topo_node(&copy->builder, new)->ports[1].lid = node->ports[port].lid;
		place_cable(copy, index, port, (struct topo_end){ new, 1 });
		if (index == copy->from->manager.node && port == copy->from->manager.port)
			topo_note_manager(&copy->builder, (struct topo_end){ new, 1 });
	}
	copy->changes->split += cables > 1;
	if (!cables)
		add_adapter(copy, index, node->description);
}

/*
 * opafm calls a link degraded that has fewer than four lanes of 25 Gb/s. A split port of two HDR
 * lanes carries as much, and is healthy; a link that is both narrower and slower stays narrow.
 */
static struct topo_rate omni_path_rate(const struct topo_port *port)
{
	bool is_whole =
		port->width >= OPA_LANES || port->width * port->lane_mbps >= OPA_LANES * TOPO_EDR;

	return (struct topo_rate){ is_whole ? OPA_LANES : port->width,
				   port->lane_mbps == TOPO_OPA_12G ? TOPO_OPA_12G : TOPO_EDR };
}

struct topology *topo_renumber(const struct topology *topology, struct renumbering *changes,
			       char **error)
{
	struct copy copy = {
		.from = topology,
		.changes = changes,
		.links = xcalloc(topology->link_count, sizeof(*copy.links)),
	};

	*changes = (struct renumbering){ 0 };
	topo_begin(&copy.builder, "cannot renumber");
	for (uint32_t i = 0; i < topology->node_count; i++)
		(topology->nodes[i].is_switch ? copy_switch : copy_adapter)(&copy, i);
	for (uint32_t i = 0; i < topology->link_count && !copy.builder.error; i++) {
		struct topo_end old = topology->links[i].end[0];
		const struct topo_port *port = &topology->nodes[old.node].ports[old.port];
		struct topo_rate rate = omni_path_rate(port);

		if (!has_cable(topology, old.node, old.port))
			continue;
		changes->retrained +=
			rate.width != port->width || rate.lane_mbps != port->lane_mbps;
		topo_connect(&copy.builder, copy.links[i].end[0], copy.links[i].end[1], rate);
	}
	free(copy.links);
	return topo_finish(&copy.builder, error);
}

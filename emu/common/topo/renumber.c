/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/renumber.h"

#include "emu/common/topo/builder.h"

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
		if (node->ports[port].link == TOPO_NO_LINK)
			continue;
		while (port > ports && --spare > 0 && node->ports[spare].link != TOPO_NO_LINK)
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

/* An hfi1 has one port, and opafm quarantines the second that it finds of a node. */
static void copy_adapter(struct copy *copy, uint32_t index)
{
	const struct topo_node *node = &copy->from->nodes[index];
	char description[TOPO_DESCRIPTION_SIZE + 1];
	unsigned int cables = 0;

	for (int port = 1; port <= node->port_count; port++) {
		if (node->ports[port].link == TOPO_NO_LINK)
			continue;
		snprintf(description, sizeof(description), "%.55s port %u", node->description,
			 (uint8_t)port);

		int new = topo_add_node(&copy->builder, false, 1,
					cables++ ? description : node->description);

		if (new < 0)
			return;
		topo_node(&copy->builder, new)->ports[1].lid = node->ports[port].lid;
		place_cable(copy, index, port, (struct topo_end){ new, 1 });
	}
	copy->changes->split += cables > 1;
	if (!cables)
		topo_add_node(&copy->builder, false, 1, node->description);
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

		topo_connect(&copy.builder, copy.links[i].end[0], copy.links[i].end[1],
			     (struct topo_rate){ port->width, port->lane_mbps });
	}
	free(copy.links);
	return topo_finish(&copy.builder, error);
}

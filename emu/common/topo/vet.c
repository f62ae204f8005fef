/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finds what a file says and the model cannot do, and warns once of each kind. */
#include "emu/common/topo/state.h"

enum end_kind {
	CABLED_ADAPTER_PORT,
	SWITCH_PORT_0,
	SPARE_ADAPTER_PORT,
	END_KINDS,
	NO_END
};

static enum end_kind kind_of(const struct topo_node *node, int number)
{
	if (node->is_switch)
		return number ? NO_END : SWITCH_PORT_0;
	return node->ports[number].link == TOPO_NO_LINK ? SPARE_ADAPTER_PORT : CABLED_ADAPTER_PORT;
}

static void vet_lid(struct topo_builder *builder, const struct topo_node *node,
		    struct topo_port *port, bool *taken)
{
	uint32_t lid = port->lid, count = node->is_switch ? 1 : 1U << port->lmc;

	port->lid_is_refused = true;
	if (lid >= LID16_MULTICAST_BASE) {
		topo_warn(builder, "LID %u of \"%s\" is above 49,151, so the port gets another",
			  lid, node->description);
	} else if (lid % count) {
		topo_warn(builder, "LID %u of \"%s\" does not fit LMC %u, so the port gets another",
			  lid, node->description, port->lmc);
	} else if (memchr(&taken[lid], true, count)) {
		topo_warn(builder, "LID %u of \"%s\" is already in use, so the port gets another",
			  lid, node->description);
	} else {
		port->lid_is_refused = false;
		memset(&taken[lid], true, count);
		if (node->is_switch && port->lmc)
			topo_warn(builder, "the switch \"%s\" starts with LMC 0, not %u",
				  node->description, port->lmc);
	}
}

/* Where two clash, a port that is in use wins. */
static void vet_lids(struct topo_builder *builder)
{
	bool *taken = xcalloc(LID16_MULTICAST_BASE, sizeof(*taken));

	for (enum end_kind kind = 0; kind < END_KINDS; kind++) {
		for (uint32_t i = 0; i < builder->topology->node_count; i++) {
			struct topo_node *node = topo_node(builder, i);

			builder->at = builder->node_places[i];
			for (int number = 0; number <= node->port_count; number++)
				if (node->ports[number].lid && kind_of(node, number) == kind)
					vet_lid(builder, node, &node->ports[number], taken);
		}
	}
	free(taken);
}

static uint8_t working_lanes(const struct topo_port *port)
{
	return port->state && port->state->working_lanes ? port->state->working_lanes : port->width;
}

/* A port of the model has one number of working lanes, for both directions. */
static void vet_link(struct topo_builder *builder, const struct topo_link *link)
{
	struct topo_port *a = topo_port_at(builder, link->end[0]),
			 *b = topo_port_at(builder, link->end[1]);
	uint8_t lanes = MIN(working_lanes(a), working_lanes(b));

	if (a->lane_mbps == TOPO_XDR)
		topo_warn(builder, "PortInfo has no code for XDR, so this link reads as NDR");
	if (lanes < a->width)
		topo_port_state(&a->state)->working_lanes =
			topo_port_state(&b->state)->working_lanes = lanes;
}

/* Routes that hold for some switches only would lead nowhere. */
static void vet_routes(struct topo_builder *builder)
{
	struct topology *topology = builder->topology;
	int lacking = -1;

	for (uint32_t i = 0; i < topology->node_count; i++) {
		if (topology->nodes[i].tables)
			topology->has_routes = true;
		else if (topology->nodes[i].is_switch && lacking < 0)
			lacking = i;
	}
	if (!topology->has_routes || lacking < 0)
		return;
	topology->has_routes = false;
	builder->at = builder->node_places[lacking];
	topo_warn(builder, "the file has no routes for \"%s\", so none of its routes are used",
		  topology->nodes[lacking].description);
}

static void vet_manager(struct topo_builder *builder)
{
	struct topo_end *end = &builder->topology->manager;

	if (end->node == TOPO_NO_NODE)
		return;

	const struct topo_node *node = topo_node(builder, end->node);

	if (topo_is_of_host(node) && end->port <= node->port_count &&
	    node->ports[end->port].link != TOPO_NO_LINK)
		return;
	builder->at = builder->manager_place;
	topo_warn(builder,
		  "the file's manager is on \"%s\", which is %s; ours runs on the first host",
		  node->description, topo_is_of_host(node) ? "not cabled there" : "no host");
	end->node = TOPO_NO_NODE;
}

void topo_vet(struct topo_builder *builder)
{
	vet_manager(builder);
	vet_lids(builder);
	for (uint32_t i = 0; i < builder->topology->link_count; i++) {
		builder->at = builder->link_places[i];
		vet_link(builder, &builder->topology->links[i]);
	}
	vet_routes(builder);
}

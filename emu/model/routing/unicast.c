/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Shortest paths, spread over equal ports. A switch that has no path keeps its old entry, so that
 * a packet is dropped, and counted, at the link that is down.
 */
#include "emu/model/fabric/restore.h"
#include "emu/model/routing/router.h"

#define MAX_LIDS_OF_PORT 128

/* The LIDs that end at one switch. */
struct destination {
	struct router *router;
	uint32_t root;
	uint32_t own_lid;
	unsigned int count;
	uint32_t lids[TOPO_MAX_PORTS * MAX_LIDS_OF_PORT];
};

static bool is_routable(const struct router *router, const struct port *port, uint32_t lid)
{
	if (router->keeps_file_routes && fabric_file_lid(port))
		return false;
	return lid && lid <= router->top_routed;
}

/* An adapter whose link is down counts too, so that its routes are right when it returns. */
static void gather_lids(struct destination *destination, struct node *sw)
{
	destination->count = 0;
	destination->own_lid =
		is_routable(destination->router, sw->ports, sw->ports->lid) ? sw->ports->lid : 0;
	if (destination->own_lid)
		sw->sw->lft[destination->own_lid] = 0;
	for_each_port(sw, port) {
		const struct port *peer = port->end->peer;

		if (!peer || node_is_switch(peer->node))
			continue;
		for (uint32_t lid = peer->lid;
		     port_has_lid(peer, lid) && is_routable(destination->router, peer, lid);
		     lid++) {
			destination->lids[destination->count++] = lid;
			sw->sw->lft[lid] = port->number;
		}
	}
}

/*
 * LIDs are dealt to the ports in turn. If every level of a tree began its deal at the same port, a
 * spine would be sent only the LIDs that it deals to one core; so the start moves with the distance.
 */
static void deal_lids(const struct destination *destination, uint32_t vertex)
{
	struct router *router = destination->router;
	const struct graph *graph = &router->graph;
	const uint8_t *ways = graph_ways(graph, vertex);
	unsigned int way_count = graph->way_count[vertex], count = destination->count;
	uint8_t *lft = graph->tables[vertex]->lft;
	uint32_t turn = destination->root * graph->distance[vertex];

	if (destination->own_lid)
		lft[destination->own_lid] = ways[destination->root % way_count];
	if (count < way_count) {
		turn = router->turns[vertex];
		router->turns[vertex] += count;
	}
	turn %= way_count;
	for (unsigned int i = 0; i < count; i++) {
		lft[destination->lids[i]] = ways[turn];
		turn = turn + 1 == way_count ? 0 : turn + 1;
	}
}

void unicast_survey(struct router *router)
{
	graph_survey(&router->graph);
	router->top_routed = router->top_lid;
	for (uint32_t vertex = 0; vertex < router->graph.count; vertex++) {
		struct switch_state *sw = router->graph.tables[vertex];

		switch_reserve_lft(sw, router->top_lid + 1);
		sw->lft_top = MAX(sw->lft_top, router->top_lid);
	}
}

bool unicast_step(struct router *router)
{
	struct graph *graph = &router->graph;
	struct destination destination;

	if (!graph->count)
		return false;
	if (!router->next_root)
		memset(router->turns, 0, graph->count * sizeof(*router->turns));
	destination.router = router;
	destination.root = router->next_root;
	gather_lids(&destination, graph->switches[destination.root]);
	graph_search(graph, destination.root);
	for (uint32_t vertex = 0; vertex < graph->count; vertex++)
		if (graph->way_count[vertex])
			deal_lids(&destination, vertex);
	router->next_root = destination.root + 1 < graph->count ? destination.root + 1 : 0;
	return router->next_root;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Shortest paths, spread over equal ports. A switch that has no path keeps its old entry, so that
 * a packet is dropped, and counted, at the link that is down.
 */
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

static bool is_routable(const struct router *router, uint32_t lid)
{
	return lid && lid <= router->top_routed;
}

static void gather_lids(struct destination *destination, struct node *sw)
{
	destination->count = 0;
	destination->own_lid =
		is_routable(destination->router, sw->ports->lid) ? sw->ports->lid : 0;
	if (destination->own_lid)
		sw->sw->lft[destination->own_lid] = 0;
	for_each_port(sw, port) {
		const struct port *peer = active_peer(port);

		if (!peer || node_is_switch(peer->node))
			continue;
		for (uint32_t lid = peer->lid;
		     port_has_lid(peer, lid) && is_routable(destination->router, lid); lid++) {
			destination->lids[destination->count++] = lid;
			sw->sw->lft[lid] = port->number;
		}
	}
}

/*
 * LIDs are dealt to the ports in turn. If every level of a tree began its deal at the same port, a
 * spine would be sent only the LIDs that it deals to one core; so the start moves with the distance.
 */
static void deal_lids(void *context, const struct visit *visit)
{
	const struct destination *destination = context;
	struct router *router = destination->router;
	uint8_t *lft = router->graph.switches[visit->vertex]->sw->lft;
	uint32_t turn = destination->root * router->graph.distance[visit->vertex];

	if (destination->own_lid)
		lft[destination->own_lid] = visit->ports[destination->root % visit->count];
	if (destination->count < visit->count) {
		turn = router->turns[visit->vertex];
		router->turns[visit->vertex] += destination->count;
	}
	turn %= visit->count;
	for (unsigned int i = 0, count = destination->count; i < count; i++) {
		lft[destination->lids[i]] = visit->ports[turn];
		turn = turn + 1 == visit->count ? 0 : turn + 1;
	}
}

void unicast_begin(struct router *router)
{
	graph_destroy(&router->graph);
	graph_build(&router->graph, router->fabric);
	free(router->turns);
	router->turns = xcalloc(router->graph.count, sizeof(*router->turns));
	router->next_root = 0;
	router->top_routed = router->top_lid;
	for (uint32_t vertex = 0; vertex < router->graph.count; vertex++) {
		struct switch_state *sw = router->graph.switches[vertex]->sw;

		switch_reserve_lft(sw, router->top_lid + 1);
		sw->lft_top = MAX(sw->lft_top, router->top_lid);
	}
}

bool unicast_step(struct router *router)
{
	if (router->next_root == router->graph.count)
		return false;

	struct destination destination;

	destination.router = router;
	destination.root = router->next_root++;
	gather_lids(&destination, router->graph.switches[destination.root]);
	graph_search(&router->graph, destination.root, deal_lids, &destination);
	return true;
}

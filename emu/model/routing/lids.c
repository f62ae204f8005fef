/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* LIDs: those of the topology file where they hold together, then adapters first, from 1. */
#include "emu/model/routing/router.h"

struct lid_pool {
	struct router *router;
	bool taken[LID16_MULTICAST_BASE];
	uint32_t next;
};

static void give(struct router *router, struct port *port, uint32_t lid, uint8_t lmc)
{
	port->lid = lid;
	port->lmc = lmc;
	router->top_lid = MAX(router->top_lid, lid + (1U << lmc) - 1);
	if (!port->number)
		router->switch_lids[fabric_node_index(port->node)] = lid;
	port_announce(port, PORT_EVENT_LID);
}

static void keep_lid_of_file(struct lid_pool *pool, struct port *port)
{
	const struct topo_node *node =
		&pool->router->fabric->topology->nodes[fabric_node_index(port->node)];
	uint32_t lid = node->ports[port->number].lid;
	uint8_t lmc = port->number ? node->ports[port->number].lmc : 0;
	uint32_t count = 1U << lmc;

	if (!lid || lid >= LID16_MULTICAST_BASE || lid % count ||
	    memchr(&pool->taken[lid], true, count))
		return;
	memset(&pool->taken[lid], true, count);
	give(pool->router, port, lid, lmc);
}

static void take_next_lid(struct lid_pool *pool, struct port *port)
{
	if (port->lid)
		return;
	while (pool->next < LID16_MULTICAST_BASE && pool->taken[pool->next])
		pool->next++;
	give(pool->router, port, pool->next++, 0);
}

static void for_each_end_port(struct lid_pool *pool,
			      void (*step)(struct lid_pool *pool, struct port *port))
{
	const struct fabric *fabric = pool->router->fabric;

	for (size_t i = 0; i < fabric->node_count; i++)
		for_each_port(fabric->nodes[i], port)
			if (!node_is_switch(port->node) && port->end->peer)
				step(pool, port);
	for (size_t i = 0; i < fabric->node_count; i++)
		if (node_is_switch(fabric->nodes[i]))
			step(pool, fabric->nodes[i]->ports);
}

bool lids_assign_all(struct router *router, bool extended)
{
	struct lid_pool *pool = xcalloc(1, sizeof(*pool));

	pool->router = router;
	pool->next = extended ? ROUTING_FIRST_EXTENDED_LID : 1;
	router->lid_limit = extended ? LID_MULTICAST_BASE : LID16_MULTICAST_BASE;
	if (!extended)
		for_each_end_port(pool, keep_lid_of_file);
	for_each_end_port(pool, take_next_lid);
	free(pool);
	return router->top_lid < router->lid_limit;
}

void lids_assign(struct router *router, struct port *port)
{
	uint32_t lid = router->switch_lids[fabric_node_index(port->node)] ?: router->top_lid + 1;

	if (!port->lid && lid < router->lid_limit)
		give(router, port, lid, 0);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* LIDs: those of the topology file where they hold together, then adapters first, from 1. */
#include "emu/common/topo/saved/format.h"
#include "emu/model/fabric/changes.h"
#include "emu/model/fabric/restore.h"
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
	port_announce(port, PORT_EVENT_LID);
}

/* The ports have the file's LIDs already. Extended LIDs take their place. */
static void take_in_lids_of_file(struct lid_pool *pool, bool extended)
{
	const struct fabric *fabric = pool->router->fabric;

	for (size_t i = 0; i < fabric->node_count; i++) {
		for_each_end_port(fabric->nodes[i], port) {
			if (extended || !fabric_file_lid(port)) {
				port->lid = port->lmc = 0;
				continue;
			}
			memset(&pool->taken[port->lid], true, 1U << port->lmc);
			give(pool->router, port, port->lid, port->lmc);
		}
	}
}

static uint32_t next_lid(struct lid_pool *pool)
{
	while (pool->next < LID16_MULTICAST_BASE && pool->taken[pool->next])
		pool->next++;
	return pool->next++;
}

static void take_next_lid(struct lid_pool *pool, struct port *port)
{
	if (!port->lid)
		give(pool->router, port, next_lid(pool), 0);
}

/* The parts of a fabric may see cables plugged in in different orders, and must still agree. */
static void reserve_for_uncabled(struct lid_pool *pool)
{
	const struct fabric *fabric = pool->router->fabric;

	for (size_t i = 0; i < fabric->node_count; i++)
		for_each_end_port(fabric->nodes[i], port)
			if (!port->lid && pool->next < pool->router->lid_limit)
				port->end->kept_lid = next_lid(pool);
}

static void visit_cabled_ports(struct lid_pool *pool,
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
	take_in_lids_of_file(pool, extended);
	visit_cabled_ports(pool, take_next_lid);
	reserve_for_uncabled(pool);
	router->next_extended_lid = extended ? pool->next : 0;
	free(pool);
	return router->top_lid < router->lid_limit;
}

static bool has_or_awaits(const struct port *port, uint32_t lid, uint8_t lmc)
{
	uint32_t own = port->lid ?: port->end->kept_lid;

	lmc = MAX(lmc, port->lid ? port->lmc : port->end->kept_lmc);
	return own && own >> lmc == lid >> lmc;
}

static const struct port *rival_for(const struct port *asker, uint32_t lid, uint8_t lmc)
{
	const struct fabric *fabric = fabric_of(asker->node);

	for (size_t i = 0; i < fabric->node_count; i++)
		for_each_end_port(fabric->nodes[i], port)
			if (port != asker && has_or_awaits(port, lid, lmc))
				return port;
	return NULL;
}

static void mark_taken(struct lid_pool *pool, uint32_t lid, uint8_t lmc)
{
	if (lid < LID16_MULTICAST_BASE)
		memset(&pool->taken[lid >> lmc << lmc], true, 1U << lmc);
}

static void take_in_lid(struct lid_pool *pool, struct port *port)
{
	struct router *router = pool->router;
	struct link_end *end = port->end;

	if (port->lid) {
		end->kept_lid = port->lid >> port->lmc << port->lmc;
		end->kept_lmc = port->lmc;
	}
	mark_taken(pool, end->kept_lid, end->kept_lmc);
	if (end->kept_lid >= ROUTING_FIRST_EXTENDED_LID && end->kept_lid < SAVED_LID_LIMIT)
		router->next_extended_lid =
			MAX(router->next_extended_lid, end->kept_lid + (1U << end->kept_lmc));
	else if (end->kept_lid >= LID16_MULTICAST_BASE)
		return;
	if (port->lid)
		router->top_lid = MAX(router->top_lid, port->lid | ((1U << port->lmc) - 1));
}

static void take_first_lid(struct lid_pool *pool, struct port *port)
{
	struct router *router = pool->router;

	if (port->end->kept_lid || port->state == PORT_DOWN || node_is_off(port->node))
		return;
	give(router, port, router->next_extended_lid ? router->next_extended_lid++ : next_lid(pool),
	     0);
	router->is_stale = true;
}

bool lids_adopt(struct router *router)
{
	struct lid_pool *pool = xcalloc(1, sizeof(*pool));

	pool->router = router;
	pool->next = 1;
	for (size_t i = 0; i < router->fabric->node_count; i++)
		for_each_end_port(router->fabric->nodes[i], port)
			take_in_lid(pool, port);
	router->lid_limit = router->next_extended_lid ? LID_MULTICAST_BASE : LID16_MULTICAST_BASE;
	visit_cabled_ports(pool, take_first_lid);
	free(pool);
	return router->top_lid < router->lid_limit;
}

static uint32_t unused_lid(struct router *router)
{
	if (router->next_extended_lid)
		return router->next_extended_lid++;

	struct lid_pool *pool = xcalloc(1, sizeof(*pool));

	for (size_t i = 0; i < router->fabric->node_count; i++) {
		for_each_end_port(router->fabric->nodes[i], port) {
			mark_taken(pool, port->lid, port->lmc);
			mark_taken(pool, port->end->kept_lid, port->end->kept_lmc);
		}
	}
	pool->next = 1;

	uint32_t lid = next_lid(pool);

	free(pool);
	return lid;
}

void lids_assign(struct router *router, struct port *port)
{
	uint32_t lid = port->end->kept_lid;
	uint8_t lmc = port->end->kept_lmc;

	if (port->lid)
		return;
	if (!lid || rival_for(port, lid, lmc)) {
		lid = unused_lid(router);
		lmc = 0;
	}
	if (lid >= router->lid_limit)
		return;
	give(router, port, lid, lmc);
	router->is_stale = true;
}

void lids_withdraw(struct router *router, struct port *port)
{
	uint32_t first = port->end->kept_lid, count = 1U << port->end->kept_lmc;

	port->end->kept_lid = port->end->kept_lmc = 0;
	for (uint32_t vertex = 0; first && !router->manager_count && vertex < router->graph.count;
	     vertex++) {
		struct switch_state *sw = router->graph.tables[vertex];

		if (first + count <= sw->lft_size)
			memset(&sw->lft[first], LFT_NO_ROUTE, count);
	}
}

const struct port *routing_set_lid(struct port *port, uint32_t lid)
{
	struct router *router = fabric_of(port->node)->router;
	struct port *peer = port->end->peer;

	if (router && !router->manager_count) {
		const struct port *rival = rival_for(port, lid, 0);

		if (rival)
			return rival;
		lids_withdraw(router, port);
		port->lmc = 0;
		if (peer && node_is_switch(peer->node) && port->state != PORT_DOWN) {
			peer->lid = lid;
			peer->lmc = 0;
		}
		router->is_stale = true;
		model_defer(&router->fabric->model, &router->sweep);
	}
	port->lid = lid;
	port_announce(port, PORT_EVENT_LID);
	port_announce(port, PORT_EVENT_GID);
	return NULL;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Brings a fabric up, and keeps it up as links come and go. */
#include "emu/common/topo/saved/format.h"
#include "emu/model/routing/router.h"

#define MAX_TABLE_BYTES (UINT64_C(2) << 30)
/* A survey costs as much as many steps, and a flapping link asks for one before each. */
#define STEPS_PER_SURVEY 64

static void set_sm_lid(struct port *port, uint32_t lid)
{
	port->sm_lid = lid;
	port_announce(port, PORT_EVENT_SM);
}

/* Tells every end port in the plane of `first` that the manager is there. */
static void spread_sm_lid(struct port *first, struct port **stack)
{
	size_t depth = 0;

	set_sm_lid(first, first->lid);
	stack[depth++] = first;
	while (depth) {
		struct port *from = stack[--depth];

		for_each_port(from->node, port) {
			struct port *peer = end_port(port) == from ? port->end->peer : NULL;

			if (peer && !end_port(peer)->sm_lid) {
				set_sm_lid(end_port(peer), first->lid);
				stack[depth++] = end_port(peer);
			}
		}
	}
}

static void place_manager(struct router *router, struct port *port, struct port **stack)
{
	if (!port->lid || port->sm_lid || !port->end->peer)
		return;
	router->sm_lid = router->sm_lid ?: port->lid;
	spread_sm_lid(port, stack);
}

/* Where the file has the manager, or else at the first host of each plane. */
static void assign_sm_lids(struct router *router)
{
	const struct fabric *fabric = router->fabric;
	const struct topology *topology = fabric->topology;
	struct port **stack = xcalloc(2 * topology->link_count + 1, sizeof(*stack));
	struct topo_end own = topology->manager;

	if (own.node != TOPO_NO_NODE)
		place_manager(router, &fabric->nodes[own.node]->ports[own.port], stack);
	for (uint32_t i = 0; i < topology->host_count; i++)
		for (uint32_t unit = 0; unit < topology->hosts[i].adapter_count; unit++)
			for_each_port(fabric->nodes[topology->hosts[i].adapters[unit]], port)
				place_manager(router, port, stack);
	free(stack);
}

static void activate(struct port *port)
{
	if (port->state == PORT_INIT)
		port_set_state(port, PORT_ARMED);
	if (port->state == PORT_ARMED)
		port_set_state(port, PORT_ACTIVE);
}

/* Does for one end of a link what a manager's sweep would. */
static void configure(struct router *router, struct port *port)
{
	struct port *own = end_port(port), *peer = port->end->peer;

	if (port->state == PORT_DOWN || !peer)
		return;
	lids_assign(router, own);
	lids_assign(router, end_port(peer));
	if (!own->sm_lid)
		set_sm_lid(own, end_port(peer)->sm_lid ?: router->sm_lid);
	if (node_is_switch(port->node)) {
		/* opafm quarantines an adapter whose LID the switch port does not hold. */
		port->lid = node_is_switch(peer->node) ? 0 : peer->lid;
		port->lmc = node_is_switch(peer->node) ? 0 : peer->lmc;
	}
	activate(own);
	activate(port);
}

static bool joins_switches(const struct port *port)
{
	const struct port *peer = port->end->peer;

	return node_is_switch(port->node) && (!peer || node_is_switch(peer->node));
}

/* An adapter that returns to the same port finds its routes still there. */
static bool needs_routes(const struct port *port)
{
	const struct port *peer = active_peer(port);

	if (!peer || !node_is_switch(port->node))
		return false;
	return joins_switches(port) || switch_lookup(port->node->sw, peer->lid) != port->number;
}

static void take_in_links(struct router *router)
{
	for (size_t i = 0; i < router->fabric->node_count; i++) {
		if (!router->has_trained[i])
			continue;
		router->has_trained[i] = false;
		for_each_port(router->fabric->nodes[i], port) {
			if (port->state == PORT_DOWN || port->state == PORT_ACTIVE)
				continue;
			configure(router, port);
			router->is_stale |= needs_routes(port);
		}
	}
	router->has_news = false;
}

/*
 * Routes one switch's LIDs at a time, so that a large fabric goes on serving in between. A change
 * does not restart the round, or a flapping link would keep the last switches from their turn. A
 * whole round follows instead, so that the tables depend on the links alone, alike in every part.
 */
static void sweep(struct work *work)
{
	struct router *router = container_of(work, struct router, sweep);

	if (router->manager_count)
		return;
	if (router->has_news)
		take_in_links(router);
	if (router->is_stale && router->next_root % STEPS_PER_SURVEY == 0) {
		unicast_survey(router);
		router->is_stale = false;
		router->owes_round = true;
	}
	if (!router->next_root) {
		if (!router->owes_round)
			return;
		router->owes_round = false;
	}
	if (!unicast_step(router))
		multicast_route_all(router);
	model_defer(&router->fabric->model, work);
}

/* Once the last manager has gone, whatever it left undone is taken up. */
static void note_manager(struct router *router, struct port *port)
{
	size_t before = router->manager_count;

	for (size_t i = router->manager_count; i--;)
		if (router->managers[i] == port)
			router->managers[i] = router->managers[--router->manager_count];
	if (port->capabilities & PORT_CAP_IS_SM)
		APPEND(router->managers, router->manager_count, port);
	if (before && !router->manager_count)
		model_defer(&router->fabric->model, &router->sweep);
}

static void note_lid(struct router *router, struct port *port)
{
	if (!port->lid || port != end_port(port))
		return;
	port->end->kept_lid = port->lid >> port->lmc << port->lmc;
	port->end->kept_lmc = port->lmc;
	if (port->lid < LID16_MULTICAST_BASE)
		router->top_lid = MAX(router->top_lid, port->lid | ((1U << port->lmc) - 1));
}

static void hear(struct port_listener *listener, struct port *port, enum port_event event)
{
	struct router *router = container_of(listener, struct router, listener);

	if (event == PORT_EVENT_OTHER)
		note_manager(router, port);
	else if (event == PORT_EVENT_LID)
		note_lid(router, port);
	if (event == PORT_EVENT_LINK_UP)
		router->has_trained[fabric_node_index(port->node)] = router->has_news = true;
	else if (event == PORT_EVENT_DOWN && port->number && joins_switches(port))
		router->is_stale = true;
	else
		return;
	model_defer(&router->fabric->model, &router->sweep);
}

static void hear_node(struct node_listener *listener, struct node *node, enum node_event event)
{
	struct router *router = container_of(listener, struct router, node_listener);
	const struct fabric *fabric = router->fabric;

	if (event == NODE_REMOVED)
		for_each_end_port(node, port)
			lids_withdraw(router, port);
	if (event != NODE_ADDED)
		return;
	router->has_trained = xreallocarray(router->has_trained, fabric->node_count, sizeof(bool));
	router->has_trained[fabric_node_index(node)] = false;
	if (!node_is_switch(node))
		return;
	router->turns = xreallocarray(router->turns, fabric->switch_count, sizeof(uint32_t));
	router->turns[fabric->switch_count - 1] = 0;
	/* A round may be under way, and goes on: the other switches keep their vertices. */
	switch_reserve_lft(node->sw, router->top_routed + 1);
	graph_destroy(&router->graph);
	router->graph = (struct graph){ 0 };
	graph_init(&router->graph, fabric);
	graph_survey(&router->graph);
}

void routing_destroy(struct fabric *fabric)
{
	struct router *router = fabric->router;

	if (!router)
		return;
	fabric->router = NULL;
	LIST_REMOVE(&router->listener, link);
	LIST_REMOVE(&router->node_listener, link);
	model_cancel(&router->fabric->model, &router->sweep);
	multicast_destroy(router);
	graph_destroy(&router->graph);
	free(router->turns);
	free(router->has_trained);
	free(router->managers);
	free(router);
}

bool routing_is_behind(const struct fabric *fabric)
{
	const struct router *router = fabric->router;

	return router && !router->manager_count &&
	       (router->is_stale || router->owes_round || router->next_root);
}

/* As when a manager has gone: a saved fabric stays as it is, but for what was left undone. */
static void adopt(struct router *router)
{
	const struct fabric *fabric = router->fabric;

	for (size_t i = 0; i < fabric->node_count; i++)
		for_each_end_port(fabric->nodes[i], port)
			router->sm_lid = router->sm_lid ?: port->sm_lid;
	if (!router->sm_lid)
		assign_sm_lids(router);
	memset(router->has_trained, true, fabric->node_count);
	take_in_links(router);
	unicast_survey(router);
	while ((router->is_stale || fabric->topology->saved->header.reroute) &&
	       unicast_step(router))
		continue;
	router->is_stale = false;
}

const char *routing_install(struct fabric *fabric, bool extended_lids)
{
	struct router *router = xcalloc(1, sizeof(*router));

	router->fabric = fabric;
	router->has_trained = xcalloc(fabric->node_count, sizeof(*router->has_trained));
	router->turns = xcalloc(fabric->switch_count, sizeof(*router->turns));
	graph_init(&router->graph, fabric);
	router->sweep.run = sweep;
	router->listener.notify = hear;
	router->node_listener.notify = hear_node;
	fabric->router = router;
	LIST_INSERT_HEAD(&fabric->model.listeners, &router->listener, link);
	LIST_INSERT_HEAD(&fabric->node_listeners, &router->node_listener, link);

	if (!(fabric->topology->saved ? lids_adopt(router) :
					lids_assign_all(router, extended_lids)))
		return "the fabric needs more than 49,151 LIDs: add --extended-lids";
	if ((uint64_t)fabric->switch_count * router->top_lid > MAX_TABLE_BYTES)
		return "the forwarding tables would take more than 2 GiB: use fewer switches, or --sm none";
	if (fabric->topology->saved) {
		adopt(router);
		return NULL;
	}
	assign_sm_lids(router);
	for (size_t i = 0; i < fabric->node_count; i++)
		for_each_port(fabric->nodes[i], port)
			configure(router, port);
	router->keeps_file_routes = fabric->topology->has_routes && !extended_lids;
	unicast_survey(router);
	while (unicast_step(router))
		continue;
	router->keeps_file_routes = false;
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/fabric/changes.h"

#include "mad/sma/trap.h"

static void announce(struct node *node, enum node_event event)
{
	struct node_listener *listener;

	LIST_FOREACH(listener, &fabric_of(node)->node_listeners, link)
		listener->notify(listener, node, event);
}

struct node *fabric_add_node(struct fabric *fabric, bool is_switch, const char *name,
			     unsigned long port_count, char **error)
{
	if (topology_add_node(fabric->topology, is_switch, name, port_count, error) < 0)
		return NULL;
	fabric->nodes = xreallocarray(fabric->nodes, fabric->node_count + 1, sizeof(struct node *));

	struct node *node = fabric_build_node(fabric);

	announce(node, NODE_ADDED);
	return node;
}

static void for_whole_machine(struct node *node, void (*change)(struct node *node))
{
	const struct fabric *fabric = fabric_of(node);

	if (!topo_is_of_host(node_plan(node))) {
		change(node);
		return;
	}

	const struct topo_host *host = &fabric->topology->hosts[node_plan(node)->host];

	for (uint32_t unit = 0; unit < host->adapter_count; unit++)
		change(fabric->nodes[host->adapters[unit]]);
}

static void hold_links(struct node *node, enum link_hold hold)
{
	if (!node_is_switch(node) && !adapter_is_absent(&node->ports[1]))
		node_announce_removal(node);
	for_each_port(node, port)
		link_hold(port, hold);
}

static void release_links(struct node *node, enum link_hold hold)
{
	for_each_port(node, port)
		link_release(port, hold);
}

static void power_off(struct node *node)
{
	if (node_is_off(node))
		return;
	hold_links(node, HOLD_POWERED_OFF);
	release_links(node, HOLD_DISABLED);
	node_reset(node);
	for_each_end_port(node, port) {
		port_announce(port, PORT_EVENT_LID);
		port_announce(port, PORT_EVENT_PKEYS);
	}
	announce(node, NODE_CHANGED);
}

static void power_on(struct node *node)
{
	if (!node_is_off(node))
		return;
	release_links(node, HOLD_POWERED_OFF);
	announce(node, NODE_CHANGED);
}

void fabric_set_power(struct node *node, bool on)
{
	for_whole_machine(node, on ? power_on : power_off);
}

void fabric_set_driver(struct node *node, bool loaded)
{
	if (loaded == !(node->ports[1].end->holds & HOLD_NO_DRIVER))
		return;
	(loaded ? release_links : hold_links)(node, HOLD_NO_DRIVER);
	announce(node, NODE_CHANGED);
}

static void forget_cable(struct port *port)
{
	free(port->cable_info);
	port->cable_info = NULL;
	port->link_quality = LINK_QUALITY_BEST;
	port_limit_lanes(port, 0);
	link_release(port, HOLD_UNPLUGGED);
}

void fabric_remove_cable(struct port *port)
{
	struct port *peer = port->end->peer;

	if (!peer)
		return;
	link_disconnect(port);
	forget_cable(port);
	forget_cable(peer);
}

static void remove_node(struct node *node)
{
	power_off(node);
	for_each_port(node, port)
		fabric_remove_cable(port);
	topology_remove_node(fabric_of(node)->topology, fabric_node_index(node));
	announce(node, NODE_REMOVED);
}

void fabric_remove_node(struct node *node)
{
	for_whole_machine(node, remove_node);
}

char *fabric_set_description(struct node *node, const char *description)
{
	char *error = topology_set_description(fabric_of(node)->topology, fabric_node_index(node),
					       description);

	if (error)
		return error;
	snprintf(node->description, sizeof(node->description), "%s", description);
	for_each_end_port(node, port)
		trap_description_change(port);
	announce(node, NODE_CHANGED);
	return NULL;
}

char *fabric_set_guid(struct node *node, uint64_t guid)
{
	struct topology *topology = fabric_of(node)->topology;
	const struct topo_node *plan = node_plan(node);
	char *error = topology_set_guid(topology, fabric_node_index(node), guid);
	bool was_off = node_is_off(node);

	if (error)
		return error;
	power_off(node);
	node->guid = plan->guid;
	node->system_guid = plan->system_guid;
	for (int number = 0; number <= node->port_count; number++)
		node->ports[number].guid = plan->ports[number].guid;
	announce(node, NODE_CHANGED);
	if (!was_off)
		power_on(node);
	return NULL;
}

uint32_t fabric_plane_count(const struct fabric *fabric)
{
	struct node **stack = xcalloc(fabric->node_count, sizeof(struct node *));
	bool *seen = xcalloc(fabric->node_count, sizeof(*seen));
	uint32_t planes = 0;

	for (size_t i = 0, depth = 0; i < fabric->node_count; i++) {
		if (seen[i] || node_is_removed(fabric->nodes[i]))
			continue;
		planes++;
		seen[i] = true;
		stack[depth++] = fabric->nodes[i];
		while (depth) {
			struct node *node = stack[--depth];

			for_each_port(node, port) {
				struct node *next = port->end->peer ? port->end->peer->node : node;

				if (!seen[fabric_node_index(next)])
					stack[depth++] = next;
				seen[fabric_node_index(next)] = true;
			}
		}
	}
	free(stack);
	free(seen);
	return planes;
}

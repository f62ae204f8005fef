// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Building a fabric from a topology. */
#include "emu/model/fabric/fabric.h"
#include "emu/model/fabric/copies.h"
#include "emu/model/fabric/forward.h"
#include "emu/model/fabric/restore.h"
#include "emu/model/routing/routing.h"
#include "emu/model/saved/saved.h"
#include "mad/core/agent.h"

static const struct port_ops adapter_ops = { hfi_send_mad,    link_request,
					     routing_resolve, routing_join,
					     routing_leave,   .counter_cleared = hfi_log_cleared };
static const struct port_ops switch_ops = { switch_send_mad, link_request, routing_resolve,
					    routing_join, routing_leave };

static struct node *node_new(struct fabric *fabric, uint32_t index)
{
	const struct topo_node *plan = &fabric->topology->nodes[index];
	struct hfi *hfi = plan->is_switch ? NULL : xcalloc(1, sizeof(*hfi));
	struct node *node = hfi ? &hfi->node : xcalloc(1, sizeof(*node));

	node->model = &fabric->model;
	node->ops = hfi ? &adapter_ops : &switch_ops;
	node->task = (struct trace_task){ fabric->writer, index + 1 };
	node->name = topology_node_name(fabric->topology, index);
	node->type = !hfi ? NODE_SWITCH : plan->role == TOPO_ROUTER ? NODE_ROUTER : NODE_ADAPTER;
	node->port_count = plan->port_count;
	node->unit = plan->unit;
	node->enhanced_port0 = plan->enhanced_port0;
	node->device_id = plan->device_id;
	node->vendor_id = plan->vendor_id;
	node->guid = plan->guid;
	node->system_guid = plan->system_guid;
	memcpy(node->description, plan->description, NODE_DESCRIPTION_SIZE);
	node_init(node);
	if (hfi) {
		hfi_init(hfi, &fabric->adapters);
		kernel_attach(hfi, &fabric->kernels);
	}
	return node;
}

static void describe_ports(struct node *node, const struct topo_node *plan)
{
	struct link_end *ends = xcalloc(node->port_count + 1, sizeof(*ends));

	for (unsigned int number = 0; number <= node->port_count; number++) {
		const struct topo_port *planned = &plan->ports[number];
		struct port *port = &node->ports[number];

		port->end = ends++;
		port->guid = planned->guid;
		port->supported = (struct link_rate){ planned->lane_mbps, planned->width };
	}
}

struct node *fabric_build_node(struct fabric *fabric)
{
	struct node *node = node_new(fabric, fabric->node_count);

	describe_ports(node, &fabric->topology->nodes[fabric->node_count]);
	fabric->switch_count += node_is_switch(node);
	return fabric->nodes[fabric->node_count++] = node;
}

static struct port *port_at(const struct fabric *fabric, struct topo_end end)
{
	return &fabric->nodes[end.node]->ports[end.port];
}

struct fabric *fabric_new(struct topology *topology, const struct model_options *options,
			  struct trace_writer *writer)
{
	struct fabric *fabric = xcalloc(1, sizeof(*fabric));

	model_init(&fabric->model, options);
	fabric->topology = topology;
	fabric->adapters.transmit = link_transmit;
	fabric->writer = writer;
	fabric->nodes = xcalloc(topology->node_count, sizeof(*fabric->nodes));
	while (fabric->node_count < topology->node_count)
		fabric_build_node(fabric);
	for (uint32_t i = 0; i < topology->link_count; i++)
		link_connect(port_at(fabric, topology->links[i].end[0]),
			     port_at(fabric, topology->links[i].end[1]));
	fabric_restore(fabric);
	if (topology->saved)
		saved_restore(fabric);
	return fabric;
}

/* What stops may still send, so no node goes until all have stopped. */
void fabric_free(struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->node_count; i++) {
		if (!node_is_switch(fabric->nodes[i]))
			hfi_detach(hfi_of(fabric->nodes[i]));
		for_each_port(fabric->nodes[i], port)
			mad_port_destroy(port);
	}
	routing_destroy(fabric);
	for (size_t i = 0; i < fabric->node_count; i++) {
		struct link_end *ends = fabric->nodes[i]->ports->end;

		node_destroy(fabric->nodes[i]);
		free(ends);
		free(fabric->nodes[i]);
	}
	copies_free(fabric);
	kernel_shared_destroy(&fabric->kernels);
	model_destroy(&fabric->model);
	free(fabric->nodes);
	free(fabric);
}

struct port *first_cabled_port(const struct node *node)
{
	for_each_port(node, port)
		if (port->end->peer)
			return port;
	return NULL;
}

struct port *host_cabled_port(const struct fabric *fabric, uint32_t host)
{
	const struct topo_host *plan = &fabric->topology->hosts[host];
	struct port *port = NULL;

	for (uint32_t unit = 0; !port && unit < plan->adapter_count; unit++)
		port = first_cabled_port(fabric->nodes[plan->adapters[unit]]);
	return port;
}

/* Adds the switch at the far end of a link that is up, unless it has been seen. */
static void reach(const struct port *port, bool *seen, struct node ***end)
{
	struct node *far =
		port->end->peer && port->state != PORT_DOWN ? port->end->peer->node : NULL;

	if (far && node_is_switch(far) && !seen[fabric_node_index(far)]) {
		seen[fabric_node_index(far)] = true;
		*(*end)++ = far;
	}
}

struct node **switches_reached_from(const struct port *port)
{
	const struct fabric *fabric = fabric_of(port->node);
	struct node **switches = xcalloc(fabric->switch_count + 1, sizeof(*switches));
	struct node **end = switches;
	bool *seen = xcalloc(fabric->node_count, sizeof(*seen));

	reach(port, seen, &end);
	for (struct node **next = switches; *next; next++)
		for_each_port(*next, onward)
			reach(onward, seen, &end);
	free(seen);
	return switches;
}

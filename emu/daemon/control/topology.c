/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The request by which the topo commands read the running fabric. */
#include "emu/common/topo/builder.h"
#include "emu/common/topo/write.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"

static void copy_node(struct topo_builder *builder, const struct topo_node *plan,
		      const struct node *node)
{
	struct topo_node *copy =
		topo_node(builder, topo_add_node(builder, plan->is_switch, plan->port_count,
						 plan->description));
	struct topo_port *ports = copy->ports;

	*copy = *plan;
	copy->ports = ports;
	copy->tables = NULL;
	copy->name = plan->name ? xstrdup(plan->name) : NULL;
	for (int number = 0; number <= plan->port_count; number++) {
		ports[number].guid = plan->ports[number].guid;
		ports[number].lid = lid_to_24(node->ports[number].lid);
		ports[number].lmc = node->ports[number].lmc;
	}
}

static struct topo_end end_of(const uint32_t *copy_of, const struct port *port)
{
	return (struct topo_end){ copy_of[fabric_node_index(port->node)], port->number };
}

static bool is_pulled(const struct port *port)
{
	return (port->end->holds | port->end->peer->end->holds) & HOLD_UNPLUGGED;
}

/* The fabric's topology with the cables, rates and LIDs that it has now. */
static struct topology *present_topology(const struct fabric *fabric, bool with_pulled,
					 char **error)
{
	uint32_t *copy_of = xcalloc(fabric->node_count, sizeof(*copy_of));
	struct topo_builder builder;

	topo_begin(&builder, "the running fabric");
	for (size_t i = 0; i < fabric->node_count; i++) {
		copy_of[i] = builder.topology->node_count;
		if (i == fabric->topology->initiator && !node_is_removed(fabric->nodes[i]))
			builder.topology->initiator = copy_of[i];
		if (!node_is_removed(fabric->nodes[i]))
			copy_node(&builder, &fabric->topology->nodes[i], fabric->nodes[i]);
	}
	for (size_t i = 0; i < fabric->node_count; i++) {
		for_each_port(fabric->nodes[i], port) {
			struct link_rate rate =
				port->state == PORT_DOWN ? port->supported : port->active;

			if (port->end->peer && (with_pulled || !is_pulled(port)))
				topo_connect(&builder, end_of(copy_of, port),
					     end_of(copy_of, port->end->peer),
					     (struct topo_rate){ rate.lanes, rate.lane_mbps });
		}
	}
	free(copy_of);
	return topo_finish(&builder, error);
}

static void write_name_map(FILE *out, const struct topology *topology)
{
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (topology->nodes[i].name)
			fprintf(out, "0x%016jx \"%s\"\n", (uintmax_t)topology->nodes[i].guid,
				topology->nodes[i].name);
}

static void add_written(struct request *request, const char *key, const struct topology *topology,
			void (*write)(FILE *out, const struct topology *topology))
{
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	write(out, topology);
	fclose(out);
	json_object_object_add(request->result, key, json_object_new_string(text));
	free(text);
}

static void handle_topology(struct request *request)
{
	char *error;
	struct topology *topology =
		present_topology(request->daemon->fabric, request_flag(request, "pulled"), &error);

	if (!topology) {
		request_refuse(request, "%s", error);
		free(error);
		return;
	}
	request->result = json_object_new_object();
	add_written(request, "text", topology, topo_write_ibnetdiscover);
	add_written(request, "names", topology, write_name_map);
	topology_free(topology);
}

REGISTER(control_commands, struct control_command, topology) = { "topology", handle_topology };

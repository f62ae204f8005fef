/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The requests behind `softhfi path`, `top`, `wait` and the topo commands on a running fabric. */
#include "emu/common/topo/builder.h"
#include "emu/common/topo/write.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fault/path.h"

static uint64_t optional_number(struct request *request, const char *key, uint64_t max)
{
	uint64_t value = 0;

	if (request_has(request, key))
		request_number(request, key, max, &value);
	return value;
}

static void describe_path(struct request *request, const struct path *path)
{
	result_number(request, "status", path->verdict);
	result_bool(request, "arrives", path->verdict == PATH_ARRIVES);
	result_number(request, "slid", path->slid);
	result_number(request, "dlid", path->dlid);
	result_number(request, "pkey", path->pkey);

	struct json_object *hops = row_array(request->result, "hops");
	struct json_object *faults = row_array(request->result, "faults");

	for (size_t i = 0; i < path->hop_count; i++) {
		const struct path_hop *hop = &path->hops[i];
		struct json_object *row = row_new(hops);

		row_number(row, "hop", i + 1);
		row_port(row, "from", hop->out);
		row_port(row, "to", hop->in);
		row_number(row, "vl", hop->vl);
		row_text(row, "link", "%ux%s", hop->out->active.lanes,
			 topo_speed_text(hop->out->active.lane_mbps));
	}
	for (size_t i = 0; i < path->fault_count; i++) {
		struct json_object *row = row_new(faults);

		row_number(row, "id", path->faults[i]->id);
		row_text(row, "kind", "%s", fault_kind_name(path->faults[i]->spec.kind));
		row_port(row, "target", path->faults[i]->port);
		row_text(row, "settings", "%s", path->faults[i]->text);
	}
	if (path->stop) {
		row_port(request->result, "stop", path->stop);
		result_text(request, "reason", "%s", path->reason);
		result_text(request, "explanation", "%s", path->explanation);
	}
}

static void handle_path(struct request *request)
{
	struct path_query query = {
		.from = request_end_port(request, "from"),
		.to = request_end_port(request, "to"),
		.payload_length = optional_number(request, "size", UINT32_MAX),
		.pkey = optional_number(request, "pkey", UINT16_MAX),
		.sl = optional_number(request, "sl", SC_COUNT - 1),
	};
	struct path path;

	if (request->error)
		return;
	path_walk(&path, request->daemon->faults, &query);
	describe_path(request, &path);
	path_destroy(&path);
}

REGISTER(control_commands, struct control_command, path) = { "path", handle_path };

/* The counters from this one on tell of trouble. */
#define FIRST_ERROR_COUNTER COUNTER_xmit_discards

static void describe_trouble(struct json_object *row, const struct port *port)
{
	enum counter worst = FIRST_ERROR_COUNTER;
	uint64_t errors = 0;

	for (enum counter counter = worst; counter < COUNTER_COUNT; counter++) {
		if (__builtin_add_overflow(errors, port_counter(port, counter), &errors))
			errors = UINT64_MAX;
		if (port_counter(port, counter) > port_counter(port, worst))
			worst = counter;
	}
	row_number(row, "errors", errors);
	if (port->state != PORT_DOWN && port->active.lanes < port->supported.lanes)
		row_text(row, "trouble", "width %ux", port->active.lanes);
	else if (port->link_quality < LINK_QUALITY_BEST)
		row_text(row, "trouble", "quality %u", port->link_quality);
	else if (errors)
		row_text(row, "trouble", "%s %ju", counter_names[worst],
			 (uintmax_t)port_counter(port, worst));
	else if (port->end->filter)
		row_text(row, "trouble", "fault");
}

static void describe_port(struct json_object *row, const struct port *port)
{
	row_port(row, "name", port);
	if (port->end->peer) {
		row_port(row, "peer", port->end->peer);
		row_number(row, "peer_node", fabric_node_index(port->end->peer->node));
		row_number(row, "peer_port", port->end->peer->number);
		row_bool(row, "first_end", is_first_end(port, port->end->peer));
	}
	row_number(row, "node", fabric_node_index(port->node));
	row_text(row, "guid", "0x%016jx", (uintmax_t)port->node->guid);
	row_number(row, "port", port->number);
	row_text(row, "state", "%s", port_state_name(port));
	for (enum counter counter = 0; counter <= COUNTER_rcv_packets; counter++)
		row_number(row, counter_names[counter], port_counter(port, counter));
	row_number(row, "xmit_wait", port_counter(port, COUNTER_xmit_wait));
	describe_trouble(row, port);
}

static bool is_quiet_and_well(const struct port *port)
{
	return !port->counters && port->state == PORT_ACTIVE && !port->end->filter &&
	       port->active.lanes == port->supported.lanes &&
	       port->link_quality == LINK_QUALITY_BEST;
}

/* In order of node and port. Most ports of a large fabric have nothing to say, and are left out. */
static bool list_next_ports(struct request *request)
{
	const struct fabric *fabric = request->daemon->fabric;

	if (request->steps >= fabric->node_count)
		return false;
	for_each_port(fabric->nodes[request->steps], port)
		if (port->end->peer && !is_quiet_and_well(port))
			describe_port(row_new(request->result), port);
	return true;
}

static void handle_ports(struct request *request)
{
	request->result = json_object_new_array();
	request->step = list_next_ports;
}

REGISTER(control_commands, struct control_command, ports) = { "ports", handle_ports };

static void handle_port(struct request *request)
{
	const struct port *port = request_port(request, "port");

	if (!port)
		return;
	request->result = json_object_new_object();
	describe_port(request->result, port);

	struct json_object *counters = json_object_new_object();

	json_object_object_add(request->result, "counters", counters);
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		row_number(counters, counter_names[counter], port_counter(port, counter));
}

REGISTER(control_commands, struct control_command, port) = { "port", handle_port };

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

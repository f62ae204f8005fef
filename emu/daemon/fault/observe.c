/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The requests behind `softhfi path`, `top` and `wait`. */
#include "emu/common/topo/rate.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/daemon/fault/follow.h"

static uint64_t optional_number(struct request *request, const char *key, uint64_t max)
{
	uint64_t value = 0;

	if (request_has(request, key))
		request_number(request, key, max, &value);
	return value;
}

static void describe_path(struct request *request, const struct path *path, const struct path *back)
{
	result_number(request, "status", path->verdict);
	result_bool(request, "arrives", path->verdict == PATH_ARRIVES);
	result_number(request, "slid", path->walk.label.slid);
	result_number(request, "dlid", path->walk.label.dlid);
	result_number(request, "pkey", path->walk.label.pkey);

	struct json_object *hops = row_array(request->result, "hops");
	struct json_object *faults = row_array(request->result, "faults");

	for (size_t i = 0; i < path->hop_count; i++) {
		const struct path_hop *hop = &path->hops[i];
		struct json_object *row = row_new(hops);

		row_number(row, "hop", i + 1);
		row_port(row, "from", hop->out);
		row_port(row, "to", hop->in);
		row_number(row, "vl", hop->vl);
		row_text(row, "link", "%ux%s", hop->rate.lanes,
			 topo_speed_text(hop->rate.lane_mbps));
	}
	for (const struct path_fault *fault = path->faults; fault; fault = fault->hh.next) {
		struct json_object *row = row_new(faults);

		row_number(row, "id", fault->key.id);
		row_text(row, "kind", "%s", fault_kind_name(fault->kind));
		row_port(row, "target", fault->key.port);
		row_text(row, "settings", "%s", fault->text);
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
		.from = request_any_end_port(request, "from"),
		.to = request_any_end_port(request, "to"),
		.payload_length = optional_number(request, "size", UINT32_MAX),
		.pkey = optional_number(request, "pkey", UINT16_MAX),
		.sl = optional_number(request, "sl", SC_COUNT - 1),
	};

	if (!request->error)
		follow_path(request, &query, false, describe_path);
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

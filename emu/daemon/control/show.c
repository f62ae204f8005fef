// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The request behind `softhfi show`, and the tables of nodes, links, counters and agents. */
#include "emu/common/topo/rate.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"

#include "mad/core/agent.h"

struct table {
	const struct control_table *kind;
	struct json_object *rows;
	struct json_object *row;
	const struct node *node;
	bool for_reading; /* it will be printed as columns */
	bool one_node; /* the user named it */
	size_t index; /* of the node */
	size_t first,
		resume; /* the entries at which this slice and the next start; 0 for no next */
	void *memory;
};

size_t table_slice(struct table *table, size_t count, size_t most, size_t *first)
{
	size_t end = MIN(count, table->first + most);

	*first = table->first;
	table->resume = end < count ? end : 0;
	return end;
}

void **table_memory(struct table *table)
{
	return &table->memory;
}

void table_row(struct table *table)
{
	table->row = row_new(table->rows);
	if (table->node)
		table_text(table, "node", "%s", table->node->name);
}

void table_text(struct table *table, const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	row_vtext(table->row, key, format, arguments);
	va_end(arguments);
}

void table_number(struct table *table, const char *key, uint64_t value)
{
	row_number(table->row, key, value);
}

void table_bool(struct table *table, const char *key, bool value)
{
	row_bool(table->row, key, value);
}

static const struct control_table *find_table(struct request *request)
{
	const char *name = request_string(request, "table");
	char known[256] = "";

	if (!name)
		return NULL;
	FOR_EACH_REGISTERED(control_tables, struct control_table, kind) {
		size_t used = strlen(known);

		if (!strcmp(kind->name, name))
			return kind;
		snprintf(known + used, sizeof(known) - used, "%s%s", used ? ", " : "", kind->name);
	}
	request_invalid(request, "there is no table '%s'; show one of: %s", name, known);
	return NULL;
}

static bool list_next_node(struct request *request)
{
	struct daemon *daemon = request->daemon;
	struct table *table = request->state;

	if (table->index >= daemon->fabric->node_count)
		return false;
	table->node = daemon->fabric->nodes[table->index];
	table->first = table->resume;
	table->resume = 0;
	if (!daemon_foreign_node(daemon, table->index) && !node_is_removed(table->node))
		table->kind->list(table, daemon, daemon->fabric->nodes[table->index]);
	table->index += !table->resume;
	return table->resume || !table->one_node;
}

static void release_table(struct request *request)
{
	free(*table_memory(request->state));
}

static void handle_show(struct request *request)
{
	struct daemon *daemon = request->daemon;
	const struct control_table *kind = find_table(request);
	struct node *only = request_has(request, "node") ? request_node(request, "node") : NULL;

	if (!kind || request->error)
		return;
	if (only && kind->whole_fabric) {
		request_invalid(request, "'show %s' takes no node", kind->name);
		return;
	}
	if (kind->admits && !kind->admits(request, only))
		return;

	struct table *table = request->state = xmalloc(sizeof(*table));

	request->result = json_object_new_array();
	*table = (struct table){ .kind = kind,
				 .rows = request->result,
				 .index = only ? fabric_node_index(only) : 0,
				 .one_node = only,
				 .for_reading = request_flag(request, "columns") };
	request->release = release_table;
	if (kind->whole_fabric)
		kind->list(table, daemon, NULL);
	else
		request->step = list_next_node;
}

REGISTER(control_commands, struct control_command, show) = { "show", handle_show };

static void list_tables(struct table *table, struct daemon *daemon, struct node *node)
{
	FOR_EACH_REGISTERED(control_tables, struct control_table, kind) {
		table_row(table);
		table_text(table, "table", "%s", kind->name);
	}
}

REGISTER(control_tables, struct control_table, tables) = { "tables", list_tables, true };

static void list_keys(struct table *table, struct daemon *daemon, struct node *node)
{
	FOR_EACH_REGISTERED(control_keys, struct control_key, key) {
		table_row(table);
		table_text(table, "key", "%s", key->name);
		table_text(table, "of", "%s", key->of_port ? "port" : "node");
		table_text(table, "values", "%s", key->values);
		table_text(table, "meaning", "%s", key->help);
	}
}

REGISTER(control_tables, struct control_table, keys) = { "keys", list_keys, true };

const char *port_state_name(const struct port *port)
{
	static const char *const names[] = { "-", "Down", "Init", "Armed", "Active" };

	return names[port->state];
}

static void list_node(struct table *table, struct daemon *daemon, struct node *node)
{
	const struct topo_node *plan = node_plan(node);
	/* Where a node has its LID: port 0 of a switch, or the first cabled port of an adapter. */
	const struct port *port = end_port(first_cabled_port(node) ?: &node->ports[1]);

	table_row(table);
	table_text(table, "type", "%s", topo_is_of_host(plan) ? "hfi" : topo_type_name(plan));
	table_text(table, "guid", "0x%016jx", (uintmax_t)node->guid);
	table_number(table, "lid", port->lid);
	table_number(table, "ports", node->port_count);
	table_text(table, "state", "%s", port_state_name(port));
	table_text(table, "description", "%s", node->description);
}

REGISTER(control_tables, struct control_table, nodes) = { "nodes", list_node };

static const char *link_condition(const struct port *port, const struct port *peer)
{
	unsigned int holds = port->end->holds | peer->end->holds;

	if (holds & HOLD_UNPLUGGED)
		return "unplugged";
	if (holds & HOLD_DISABLED)
		return "disabled";
	if (holds & HOLD_FLAPPING)
		return "flapping";
	if (holds & (HOLD_POWERED_OFF | HOLD_REBOOTING))
		return "powered off";
	if (holds & HOLD_NO_DRIVER)
		return "no driver";
	if (holds & HOLD_OFFLINE)
		return "offline";
	return holds ? "no carrier" : "up";
}

bool is_first_end(const struct port *port, const struct port *peer)
{
	if (node_is_switch(port->node) != node_is_switch(peer->node))
		return !node_is_switch(port->node);
	if (port->node != peer->node)
		return fabric_node_index(port->node) < fabric_node_index(peer->node);
	return port->number < peer->number;
}

static void list_links(struct table *table, struct daemon *daemon, struct node *node)
{
	for_each_port(node, port) {
		const struct port *peer = port->end->peer;

		if (!peer || !(table->one_node || is_first_end(port, peer) ||
			       daemon_foreign_node(daemon, fabric_node_index(peer->node))))
			continue;
		table_row(table);
		table_number(table, "port", port->number);
		table_text(table, "peer", "%s", peer->node->name);
		table_number(table, "peer_port", peer->number);
		table_text(table, "state", "%s",
			   port_state_name(port->state < peer->state ? port : peer));
		table_text(table, "cable", "%s", link_condition(port, peer));
		if (port->state == PORT_DOWN)
			continue;
		table_text(table, "width", "%ux", port->active.lanes);
		table_text(table, "speed", "%s", topo_speed_text(port->active.lane_mbps));
	}
}

REGISTER(control_tables, struct control_table, links) = { "links", list_links };

static void list_counters(struct table *table, struct daemon *daemon, struct node *node)
{
	for (unsigned int number = 0; number <= node->port_count; number++) {
		const struct port *port = &node->ports[number];

		if (!port->counters && !(number && port->end->peer))
			continue;
		table_row(table);
		table_number(table, "port", number);
		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
			uint64_t value = port_counter(port, counter);

			/* All counters side by side would fit no terminal. */
			if (value || !table->for_reading || counter <= COUNTER_rcv_packets)
				table_number(table, counter_names[counter], value);
		}
	}
}

REGISTER(control_tables, struct control_table, counters) = { "counters", list_counters };

static void describe_agent(struct table *table, const struct mad_agent *agent)
{
	const struct mad_agent_params *params = &agent->params;
	char methods[128 * sizeof("0x00")] = "";
	char *end = methods;

	for (unsigned int method = 0; method < 128; method++)
		if (params->methods[method / 64] & BIT(method % 64))
			end += sprintf(end, "%s0x%02x", end == methods ? "" : ",", method);
	table_row(table);
	table_number(table, "port", agent->port->number);
	table_text(table, "owner", "%s", params->name ?: "");
	table_number(table, "pid", params->pid);
	table_number(table, "qp", params->qpn);
	table_text(table, "class", "0x%02x", params->class);
	table_text(table, "version", "0x%02x", params->class_version);
	table_text(table, "rmpp", "%s",
		   params->own_rmpp	? "own" :
		   params->rmpp_version ? "kernel" :
					  "no");
	table_number(table, "pending", agent->pending_count);
	table_text(table, "methods", "%s", methods);
}

static void list_agents(struct table *table, struct daemon *daemon, struct node *node)
{
	for (unsigned int number = 0; number <= node->port_count; number++)
		for (const struct mad_agent *agent = NULL;
		     (agent = mad_agent_next(&node->ports[number], agent));)
			describe_agent(table, agent);
}

REGISTER(control_tables, struct control_table, agents) = { "agents", list_agents };

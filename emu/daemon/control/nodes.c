// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Requests that add, remove and change the nodes and cables of the running fabric. */
#include "emu/common/topo/builder.h"
#include "emu/daemon/cluster/cluster.h"
#include "emu/daemon/control/control.h"
#include "emu/model/fabric/changes.h"
#include "emu/model/routing/routing.h"

static bool is_whole(struct request *request)
{
	return !request->daemon->udp ||
	       request_refuse(
		       request,
		       "the parts of a distributed fabric must agree on its nodes, GUIDs and "
		       "LIDs; change the topology file, and start them again");
}

static void write_host_names(struct daemon *daemon)
{
	int error = daemon->cluster ? cluster_write_names(daemon) : 0;

	if (error)
		daemon_log("the hosts' names are out of date: %s", strerror(-error));
}

static void handle_add(struct request *request)
{
	struct daemon *daemon = request->daemon;
	const char *name = request_string(request, "name");
	bool is_switch = request_flag(request, "switch");
	uint64_t ports = is_switch ? TOPO_SWITCH_PORTS : 1;
	char *error;

	if (request_has(request, "ports"))
		request_number(request, "ports", TOPO_MAX_PORTS, &ports);
	if (request->error || !is_whole(request))
		return;
	if (!is_switch && daemon->cluster && daemon->topology->host_count >= CLUSTER_HOSTS_MAX)
		request_refuse(request, "--cluster has addresses for %u hosts", CLUSTER_HOSTS_MAX);
	else if (!fabric_add_node(daemon->fabric, is_switch, name, ports, &error))
		request_reject(request, error);
	else if (!is_switch)
		write_host_names(daemon);
}

REGISTER(control_commands, struct control_command, node_add) = { "node add", handle_add };

static void handle_remove(struct request *request)
{
	struct daemon *daemon = request->daemon;
	struct node *node = request_node(request, "node");

	if (!node || !is_whole(request) || !request_needs_imitation(request, node))
		return;
	if (!node_is_switch(node) && manager_runs_on(daemon, node_plan(node)->host)) {
		request_refuse(request, "the manager runs on %s; 'softhfi node off' cuts it off",
			       node->name);
		return;
	}
	fabric_remove_node(node);
	if (topo_is_of_host(node_plan(node)) && daemon->cluster) {
		cluster_release(daemon, node_plan(node)->host);
		write_host_names(daemon);
	}
}

REGISTER(control_commands, struct control_command, node_remove) = { "node remove", handle_remove };

static void set_power(struct request *request, bool on)
{
	struct node *node = request_node(request, "node");

	if (node && request_needs_imitation(request, node))
		fabric_set_power(node, on);
}

static void handle_off(struct request *request)
{
	set_power(request, false);
}

REGISTER(control_commands, struct control_command, node_off) = { "node off", handle_off };

static void handle_on(struct request *request)
{
	set_power(request, true);
}

REGISTER(control_commands, struct control_command, node_on) = { "node on", handle_on };

static bool is_free(struct request *request, const struct port *port)
{
	const struct port *peer = port->end->peer;

	if (!port->number)
		return request_invalid(request, "port 0 of %s takes no cable", port->node->name);
	return !peer ||
	       request_refuse(request, "%s/%u is cabled to %s/%u already", port->node->name,
			      port->number, peer->node->name, peer->number);
}

static void handle_link_add(struct request *request)
{
	struct port *from = request_port(request, "from"), *to = request_port(request, "to");

	if (from && from == to)
		request_invalid(request, "a cable needs two ports");
	else if (from && to && is_free(request, from) && is_free(request, to))
		link_connect(from, to);
}

REGISTER(control_commands, struct control_command, link_add) = { "link add", handle_link_add };

static void handle_link_remove(struct request *request)
{
	struct port *port = request_port(request, "port");

	if (!port || !request_needs_cable(request, port))
		return;
	if (port->end->carrier)
		request_refuse(request, "a cable to another daemon cannot be removed; "
					"'softhfi link down' pulls it");
	else
		fabric_remove_cable(port);
}

REGISTER(control_commands, struct control_command, link_remove) = { "link remove",
								    handle_link_remove };

static void set_description(const struct setting *setting)
{
	request_reject(setting->request, fabric_set_description(setting->node, setting->value));
}

REGISTER(control_keys, struct control_key, description) = {
	.name = "description",
	.values = "TEXT",
	.help = "the NodeDescription, up to 64 bytes; the node keeps its name too",
	.set = set_description,
};

static void set_guid(const struct setting *setting)
{
	const char *value = setting->value;
	size_t digits =
		strncasecmp(value, "0x", 2) ? 0 : strspn(value + 2, "0123456789abcdefABCDEF");

	if (!digits || digits > 16 || value[2 + digits])
		request_invalid(setting->request,
				"guid takes 0x and up to 16 hexadecimal digits, not '%s'", value);
	else if (is_whole(setting->request))
		request_reject(setting->request,
			       fabric_set_guid(setting->node, strtoull(value, NULL, 16)));
}

REGISTER(control_keys, struct control_key, guid) = {
	.name = "guid",
	.values = "0xHEX",
	.help = "the node's GUID, and its ports'; it starts afresh, as a new board would",
	.set = set_guid,
};

static void set_lid(const struct setting *setting)
{
	uint64_t lid;

	if (!setting_number(setting, LID16_MULTICAST_BASE - 1, &lid) || !is_whole(setting->request))
		return;
	if (!lid) {
		request_invalid(setting->request, "a LID cannot be 0");
		return;
	}
	if (node_is_off(setting->node)) {
		request_refuse(setting->request, "%s is off", setting->node->name);
		return;
	}

	const struct port *owner = routing_set_lid(setting->port, lid);

	if (owner)
		request_refuse(setting->request, "LID %ju belongs to %s/%u", (uintmax_t)lid,
			       owner->node->name, owner->number);
}

REGISTER(control_keys, struct control_key, lid) = {
	.name = "lid",
	.values = "1 to 49151",
	.help = "the LID of an adapter's port or of a switch; a manager is not told",
	.of_port = true,
	.of_end_port = true,
	.set = set_lid,
};

/* These two give a scenario's scratch fabric the names that its descriptions no longer tell. */
static void handle_fixed_names(struct request *request)
{
	const struct fabric *fabric = request->daemon->fabric;

	request->result = json_object_new_array();
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		if (!topology_has_fixed_name(fabric->topology, i) &&
		    (!fabric->topology->nodes[i].name || node_is_removed(fabric->nodes[i])))
			continue;

		struct json_object *row = row_new(request->result);

		row_text(row, "node", "0x%016jx", (uintmax_t)fabric->nodes[i]->guid);
		row_text(row, "name", "%s", fabric->nodes[i]->name);
	}
}

REGISTER(control_commands, struct control_command, fixed_names) = { "fixed-names",
								    handle_fixed_names };

static void handle_fix_name(struct request *request)
{
	const struct node *node = request_node(request, "node");
	const char *name = request_string(request, "name");

	if (node && name)
		topology_fix_name(request->daemon->topology, fabric_node_index(node), name);
}

REGISTER(control_commands, struct control_command, fix_name) = { "fix-name", handle_fix_name };

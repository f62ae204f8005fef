// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/control/survey.h"

#include "emu/common/topo/builder.h"
#include "emu/daemon/control/control.h"

#define GUID_PORT_BITS (UINT64_C(3) << TOPO_PORT_GUID_SHIFT)

static bool has_cable(const struct port *port)
{
	return port->end->peer;
}

struct port *manager_port(const struct daemon *daemon, uint32_t number)
{
	struct topo_end own = daemon->topology->manager;

	if (own.node != TOPO_NO_NODE && number == topology_manager_host(daemon->topology) &&
	    has_cable(&daemon->fabric->nodes[own.node]->ports[own.port]))
		return &daemon->fabric->nodes[own.node]->ports[own.port];
	return host_cabled_port(daemon->fabric, number);
}

static void handle_manager_port(struct request *request)
{
	const struct daemon *daemon = request->daemon;
	int host = request_host_number(request);
	struct port *port = host < 0 ? NULL : manager_port(daemon, host);
	uint64_t ports = 0;

	if (!port) {
		request_refuse(request, "a manager needs a host that has a cable");
		return;
	}
	for (size_t i = 0; i < daemon->fabric->node_count; i++)
		for_each_end_port(daemon->fabric->nodes[i], each)
			ports += !node_is_removed(each->node);
	result_bool(request, "is_usual", (uint32_t)host == topology_manager_host(daemon->topology));
	result_number(request, "unit", port->node->unit);
	result_number(request, "port", port->number);
	result_number(request, "guid", port->guid);
	result_number(request, "end_ports", ports);
}

REGISTER(control_commands, struct control_command, manager_port) = { "manager-port",
								     handle_manager_port };

/* A manager on another part of a distributed fabric shows only by what it has programmed. */
static void handle_has_manager(struct request *request)
{
	const struct daemon *daemon = request->daemon;
	bool found = false;

	for (size_t i = 0; !found && i < daemon->fabric->node_count; i++) {
		found = daemon_foreign_node(daemon, i);
		for_each_port(daemon->fabric->nodes[i], port)
			found |= port->capabilities & PORT_CAP_IS_SM;
	}
	request->result = json_object_new_boolean(found);
}

REGISTER(control_commands, struct control_command, has_manager) = { "has-manager",
								    handle_has_manager };

static void survey_port(struct survey *survey, const struct daemon *daemon, struct port *port)
{
	if (daemon_foreign_node(daemon, fabric_node_index(port->node)))
		return;
	survey->ports++;
	survey->addressed += end_port(port)->lid != 0;
	if (port->state == PORT_ACTIVE)
		survey->active++;
	else if (!survey->laggard || node_is_switch(survey->laggard->node))
		survey->laggard = port;
}

struct survey survey_plane(const struct daemon *daemon, struct port *start)
{
	struct node **switches = switches_reached_from(start);
	struct survey survey = { 0 };

	if (!*switches && has_cable(start) && start->state != PORT_DOWN) {
		survey_port(&survey, daemon, start);
		survey_port(&survey, daemon, start->end->peer);
	}
	for (struct node **each = switches; *each; each++) {
		for_each_port(*each, port) {
			if (!has_cable(port) || port->state == PORT_DOWN)
				continue;
			survey_port(&survey, daemon, port);
			if (!node_is_switch(port->end->peer->node))
				survey_port(&survey, daemon, port->end->peer);
		}
	}
	free(switches);
	return survey;
}

/* opafm will not even read the NodeInfo of such an adapter. */
static bool lacks_company_id(const struct port *port)
{
	return !(port->guid >> 32) || !(port->node->guid >> 32);
}

int check_guids_for_opafm(const struct daemon *daemon, const struct port *own)
{
	static const char cure[] = "'softhfi topo convert --renumber' gives GUIDs that it accepts";
	const struct port *example = NULL;
	size_t count = 0;

	if (lacks_company_id(own))
		return daemon_fail(
			STATUS_BAD_INPUT,
			"opafm cannot run on %s, whose GUID starts with 32 zero bits; %s",
			own->node->name, cure);
	for (size_t i = 0; i < daemon->fabric->node_count; i++) {
		for_each_port(daemon->fabric->nodes[i], port) {
			if (!has_cable(port) || node_is_switch(port->node) ||
			    ((port->guid & ~GUID_PORT_BITS) == port->node->guid &&
			     !lacks_company_id(port)))
				continue;
			example = example ?: port;
			count++;
		}
	}
	if (example)
		fprintf(stderr,
			"softhfi: warning: opafm will quarantine or ignore adapters whose port GUID is not "
			"their node GUID, or starts with 32 zero bits: %zu here, such as %s (port "
			"0x%016jx, node 0x%016jx); %s\n",
			count, example->node->name, (uintmax_t)example->guid,
			(uintmax_t)example->node->guid, cure);
	return 0;
}

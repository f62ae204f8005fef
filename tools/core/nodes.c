// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Commands that change the nodes and cables of the running fabric. */
#include "emu/common/row.h"
#include "tools/core/client.h"

static int check_add(const struct call *call)
{
	if (strcmp(call->args[0], "host") != 0 && strcmp(call->args[0], "switch") != 0)
		return fail(STATUS_BAD_INPUT, "a node is a host or a switch, not '%s'",
			    call->args[0]);
	if (call->count > 2 && (call->count != 4 || strcmp(call->args[2], "ports") != 0))
		return fail(STATUS_BAD_INPUT, "only 'ports N' may follow the name");
	return STATUS_OK;
}

static int add(const struct call *call)
{
	struct json_object *request = request_new("node add", "name", call->args[1], "ports",
						  call->count > 2 ? call->args[3] : NULL, NULL);

	row_bool(request, "switch", !strcmp(call->args[0], "switch"));
	return request_send(request, NULL);
}

REGISTER(commands, struct command, node_add) = {
	.name = "node add",
	.usage = "host|switch NAME [ports N]",
	.summary = "Add a host or a switch, without cables",
	.help = "A switch has 48 ports, and a host one adapter with one port, unless 'ports' says "
		"otherwise.",
	.example = "softhfi node add switch leaf9 ports 24\n"
		   "softhfi node add host login1",
	.min_args = 2,
	.max_args = 4,
	.check = check_add,
	.run = add,
};

REGISTER(commands, struct command, node_remove) = {
	.name = "node remove",
	.usage = "NODE",
	.summary = "Remove a host or a switch, with its cables and faults",
	.help = "A host's programs lose their devices, and their RDMA CM ids get DEVICE_REMOVAL.",
	.example = "softhfi node remove host3",
	.min_args = 1,
	.max_args = 1,
	.keys = { "node" },
	.run = request_forward,
};

REGISTER(commands, struct command, node_off) = {
	.name = "node off",
	.usage = "NODE",
	.summary = "Cut the power of a host or a switch",
	.help = "Its links go down, and it forgets its LIDs, tables and counters. A host's programs "
		"lose their devices, as with 'node remove'.",
	.example = "softhfi node off sw1",
	.min_args = 1,
	.max_args = 1,
	.keys = { "node" },
	.run = request_forward,
};

REGISTER(commands, struct command, node_on) = {
	.name = "node on",
	.usage = "NODE",
	.summary = "Give a node its power back",
	.help = "Its links train to Init, and the manager takes it from there.",
	.example = "softhfi node on sw1",
	.min_args = 1,
	.max_args = 1,
	.keys = { "node" },
	.run = request_forward,
};

REGISTER(commands, struct command, link_add) = {
	.name = "link add",
	.usage = "NODE/PORT NODE/PORT",
	.summary = "Lay a new cable between two free ports",
	.help = "The link trains to Init, switches send a trap, and the manager takes it from there.",
	.example = "softhfi link add login1 sw0/9",
	.min_args = 2,
	.max_args = 2,
	.keys = { "from", "to" },
	.run = request_forward,
};

REGISTER(commands, struct command, link_remove) = {
	.name = "link remove",
	.usage = "NODE/PORT",
	.summary = "Take a cable away, and free both its ports",
	.example = "softhfi link remove sw0/48",
	.min_args = 1,
	.max_args = 1,
	.keys = { "port" },
	.run = request_forward,
};

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Commands that are one request to the running fabric. */
#include "tools/core/client.h"

REGISTER(commands, struct command, show) = {
	.name = "show",
	.usage = "TABLE [NODE]",
	.summary = "List the state of the fabric, or of one node",
	.help = "TABLE is one of:\n\n"
		"  nodes      adapters and switches\n"
		"  links      cables, with their state, width and speed\n"
		"  counters   traffic of each port, and its other counters once they move\n"
		"  lft        the port by which each switch forwards each LID\n"
		"  mft        the ports by which it forwards each multicast LID\n"
		"  pkeys      the partitions of each port\n"
		"  vls        each port's virtual lanes: SLs, SCs, MTU, weights and buffers\n"
		"  agents     registered MAD agents\n"
		"  contexts   user contexts, as PSM2 opens them\n"
		"  tids       expected-receive entries\n"
		"  qps        queue pairs\n"
		"  cm         RDMA CM identifiers\n"
		"  cluster    hosts in use under --cluster, and their management packets\n"
		"  ipoib      IP interfaces on the fabric, under --cluster\n"
		"  groups     IPoIB's multicast groups\n"
		"  neighbours IPoIB's neighbours\n"
		"  guests     hosts that run Linux's own driver\n"
		"  parts      the daemons of a distributed fabric\n"
		"  keys       what 'softhfi set' can change\n"
		"  tables     the names of all tables",
	.example = "softhfi show links\n"
		   "softhfi show counters sw0 -j",
	.options = OPTIONS(JSON_OPTION),
	.min_args = 1,
	.max_args = 2,
	.keys = { "table", "node" },
	.run = request_print,
};

static int status(const struct call *call)
{
	struct json_object *fabric;
	int result = request_send(request_new("status", NULL), &fabric);

	if (result)
		return result;
	if (option(call, "json")) {
		print_json(fabric);
	} else {
		json_object_object_foreach(fabric, key, value)
			printf("%-15s %s\n", key, json_object_get_string(value));
	}
	json_object_put(fabric);
	return STATUS_OK;
}

REGISTER(commands, struct command, status) = {
	.name = "status",
	.summary = "Say whether a fabric runs, where, and how large it is",
	.example = "softhfi status",
	.options = OPTIONS(JSON_OPTION),
	.run = status,
};

REGISTER(commands, struct command, link_down) = {
	.name = "link down",
	.usage = "NODE/PORT",
	.summary = "Pull a cable",
	.help = "Both ends go Down and count it in LinkDowned, and switches send a trap. A host's "
		"name alone stands for its first cabled port.",
	.example = "softhfi link down sw0/47",
	.min_args = 1,
	.max_args = 1,
	.keys = { "port" },
	.run = request_forward,
};

REGISTER(commands, struct command, link_up) = {
	.name = "link up",
	.usage = "NODE/PORT",
	.summary = "Plug a pulled cable back in",
	.help = "The link trains to Init, and the manager takes it from there.",
	.example = "softhfi link up sw0/47",
	.min_args = 1,
	.max_args = 1,
	.keys = { "port" },
	.run = request_forward,
};

REGISTER(commands, struct command, set) = {
	.name = "set",
	.usage = "NODE[/PORT] KEY VALUE",
	.summary = "Change a property or a counter of a node or port",
	.help = "'softhfi show keys' lists the keys and their values.",
	.example = "softhfi set sw0/47 link_downed 5\n"
		   "softhfi set host1 contexts 2",
	.min_args = 3,
	.max_args = 3,
	.keys = { "target", "key", "value" },
	.run = request_forward,
};

REGISTER(commands, struct command, pause) = {
	.name = "pause",
	.summary = "Freeze the fabric",
	.help = "Its clock stops, so none of its timeouts expire while a program sits in a debugger. "
		"Calls on devices wait. Commands such as show still work.",
	.example = "softhfi pause",
	.run = request_forward,
};

REGISTER(commands, struct command, resume) = {
	.name = "resume",
	.summary = "Let a paused fabric go on",
	.example = "softhfi resume",
	.run = request_forward,
};

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The commands that damage a running fabric. */
#include "emu/common/fault/spec.h"
#include "emu/common/row.h"
#include "emu/common/text.h"
#include "tools/core/client.h"

static int check_add(const struct call *call)
{
	struct fault_spec spec;

	return fail_with(STATUS_BAD_INPUT,
			 fault_parse(&spec, call->count, (const char *const *)call->args));
}

static int add(const struct call *call)
{
	struct json_object *request = request_new("fault add", NULL), *result;
	struct json_object *words = row_array(request, "words");

	for (int i = 0; i < call->count; i++)
		json_object_array_add(words, json_object_new_string(call->args[i]));

	int status = request_send(request, &result);

	if (status)
		return status;
	if (option(call, "json"))
		print_json(result);
	else
		puts(member_text(result, "id"));
	json_object_put(result);
	return STATUS_OK;
}

REGISTER(commands, struct command, fault_add) = {
	.name = "fault add",
	.usage = "KIND NODE[/PORT] [KEY VALUE]...",
	.summary = "Inject a fault, and print its number",
	.help = "Faults of the packets that pass a port:\n\n"
		"  drop       lose them\n"
		"  corrupt    damage them; 'rhf FLAG,...' forces flags other than icrc\n"
		"  delay      hold them for 'time T' (10ms)\n"
		"  duplicate  send them twice\n"
		"  reorder    hold one until the next has passed, or for 'time T' (10ms)\n\n"
		"These choose packets by 'probability P', 'count N', 'skip N', 'direction "
		"in|out|both', 'opcode OP', and for MADs 'class C' and 'attribute A'.\n\n"
		"Other faults:\n\n"
		"  silent NODE      its SMA and PMA do not answer\n"
		"  slow NODE        they answer after 'time T' (100ms)\n"
		"  busy NODE        they answer that they are busy\n"
		"  flap NODE/PORT   down for 'time T' in each 'period T' (2s), 'count N' times\n"
		"  reboot SWITCH    off for 'time T' (1s), and back without its tables\n"
		"  ramp NODE/PORT   'counter NAME' rises by 'rate N' a second, by 'count N' in all\n"
		"  errno HOST       'call NAME' on 'device TYPE' fails with 'error ERRNO';\n"
		"                   also takes probability, count and skip\n\n"
		"Errors of a guest's chip, from which its driver has to recover:\n\n"
		"  sdma GUEST       every running SDMA engine fails, or 'engine N'\n"
		"  halt GUEST       every enabled send context halts, or 'context N'\n"
		"  freeze GUEST     the chip freezes",
	.example = "softhfi fault add drop sw0/47 probability 0.01\n"
		   "softhfi fault add corrupt host1/1 direction in count 5\n"
		   "softhfi fault add errno host0 call reg_mr error ENOMEM",
	.options = OPTIONS(JSON_OPTION),
	.min_args = 2,
	.max_args = ANY_NUMBER,
	.check = check_add,
	.run = add,
};

REGISTER(commands, struct command, fault_show) = {
	.name = "fault show",
	.summary = "List the faults, and how often each has struck",
	.example = "softhfi fault show",
	.options = OPTIONS(JSON_OPTION),
	.run = request_print,
};

static int check_delete(const struct call *call)
{
	uint64_t id;

	if (number_from_text(call->args[0], UINT32_MAX, &id))
		return STATUS_OK;
	return fail(STATUS_BAD_INPUT,
		    "'%s' is not a fault's number: 'softhfi fault show' lists them", call->args[0]);
}

REGISTER(commands, struct command, fault_delete) = {
	.name = "fault delete",
	.usage = "NUMBER",
	.summary = "Remove a fault",
	.help = "Packets that it holds go on, and what it keeps down comes back. Counters stay.",
	.example = "softhfi fault delete 1",
	.min_args = 1,
	.max_args = 1,
	.check = check_delete,
	.keys = { "id" },
	.run = request_forward,
};

REGISTER(commands, struct command, fault_clear) = {
	.name = "fault clear",
	.summary = "Remove every fault",
	.example = "softhfi fault clear",
	.run = request_forward,
};

static int move(const struct call *call)
{
	struct json_object *request = request_of(call);

	row_bool(request, "swap", option(call, "swap"));
	return request_send(request, NULL);
}

REGISTER(commands, struct command, link_move) = {
	.name = "link move",
	.usage = "NODE/PORT NODE/PORT",
	.summary = "Take a cable out of one port and plug it into another",
	.help = "The cable's far end stays where it is. Faults stay with their ports.",
	.example = "softhfi link move sw0/1 sw0/9\n"
		   "softhfi link move --swap sw0/1 sw1/2",
	.options = OPTIONS({ "swap", 0, NULL,
			     "If the second port has a cable, exchange the two." }),
	.min_args = 2,
	.max_args = 2,
	.keys = { "from", "to" },
	.run = move,
};

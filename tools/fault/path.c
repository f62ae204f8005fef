/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/fault/verdict.h"
#include "tools/core/client.h"
#include "trace/base/escape.h"

static void put_member(struct json_object *object, const char *key, const char *after)
{
	const char *text = member_text(object, key) ?: "";

	trace_escape(stdout, text, strlen(text));
	fputs(after, stdout);
}

static void print_path(struct json_object *path)
{
	struct json_object *hops = json_object_object_get(path, "hops");
	struct json_object *faults = json_object_object_get(path, "faults");

	printf("LID 0x%jx to LID 0x%jx, P_Key 0x%04jx\n", (uintmax_t)member_number(path, "slid"),
	       (uintmax_t)member_number(path, "dlid"), (uintmax_t)member_number(path, "pkey"));
	print_table(hops);
	for (size_t i = 0; i < json_object_array_length(faults); i++) {
		struct json_object *fault = json_object_array_get_idx(faults, i);

		fputs("on the way: fault ", stdout);
		put_member(fault, "id", ", ");
		put_member(fault, "kind", " ");
		put_member(fault, "target", " ");
		put_member(fault, "settings", "\n");
	}
	if (member_number(path, "status") == PATH_ARRIVES) {
		puts("arrives");
		return;
	}
	fputs("stops at ", stdout);
	put_member(path, "stop", ": ");
	put_member(path, "explanation", " (");
	put_member(path, "reason", ")\n");
}

static int walk(const struct call *call)
{
	struct json_object *path;
	int status = request_send(request_new("path", "from", call->args[0], "to", call->args[1],
					      "size", option(call, "size"), "pkey",
					      option(call, "pkey"), "sl", option(call, "sl"), NULL),
				  &path);

	if (status)
		return status;
	(option(call, "json") ? print_json : print_path)(path);
	status = member_number(path, "status");
	json_object_put(path);
	return status;
}

REGISTER(commands, struct command, path) = {
	.name = "path",
	.usage = "HOST HOST",
	.summary = "Follow a packet through the tables, and say where and why it would stop",
	.help = "Nothing is sent. Either end may also be an adapter's port or a switch. The status is:\n\n"
		"  0  it arrives             6  a P_Key table refuses it\n"
		"  3  a port is not Active   7  it exceeds an MTU\n"
		"  4  there is no route      8  a fault would lose it\n"
		"  5  the tables hold a loop",
	.example = "softhfi path host0 host3\n"
		   "softhfi path --size 8192 --pkey 0x8002 host0 host3",
	.options = OPTIONS(JSON_OPTION,
			   { "size", 0, "BYTES", "The packet's payload. The default is 0." },
			   { "pkey", 0, "PKEY", "Its P_Key. The default is the sender's first." },
			   { "sl", 0, "SL", "Its service level. The default is 0." }),
	.min_args = 2,
	.max_args = 2,
	.run = walk,
};

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The commands that keep the list of flows, and turn it on and off. */
#include "emu/common/row.h"
#include "emu/common/traffic/syntax.h"
#include "tools/core/client.h"

static int check_add(const struct call *call)
{
	struct flow_line flow;
	char *error = flow_words_name_file(call->count, call->args) ?
			      flow_parse_keys(&flow.keys, call->count - 1, call->args + 1) :
			      flow_parse(&flow, call->count, call->args);

	return fail_with(STATUS_BAD_INPUT, error);
}

static void fill_in(struct flow_keys *keys, const struct flow_keys *defaults)
{
	for (enum flow_key key = 0; key < FLOW_KEY_COUNT; key++)
		if (!(keys->given & BIT(key)))
			keys->value[key] = defaults->value[key];
	keys->given |= defaults->given;
}

/* Each flow keeps its line's number, for the daemon's messages. */
static char *copy_flows(FILE *out, struct text *text, const struct flow_keys *defaults)
{
	unsigned int written = 1, count = 0;

	for (char *line; (line = text_next_line(text));) {
		struct flow_line flow;
		char *error = flow_parse_line(&flow, line);

		if (error)
			return error;
		if (++count > FLOWS_MAX)
			return xasprintf("there are more than the limit of %d flows", FLOWS_MAX);
		for (; written < text->line; written++)
			fputc('\n', out);
		fill_in(&flow.keys, defaults);
		flow_write(out, &flow);
	}
	return NULL;
}

static int copy_file(FILE *out, const struct call *call)
{
	const char *path = call->args[0];
	struct flow_keys defaults;
	struct text text;
	const char *problem = text_read(&text, path, FLOW_FILE_MAX_SIZE);
	char *error = flow_parse_keys(&defaults, call->count - 1, call->args + 1);
	int status = STATUS_OK;

	if (!problem && !error)
		error = copy_flows(out, &text, &defaults);
	if (problem && !text.bytes && access(path, F_OK))
		status = fail(STATUS_BAD_INPUT,
			      "'%s' is no file; flows are FROM TO, shift:K, permutation, alltoall, "
			      "incast:HOST, or a file of those",
			      path);
	else if (problem)
		status = fail(STATUS_BAD_INPUT, "%s: %s", path, problem);
	else if (error)
		status = fail(STATUS_BAD_INPUT, "%s:%u: %s", path, text.line, error);
	else if (!ftell(out))
		status = fail(STATUS_BAD_INPUT, "%s: it holds no flows", path);
	free(error);
	text_free(&text);
	return status;
}

static int copy_words(FILE *out, const struct call *call)
{
	struct flow_line flow;
	char *error = flow_parse(&flow, call->count, call->args);

	if (error)
		return fail_with(STATUS_BAD_INPUT, error);
	flow_write(out, &flow);
	return STATUS_OK;
}

static void print_ids(const struct call *call, struct json_object *result)
{
	if (option(call, "json"))
		print_json(result);
	else if (member_number(result, "id") == member_number(result, "last_id"))
		puts(member_text(result, "id"));
	else
		printf("%s-%s\n", member_text(result, "id"), member_text(result, "last_id"));
}

static int add(const struct call *call)
{
	bool is_file = flow_words_name_file(call->count, call->args);
	struct json_object *result = NULL;
	char *lines;
	size_t size;
	FILE *out = must_have(open_memstream(&lines, &size));
	int status = is_file ? copy_file(out, call) : copy_words(out, call);

	fclose(out);
	if (!status)
		status = request_send(request_new("traffic add", "text", lines, "file",
						  is_file ? call->args[0] : NULL, NULL),
				      &result);
	if (!status)
		print_ids(call, result);
	json_object_put(result);
	free(lines);
	return status;
}

REGISTER(commands, struct command, traffic_add) = {
	.name = "traffic add",
	.usage = "FROM TO|PATTERN|FILE [KEY VALUE]...",
	.summary = "Add simulated flows, and print their number",
	.help = "A flow needs no program. Its packets follow the fabric's tables, and are dropped "
		"where any packet would be. The patterns are:\n\n"
		"  shift:K      each host to the one K places on\n"
		"  permutation  each host to another, drawn from the seed\n"
		"  alltoall     each host to all others in turn\n"
		"  incast:HOST  all other hosts to that one\n\n"
		"The keys are:\n\n"
		"  rate R       payload a second for each sender, as in 25Gb/s (all it can send)\n"
		"  size BYTES   payload of a packet (the path's MTU, up to 8192)\n"
		"  sl N         service level (0)\n"
		"  pkey K       P_Key (the first in the sender's table)\n\n"
		"A file has a flow or a pattern on each line, and '-' is standard input. Keys after "
		"its name hold for the lines that lack them.",
	.example = "softhfi traffic add host0 host3 rate 25Gb/s\n"
		   "softhfi traffic add incast:host7 size 2048\n"
		   "softhfi traffic add job.flows sl 1",
	.options = OPTIONS(JSON_OPTION),
	.min_args = 1,
	.max_args = ANY_NUMBER,
	.check = check_add,
	.run = add,
};

REGISTER(commands, struct command, traffic_show) = {
	.name = "traffic show",
	.summary = "List the flows",
	.example = "softhfi traffic show",
	.options = OPTIONS(JSON_OPTION),
	.run = request_print,
};

static bool read_range(const char *text, uint64_t *first, uint64_t *last)
{
	if (!take_number(&text, 10, first))
		return false;
	*last = *first;
	return (!take_char(&text, '-') || take_number(&text, 10, last)) && !*text &&
	       *first <= *last && *last <= UINT32_MAX;
}

static int check_delete(const struct call *call)
{
	uint64_t first, last;

	if (read_range(call->args[0], &first, &last))
		return STATUS_OK;
	return fail(STATUS_BAD_INPUT,
		    "'%s' is not a flow's number: 'softhfi traffic show' lists them",
		    call->args[0]);
}

static int delete_flows(const struct call *call)
{
	struct json_object *request = request_new("traffic delete", NULL);
	uint64_t first = 0, last = 0;

	read_range(call->args[0], &first, &last);
	row_number(request, "id", first);
	row_number(request, "last_id", last);
	return request_send(request, NULL);
}

REGISTER(commands, struct command, traffic_delete) = {
	.name = "traffic delete",
	.usage = "NUMBER[-NUMBER]",
	.summary = "Remove flows",
	.example = "softhfi traffic delete 1\n"
		   "softhfi traffic delete 2-40",
	.min_args = 1,
	.max_args = 1,
	.check = check_delete,
	.run = delete_flows,
};

REGISTER(commands, struct command, traffic_clear) = {
	.name = "traffic clear",
	.summary = "Remove every flow",
	.example = "softhfi traffic clear",
	.run = request_forward,
};

REGISTER(commands, struct command, traffic_start) = {
	.name = "traffic start",
	.summary = "Keep the flows on, so that monitors see their load",
	.help = "Counters rise at the rates of a short simulation, which is repeated when tables, "
		"links, faults or flows change. That is an extrapolation: real packets do not feel "
		"the load. On a fabric with --slowdown the flows really run, and compete with them.",
	.example = "softhfi traffic start",
	.run = request_forward,
};

REGISTER(commands, struct command, traffic_stop) = {
	.name = "traffic stop",
	.summary = "Turn the flows off; they stay in the list",
	.example = "softhfi traffic stop",
	.run = request_forward,
};

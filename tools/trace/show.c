// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The commands that print records. */
#include "emu/common/row.h"
#include "tools/core/client.h"
#include "tools/trace/mads.h"
#include "tools/trace/trace.h"
#include "trace/base/nearest.h"
#include "trace/stream.h"

#define VIEW_OPTIONS                                                                           \
	{ "node", 'n', "NODE", "Only this node's or program's events. May be repeated." },     \
		{ "event", 'e', "EVENT", "Only these events. May be repeated." }, MAD_OPTIONS, \
		{ "compact", 'c', NULL,                                                        \
		  "One short line for each hop of a MAD, and what a Set changed." },           \
		{ "date", 0, NULL, "Print the date and time, to line up with a log." },        \
		{ "json", 'j', NULL, "Print one JSON object a line." }, FROM_OPTION

/* What the options chose. */
struct view {
	const struct call *call;
	const struct trace_session *session;
	int32_t *pids; /* of the nodes that the daemon knew, by use of -n */
	struct mad_choice *mads; /* NULL takes all events */
};

static bool is_chosen_node(const struct view *view, const struct trace_record *record)
{
	const char *task = trace_session_task(view->session, record->pid), *name;
	int i = 0;

	for (; (name = option_nth(view->call, "node", i)); i++)
		if (view->pids[i] == record->pid || (task && strcmp(task, name) == 0))
			return true;
	return i == 0;
}

static bool is_chosen_event(const struct view *view, const struct trace_format *format)
{
	const char *events;
	int i = 0;

	for (; (events = option_nth(view->call, "event", i)); i++)
		if (trace_name_matches(events, format->system, format->name))
			return true;
	return i == 0;
}

static bool is_chosen(const struct trace_record *record, void *context)
{
	struct view *view = context;

	return (!view->mads || mad_choice_takes(view->mads, record)) &&
	       is_chosen_node(view, record) && is_chosen_event(view, record->format);
}

/* Descriptions and GUIDs are known only to a running daemon. */
static int32_t ask_for_pid(const char *name)
{
	struct json_object *result;

	request_quietly(request_new("trace pid", "node", name, NULL), &result);

	int32_t pid = json_object_get_int(result);

	json_object_put(result);
	return pid;
}

static int find_node(const struct trace_session *session, const char *name, int32_t *pid)
{
	struct nearest nearest = { name, strlen(name) };

	for (size_t i = 0; i < session->task_count; i++)
		if (strcmp(session->tasks[i].name, name) == 0)
			return STATUS_OK;
	if ((*pid = ask_for_pid(name)))
		return STATUS_OK;
	for (size_t i = 0; i < session->task_count; i++)
		nearest_offer(&nearest, session->tasks[i].name);
	return fail(STATUS_BAD_INPUT, "no node or program is called '%s'; did you mean '%s'?", name,
		    nearest.best ?: "");
}

static int check_view(struct view *view)
{
	const struct call *call = view->call;
	int status = STATUS_OK;

	if (option(call, "json") && option(call, "compact"))
		return fail(STATUS_BAD_INPUT, "give either --json or --compact");
	for (int i = 0; !status && option_nth(call, "event", i); i++)
		status = check_events(view->session, option_nth(call, "event", i));
	for (int i = 0; !status && option_nth(call, "node", i); i++)
		status = find_node(view->session, option_nth(call, "node", i), &view->pids[i]);
	return status ?: mad_choice_read(call, &view->mads);
}

static int print_records(const struct call *call, struct trace_session *session)
{
	struct view view = { call, session, xcalloc(call->options.count, sizeof(*view.pids)) };
	struct trace_stream stream = {
		.session = session,
		.out = stdout,
		.style = option(call, "json")	 ? TRACE_STYLE_JSON :
			 option(call, "compact") ? TRACE_STYLE_COMPACT :
						   TRACE_STYLE_KERNEL,
		.follows = strcmp(call->command->name, "trace pipe") == 0,
		.dated = option(call, "date"),
		.wants = is_chosen,
		.context = &view,
	};
	int status = check_view(&view);

	/* Reading takes records from everyone, so a reader who wants only some leaves them all. */
	stream.consumes =
		stream.follows && !option(call, "node") && !option(call, "event") && !view.mads;
	if (!status && !trace_stream_run(&stream, trace_reader_new(session)) && errno != EPIPE)
		status = fail(STATUS_REFUSED, "cannot write the trace: %s", strerror(errno));
	mad_choice_free(view.mads);
	free(view.pids);
	return status;
}

TRACE_COMMAND(
	show, print_records, .summary = "Print the recorded events, in the kernel's words",
	.help = "Each node is a task. The events stay in the ring.",
	.example = "softhfi trace show\n"
		   "softhfi trace show --compact\n"
		   "softhfi trace show -c --date --class Subn --attribute PortInfo --status error\n"
		   "softhfi trace show -n sw0 -e 'ib_mad:*smi' -j",
	.options = OPTIONS(VIEW_OPTIONS));

TRACE_COMMAND(
	pipe, print_records, .summary = "Print events as they happen",
	.help = "It starts with those already recorded and ends with the fabric. Like "
		"trace_pipe, it takes what it reads out of the ring, unless an option narrows it.",
	.example = "softhfi trace pipe --compact", .options = OPTIONS(VIEW_OPTIONS));

static void list_ring(struct json_object *rows, const struct trace_session *session, size_t cpu)
{
	struct trace_stats stats = trace_stats_of_cpu(session, cpu, session->cpu_count);
	const struct trace_source *source = session->cpus[cpu].source;
	struct json_object *row = row_new(rows);

	row_number(row, "cpu", cpu);
	row_bool(row, "recording", !source->settings->paused);
	row_text(row, "mode", source->settings->stop_when_full ? "stop" : "overwrite");
	row_number(row, "size_kb", trace_ring_kb(&session->cpus[cpu].ring));
	row_number(row, "bytes", stats.bytes);
	row_number(row, "entries", stats.entries);
	row_number(row, "overrun", stats.overrun);
	row_number(row, "dropped", stats.dropped);
	row_number(row, "read", stats.read);
}

static int print_stats(const struct call *call, struct trace_session *session)
{
	struct json_object *rows = json_object_new_array();

	for (size_t cpu = 0; cpu < session->cpu_count; cpu++)
		list_ring(rows, session, cpu);
	return print_rows(call, rows);
}

TRACE_COMMAND(
	stats, print_stats, .summary = "Count the events recorded and lost in each ring",
	.help = "CPU 0 is the fabric; the others are threads of programs. overrun counts events "
		"that were overwritten unread, and dropped those that a full ring refused.",
	.example = "softhfi trace stats", .options = OPTIONS(JSON_OPTION, FROM_OPTION));

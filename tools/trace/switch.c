// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The commands that choose what is traced. */
#include "emu/common/row.h"
#include "tools/core/client.h"
#include "tools/trace/trace.h"
#include "trace/base/escape.h"
#include "trace/control.h"

#define EVENT_HELP                                                                            \
	"EVENT is a system (hfi1_rx), an event (hfi1_rcvhdr), both (hfi1_rx:hfi1_rcvhdr), a " \
	"pattern ('ib_*') or all."

static int check_arguments(const struct call *call, const struct trace_session *session)
{
	int status = STATUS_OK;

	for (int i = 0; !status && i < call->count; i++)
		status = check_events(session, call->args[i]);
	return status;
}

static bool is_listed(const struct call *call, const struct trace_format *format)
{
	for (int i = 0; i < call->count; i++)
		if (trace_is_switched_by(format, call->args[i]))
			return true;
	return !call->count;
}

/* Printable and for the caller to free, or NULL. */
static char *filter_text(const struct trace_session *session, const struct trace_format *format)
{
	const struct trace_filter *filter = trace_get_filter(session, format);

	return filter ? trace_escape_bytes(filter->text,
					   strnlen(filter->text, sizeof(filter->text))) :
			NULL;
}

static void describe(struct json_object *rows, const struct trace_session *session,
		     const struct trace_format *format)
{
	char *filter = filter_text(session, format);
	struct json_object *row = row_new(rows);

	row_text(row, "system", "%s", format->system);
	row_text(row, "event", "%s", format->name);
	row_bool(row, "enabled", trace_is_enabled(session, format));
	json_object_object_add(row, "filter", filter ? json_object_new_string(filter) : NULL);
	free(filter);

	struct json_object *fields = row_array(row, "fields");

	for (size_t i = 0; i < format->field_count; i++)
		if (!trace_field_is_common(&format->fields[i]))
			json_object_array_add(fields,
					      json_object_new_string(format->fields[i].name));
}

static void print_event(const struct call *call, const struct trace_session *session,
			const struct trace_format *format)
{
	char *filter = filter_text(session, format);
	int width = printf("%s:%s", format->system, format->name);

	printf("%*s %s", MAX(0, 48 - width), "", trace_is_enabled(session, format) ? "on" : "off");
	if (filter)
		printf("  if %s", filter);
	free(filter);
	putchar('\n');
	if (option(call, "format")) {
		trace_format_print(stdout, format);
		putchar('\n');
	}
}

static int list_events(const struct call *call, struct trace_session *session)
{
	int status = check_arguments(call, session);

	if (status)
		return status;

	const struct trace_format **formats = trace_sorted_events(session);
	struct json_object *rows = json_object_new_array();

	for (const struct trace_format **format = formats; *format; format++) {
		if (!is_listed(call, *format))
			continue;
		if (option(call, "json"))
			describe(rows, session, *format);
		else
			print_event(call, session, *format);
	}
	if (option(call, "json"))
		print_json(rows);
	json_object_put(rows);
	free(formats);
	return STATUS_OK;
}

static int list(const struct call *call)
{
	return with_trace_or_catalog(call, list_events);
}

REGISTER(commands, struct command, trace_list) = {
	.name = "trace list",
	.usage = "[EVENT]...",
	.summary = "List the trace events, and say which are on",
	.help = EVENT_HELP,
	.example = "softhfi trace list\n"
		   "softhfi trace list --format hfi1_rcvhdr",
	.options = OPTIONS(JSON_OPTION, { "format", 'f', NULL, "Print each event's format file." }),
	.max_args = ANY_NUMBER,
	.run = list,
};

static int switch_events(const struct call *call, struct trace_session *session)
{
	bool on = strcmp(call->command->name, "trace enable") == 0;
	int status = check_arguments(call, session);

	for (int i = 0; !status && i < call->count; i++)
		trace_enable(session, call->args[i], on);
	return status;
}

TRACE_COMMAND(enable, switch_events, .usage = "EVENT...", .summary = "Turn trace events on",
	      .help = EVENT_HELP, .example = "softhfi trace enable hfi1_ibhdrs 'rvt_*'",
	      .min_args = 1, .max_args = ANY_NUMBER);

TRACE_COMMAND(disable, switch_events, .usage = "EVENT...", .summary = "Turn trace events off",
	      .help = EVENT_HELP, .example = "softhfi trace disable all", .min_args = 1,
	      .max_args = ANY_NUMBER);

static int set_filter(const struct call *call, struct trace_session *session)
{
	struct trace_filter_error error;
	int status = check_events(session, call->args[0]);

	if (status || trace_set_filter(session, call->args[0], call->args[1], &error))
		return status;

	char *explanation = trace_filter_explain(call->args[1], &error);
	int headline = strcspn(explanation, "\n");

	/* The lines that point at the place are escaped already. */
	fail(STATUS_BAD_INPUT, "bad filter for %s at %.*s", call->args[0], headline, explanation);
	fprintf(stderr, "%s\n", explanation + headline + 1);
	free(explanation);
	return STATUS_BAD_INPUT;
}

TRACE_COMMAND(
	filter, set_filter, .usage = "EVENT EXPRESSION",
	.summary = "Record an event only when its fields pass a test",
	.help = "The syntax is the kernel's: == != < <= > >= and & for numbers; == != and the "
		"glob ~ for strings; && || ! and parentheses. comm is the node's name. Where "
		"EVENT names several, those that have the fields take the filter. The "
		"expression 0 removes it.",
	.example = "softhfi trace filter hfi1_rcvhdr 'tlen > 300 && comm ~ \"host*\"'\n"
		   "softhfi trace filter all 0",
	.min_args = 2, .max_args = 2);

static int clear(const struct call *call, struct trace_session *session)
{
	trace_clear(session);
	return STATUS_OK;
}

TRACE_COMMAND(clear, clear, .summary = "Forget the events recorded so far",
	      .example = "softhfi trace clear");

static int start_or_stop(const struct call *call, struct trace_session *session)
{
	trace_main_settings(session)->paused = strcmp(call->command->name, "trace stop") == 0;
	trace_spread_settings(session);
	return STATUS_OK;
}

TRACE_COMMAND(stop, start_or_stop, .summary = "Stop recording, and keep what is recorded",
	      .example = "softhfi trace stop");

TRACE_COMMAND(start, start_or_stop, .summary = "Record again after a stop",
	      .example = "softhfi trace start");

static int set_mode(const struct call *call, struct trace_session *session)
{
	bool stop = strcmp(call->args[0], "stop") == 0;

	if (!stop && strcmp(call->args[0], "overwrite") != 0)
		return fail(STATUS_BAD_INPUT, "the mode is overwrite or stop, not '%s'",
			    call->args[0]);
	trace_main_settings(session)->stop_when_full = stop;
	trace_spread_settings(session);
	return STATUS_OK;
}

TRACE_COMMAND(mode, set_mode, .usage = "overwrite|stop",
	      .summary = "Choose whether a full ring keeps the newest or the oldest events",
	      .example = "softhfi trace mode stop", .min_args = 1, .max_args = 1);

REGISTER(commands, struct command, trace_size) = {
	.name = "trace size",
	.usage = "SIZE",
	.summary = "Resize the fabric's trace ring",
	.help = "SIZE ends in K, M or G; a bare number is in K. Recorded events stay, if they fit.",
	.example = "softhfi trace size 64M",
	.min_args = 1,
	.max_args = 1,
	.keys = { "size" },
	.run = request_forward,
};

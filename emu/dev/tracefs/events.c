// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The tracefs files that choose what is traced. */
#include <errno.h>

#include "emu/common/text.h"
#include "emu/dev/tracefs/tracefs.h"
#include "trace/control.h"
#include "trace/dat.h"

#define SPACE " \t\n"
#define FOR_ANY_EVENTS (IN_EVENTS | IN_SYSTEM | IN_EVENT)

static void show_enable(FILE *out, const struct tracefs_node *node)
{
	bool seen[2] = { false, false };

	for (size_t i = 0; i < node->session->format_count; i++)
		if (trace_is_switched_by(node->session->formats[i], node->events))
			seen[trace_is_enabled(node->session, node->session->formats[i])] = true;
	fprintf(out, "%c\n", seen[false] && seen[true] ? 'X' : '0' + seen[true]);
}

static int store_enable(struct tracefs_node *node, char *text)
{
	uint64_t on;

	if (!number_from_text(text, 1, &on))
		return -EINVAL;
	trace_enable(node->session, node->events, on);
	return 0;
}

TRACEFS_FILE(enable) = { "enable", FOR_ANY_EVENTS, .show = show_enable, .store = store_enable };

static void show_filter(FILE *out, const struct tracefs_node *node)
{
	const struct tracefs *tracefs = &node->tracing->tracefs;
	const struct trace_filter *filter = NULL;

	for (size_t i = 0; i < node->session->format_count && !filter; i++)
		if (trace_is_switched_by(node->session->formats[i], node->events))
			filter = trace_get_filter(node->session, node->session->formats[i]);
	if (strcmp(tracefs->refused_events, node->events) == 0)
		fputs(tracefs->refusal, out);
	else if (filter)
		fprintf(out, "%.*s\n", TRACE_FILTER_TEXT_MAX, filter->text);
	else if (node->format)
		fputs("none\n", out);
	else
		fputs("### global filter ###\n"
		      "# A filter written here goes to each event that has its fields.\n",
		      out);
}

static int store_filter(struct tracefs_node *node, char *text)
{
	struct tracefs *tracefs = &node->tracing->tracefs;
	struct trace_filter_error error;

	tracefs->refused_events[0] = '\0';
	if (trace_set_filter(node->session, node->events, text, &error))
		return 0;

	/* The kernel's caret is one past the start of a bad value, or past an unknown name. */
	int column = error.position + error.unknown_length + 1;

	snprintf(tracefs->refused_events, sizeof(tracefs->refused_events), "%s", node->events);
	snprintf(tracefs->refusal, sizeof(tracefs->refusal), "%.*s\n%*s^\nparse_error: %s\n",
		 TRACE_FILTER_TEXT_MAX, text, column, "", error.message);
	return -EINVAL;
}

TRACEFS_FILE(filter) = { "filter", IN_SYSTEM | IN_EVENT, .show = show_filter,
			 .store = store_filter };

static void show_format(FILE *out, const struct tracefs_node *node)
{
	trace_format_print(out, node->format);
}

static void show_id(FILE *out, const struct tracefs_node *node)
{
	fprintf(out, "%u\n", node->format->id);
}

TRACEFS_FILE(format) = { "format", IN_EVENT | IN_MARKER, .show = show_format };
TRACEFS_FILE(id) = { "id", IN_EVENT | IN_MARKER, .show = show_id };
TRACEFS_FILE(header_page) = { "header_page", IN_EVENTS, trace_header_page };
TRACEFS_FILE(header_event) = { "header_event", IN_EVENTS, trace_header_event };
TRACEFS_FILE(trigger) = { "trigger", IN_EVENT, "# Available triggers:\n#\n",
			  .store = tracefs_store_nothing };

static void list_events(FILE *out, const struct tracefs_node *node, bool enabled_only)
{
	const struct trace_format **formats = trace_sorted_events(node->session);

	for (const struct trace_format **format = formats; *format; format++)
		if (!enabled_only || trace_is_enabled(node->session, *format))
			fprintf(out, "%s:%s\n", (*format)->system, (*format)->name);
	free(formats);
}

static void show_available(FILE *out, const struct tracefs_node *node)
{
	list_events(out, node, false);
}

TRACEFS_FILE(available_events) = { "available_events", IN_ROOT, .show = show_available };

static void show_set_event(FILE *out, const struct tracefs_node *node)
{
	list_events(out, node, true);
}

static int store_set_event(struct tracefs_node *node, char *text)
{
	for (char *word; (word = strtok_r(text, SPACE, &text));) {
		bool off = word[0] == '!';

		if (!trace_enable(node->session, strcmp(word + off, "*:*") ? word + off : "all",
				  !off))
			return -EINVAL;
	}
	return 0;
}

static void truncate_set_event(const struct tracefs_node *node)
{
	trace_enable(node->session, "all", false);
}

TRACEFS_FILE(set_event) = { "set_event", IN_ROOT, .show = show_set_event, .store = store_set_event,
			    .truncate = truncate_set_event };

static void show_pids(FILE *out, const struct tracefs_node *node)
{
	const struct trace_settings *settings = trace_main_settings(node->session);

	for (uint32_t i = 0; i < settings->pid_count && i < TRACE_PIDS_MAX; i++)
		fprintf(out, "%d\n", settings->pids[i]);
}

static int store_pids(struct tracefs_node *node, char *text)
{
	struct trace_settings *settings = trace_main_settings(node->session);
	uint32_t count = settings->pid_count;
	uint64_t pid;

	for (char *word; (word = strtok_r(text, SPACE, &text));) {
		if (!number_from_text(word, INT32_MAX, &pid))
			return -EINVAL;
		if (trace_settings_has_pid(settings, count, pid))
			continue;
		if (count >= TRACE_PIDS_MAX)
			return -ENOSPC;
		settings->pids[count++] = pid;
	}
	settings->pid_count = count;
	trace_spread_settings(node->session);
	return 0;
}

static void truncate_pids(const struct tracefs_node *node)
{
	trace_main_settings(node->session)->pid_count = 0;
	trace_spread_settings(node->session);
}

TRACEFS_FILE(set_event_pid) = { "set_event_pid", IN_ROOT, .show = show_pids, .store = store_pids,
				.truncate = truncate_pids };

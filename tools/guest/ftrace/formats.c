// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/ftrace/formats.h"

#include <event-parse.h>

#include "trace/guard.h"

#define PRINT_FORMAT "\nprint fmt: "

const struct trace_format *namesake_in(const struct trace_session *session,
				       const struct trace_format *format)
{
	for (size_t i = 0; i < session->format_count; i++)
		if (has_same_name(session->formats[i], format))
			return session->formats[i];
	return NULL;
}

struct trial {
	struct tep_handle *tep;
	const char *system;
	char *text;
	bool parsed;
};

static void parse(void *argument)
{
	struct trial *trial = argument;
	struct tep_event *event = NULL;

	trial->parsed = !tep_parse_format(trial->tep, &event, trial->text, strlen(trial->text),
					  trial->system) &&
			!(event->flags & TEP_EVENT_FL_FAILED);
}

static bool is_printable(const struct trace_format *format)
{
	struct trial trial = { must_have(tep_alloc()), format->system,
			       xasprintf("name: %s\nID: 1\n%s", format->name, format->body) };

	tep_set_loglevel(TEP_LOG_NONE);
	trace_guard(parse, &trial);
	tep_free(trial.tep);
	free(trial.text);
	return trial.parsed;
}

static bool has_same_fields(const struct trace_format *a, const struct trace_format *b)
{
	for (size_t i = 0; i < a->field_count; i++)
		if (!trace_format_field(b, a->fields[i].name))
			return false;
	return a->field_count == b->field_count;
}

void make_printable(struct trace_format *format, const struct trace_session *session)
{
	const struct trace_format *ours = namesake_in(session, format);

	if (!ours || !has_same_fields(ours, format) || is_printable(format))
		return;

	char *body = xasprintf("%.*s%s", (int)(strstr(format->body, PRINT_FORMAT) - format->body),
			       format->body, strstr(ours->body, PRINT_FORMAT));

	free(format->body);
	format->body = body;
}

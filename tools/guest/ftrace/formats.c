// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/ftrace/formats.h"

#include <event-parse.h>

#define PRINT_FORMAT "\nprint fmt: "

const struct trace_format *namesake_in(const struct trace_session *session,
				       const struct trace_format *format)
{
	for (size_t i = 0; i < session->format_count; i++)
		if (has_same_name(session->formats[i], format))
			return session->formats[i];
	return NULL;
}

static bool is_printable(const struct trace_format *format)
{
	char *text = xasprintf("name: %s\nID: 1\n%s", format->name, format->body);
	struct tep_handle *tep = must_have(tep_alloc());
	struct tep_event *event = NULL;

	tep_set_loglevel(TEP_LOG_NONE);

	bool parsed = !tep_parse_format(tep, &event, text, strlen(text), format->system) &&
		      !(event->flags & TEP_EVENT_FL_FAILED);

	tep_free(tep);
	free(text);
	return parsed;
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

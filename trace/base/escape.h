/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Makes any bytes safe for one line of a terminal, and valid UTF-8. */
#pragma once

#include <stdio.h>
#include <string.h>

/* How many bytes from the start need no escaping. */
size_t trace_printable_span(const char *text, size_t length);

/* Control characters and malformed UTF-8 become \xNN. Doing it twice changes nothing more. */
void trace_escape(FILE *out, const char *text, size_t length);
/* The caller frees the result. */
char *trace_escape_bytes(const char *text, size_t length);

/* Likewise for an event's text, which keeps its tabs since the driver's messages have some. */
void trace_escape_event(FILE *out, const char *text, size_t length);
char *trace_escape_event_bytes(const char *text, size_t length);

static inline char *trace_escape_copy(const char *text)
{
	return trace_escape_bytes(text, strlen(text));
}

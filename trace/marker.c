// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Declared by hand: no other event has text that runs to the end of its record. */
#define TRACE_DEFINE
#include "trace/marker.h"

#include "trace/text.h"

enum {
	IP_AT = 8,
	TEXT_AT = 16
};

static const struct trace_field *marker_fields(void)
{
	static const struct trace_field fields[] = {
		{ "unsigned long", "ip", IP_AT, 8 },
		{ "char", "buf[]", TEXT_AT, 0, .is_signed = true },
		{ 0 },
	};

	return fields;
}

static const struct trace_class marker_class = { marker_fields, "%ps: %s",
						 "(void *)REC->ip, REC->buf" };
TRACE_DEFINE_EVENT(TRACE_MARKER_SYSTEM, "print", trace_event_marker, marker_class)

void trace_marker(const struct trace_task *task, const char *text, size_t length)
{
	length = MIN(length, TRACE_MARKER_MAX);
	if (length && text[length - 1] == '\n')
		length--;

	uint8_t *record = trace_reserve(task, &trace_event_marker, TEXT_AT + length + sizeof("\n"));

	if (!record)
		return;
	memcpy(record + IP_AT, &(uint64_t){ TRACE_MARKER_ADDRESS }, sizeof(uint64_t));
	memcpy(mempcpy(record + TEXT_AT, text, length), "\n", sizeof("\n"));
	trace_commit(task->writer);
}

static void print_marker(FILE *out, const struct trace_record *record, void *state)
{
	size_t length;
	const uint8_t *text = trace_record_bytes(record, "buf", &length);

	if (length && text[length - 1] == '\n')
		length--;
	fprintf(out, TRACE_MARKER_FUNCTION ": %.*s", (int)length, text);
}

REGISTER(trace_printers, struct trace_printer, marker) = { TRACE_MARKER_SYSTEM ":print",
							   .print = print_marker };

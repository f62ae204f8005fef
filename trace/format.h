/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An event as its `format` file describes it, whichever process declared it. */
#pragma once

#include "trace/base/util.h"

/* Text written to trace_marker is an event of this system, from this made-up function. */
#define TRACE_MARKER_SYSTEM "ftrace"
#define TRACE_MARKER_FUNCTION "tracing_mark_write"
#define TRACE_MARKER_ADDRESS 0xffffffff81000000

#define TRACE_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum trace_shape {
	TRACE_NUMBER,
	TRACE_ARRAY,
	TRACE_DYNAMIC, /* a u32 holds the length above the offset */
	TRACE_TAIL, /* runs to the end of the record */
	TRACE_TASK_NAME, /* in filters: not in the record at all */
};

/* Where a field is. It holds no pointer, since filters are shared between processes. */
struct trace_place {
	uint16_t offset;
	uint16_t size;
	uint8_t shape;
	uint8_t unit; /* bytes in an element */
	uint8_t is_signed;
	uint8_t is_text;
};

struct trace_format_field {
	char *name;
	struct trace_place place;
};

static inline bool trace_field_is_common(const struct trace_format_field *field)
{
	return strncmp(field->name, "common_", strlen("common_")) == 0;
}

struct trace_format {
	char *system;
	char *name;
	unsigned int id;
	char *body; /* the file from "format:" on */
	struct trace_format_field *fields;
	size_t field_count;
};

static inline bool trace_is_marker(const struct trace_format *format)
{
	return strcmp(format->system, TRACE_MARKER_SYSTEM) == 0;
}

/* Parses what trace_describe() writes. NULL if it is malformed. */
struct trace_format *trace_format_parse(const char *description);
void trace_format_free(struct trace_format *format);
/* Writes the `format` file. */
void trace_format_print(FILE *out, const struct trace_format *format);

struct trace_event;

/* Whether they agree in system, name and the places of their fields. */
bool trace_format_describes(const struct trace_format *format, const struct trace_event *event);

const struct trace_place *trace_format_field(const struct trace_format *format, const char *name);

/* Whether `pattern` names the event: SYSTEM, EVENT, SYSTEM:EVENT, each with wildcards, or "all". */
bool trace_name_matches(const char *pattern, const char *system, const char *name);

/* These stay inside the `size` bytes of the record, whatever the record and the place claim. */
const uint8_t *trace_place_bytes(const struct trace_place *place, const uint8_t *record,
				 size_t size, size_t *length);
uint64_t trace_place_number(const struct trace_place *place, const uint8_t *record, size_t size);
uint64_t trace_element(const struct trace_place *place, const uint8_t *bytes);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Records as text. libtraceevent interprets the print formats. */
#pragma once

#include "trace/reader.h"

enum trace_style {
	TRACE_STYLE_KERNEL, /* tracefs's, without the column of interrupt flags */
	TRACE_STYLE_FLAGS, /* with it */
	TRACE_STYLE_COMPACT,
	TRACE_STYLE_JSON,
};

/*
 * Code that stands in for the print format of some events: REGISTER(trace_printers, ...).
 * `state` is `state_size` bytes, zero at first, which all of its events share.
 */
struct trace_printer {
	const char *events; /* a pattern */
	bool compact; /* it serves TRACE_STYLE_COMPACT alone */
	size_t state_size;
	/* Writes nothing to hide the record. */
	void (*print)(FILE *out, const struct trace_record *record, void *state);
	const char *more_events; /* optional: a second pattern */
};

/* If `dated`, times are printed as the local date and time, or in JSON counted from 1970. */
struct trace_text *trace_text_new(const struct trace_session *session, enum trace_style style,
				  bool dated);
void trace_text_free(struct trace_text *text);

/* What follows the event's name, not yet escaped. It lasts until the next call. */
const char *trace_text_body(struct trace_text *text, const struct trace_record *record);

/* One line, after another about lost events if there are any. */
void trace_text_print(struct trace_text *text, FILE *out, const struct trace_record *record);

/* For a record that is left out: tells of lost events all the same, and keeps printers informed. */
void trace_text_skip(struct trace_text *text, FILE *out, const struct trace_record *record);

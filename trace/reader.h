/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reads a session's rings in order of time, from copies, so that no writer waits or interferes. */
#pragma once

#include "trace/session.h"

struct trace_record {
	uint64_t time;
	uint64_t lost; /* overwritten in its ring just before it */
	unsigned int cpu;
	int32_t pid;
	const struct trace_format *format;
	const uint8_t *data; /* with the session's id; valid until the next fill */
	size_t size;
};

/* Starts at the oldest record that is neither overwritten nor consumed. */
struct trace_reader *trace_reader_new(struct trace_session *session);
/* The same for the rings whose number is `cpu`, modulo `cpu_count`. */
struct trace_reader *trace_reader_of_cpu(struct trace_session *session, size_t cpu,
					 size_t cpu_count);
void trace_reader_free(struct trace_reader *reader);

/* Copies what the rings now hold beyond the records that have been returned. */
void trace_reader_fill(struct trace_reader *reader);
/* The next of those, or NULL. */
const struct trace_record *trace_reader_next(struct trace_reader *reader);
/* The same, without moving past it. */
const struct trace_record *trace_reader_peek(struct trace_reader *reader);
/* Removes the records returned so far from the rings, as reading trace_pipe does. */
void trace_reader_consume(struct trace_reader *reader);

/* A field of the record; 0 or empty if there is none of that name. */
uint64_t trace_record_number(const struct trace_record *record, const char *name);
const uint8_t *trace_record_bytes(const struct trace_record *record, const char *name,
				  size_t *length);

/* As in tracefs's per_cpu/cpuN/stats. */
struct trace_stats {
	uint64_t entries;
	uint64_t overrun;
	uint64_t dropped;
	uint64_t read;
	uint64_t bytes;
	uint64_t oldest_time;
};

/* Of the rings whose number is `cpu`, modulo `cpu_count`. */
struct trace_stats trace_stats_of_cpu(const struct trace_session *session, size_t cpu,
				      size_t cpu_count);

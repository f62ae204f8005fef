/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A writer whose ring is private memory, for tests. EVENTS is a pattern such as "hfi1_rx". */
#pragma once

#include "trace/trace.h"

/* Every event starts enabled. The oldest records are overwritten beyond `bytes`. */
struct trace_writer *trace_memory_new(size_t bytes);
void trace_memory_free(struct trace_writer *writer);

void trace_memory_enable(struct trace_writer *writer, const char *events, bool on);
/* Stamps records with `*now` instead of the real time. */
void trace_memory_use_clock(struct trace_writer *writer, const uint64_t *now);
void trace_memory_clear(struct trace_writer *writer);

/* Lines of "PID event: text". The result lasts until the next call or trace_memory_free(). */
const char *trace_memory_text(struct trace_writer *writer, const char *events);
/* The number of those lines that contain `part`, which may be "". */
size_t trace_memory_count(struct trace_writer *writer, const char *events, const char *part);

/* For reading fields with trace/reader.h. It belongs to the writer. */
struct trace_session *trace_memory_session(struct trace_writer *writer);

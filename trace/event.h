/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The events that this process declares, and their format files. */
#pragma once

#include "trace/trace.h"

/* Ids run from 1. Events beyond the limit keep id 0, which is never enabled. */
#define TRACE_EVENTS_MAX 1024

const struct trace_event *trace_first_event(void);

/* Called for each event that is registered from now on, as dlopen() may do. */
void trace_on_register(void (*callback)(const struct trace_event *event));

/* Writes the system's name, a newline, the kernel's `format` file and a NUL. */
void trace_describe(FILE *out, const struct trace_event *event);

/* Writes a __print_symbolic() of `value`, skipping NULL names. */
void trace_print_symbolic(FILE *out, const char *value, const char *const *names, size_t count);

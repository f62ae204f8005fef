/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A tracing process's own subfolder of a trace folder. session.h reads them. */
#pragma once

#include <limits.h>

#include "trace/ring.h"
#include "trace/settings.h"

#define TRACE_FOLDER "trace" /* in a fabric's directory */
#define TRACE_DAEMON_SOURCE "fabric"
#define TRACE_PROGRAM_SOURCE "program-"
#define TRACE_GUEST_SOURCE "guest-"
#define TRACE_SETTINGS "settings"
#define TRACE_FORMATS "formats"
#define TRACE_TASKS "tasks"
#define TRACE_RING_PREFIX "ring-"

/* Returns `path`, which is empty if the result is too long. */
char *trace_path(char path[PATH_MAX], const char *folder, const char *name);

/* Fills the empty folder, with every event disabled. NULL and errno on failure. */
struct trace_settings *trace_source_create(const char *folder);
/* Lets readers see the source. */
void trace_source_publish(struct trace_settings *settings);
void trace_source_remove(const char *folder);

/* Returns 0 or a negative errno. */
int trace_source_add_ring(const char *folder, unsigned int number, size_t bytes,
			  struct trace_ring *ring);
void trace_source_remove_ring(const char *folder, unsigned int number);

/* Opens TRACE_FORMATS, for trace_describe(), or TRACE_TASKS, for trace_name_task(). */
FILE *trace_source_append(const char *folder, const char *name);
/* A later name replaces an earlier one. */
void trace_name_task(FILE *tasks, int32_t pid, const char *name);
/* The same for a single task, with the opening and closing. */
void trace_source_name_task(const char *folder, int32_t pid, const char *name);

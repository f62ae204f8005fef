/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The trace of every process in one or more trace folders, as a reader or a controller sees it.
 *
 * A trace folder has a subfolder for each process that traces (a source), holding `settings`,
 * `formats`, `tasks` and one `ring-N` for each thread. All stay valid when the process dies.
 */
#pragma once

#include "trace/ring.h"
#include "trace/settings.h"

struct trace_source {
	char *path;
	struct trace_settings *settings;
	/* The session's formats, by the ids in this source's records. */
	const struct trace_format *formats[TRACE_EVENTS_MAX];
	long formats_read; /* bytes of each file; they only grow */
	long tasks_read;
};

/* A ring, which tools show as a CPU. */
struct trace_cpu {
	struct trace_source *source;
	struct trace_ring ring;
	char *path; /* NULL for a ring in memory, which the session does not own */
};

struct trace_task_name {
	int32_t pid;
	char *name; /* printable */
};

struct trace_session {
	bool with_guests; /* set first, to include them: their formats differ from their namesakes' */
	char **folders;
	size_t folder_count;
	struct trace_source **sources;
	size_t source_count;
	struct trace_cpu *cpus;
	size_t cpu_count;
	/* Sources that declare the same event share one. Ids run from 1, in this order. */
	struct trace_format **formats;
	size_t format_count;
	struct trace_task_name *tasks; /* by rising pid */
	size_t task_count;
};

struct trace_session *trace_session_new(void);
void trace_session_free(struct trace_session *session);

/* Returns 0 or a negative errno. */
int trace_session_add_folder(struct trace_session *session, const char *folder);
/* Takes in the sources, rings, events and tasks that have appeared since. */
void trace_session_refresh(struct trace_session *session);

/* For this process's own memory: a source with the events it declares, its rings and names. */
struct trace_source *trace_session_add_self(struct trace_session *session,
					    struct trace_settings *settings);
void trace_session_add_ring(struct trace_session *session, struct trace_source *source,
			    const struct trace_ring *ring);
void trace_session_add_task(struct trace_session *session, int32_t pid, const char *name);

/* NULL if unknown. */
const char *trace_session_task(const struct trace_session *session, int32_t pid);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The daemon's source in the fabric's trace folder. */
#pragma once

#include "emu/daemon/daemon.h"
#include "trace/session.h"
#include "trace/writer.h"

#define TRACEFS_PATH_MAX 256

/* What the tracefs view remembers beyond the trace's own settings. */
struct tracefs {
	unsigned int clock;
	/* The last refused filter, which its file shows until another is written. */
	char refused_events[TRACEFS_PATH_MAX];
	char refusal[2 * TRACE_FILTER_TEXT_MAX + 128];
};

struct tracing {
	struct trace_ring_writer writer;
	char *folder; /* the fabric's trace folder */
	char *source; /* ours, within it */
	unsigned int ring_number;
	struct trace_session *session; /* for tracing_session() */
	bool has_tracefs; /* its tree is made on first use */
	struct tracefs tracefs;
	TAILQ_HEAD(, capture) captures;
	struct node_listener node_listener;
};

/* A new session on the fabric's trace, for the caller to free. NULL if the folder is damaged. */
struct trace_session *tracing_open(const struct tracing *tracing);

/* The same but much faster, and lent: it lasts until the next call or resizing. */
struct trace_session *tracing_session(struct tracing *tracing);

/* Moves the unread records to a ring of another size. Returns 0 or a negative errno. */
int tracing_resize(struct tracing *tracing, size_t bytes);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The files of the tracefs view. */
#pragma once

#include "emu/daemon/device.h"
#include "emu/daemon/tracing/tracing.h"

/* Where a file can be. */
enum tracefs_scope {
	IN_ROOT = 1,
	IN_EVENTS = 2,
	IN_SYSTEM = 4,
	IN_EVENT = 8,
	IN_MARKER = 16, /* the one event that has no switch */
	IN_CPU = 32,
};

/* A file in one of its places. */
struct tracefs_node {
	const struct tracefs_file *file;
	enum tracefs_scope scope;
	struct tracing *tracing;
	struct trace_session *session; /* from tracing_session(), so a node is not to be kept */
	char events[TRACEFS_PATH_MAX]; /* the pattern for the events below it */
	const struct trace_format *format; /* IN_EVENT */
	/* It covers the rings whose number is `cpu`, modulo `cpu_count`. */
	size_t cpu;
	size_t cpu_count;
	pid_t writer;
};

struct tracefs_file {
	const char *name;
	unsigned int scopes;
	/* Reading gives fixed text, what `show` writes, or the records. */
	const char *text;
	void (*show)(FILE *out, const struct tracefs_node *node);
	enum {
		NO_RECORDS,
		RECORDS_KEPT,
		RECORDS_PIPED,
		RECORDS_RAW
	} records;
	/* Takes one write, without the space around it unless `verbatim`. 0 or a negative errno. */
	int (*store)(struct tracefs_node *node, char *text);
	bool verbatim;
	void (*truncate)(const struct tracefs_node *node);
};

#define TRACEFS_FILE(id) REGISTER(tracefs_files, struct tracefs_file, id)

static inline bool tracefs_is_readable(const struct tracefs_file *file)
{
	return file->text || file->show || file->records;
}

/* Finds the file at a path below the root. Returns false if there is none. */
bool tracefs_find(struct tracefs_node *node, struct tracing *tracing, const char *path);

/* For files of features that do not exist: they can be emptied, and no more. */
int tracefs_store_nothing(struct tracefs_node *node, char *text);

/*
 * Starts a thread that prints the node's records to a pipe. Returns the end to read or a negative
 * errno, and says whether any text is on its way.
 */
int tracefs_start_printing(const struct tracefs_node *node, bool *has_text);

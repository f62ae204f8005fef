/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The switches of one tracing process. Other processes set them through a shared mapping. */
#pragma once

#include <stdatomic.h>

#include "trace/event.h"
#include "trace/filter.h"

/* Changes with the layout of this file or of a ring. */
#define TRACE_SETTINGS_MAGIC UINT64_C(0x0131434152544853)

#define TRACE_PIDS_MAX 256

struct trace_settings {
	_Atomic uint64_t magic; /* set once the rest of the folder is there */
	_Atomic bool paused;
	_Atomic bool stop_when_full;
	_Atomic bool all_off; /* "all" was last switched off, which holds for later programs too */
	bool dated; /* the fabric spans machines, so saved files go by the time of day */
	int32_t node_count; /* pids up to this one are the nodes' */
	/* If there are any, only these tasks are traced. */
	_Atomic uint32_t pid_count;
	int32_t pids[TRACE_PIDS_MAX];
	volatile uint8_t enabled[TRACE_EVENTS_MAX];
	/* 0, or 1 + the copy in use. A new filter goes into the other, so none is seen in part. */
	_Atomic uint8_t filtered[TRACE_EVENTS_MAX];
	struct trace_filter filters[TRACE_EVENTS_MAX][2];
};

/* In memory if `path` is NULL. NULL and errno on failure. */
struct trace_settings *trace_settings_create(const char *path);
struct trace_settings *trace_settings_open(const char *path);
void trace_settings_close(struct trace_settings *settings);

/* Switches those of this process's own events that the pattern names, and counts them. */
size_t trace_settings_enable(struct trace_settings *settings, const char *events, bool on);

/* Among the first `count` of `pids`. */
bool trace_settings_has_pid(const struct trace_settings *settings, uint32_t count, int32_t pid);

/* The pid under which a real thread appears: its own, unless a node has that. */
static inline int32_t trace_settings_pid_of(const struct trace_settings *settings, int32_t thread)
{
	return thread > settings->node_count ? thread : thread + 10000000;
}

/* NULL means no filter. */
void trace_settings_set_filter(struct trace_settings *settings, unsigned int id,
			       const struct trace_filter *filter);

static inline const struct trace_filter *trace_settings_filter(struct trace_settings *settings,
							       unsigned int id)
{
	unsigned int copy = atomic_load_explicit(&settings->filtered[id], memory_order_acquire);

	return copy ? &settings->filters[id][copy > 1] : NULL;
}

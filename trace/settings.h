/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The switches of one tracing process. Other processes set them through a shared mapping. */
#pragma once

#include <stdatomic.h>

#include "trace/event.h"
#include "trace/filter.h"

/* Changes with the layout of this file or of a ring. */
#define TRACE_SETTINGS_MAGIC UINT64_C(0x0131434152544853)

struct trace_settings {
	_Atomic uint64_t magic; /* set once the rest of the folder is there */
	_Atomic bool paused;
	_Atomic bool stop_when_full;
	volatile uint8_t enabled[TRACE_EVENTS_MAX];
	/* 0, or 1 + the copy in use. A new filter goes into the other, so none is seen in part. */
	_Atomic uint8_t filtered[TRACE_EVENTS_MAX];
	struct trace_filter filters[TRACE_EVENTS_MAX][2];
};

/* In memory if `path` is NULL. NULL and errno on failure. */
struct trace_settings *trace_settings_create(const char *path);
struct trace_settings *trace_settings_open(const char *path);
void trace_settings_close(struct trace_settings *settings);

/* NULL means no filter. */
void trace_settings_set_filter(struct trace_settings *settings, unsigned int id,
			       const struct trace_filter *filter);

static inline const struct trace_filter *trace_settings_filter(struct trace_settings *settings,
							       unsigned int id)
{
	unsigned int copy = atomic_load_explicit(&settings->filtered[id], memory_order_acquire);

	return copy ? &settings->filters[id][copy > 1] : NULL;
}

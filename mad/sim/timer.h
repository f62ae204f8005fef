/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The one timer queue. Timers with equal deadlines fire in the order they were set. */
#pragma once

#include "trace/base/util.h"

#define TIME_NEVER UINT64_MAX

struct model;

/* Embed it, zeroed but for `fire`, and find its owner with container_of(). */
struct timer {
	void (*fire)(struct timer *timer);
	uint64_t deadline;
	uint64_t order;
	uint32_t slot; /* in the heap, from 1; 0 while stopped */
};

struct timer_queue {
	struct timer **heap;
	uint32_t count;
	uint32_t capacity;
	uint64_t next_order;
};

/* Sets or moves the timer to `delay` nanoseconds from now. */
void timer_start(struct model *model, struct timer *timer, uint64_t delay);
/* Harmless on a stopped timer. */
void timer_stop(struct model *model, struct timer *timer);

static inline bool timer_running(const struct timer *timer)
{
	return timer->slot;
}

static inline struct timer *timer_earliest(const struct timer_queue *queue)
{
	return queue->count ? queue->heap[1] : NULL;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What all of one fabric's nodes share: time, deferred work, randomness and options. */
#pragma once

#include "mad/sim/timer.h"

/* Runs after the caller has returned. Embed it, zeroed but for `run`. */
struct work {
	void (*run)(struct work *work);
	TAILQ_ENTRY(work) link;
	bool queued;
};

struct model_options {
	uint64_t seed;
	uint32_t slowdown; /* 0 if packets cross at once */
	bool strict; /* no extension over a real hfi1 */
	bool tid_rdma;
};

LIST_HEAD(port_listeners, port_listener);

struct model {
	struct model_options options;
	uint64_t now; /* nanoseconds */
	struct timer_queue timers;
	struct wire *wire; /* with a slowdown: the time that packets take */
	TAILQ_HEAD(, work) work;
	uint64_t random_state;
	uint32_t last_agent_number;
	struct port_listeners listeners; /* hear of every port */
};

void model_init(struct model *model, const struct model_options *options);
void model_destroy(struct model *model);

/* Queues the work unless it is queued already. Long jobs do a piece and defer themselves. */
void model_defer(struct model *model, struct work *work);
/* The same, ahead of what is queued: for emptying a queue that the other work fills. */
void model_defer_first(struct model *model, struct work *work);
void model_cancel(struct model *model, struct work *work);
/* Runs at most `limit` pieces of deferred work, and says whether more is waiting. */
bool model_run(struct model *model, unsigned int limit);

/* Moves the clock to `now` and fires the timers that are due. Their work waits for model_run(). */
void model_set_time(struct model *model, uint64_t now);

/* Any value seeds `state`. */
uint64_t random_next(uint64_t *state);

static inline uint64_t model_random(struct model *model)
{
	return random_next(&model->random_state);
}

static inline bool model_has_work(const struct model *model)
{
	return !TAILQ_EMPTY(&model->work);
}

static inline uint64_t model_next_deadline(const struct model *model)
{
	const struct timer *timer = timer_earliest(&model->timers);

	return timer ? timer->deadline : TIME_NEVER;
}

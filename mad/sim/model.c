// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/sim/model.h"

void model_init(struct model *model, const struct model_options *options)
{
	*model = (struct model){ .options = *options, .random_state = options->seed };
	TAILQ_INIT(&model->work);
}

void model_destroy(struct model *model)
{
	free(model->timers.heap);
}

void model_defer(struct model *model, struct work *work)
{
	if (work->queued)
		return;
	work->queued = true;
	TAILQ_INSERT_TAIL(&model->work, work, link);
}

void model_defer_first(struct model *model, struct work *work)
{
	if (work->queued)
		return;
	work->queued = true;
	TAILQ_INSERT_HEAD(&model->work, work, link);
}

void model_cancel(struct model *model, struct work *work)
{
	if (!work->queued)
		return;
	work->queued = false;
	TAILQ_REMOVE(&model->work, work, link);
}

bool model_run(struct model *model, unsigned int limit)
{
	for (struct work *work; limit && (work = TAILQ_FIRST(&model->work)); limit--) {
		model_cancel(model, work);
		work->run(work);
	}
	return model_has_work(model);
}

void model_set_time(struct model *model, uint64_t now)
{
	/* A timer that sets itself again with no delay waits for the next call. */
	uint64_t set_before = model->timers.next_order;
	struct timer *timer;

	model->now = MAX(model->now, now);
	while ((timer = timer_earliest(&model->timers)) && timer->deadline <= model->now &&
	       timer->order < set_before) {
		timer_stop(model, timer);
		timer->fire(timer);
	}
}

/* SplitMix64 (Steele, Lea and Flood, 2014). */
uint64_t random_next(uint64_t *state)
{
	uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

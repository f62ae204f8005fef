// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* When the daemon looks at a context. */
#include <sched.h>

#include "emu/dev/errands/threads.h"
#include "emu/dev/hfi1/file.h"

/*
 * A program may write a packet and call nothing that the shim sees. We look for those often while
 * the context is in use, and ever more rarely while it is not.
 */
#define TICK_MIN_NS (1 * NS_PER_MS)
#define TICK_MAX_NS (16 * NS_PER_MS)
#define IDLE_TICKS 16

static void set_tick(struct hfi1_file *file, bool busy, uint64_t now)
{
	uint64_t tick = file->tick;

	if (busy || tick < TICK_MIN_NS) {
		file->last_busy = now;
		tick = TICK_MIN_NS;
	} else if (now - file->last_busy > IDLE_TICKS * tick) {
		tick = MIN(2 * tick, TICK_MAX_NS);
	}
	if (tick != file->tick)
		device_tick(file->device, file->tick = tick);
}

bool pacing_serve(struct device_file *device)
{
	struct hfi1_file *file = device->state;
	uint64_t now = device->daemon->model->now;
	bool crowded = file->user.adapter->driver->context_count > 2;
	struct news *news;
	bool busy;

	if (!file->user.context)
		return false;
	news = &file->user.context->memory->hints.news;
	if (news->crowded != crowded)
		news->crowded = crowded;
	if (news->daemon_cpu != sched_getcpu())
		news->daemon_cpu = sched_getcpu();
	busy = user_serve(&file->user);
	set_tick(file, busy, now);
	if (busy && news->asleep)
		news_announce(news);
	return busy;
}

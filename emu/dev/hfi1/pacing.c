// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* When the daemon looks at a context, and when it lets the context's process run. */
#include <limits.h>
#include <sched.h>

#include "emu/daemon/courtesy.h"
#include "emu/dev/hfi1/file.h"

/*
 * A program may write a packet and call nothing that the shim sees. We look for those often while
 * the context is in use, and ever more rarely while it is not.
 */
#define TICK_MIN_NS (1 * NS_PER_MS)
#define TICK_MAX_NS (16 * NS_PER_MS)
#define IDLE_TICKS 16

static void wake(struct user_hints *hints)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (!hints->asleep)
		return;
	hints->asleep = false;
	syscall(SYS_futex, &hints->asleep, FUTEX_WAKE, INT_MAX);
}

void pacing_notify(struct user_memory *memory)
{
	courtesy_note(memory->hints.process_cpu == sched_getcpu() ? HANDOVER_HERE :
								    HANDOVER_ELSEWHERE);
	wake(&memory->hints);
}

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
	struct user_hints *hints;
	int cpu = sched_getcpu();
	bool busy;

	if (!file->user.context)
		return false;
	hints = &user_storage_of(&file->user)->base->hints;
	if (hints->daemon_cpu != cpu)
		hints->daemon_cpu = cpu;
	if (hints->contexts != file->user.adapter->driver->context_count)
		hints->contexts = file->user.adapter->driver->context_count;
	busy = user_serve(&file->user);
	set_tick(file, busy, now);
	if (busy)
		wake(hints);
	return busy;
}

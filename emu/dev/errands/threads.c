// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/errands/threads.h"

#include <dirent.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/abi/task_state.h"
#include "emu/daemon/courtesy.h"

/* A thread that polled so lately will again, if only after the copy that it is making. */
#define POLLING_NS (100 * NS_PER_US)

static int latest_cpu = -1;

int news_latest_cpu(void)
{
	return latest_cpu;
}

void news_announce(struct news *news)
{
	int cpu = sched_getcpu();

	latest_cpu = news->client_cpu;
	courtesy_note(latest_cpu == cpu ? HANDOVER_HERE : HANDOVER_ELSEWHERE);
	atomic_store_explicit(&news->daemon_cpu, cpu, memory_order_relaxed);
	news->count++;
	if (news->asleep && atomic_exchange(&news->asleep, false))
		syscall(SYS_futex, &news->count, FUTEX_WAKE, INT_MAX);
}

void wake_for_errand(struct errand_ring *ring, struct news *news, bool for_atomic)
{
	uint64_t polled_at = ring->polled_at;

	if (!for_atomic) {
		bool polls = news->asleep || monotonic_ns() - polled_at < POLLING_NS;

		news_announce(news);
		if (polls && ring->offered)
			return;
	}
	ring->bell++;
	if (ring->sleepers)
		syscall(SYS_futex, &ring->bell, FUTEX_WAKE, INT_MAX);
}

/* While we run on a CPU, nobody else does. The call returns only once we have got there. */
void preempt_cpu(int cpu)
{
	cpu_set_t before, only;

	if (cpu < 0 || cpu >= CPU_SETSIZE || cpu == sched_getcpu() ||
	    sched_getaffinity(0, sizeof(before), &before))
		return;
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (!sched_setaffinity(0, sizeof(only), &only))
		sched_setaffinity(0, sizeof(before), &before);
}

static bool is_active(pid_t pid, const char *task)
{
	char path[sizeof("/proc/4294967295/task//stat") + NAME_MAX];

	snprintf(path, sizeof(path), "/proc/%d/task/%s/stat", pid, task);
	char state = task_state_read(path).state;

	return state == 'R' || state == 'D';
}

/* The helper thread has been woken, so it counts as running unless it is stopped or frozen. */
bool process_is_halted(pid_t pid)
{
	char path[32];
	struct dirent *task;
	bool active = false;
	DIR *tasks;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	tasks = opendir(path);
	if (!tasks)
		return true;
	while (!active && (task = readdir(tasks)))
		active = task->d_name[0] != '.' && is_active(pid, task->d_name);
	closedir(tasks);
	return !active;
}

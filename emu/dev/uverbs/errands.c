// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/uverbs/errands.h"

#include <dirent.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/abi/task_state.h"

void errands_wake(struct context *context)
{
	_Atomic uint32_t *bell = &context->tables->errand.bell;

	++*bell;
	syscall(SYS_futex, bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static bool is_active(pid_t pid, const char *task)
{
	char path[sizeof("/proc/4294967295/task//stat") + NAME_MAX];

	snprintf(path, sizeof(path), "/proc/%d/task/%s/stat", pid, task);
	char state = task_state_read(path).state;

	return state == 'R' || state == 'D';
}

/* The errand thread has been woken, so it counts as running unless it is stopped or frozen. */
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

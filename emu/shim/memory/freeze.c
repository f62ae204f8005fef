// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Keeps the program's mappings as they are for a moment, so that the shim can touch a page. */
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/shim/memory/memory.h"

/* A call under way may be waiting for another thread's, so new ones are not held back for long. */
#define NAPS_PER_ATTEMPT 20

static _Atomic int changers, freezers;
static _Atomic pid_t frozen_process; /* a child of _Fork() inherits the count, but no freezer */
static _Thread_local __attribute__((tls_model("initial-exec"))) bool is_freezer;

static void forget_other_threads(void)
{
	changers = freezers = 0;
}

__attribute__((constructor)) static void follow_forks(void)
{
	pthread_atfork(NULL, NULL, forget_other_threads);
}

static void nap(void)
{
	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1 }, NULL);
}

bool memory_freeze(void)
{
	frozen_process = getpid();
	freezers++;
	for (int naps = 0; naps < NAPS_PER_ATTEMPT; naps++) {
		is_freezer = !changers;
		if (is_freezer)
			return true;
		nap();
	}
	freezers--;
	nap();
	return false;
}

void memory_thaw(void)
{
	is_freezer = false;
	freezers--;
}

void memory_begin_change(void)
{
	changers++;
	while (freezers && !is_freezer && frozen_process == getpid()) {
		changers--;
		nap();
		changers++;
	}
}

void memory_end_change(void)
{
	changers--;
}

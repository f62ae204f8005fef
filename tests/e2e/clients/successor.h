/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A program that execs while its child holds its devices, and has memory at one address in both. */
#pragma once

#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define WAKE_CHILD_FD 100

static inline void *map_common_place(size_t size)
{
	return mmap((void *)(1UL << 33), size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

/* Runs this program anew with `argument`. Returns true in the child, once the successor lets it. */
static inline bool leave_child_and_exec(const char *argument)
{
	int ends[2];
	char byte;

	if (pipe(ends) || dup2(ends[1], WAKE_CHILD_FD) < 0 || close(ends[1]))
		return false;
	if (!fork())
		return !close(WAKE_CHILD_FD) && read(ends[0], &byte, 1) == 1;
	execl("/proc/self/exe", "successor", argument, NULL);
	return false;
}

static inline bool child_succeeds(void)
{
	int status;

	return write(WAKE_CHILD_FD, "", 1) == 1 && wait(&status) > 0 && !status;
}

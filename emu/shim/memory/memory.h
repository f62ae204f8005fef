/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Nothing can be pinned without privilege. Instead the daemon hears of each change to pages that a
 * device holds, before it happens. calls.c and libc.c see the system calls, and changes.c tells.
 */
#pragma once

#include "emu/shim/core/shim.h"
#include "hfi/chip/memory_change.h"

/* A device whose files hold on to pages. */
struct page_holder {
	const struct shim_device *device;
	/* Whether the change may concern this file. It runs inside malloc() and signal handlers. */
	bool (*holds)(struct shim_file *file, const struct memory_change *change);
	uint32_t op; /* the call that takes the change */
};

#define SHIM_PAGE_HOLDER(id) REGISTER(page_holders, struct page_holder, id)

/* Call it before a file holds its first page. Until then the program's calls only pass through. */
void memory_start_watching(void);

/* Counts the calls by which memory may have become unreadable, while watching. */
uint32_t memory_generation(void);

/* Holds back other threads' changes until memory_thaw(). False if one takes long: try again. */
bool memory_freeze(void);
void memory_thaw(void);

/* The rest is for this folder, and for the wrapper of mmap(). */

/* Around each change, for memory_freeze(). */
void memory_begin_change(void);
void memory_end_change(void);

/* Makes a system call with six arguments, and gives its result or a negative errno. */
typedef long memory_caller(long number, const long *arguments);

/* Has `caller` make the call, and tells the holders what it changes. Preserves errno. */
long memory_call(memory_caller *caller, long number, const long *arguments);

/* As REAL(mmap), and as syscall(). */
void *memory_map(void *address, size_t size, int protection, int flags, int fd, off_t offset);
long memory_syscall(long number, const long *arguments);

/* Sends the calls that libc makes by itself, as in free(), through memory_call(). */
void memory_divert_libc(void);

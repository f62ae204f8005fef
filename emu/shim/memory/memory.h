/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Nothing can be pinned without privilege. Instead the daemon hears of each change to pages that a
 * device holds, before it happens. calls.c, files.c and libc.c see the system calls, changes.c
 * knows what they do, and holders.c tells.
 */
#pragma once

#include "emu/shim/core/shim.h"
#include "emu/shim/memory/maps.h"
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

/* A call under way that cuts pages out of a file. `serial` is 0 unless the program maps some. */
struct memory_cut {
	uint32_t serial;
	int cancel_state;
};

/* For CUTTING(). They keep errno. Without a name, it is `dir_fd` that is opened anew. */
struct memory_cut memory_before_open(int dir_fd, const char *name, int flags);
struct memory_cut memory_before_shm_open(const char *name, int flags);
struct memory_cut memory_before_truncate(const char *name, off64_t size);
void memory_end_cut(struct memory_cut cut, bool done);

/* Gives the result of `call`, which has cut nothing if that is `failure`. */
#define CUTTING(before, call, failure)                              \
	({                                                          \
		struct memory_cut cut_ = before;                    \
		__auto_type result_ = call;                         \
		if (cut_.serial)                                    \
			memory_end_cut(cut_, result_ != (failure)); \
		result_;                                            \
	})

/* The rest is for this folder, and for the wrapper of mmap(). */

bool memory_is_watching(void);
void memory_note_mapped(int fd);

struct file_range {
	struct file_id file;
	const char *name; /* or NULL */
	uint64_t from, to; /* whole pages */
	bool takes_copies; /* those of private mappings go too, as by truncation */
};

struct memory_cut memory_begin_cut(const struct file_range *range);

/* Around each change, for memory_freeze(). */
void memory_begin_change(void);
void memory_end_change(void);

/* Makes a system call with six arguments, and gives its result or a negative errno. */
typedef long memory_caller(long number, const long *arguments);

/* Has `caller` make the call, and tells the holders what it changes. Preserves errno. */
long memory_call(memory_caller *caller, long number, const long *arguments);
/* The same for a call from within libc, which other libraries' hooks must see. */
long memory_call_through_hooks(memory_caller *caller, long number, const long *arguments);
/* Whether this thread is inside memory_call() for this very call. */
bool memory_is_under_way(long number, const long *arguments);

/* As REAL(mmap), and as syscall(). */
void *memory_map(void *address, size_t size, int protection, int flags, int fd, off_t offset);
long memory_syscall(long number, const long *arguments);

/* Sends the calls that libc makes by itself, as in free(), through memory_call(). */
void memory_divert_libc(void);

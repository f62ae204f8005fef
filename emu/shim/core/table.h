/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which descriptors are devices'. It takes no lock, so it is safe in signal handlers and forks. */
#pragma once

#include <errno.h>

#include "emu/shim/core/shim.h"

struct tracked_file {
	struct shim_file base;
	struct call_open opened;
	struct doorbell *doorbell;
	bool attached;
	atomic_bool always_signalled;
	_Atomic int likely_fd; /* one of its descriptors, unless that has been closed */

	_Atomic uint32_t references;
	atomic_bool in_use;
	struct tracked_file *next;
};

static inline struct tracked_file *tracked_of(const struct shim_file *file)
{
	return container_of(file, struct tracked_file, base);
}

/* A blank file with one reference, or NULL. */
struct tracked_file *table_new_file(void);

/* Makes `fd` name a file, or none. Returns false if memory ran out. */
bool table_set(int fd, struct shim_file *file);

/* The first descriptor from `fd` on that is a device's, or -1. */
int table_next(unsigned int fd);

/* False in a child of vfork(), which shares the table but not the descriptors. */
bool table_is_ours(void);

/* The errno that is being injected into a system call, negated, or 0. */
int file_injected_error(struct shim_file *file, int fd, const char *call);

/* The daemon is gone, so asking it before each system call makes them all fail. Gives -EIO. */
static inline int file_orphaned(struct shim_file *file)
{
	file->page->intercepted = true;
	return -EIO;
}

/* Makes the descriptor right for waits that we do not see, from now on. */
void file_always_signal(struct shim_file *file, int fd);

/*
 * Runs `wait`, a cancellation point, while the daemon knows that we sleep on these files. If the
 * thread is cancelled, it puts them.
 */
int files_sleep(struct shim_file **files, size_t count, int (*wait)(void *), void *argument);

/* Ends a wrapper: puts the file, and sets or restores errno. */
static inline ssize_t file_return(struct shim_file *file, ssize_t result, int saved_errno)
{
	shim_file_put(file);
	errno = result < 0 ? -result : saved_errno;
	return result < 0 ? -1 : result;
}

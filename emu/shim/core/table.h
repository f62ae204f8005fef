/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which descriptors are devices'. It takes no lock, so it is safe in signal handlers and forks. */
#pragma once

#include <errno.h>

#include "emu/shim/core/shim.h"

struct tracked_file {
	struct shim_file base;
	struct call_open opened;
	struct doorbell *doorbell;
	ino_t inode; /* of the socket */
	atomic_bool unshared; /* some threads have closed it, and others may not have */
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

static inline bool table_has(int fd)
{
	struct shim_file *file = shim_file_get(fd);

	if (file)
		shim_file_put(file);
	return file;
}

/* The file that a socket stands for, under any descriptor, with a reference; or NULL. */
struct shim_file *table_find_socket(ino_t inode);

/* 0 if the descriptor is no socket. */
ino_t socket_inode(int fd);

/*
 * Ask before changing the table. A child of vfork() may not, since it shares the table but not
 * the descriptors; from then on the kernel is asked what each of its descriptors is.
 */
bool table_may_change(void);

/* Looks at a descriptor that the shim did not make, and tracks it if it is a device's. */
void file_adopt(int fd);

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

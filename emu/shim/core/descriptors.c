// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The calls that make, copy and close descriptors, which the table must follow. */
#include "emu/shim/core/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/netlink.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/socket.h>

#include "emu/shim/core/syscall.h"
#include "emu/shim/core/table.h"
#include "emu/shim/netlink/netlink.h"

int __close(int fd);
int __dup2(int fd, int copy);

static void flush(struct shim_file *file, int fd)
{
	int saved = errno;

	if (file->device->flush)
		file->device->flush(file, fd);
	errno = saved;
}

/* Comes before the real call, after which another thread may get the number. */
static void forget(int fd)
{
	struct shim_file *file = shim_file_get(fd);

	if (!file)
		return;
	if (table_may_change()) {
		flush(file, fd);
		if (!tracked_of(file)->unshared)
			table_set(fd, NULL);
	}
	shim_file_put(file);
}

/* The calling thread gets descriptors of its own, so one table no longer describes all threads. */
static void note_unsharing(void)
{
	if (!table_may_change())
		return;
	for (int fd = table_next(0); fd >= 0; fd = table_next(fd + 1)) {
		struct shim_file *file = shim_file_get(fd);

		if (file) {
			tracked_of(file)->unshared = true;
			shim_file_put(file);
		}
	}
}

static void forget_range(unsigned int first, unsigned int last)
{
	for (int fd = table_next(first); fd >= 0 && (unsigned int)fd <= last;
	     fd = table_next(fd + 1))
		forget(fd);
}

/* Our reference makes the device's `detach` come after the real call. */
SHIM_EXPORT int close(int fd)
{
	struct shim_file *file = shim_file_get(fd);
	int result;

	if (!file)
		return REAL(close)(fd);
	forget(fd);
	result = REAL(close)(fd);
	shim_file_put(file);
	return result;
}

SHIM_EXPORT int __close(int fd) __attribute__((alias("close")));

SHIM_EXPORT int close_range(unsigned int first, unsigned int last, int flags)
{
	/* Without the system call, or with a flag that it refuses, the descriptors stay open. */
	if (table_next(0) >= 0 && first <= last &&
	    !REAL(syscall)(SYS_close_range, UINT_MAX, UINT_MAX, flags)) {
		if (flags & CLOSE_RANGE_UNSHARE)
			note_unsharing();
		if (!(flags & CLOSE_RANGE_CLOEXEC))
			forget_range(first, last);
	}
	return REAL(syscall)(SYS_close_range, first, last, flags);
}

SHIM_EXPORT int unshare(int flags)
{
	if (flags & CLONE_FILES)
		note_unsharing();
	return REAL(unshare)(flags);
}

#if __GLIBC_PREREQ(2, 34)
SHIM_EXPORT void closefrom(int first)
{
	forget_range(MAX(first, 0), UINT_MAX);
	REAL(closefrom)(first);
}
#endif

SHIM_EXPORT int fclose(FILE *stream)
{
	int saved = errno, fd = fileno(stream), result;
	struct shim_file *file = shim_file_get(fd);

	errno = saved;
	if (!file)
		return REAL(fclose)(stream);
	result = fflush(stream);
	forget(fd);
	result |= REAL(fclose)(stream);
	shim_file_put(file);
	return result;
}

int shim_note_new_fd(int fd)
{
	/* If threads have descriptors of their own, another may still have a device there. */
	struct shim_file *file = shim_file_get(fd);

	if (!file)
		return fd;
	if (!tracked_of(file)->unshared && table_may_change())
		table_set(fd, NULL);
	shim_file_put(file);
	return fd;
}

void shim_forget_stream(FILE *stream)
{
	int saved = errno, fd = fileno(stream);

	if (table_has(fd)) {
		fflush(stream);
		forget(fd);
	}
	errno = saved;
}

/* Passes on the result of a call that has made `copy` a duplicate of `fd`. */
static int copied(int fd, int copy)
{
	struct shim_file *file;
	bool tracked = true;

	if (copy < 0 || copy == fd || table_next(MIN(fd, copy)) < 0 || !table_may_change())
		return copy;
	file = shim_file_get(fd);
	tracked = table_set(copy, file);
	if (file)
		shim_file_put(file);
	if (tracked)
		return copy;
	REAL(close)(copy);
	return shim_fail(EMFILE);
}

static void before_replacing(int fd)
{
	struct shim_file *file = shim_file_get(fd);

	if (file) {
		flush(file, fd);
		shim_file_put(file);
	}
}

SHIM_EXPORT int dup(int fd)
{
	return copied(fd, REAL(dup)(fd));
}

SHIM_EXPORT int dup2(int fd, int copy)
{
	before_replacing(copy);
	return copied(fd, REAL(dup2)(fd, copy));
}

SHIM_EXPORT int __dup2(int fd, int copy) __attribute__((alias("dup2"), nothrow, leaf));

SHIM_EXPORT int dup3(int fd, int copy, int flags)
{
	before_replacing(copy);
	return copied(fd, REAL(dup3)(fd, copy, flags));
}

/* A socket is always open both ways. */
static int with_access_mode(int fd, int flags)
{
	struct shim_file *file = flags < 0 ? NULL : shim_file_get(fd);

	if (file) {
		flags = (flags & ~O_ACCMODE) | (file->flags & O_ACCMODE);
		shim_file_put(file);
	}
	return flags;
}

SHIM_EXPORT int fcntl(int fd, int command, ...)
{
	va_list arguments;
	int result;

	va_start(arguments, command);
	result = REAL(fcntl)(fd, command, va_arg(arguments, void *));
	va_end(arguments);
	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		return copied(fd, result);
	return command == F_GETFL ? with_access_mode(fd, result) : result;
}

SHIM_EXPORT int fcntl64(int fd, int command, ...) __attribute__((alias("fcntl")));

SYSCALL_AS(close, table_has(word[0]), close(word[0]));
SYSCALL_AS(close_range, true, close_range(word[0], word[1], word[2]));
SYSCALL_AS(unshare, word[0] & CLONE_FILES, unshare(word[0]));
SYSCALL_AS(dup, table_has(word[0]), dup(word[0]));
#ifdef SYS_dup2
SYSCALL_AS(dup2, table_has(word[0]) || table_has(word[1]), dup2(word[0], word[1]));
#endif
SYSCALL_AS(dup3, table_has(word[0]) || table_has(word[1]), dup3(word[0], word[1], word[2]));
SYSCALL_AS(fcntl, table_has(word[0]), fcntl(word[0], word[1], word[2]));

SHIM_EXPORT int socket(int domain, int type, int protocol)
{
	if (domain != AF_NETLINK || protocol != NETLINK_RDMA || !shim_dir())
		return shim_note_new_fd(REAL(socket)(domain, type, protocol));
	return netlink_open(type);
}

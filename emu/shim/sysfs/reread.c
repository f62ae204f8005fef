// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * sysfs makes a file's text anew for each read at offset 0, and keeps that text for the reads that
 * follow. The daemon replaces a file whose value changes, so an open file is such a kept text. A
 * program that goes back to the start gets the present file under the same descriptor.
 */
#include "emu/shim/sysfs/reread.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/shim/core/filter.h"
#include "emu/shim/core/scratch.h"

#define VALUE_MAX 128 /* no value that changes is longer */

/* What follows `start` in `text`, or NULL. */
static char *after(char *text, const char *start)
{
	return text && !strncmp(text, start, strlen(start)) ? text + strlen(start) : NULL;
}

/* From the kernel's name for an open file to the name that opens it again; NULL if not ours. */
static const char *name_to_reopen(char *link)
{
	char *host = after(after(link, shim_dir()), "/hosts/"), *rest;
	char *deleted = strrchr(link, ' ');

	if (deleted && !strcmp(deleted, " (deleted)"))
		*deleted = '\0';
	if (!host)
		return after(link, "/memfd:" SNAPSHOT_MARK);

	bool own = strtoul(host, &rest, 10) == shim_host();

	if (!after(rest, "/sys/"))
		return NULL;
	return own ? rest : link;
}

static int put_in_place(int fd, int fresh)
{
	int inherited = !(REAL(fcntl)(fd, F_GETFD) & FD_CLOEXEC);

	REAL(fcntl)(fresh, F_SETFL, REAL(fcntl)(fd, F_GETFL));
	REAL(lseek)(fresh, REAL(lseek)(fd, 0, SEEK_CUR), SEEK_SET);
	REAL(dup3)(fresh, fd, inherited ? 0 : O_CLOEXEC);
	REAL(close)(fresh);
	return 1;
}

/* fakeroot would make a round trip of fstat(). */
static struct stat status_of(int fd)
{
	struct stat status = {};

	REAL(syscall)(SYS_fstat, fd, &status);
	return status;
}

static int reopen(int fd, bool replaced)
{
	SCRATCH(link);
	char entry[32];

	if (!link)
		return 0;
	snprintf(entry, sizeof(entry), "/proc/self/fd/%d", fd);
	link[MAX(REAL(readlink)(entry, link, PATH_MAX - 1), 0)] = '\0';

	const char *name = name_to_reopen(link);

	/* Counters are written only when someone opens them. */
	if (!name || !(replaced || strstr(name, "counters/")))
		return 0;

	int fresh = open(name, O_RDONLY | O_CLOEXEC);

	if (fresh >= 0)
		return put_in_place(fd, fresh);
	if (status_of(fd).st_nlink)
		return 0;
	return errno == ENOENT ? -ENODEV : -errno;
}

/* Returns 1 if `fd` was opened again, 0 if there is no need, or a negative errno. Keeps errno. */
static int renew(int fd)
{
	if (!shim_dir())
		return 0;

	int saved = errno;
	struct stat status = status_of(fd);
	bool candidate = S_ISREG(status.st_mode) && !(status.st_mode & (S_IWUSR | S_IXUSR));
	int result = candidate ? reopen(fd, !status.st_nlink) : 0;

	errno = saved;
	return result;
}

static bool is_at(int fd, off_t offset)
{
	int saved = errno;
	bool there = shim_dir() && REAL(lseek)(fd, 0, SEEK_CUR) == offset;

	errno = saved;
	return there;
}

static int renew_at_start(int fd, const off_t *offset)
{
	int renewed = (offset ? !*offset : is_at(fd, 0)) ? renew(fd) : 0;

	return renewed < 0 ? shim_fail(-renewed) : 0;
}

/* A whole value, or as much of one as fits. */
static bool may_be_value(const char *text, size_t room, ssize_t size)
{
	return size > 0 && size <= VALUE_MAX &&
	       (text[size - 1] == '\n' ||
		((size_t)size == room && text[size - 1] >= ' ' && text[size - 1] <= '~'));
}

/* Judging by what was read spares nearly every other read() a system call. */
static ssize_t read_again(int fd, void *buffer, size_t size, ssize_t done)
{
	int renewed = may_be_value(buffer, size, done) && is_at(fd, done) ? renew(fd) : 0;

	if (likely(!renewed))
		return done;
	REAL(lseek)(fd, 0, SEEK_SET);
	return renewed < 0 ? shim_fail(-renewed) : REAL(read)(fd, buffer, size);
}

SHIM_FILTER(reread) = { .after_read = read_again, .before_read = renew_at_start };

/* For the longer texts, which read() does not notice. */
SHIM_EXPORT off_t lseek(int fd, off_t offset, int whence)
{
	if (!offset && whence == SEEK_SET)
		renew(fd);
	return REAL(lseek)(fd, offset, whence);
}

SHIM_EXPORT off64_t lseek64(int fd, off64_t offset, int whence) __attribute__((alias("lseek")));

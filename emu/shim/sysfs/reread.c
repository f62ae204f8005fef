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
#include "emu/shim/paths/resolve.h"

#define VALUE_MAX 128 /* no value that changes is longer */

static atomic_bool adopted;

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

/* A snapshot belongs to one open(), so it can change in place, for all who share that. */
static int copy_over(int fd, int fresh, char bytes[PATH_MAX])
{
	off_t at = 0;

	for (ssize_t size; (size = REAL(read)(fresh, bytes, PATH_MAX)) > 0; at += size)
		if (pwrite(fd, bytes, size, at) != size)
			return -errno;
	return REAL(syscall)(SYS_ftruncate, fd, at) ? -errno : 1;
}

/* Those who still share the old file find its end, as they would after our read. */
static int put_in_place(int fd, int fresh, bool consumes)
{
	int inherited = !(REAL(fcntl)(fd, F_GETFD) & FD_CLOEXEC);

	REAL(fcntl)(fresh, F_SETFL, REAL(fcntl)(fd, F_GETFL));
	REAL(lseek)(fresh, REAL(lseek)(fd, 0, SEEK_CUR), SEEK_SET);
	if (consumes)
		REAL(lseek)(fd, 0, SEEK_END);
	REAL(dup3)(fresh, fd, inherited ? 0 : O_CLOEXEC);
	return 1;
}

/* fakeroot would make a round trip of fstat(). */
static struct stat status_of(int fd)
{
	struct stat status = {};

	REAL(syscall)(SYS_fstat, fd, &status);
	return status;
}

static int reopen(int fd, bool replaced, bool consumes)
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

	int fresh = open(name, O_RDONLY | O_CLOEXEC), result;

	if (status_of(fd).st_nlink)
		result = 0;
	else if (fresh < 0)
		result = errno == ENOENT ? -ENODEV : -errno;
	else
		result = after(link, "/memfd:") ? copy_over(fd, fresh, link) :
						  put_in_place(fd, fresh, consumes);
	if (fresh >= 0)
		REAL(close)(fresh);
	return result;
}

static bool is_read_only_file(const struct stat *status)
{
	return S_ISREG(status->st_mode) && !(status->st_mode & (S_IWUSR | S_IXUSR));
}

/* Returns 1 if `fd` has a new text, 0 if there is no need, or a negative errno. Keeps errno. */
static int renew(int fd, bool consumes)
{
	if (!shim_dir())
		return 0;

	int saved = errno;
	struct stat status = status_of(fd);
	int result = is_read_only_file(&status) ? reopen(fd, !status.st_nlink, consumes) : 0;

	errno = saved;
	return result;
}

static void note_adopted(int fd)
{
	int saved = errno;
	struct stat status = status_of(fd);

	if (is_read_only_file(&status))
		adopted = true;
	errno = saved;
}

/* A program that cannot have such a file is spared the question of where it is reading. */
static bool may_hold_any(void)
{
	return adopted || path_has_opened();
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
	int renewed = (offset ? !*offset : may_hold_any() && is_at(fd, 0)) ? renew(fd, !offset) : 0;

	return renewed < 0 ? shim_fail(-renewed) : 0;
}

/* A whole value, or as much of one as fits. */
static bool may_be_value(const char *text, size_t room, ssize_t size)
{
	return size > 0 && size <= VALUE_MAX &&
	       (text[size - 1] == '\n' || ((size_t)size == room && may_hold_any() &&
					   text[size - 1] >= ' ' && text[size - 1] <= '~'));
}

/* Judging by what was read spares nearly every other read() a system call. */
static ssize_t read_again(int fd, void *buffer, size_t size, ssize_t done)
{
	int renewed = may_be_value(buffer, size, done) && is_at(fd, done) ? renew(fd, true) : 0;

	if (likely(!renewed))
		return done;
	REAL(lseek)(fd, 0, SEEK_SET);
	return renewed < 0 ? shim_fail(-renewed) : REAL(read)(fd, buffer, size);
}

SHIM_FILTER(reread) = { .after_read = read_again,
			.before_read = renew_at_start,
			.adopt = note_adopted };

/* For the longer texts, which read() does not notice. */
SHIM_EXPORT off_t lseek(int fd, off_t offset, int whence)
{
	off_t result = REAL(lseek)(fd, offset, whence);

	if (!result && whence == SEEK_SET)
		renew(fd, false);
	return result;
}

SHIM_EXPORT off64_t lseek64(int fd, off64_t offset, int whence) __attribute__((alias("lseek")));

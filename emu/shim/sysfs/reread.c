// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * sysfs makes a file's text anew for each read at offset 0, and keeps that text for the reads that
 * follow. The daemon replaces a file whose value changes, so an open file is such a kept text. A
 * program that goes back to the start gets the present file under the same descriptor.
 */
#undef _FORTIFY_SOURCE
#include "emu/shim/sysfs/reread.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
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
	if (!replaced)
		return 0;
	return errno == ENOENT ? -ENODEV : -errno;
}

/* Returns 1 if `fd` was opened again, 0 if there is no need, or a negative errno. Keeps errno. */
static int renew(int fd)
{
	struct stat status;
	int saved = errno;
	bool candidate = shim_dir() && !REAL(fstat)(fd, &status) && S_ISREG(status.st_mode) &&
			 !(status.st_mode & (S_IWUSR | S_IXUSR));
	int result = candidate ? reopen(fd, !status.st_nlink) : 0;

	errno = saved;
	return result;
}

/* Judging by what was read spares nearly every other read() a system call. */
static ssize_t read_again(int fd, void *buffer, size_t size, ssize_t done)
{
	if (likely(done <= 0 || done > VALUE_MAX || ((char *)buffer)[done - 1] != '\n'))
		return done;

	int saved = errno;
	int renewed = REAL(lseek)(fd, 0, SEEK_CUR) == done ? renew(fd) : 0;

	errno = saved;
	if (!renewed)
		return done;
	REAL(lseek)(fd, 0, SEEK_SET);
	return renewed < 0 ? shim_fail(-renewed) : REAL(read)(fd, buffer, size);
}

SHIM_FILTER(reread) = { .after_read = read_again };

#define WRAP_PREAD(name, parameters, ...)                                           \
	ssize_t name parameters;                                                    \
	SHIM_EXPORT ssize_t name parameters                                         \
	{                                                                           \
		int renewed = offset ? 0 : renew(fd);                               \
                                                                                    \
		return renewed < 0 ? shim_fail(-renewed) : REAL(name)(__VA_ARGS__); \
	}

#define WRAP_SEEK(type, name, file_type, renew_file)                    \
	SHIM_EXPORT type name(file_type file, off_t offset, int whence) \
	{                                                               \
		if (!offset && whence == SEEK_SET)                      \
			renew_file(file);                               \
		return REAL(name)(file, offset, whence);                \
	}

/* libc's streams read without passing through read(). */
static void renew_stream(FILE *stream)
{
	int saved = errno;

	renew(fileno(stream));
	errno = saved;
}

#define WRAP_TWINS(bits)                                                                        \
	WRAP_PREAD(pread##bits, (int fd, void *buffer, size_t size, off_t offset), fd, buffer,  \
		   size, offset)                                                                \
	WRAP_PREAD(__pread##bits##_chk,                                                         \
		   (int fd, void *buffer, size_t size, off_t offset, size_t room), fd, buffer,  \
		   size, offset, room)                                                          \
	WRAP_PREAD(preadv##bits, (int fd, const struct iovec *vector, int count, off_t offset), \
		   fd, vector, count, offset)                                                   \
	WRAP_SEEK(off_t, lseek##bits, int, renew)                                               \
	WRAP_SEEK(int, fseeko##bits, FILE *, renew_stream)

WRAP_TWINS()
WRAP_TWINS(64)
WRAP_SEEK(int, fseek, FILE *, renew_stream)
WRAP_PREAD(preadv2, (int fd, const struct iovec *vector, int count, off_t offset, int flags), fd,
	   vector, count, offset, flags)
WRAP_PREAD(preadv64v2, (int fd, const struct iovec *vector, int count, off_t offset, int flags), fd,
	   vector, count, offset, flags)

SHIM_EXPORT void rewind(FILE *stream)
{
	renew_stream(stream);
	REAL(rewind)(stream);
}

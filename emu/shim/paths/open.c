// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* open(), fopen() and their twins. */
#undef _FORTIFY_SOURCE
#include <stdarg.h>
#include <unistd.h>

#include "emu/shim/core/descriptors.h"
#include "emu/shim/memory/memory.h"
#include "emu/shim/paths/resolve.h"
#include "emu/shim/sysfs/description.h"

static bool is_device(const char *seen)
{
	return !strncmp(seen, "/dev/", strlen("/dev/")) &&
	       strncmp(seen, "/dev/shm/", strlen("/dev/shm/")) != 0;
}

int path_open_special(const struct path *path, int flags, mode_t mode)
{
	int saved = errno;
	int fd;

	if (!path || !path->rule)
		return PATH_DECLINED;
	path_note_opened();
	if (path->rule->read_only && flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) &&
	    !is_description(path))
		return shim_fail(EACCES);
	/* A device is there only while the host's tree has its placeholder. */
	if (is_device(path->seen) && REAL(access)(path->real, F_OK))
		return -1;
	if (!(flags & (O_PATH | O_DIRECTORY)) && shim_open_device(path->seen, flags, &fd)) {
		errno = saved;
		return fd < 0 ? shim_fail(-fd) : fd;
	}
	errno = saved;
	return path->rule->open ? path->rule->open(path, flags, mode) : PATH_DECLINED;
}

#define MODE_ARGUMENT(flags)                                               \
	({                                                                 \
		mode_t mode_ = 0;                                          \
		if ((flags)&O_CREAT || ((flags)&O_TMPFILE) == O_TMPFILE) { \
			va_list arguments;                                 \
			va_start(arguments, flags);                        \
			mode_ = va_arg(arguments, mode_t);                 \
			va_end(arguments);                                 \
		}                                                          \
		mode_;                                                     \
	})

/* `call` is the argument list of the function that ours replaces, in terms of `real`. */
#define WRAP_OPEN(function, parameters, dir_fd, flags, mode_value, call)                        \
	int function parameters;                                                                \
	SHIM_EXPORT int function parameters                                                     \
	{                                                                                       \
		const struct path *path = RESOLVE(dir_fd, name);                                \
		const char *real = real_name(path, name);                                       \
		mode_t creation = mode_value;                                                   \
		int fd = path_open_special(path, flags, creation);                              \
                                                                                                \
		if (fd != PATH_DECLINED)                                                        \
			return fd;                                                              \
		fd = CUTTING(memory_before_open(dir_fd, real, flags), REAL(function) call, -1); \
		return shim_note_new_fd(fd);                                                    \
	}

#define WRAP_OPENS(size)                                                                           \
	WRAP_OPEN(open##size, (const char *name, int flags, ...), AT_FDCWD, flags,                 \
		  MODE_ARGUMENT(flags), (real, flags, creation))                                   \
	WRAP_OPEN(openat##size, (int dir_fd, const char *name, int flags, ...), dir_fd, flags,     \
		  MODE_ARGUMENT(flags), (dir_fd, real, flags, creation))                           \
	WRAP_OPEN(__open##size##_2, (const char *name, int flags), AT_FDCWD, flags, 0,             \
		  (real, flags))                                                                   \
	WRAP_OPEN(__openat##size##_2, (int dir_fd, const char *name, int flags), dir_fd, flags, 0, \
		  (dir_fd, real, flags))                                                           \
	WRAP_OPEN(creat##size, (const char *name, mode_t mode), AT_FDCWD,                          \
		  O_WRONLY | O_CREAT | O_TRUNC, mode, (real, creation))

WRAP_OPENS()
WRAP_OPENS(64)

static int open_for_stream(const struct path *path, const char *mode)
{
	size_t length = strcspn(mode, ",");
	int flags = mode[0] == 'r' ? O_RDONLY : O_WRONLY | O_CREAT;

	if (memchr(mode, '+', length))
		flags = (flags & ~O_ACCMODE) | O_RDWR;
	flags |= (mode[0] == 'w' ? O_TRUNC : 0) | (mode[0] == 'a' ? O_APPEND : 0) |
		 (memchr(mode, 'e', length) ? O_CLOEXEC : 0);
	return path_open_special(path, flags, 0666);
}

/* freopen() without a name opens the stream's own file again. */
static struct memory_cut before_stream(const char *name, const char *mode, FILE *old)
{
	if (mode[0] != 'w')
		return (struct memory_cut){ 0 };
	return memory_before_open(old && !name ? fileno(old) : AT_FDCWD, name,
				  strchr(mode, 'x') ? O_CREAT | O_EXCL : O_TRUNC);
}

static FILE *noted(FILE *stream)
{
	if (stream)
		shim_note_new_fd(fileno(stream));
	return stream;
}

static FILE *stream_over(int fd, const char *mode)
{
	FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);

	if (fd >= 0 && !stream)
		close(fd);
	return stream;
}

/* `stream` is open on /dev/null; it keeps its descriptor's number. */
static FILE *stream_onto(FILE *stream, int fd)
{
	if (stream)
		dup3(fd, fileno(stream), fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
	close(fd);
	return stream;
}

#define WRAP_FOPENS(size)                                                                        \
	SHIM_EXPORT FILE *fopen##size(const char *name, const char *mode)                        \
	{                                                                                        \
		const struct path *path = RESOLVE(AT_FDCWD, name);                               \
		int fd = path ? open_for_stream(path, mode) : PATH_DECLINED;                     \
                                                                                                 \
		if (fd != PATH_DECLINED)                                                         \
			return stream_over(fd, mode);                                            \
		name = real_name(path, name);                                                    \
		return noted(CUTTING(before_stream(name, mode, NULL),                            \
				     REAL(fopen##size)(name, mode), NULL));                      \
	}                                                                                        \
                                                                                                 \
	SHIM_EXPORT FILE *freopen##size(const char *name, const char *mode, FILE *stream)        \
	{                                                                                        \
		const struct path *path = RESOLVE(AT_FDCWD, name);                               \
		int fd = path ? open_for_stream(path, mode) : PATH_DECLINED;                     \
                                                                                                 \
		shim_forget_stream(stream);                                                      \
		name = real_name(path, name);                                                    \
		if (fd == PATH_DECLINED)                                                         \
			return CUTTING(before_stream(name, mode, stream),                        \
				       REAL(freopen##size)(name, mode, stream), NULL);           \
		return fd < 0 ? NULL :                                                           \
				stream_onto(REAL(freopen##size)("/dev/null", mode, stream), fd); \
	}

WRAP_FOPENS()
WRAP_FOPENS(64)

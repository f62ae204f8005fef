// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Calls that give a path back, which must be one that the program knows. */
#undef _FORTIFY_SOURCE
#include <unistd.h>

#include "emu/shim/paths/resolve.h"

char *__realpath_chk(const char *name, char *buffer, size_t room);
char *__getcwd_chk(char *buffer, size_t size, size_t room);
ssize_t __readlink_chk(const char *name, char *buffer, size_t size, size_t room);
ssize_t __readlinkat_chk(int dir_fd, const char *name, char *buffer, size_t size, size_t room);

static bool starts_in_fabric(const char *text, size_t length)
{
	return shim_dir() && length > strlen(shim_dir()) && length < PATH_MAX &&
	       !memcmp(text, shim_dir(), strlen(shim_dir()));
}

/* Replaces the `length` bytes in `text` if the known path fits in `room`; gives the new length. */
static size_t unmap_bytes(char *text, size_t length, size_t room)
{
	SCRATCH(path);
	int saved = errno;

	if (!path)
		return length;
	*(char *)mempcpy(path, text, length) = '\0';
	if (path_unmap(path) && strlen(path) <= room) {
		length = strlen(path);
		memcpy(text, path, length);
	}
	errno = saved;
	return length;
}

/* `size` is that of the buffer, or 0 if malloc() gave it and it may grow. */
static char *unmap_string(char *text, size_t size)
{
	if (!text || !starts_in_fabric(text, strlen(text)))
		return text;

	char *roomy = size ? text : realloc(text, PATH_MAX);

	if (roomy)
		roomy[unmap_bytes(roomy, strlen(roomy), (size ?: PATH_MAX) - 1)] = '\0';
	return roomy ?: text;
}

SHIM_EXPORT char *realpath(const char *name, char *buffer)
{
	const struct path *path = RESOLVE(AT_FDCWD, name);
	char *result = REAL(realpath)(real_name(path, name), buffer);

	return path ? unmap_string(result, buffer ? PATH_MAX : 0) : result;
}

SHIM_EXPORT char *canonicalize_file_name(const char *name)
{
	return realpath(name, NULL);
}

SHIM_EXPORT char *getcwd(char *buffer, size_t size)
{
	return unmap_string(REAL(getcwd)(buffer, size), size);
}

SHIM_EXPORT char *get_current_dir_name(void)
{
	return unmap_string(REAL(get_current_dir_name)(), 0);
}

/* The links in /proc name working directories and open files. */
static ssize_t unmap_link(const char *name, char *buffer, ssize_t length, size_t size)
{
	if (length <= 0 || !starts_in_fabric(buffer, length) || strncmp(name, "/proc/", 6) != 0)
		return length;
	return unmap_bytes(buffer, length, size);
}

SHIM_EXPORT ssize_t readlink(const char *name, char *buffer, size_t size)
{
	const struct path *path = RESOLVE(AT_FDCWD, name);

	return unmap_link(name, buffer, REAL(readlink)(real_name(path, name), buffer, size), size);
}

SHIM_EXPORT ssize_t readlinkat(int dir_fd, const char *name, char *buffer, size_t size)
{
	const struct path *path = RESOLVE(dir_fd, name);

	return unmap_link(name, buffer,
			  REAL(readlinkat)(dir_fd, real_name(path, name), buffer, size), size);
}

SHIM_EXPORT char *__realpath_chk(const char *name, char *buffer, size_t room)
{
	fortified(PATH_MAX, room);
	return realpath(name, buffer);
}

SHIM_EXPORT char *__getcwd_chk(char *buffer, size_t size, size_t room)
{
	return getcwd(buffer, fortified(size, room));
}

SHIM_EXPORT ssize_t __readlink_chk(const char *name, char *buffer, size_t size, size_t room)
{
	return readlink(name, buffer, fortified(size, room));
}

SHIM_EXPORT ssize_t __readlinkat_chk(int dir_fd, const char *name, char *buffer, size_t size,
				     size_t room)
{
	return readlinkat(dir_fd, name, buffer, fortified(size, room));
}

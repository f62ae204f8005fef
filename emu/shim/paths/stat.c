// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The stat() family, which shows a device's placeholder as the character device it stands for. */
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "emu/shim/paths/resolve.h"

#define DEVICE_MODE (S_IFCHR | 0666)

/* Whether a call named one of our devices, by path or by descriptor. */
static bool describe(const struct path *path, int dir_fd, const char *name, mode_t *mode,
		     dev_t *number)
{
	*mode = DEVICE_MODE;
	if (path)
		return (*number = shim_device_number(path->seen));
	return path_is_empty(name) && shim_describe_fd(dir_fd, mode, number);
}

/* `call` is the argument list of the function that ours replaces, in terms of `real`. */
#define WRAP_STAT(function, parameters, dir_fd, call)                          \
	SHIM_EXPORT int function parameters                                    \
	{                                                                      \
		const struct path *path = RESOLVE(dir_fd, name);               \
		const char *real = real_name(path, name);                      \
		int result = REAL(function) call;                              \
		mode_t mode;                                                   \
		dev_t number;                                                  \
                                                                               \
		if (!result && describe(path, dir_fd, name, &mode, &number)) { \
			status->st_mode = mode;                                \
			status->st_rdev = number;                              \
		}                                                              \
		return result;                                                 \
	}

/* Programs built against glibc before 2.33 call these, with the version of `struct stat` first. */
#define WRAP_OLD_STAT(function, parameters, call) \
	int function parameters;                  \
	SHIM_EXPORT int function parameters       \
	{                                         \
		return call;                      \
	}

#define WRAP_STATS(size)                                                                           \
	WRAP_STAT(stat##size, (const char *name, struct stat##size *status), AT_FDCWD,             \
		  (real, status))                                                                  \
	WRAP_STAT(lstat##size, (const char *name, struct stat##size *status), AT_FDCWD,            \
		  (real, status))                                                                  \
	WRAP_STAT(fstatat##size,                                                                   \
		  (int dir_fd, const char *name, struct stat##size *status, int flags), dir_fd,    \
		  (dir_fd, real, status, flags))                                                   \
	WRAP_OLD_STAT(__xstat##size, (int version, const char *name, struct stat##size *status),   \
		      stat##size(name, status))                                                    \
	WRAP_OLD_STAT(__lxstat##size, (int version, const char *name, struct stat##size *status),  \
		      lstat##size(name, status))                                                   \
	WRAP_OLD_STAT(                                                                             \
		__fxstatat##size,                                                                  \
		(int version, int dir_fd, const char *name, struct stat##size *status, int flags), \
		fstatat##size(dir_fd, name, status, flags))

WRAP_STATS()
WRAP_STATS(64)

SHIM_EXPORT int statx(int dir_fd, const char *name, int flags, unsigned int mask,
		      struct statx *status)
{
	const struct path *path = RESOLVE(dir_fd, name);
	int result = REAL(statx)(dir_fd, real_name(path, name), flags, mask, status);
	mode_t mode;
	dev_t number;

	if (!result && describe(path, dir_fd, name, &mode, &number)) {
		status->stx_mode = mode;
		status->stx_rdev_major = major(number);
		status->stx_rdev_minor = minor(number);
	}
	return result;
}

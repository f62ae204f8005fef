// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* statfs(), by which programs make sure that a path is in sysfs or tracefs. */
#include <linux/magic.h>
#include <sys/statfs.h>

#include "emu/shim/paths/resolve.h"

/* The first that matches holds. */
static const struct {
	const char *prefix;
	long type;
} mounts[] = {
	{ "/sys/kernel/tracing", TRACEFS_MAGIC }, { "/sys/kernel/debug/tracing", TRACEFS_MAGIC },
	{ "/sys/kernel/debug", DEBUGFS_MAGIC },	  { "/sys/", SYSFS_MAGIC },
	{ "/proc/", PROC_SUPER_MAGIC },		  { "/dev/", TMPFS_MAGIC },
};

static long type_at(const char *seen, long otherwise)
{
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++)
		if (!strncmp(seen, mounts[i].prefix, strlen(mounts[i].prefix)))
			return mounts[i].type;
	return otherwise;
}

static long type_of_path(const struct path *path, long otherwise)
{
	return path && path->rule ? type_at(path->seen, otherwise) : otherwise;
}

static long type_of_fd(int fd, long otherwise)
{
	struct shim_file *file = shim_file_get(fd);

	if (!file)
		return type_of_path(RESOLVE(fd, "."), otherwise);

	long type = type_at(file->device->prefix, otherwise);

	shim_file_put(file);
	return type;
}

#define WRAP_STATFS(size)                                                        \
	SHIM_EXPORT int statfs##size(const char *name, struct statfs##size *out) \
	{                                                                        \
		const struct path *path = RESOLVE(AT_FDCWD, name);               \
		int result = REAL(statfs##size)(real_name(path, name), out);     \
                                                                                 \
		if (!result)                                                     \
			out->f_type = type_of_path(path, out->f_type);           \
		return result;                                                   \
	}                                                                        \
                                                                                 \
	SHIM_EXPORT int fstatfs##size(int fd, struct statfs##size *out)          \
	{                                                                        \
		int result = REAL(fstatfs##size)(fd, out);                       \
                                                                                 \
		if (!result)                                                     \
			out->f_type = type_of_fd(fd, out->f_type);               \
		return result;                                                   \
	}

WRAP_STATFS()
WRAP_STATFS(64)

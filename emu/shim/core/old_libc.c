// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Before 2.33, glibc has no stat() to call: its headers turn that into __xstat(). */
#include "emu/shim/core/old_libc.h"

#include <sys/stat.h>

#include "emu/shim/core/shim.h"

#if __GLIBC_PREREQ(2, 33)

void *old_libc_stand_in(const char *name)
{
	return NULL;
}

#else

static int old_stat(const char *name, struct stat *status)
{
	return REAL(__xstat)(_STAT_VER, name, status);
}

static int old_lstat(const char *name, struct stat *status)
{
	return REAL(__lxstat)(_STAT_VER, name, status);
}

static int old_fstat(int fd, struct stat *status)
{
	return REAL(__fxstat)(_STAT_VER, fd, status);
}

static int old_fstatat(int dir_fd, const char *name, struct stat *status, int flags)
{
	return REAL(__fxstatat)(_STAT_VER, dir_fd, name, status, flags);
}

void *old_libc_stand_in(const char *name)
{
	static const struct {
		const char *name, *twin;
		void *function;
	} stand_ins[] = {
		{ "stat", "stat64", old_stat },
		{ "lstat", "lstat64", old_lstat },
		{ "fstat", "fstat64", old_fstat },
		{ "fstatat", "fstatat64", old_fstatat },
	};

	for (size_t i = 0; i < ARRAY_SIZE(stand_ins); i++)
		if (!strcmp(name, stand_ins[i].name) || !strcmp(name, stand_ins[i].twin))
			return stand_ins[i].function;
	return NULL;
}

#endif

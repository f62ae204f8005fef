/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a driver learns by pinning a program's pages, found out without touching them. */
#pragma once

#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emu/shim/core/shim.h"

/* Since Linux 5.14. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

/* Whether the range has no holes, whatever its protection. */
static inline bool pages_mapped(const void *start, size_t size)
{
	size_t lead = (uintptr_t)start % getpagesize();

	return size <= SSIZE_MAX &&
	       !msync((void *)((uintptr_t)start - lead), lead + size, MS_ASYNC);
}

/* Whether the kernel could read, or write, all of the range. It faults the pages in. */
static inline bool pages_accessible(const void *start, size_t size, bool writing)
{
	size_t lead = (uintptr_t)start % getpagesize();
	int advice = writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	if (size > SSIZE_MAX)
		return false;
	if (!size || !REAL(madvise)((void *)((uintptr_t)start - lead), lead + size, advice))
		return true;
	/* An older kernel refuses this advice for any range. Then we only find holes. */
	return REAL(madvise)(NULL, 0, advice) && pages_mapped(start, size);
}

/* For an argument that the kernel would answer with EFAULT, before we read it. Keeps errno. */
static inline bool is_readable(const void *start, size_t size)
{
	int saved = errno;
	bool readable = shim_dir() && pages_accessible(start, size, false);

	errno = saved;
	return readable;
}

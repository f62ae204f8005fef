// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/vfio/dma.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define GUEST_PAGE 4096

/* A hole in a file of huge pages may have no page to fill it, so those are refused too. */
static bool stays_whole(int fd)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct statfs system;

	return seals >= 0 && seals & F_SEAL_SHRINK && !fstatfs(fd, &system) &&
	       system.f_type == TMPFS_MAGIC;
}

static bool overlaps(const struct dma_window *window, uint64_t first, uint64_t last)
{
	return window->address <= last && first <= window->address + (window->size - 1);
}

int dma_add(struct dma *dma, uint64_t address, uint64_t size, int fd, uint64_t offset)
{
	struct stat file;
	void *mapping;

	if (!stays_whole(fd))
		return -EPERM;
	if (fstat(fd, &file) || !size || size - 1 > UINT64_MAX - address || address % GUEST_PAGE ||
	    offset > (uint64_t)file.st_size || size > file.st_size - offset)
		return -EINVAL;
	for (size_t i = 0; i < dma->count; i++)
		if (overlaps(&dma->windows[i], address, address + (size - 1)))
			return -EEXIST;
	if (dma->count == DMA_WINDOWS)
		return -ENOSPC;
	mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
	if (mapping == MAP_FAILED)
		return -errno;
	madvise(mapping, size, MADV_DONTDUMP);
	dma->windows[dma->count++] = (struct dma_window){ address, size, mapping };
	return 0;
}

void dma_remove(struct dma *dma, uint64_t first, uint64_t last)
{
	for (size_t i = dma->count; i--;) {
		if (overlaps(&dma->windows[i], first, last)) {
			munmap(dma->windows[i].mapping, dma->windows[i].size);
			dma->windows[i] = dma->windows[--dma->count];
		}
	}
}

void *dma_find(const struct dma *dma, uint64_t address, size_t length)
{
	for (const struct dma_window *w = dma->windows; w < dma->windows + dma->count; w++)
		if (address - w->address < w->size && length <= w->size - (address - w->address))
			return w->mapping + (address - w->address);
	return NULL;
}

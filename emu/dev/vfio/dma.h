/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A guest's memory, as far as its VM has shared it with us. */
#pragma once

#include "trace/base/util.h"

#define DMA_WINDOWS 64

struct dma_window {
	uint64_t address, size;
	uint8_t *mapping;
};

/* Starts zeroed. */
struct dma {
	struct dma_window windows[DMA_WINDOWS];
	size_t count;
};

/* Gives 0 or a negative errno: -EPERM for a file that could shrink, and so kill us by SIGBUS. */
int dma_add(struct dma *dma, uint64_t address, uint64_t size, int fd, uint64_t offset);
/* Removes each window that has a byte from `first` to `last`. */
void dma_remove(struct dma *dma, uint64_t first, uint64_t last);
/* NULL unless one window has it all. */
void *dma_find(const struct dma *dma, uint64_t address, size_t length);

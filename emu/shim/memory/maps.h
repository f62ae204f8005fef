/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The program's mappings, from /proc/self/maps. Safe inside malloc() and on a small stack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct file_id {
	dev_t device;
	uint64_t inode;
	bool is_segment; /* System V's, whose id stands for the inode and may equal a memfd's */
};

struct vma {
	uintptr_t start, end;
	uint64_t offset;
	struct file_id file;
	bool writable, shared, anonymous;
};

/* Visits them by rising address, until one visit returns true. Says whether one did. */
typedef bool vma_visitor(const struct vma *vma, const char *name, void *argument);
bool vma_search(vma_visitor *visit, void *argument);

/* The first that ends above `address`. Failing that, all the rest, as anonymous memory. */
struct vma vma_from(uintptr_t address);

static inline bool is_same_file(const struct file_id *a, const struct file_id *b)
{
	return a->device == b->device && a->inode == b->inode && a->is_segment == b->is_segment;
}

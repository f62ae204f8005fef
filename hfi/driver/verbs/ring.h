/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The indices that start rdmavt's receive and completion queues. The producer releases `head`
 * after writing an entry, and the consumer releases `tail` after reading one. A queue of a given
 * capacity has one entry more. The device keeps its own index, and only publishes it here.
 */
#pragma once

#include <stdatomic.h>

#include "trace/base/util.h"

struct ring {
	_Atomic uint32_t head;
	_Atomic uint32_t tail;
	_Alignas(8) uint8_t entries[];
};

/* Reads the client's index, which may be anything. */
static inline uint32_t ring_index(const _Atomic uint32_t *index, uint32_t capacity)
{
	uint32_t value = atomic_load_explicit(index, memory_order_acquire);

	return value > capacity ? 0 : value;
}

static inline uint32_t ring_next(uint32_t index, uint32_t capacity)
{
	return index == capacity ? 0 : index + 1;
}

static inline uint32_t ring_count(uint32_t head, uint32_t tail, uint32_t capacity)
{
	return head >= tail ? head - tail : head + capacity + 1 - tail;
}

static inline size_t ring_size(uint32_t capacity, size_t entry_size)
{
	return sizeof(struct ring) + (capacity + 1) * entry_size;
}

/* Fills a new ring with `count` entries of an old one, from `tail` on. */
static inline void ring_move(struct ring *to, const struct ring *from, uint32_t capacity,
			     size_t entry_size, uint32_t tail, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++, tail = ring_next(tail, capacity))
		memcpy(to->entries + i * entry_size, from->entries + tail * entry_size, entry_size);
	atomic_store(&to->head, count);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Objects of one size that come and go by the million, and can all be freed at once. */
#pragma once

#include "trace/base/util.h"

#define CACHE_LINE 64
#define POOL_CHUNK 64 /* objects */

struct pool_link {
	struct pool_link *next;
};

/* Starts zeroed. */
struct pool {
	struct pool_link *spare, *chunks;
};

static inline void pool_put(struct pool *pool, void *object)
{
	struct pool_link *link = object;

	link->next = pool->spare;
	pool->spare = link;
}

static inline void *pool_get(struct pool *pool, size_t size)
{
	if (unlikely(!pool->spare)) {
		size = size > CACHE_LINE / 2 ? ROUND_UP(size, CACHE_LINE) : size;

		struct pool_link *chunk =
			must_have(aligned_alloc(CACHE_LINE, CACHE_LINE + POOL_CHUNK * size));

		chunk->next = pool->chunks;
		pool->chunks = chunk;
		for (size_t i = 0; i < POOL_CHUNK; i++)
			pool_put(pool, (char *)chunk + CACHE_LINE + i * size);
	}

	struct pool_link *object = pool->spare;

	pool->spare = object->next;
	return object;
}

static inline void pool_destroy(struct pool *pool)
{
	for (struct pool_link *chunk; (chunk = pool->chunks); free(chunk))
		pool->chunks = chunk->next;
}

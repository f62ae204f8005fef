/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A ring of ftrace pages, shared by one writer and any number of readers in any process.
 *
 * Pages and records are numbered from 0 for the life of the ring. The writer never waits: it
 * withdraws a slot's number before reusing the page, and publishes each record by a release of
 * the page's `commit`. A reader copies a page and then checks that the number still stands.
 */
#pragma once

#include <stdatomic.h>

#include "trace/base/util.h"

#define TRACE_PAGE_SIZE 4096
#define TRACE_PAGE_DATA (TRACE_PAGE_SIZE - 16)
#define TRACE_PAGES_MIN 2
#define TRACE_RING_BYTES_MAX BIT(32)

/* Flags in `commit`, in pages handed to other tools. */
#define TRACE_PAGE_LOST BIT(31)
#define TRACE_PAGE_LOST_COUNT BIT(30) /* a u64 follows the data */

struct trace_page {
	uint64_t time;
	uint64_t commit; /* bytes of data */
	uint8_t data[TRACE_PAGE_DATA];
};

/* A record opens with a u32: its kind below the nanoseconds since the one before. */
#define TRACE_KIND_BITS 5
#define TRACE_DELTA_BITS 27
#define TRACE_KIND_LONG 0 /* a u32 with the length follows */
#define TRACE_KIND_SHORT_MAX 28 /* up to here, the length in words */
#define TRACE_KIND_PADDING 29 /* as long; only a kernel writes this, and a time stamp */
#define TRACE_KIND_TIME_EXTEND 30
#define TRACE_KIND_TIME_STAMP 31

struct trace_common {
	uint16_t id;
	uint8_t flags;
	uint8_t preempt_count;
	int32_t pid;
};

#define TRACE_SLOT_EMPTY UINT64_MAX

struct trace_slot {
	_Atomic uint64_t page;
	_Atomic uint64_t first_record;
};

struct trace_ring_header {
	/* The writer's. */
	_Atomic uint64_t pages_begun;
	_Atomic uint64_t written;
	/* The writer adds to these, and clearing resets them. */
	_Atomic uint64_t overrun;
	_Atomic uint64_t dropped;
	/* The readers': records below `consumed` were read from a pipe or cleared. */
	_Alignas(64) _Atomic uint64_t consumed;
	_Atomic uint64_t read;
	struct trace_slot slots[];
};

/* One process's view. The geometry comes from the size of the file, not from its contents. */
struct trace_ring {
	struct trace_ring_header *header;
	struct trace_page *pages;
	size_t page_count;
};

/* In memory if `path` is NULL. These return 0 or a negative errno. */
int trace_ring_create(struct trace_ring *ring, const char *path, size_t bytes);
int trace_ring_open(struct trace_ring *ring, const char *path);
void trace_ring_close(struct trace_ring *ring);
void trace_ring_clear(const struct trace_ring *ring);

/* The bytes in "512K", "8M", "1G", or a bare number of KiB. 0 if it is no valid size. */
size_t trace_ring_parse_size(const char *text);

static inline size_t trace_ring_kb(const struct trace_ring *ring)
{
	return ring->page_count * TRACE_PAGE_SIZE / 1024;
}

static inline size_t trace_record_space(uint64_t delta, size_t size)
{
	return (delta >> TRACE_DELTA_BITS ? 8 : 0) + (size > TRACE_KIND_SHORT_MAX * 4 ? 8 : 4) +
	       size;
}

/* Writes what goes before a payload of `size` bytes, a multiple of 4, and returns its place. */
static inline uint8_t *trace_record_open(uint8_t *at, uint64_t delta, size_t size)
{
	uint32_t *word = (uint32_t *)at;

	if (unlikely(delta >> TRACE_DELTA_BITS)) {
		*word++ = (uint32_t)delta << TRACE_KIND_BITS | TRACE_KIND_TIME_EXTEND;
		*word++ = delta >> TRACE_DELTA_BITS;
		delta = 0;
	}
	if (size > TRACE_KIND_SHORT_MAX * 4) {
		*word++ = (uint32_t)delta << TRACE_KIND_BITS | TRACE_KIND_LONG;
		*word++ = size + 4;
	} else {
		*word++ = (uint32_t)delta << TRACE_KIND_BITS | size / 4;
	}
	return (uint8_t *)word;
}

/* Steps through the records of a page, ours or a kernel's, trusting nothing in them. */
struct trace_page_walk {
	const uint8_t *at, *end;
	uint64_t time; /* of the page, and then of the last record */
};

/* Returns the next payload, or NULL at the end of the page and at anything malformed. */
const uint8_t *trace_page_next(struct trace_page_walk *walk, size_t *size);

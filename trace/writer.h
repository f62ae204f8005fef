/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One thread's end of a ring. */
#pragma once

#include "trace/base/clock.h"
#include "trace/ring.h"
#include "trace/settings.h"

/* No position is read back from the shared ring, so a reader that scribbles cannot mislead it. */
struct trace_ring_writer {
	struct trace_writer head; /* what tasks point to */
	struct trace_settings *settings;
	struct trace_ring ring;
	struct trace_clock clock;
	struct trace_page *page;
	size_t used; /* bytes of the page */
	uint64_t time; /* of the last record */
	uint64_t written;
	uint64_t pages_begun;
	/* A record that has a filter to pass waits here. */
	const struct trace_filter *filter;
	const char *held_name;
	size_t held_size;
	_Alignas(8) uint8_t held[TRACE_RECORD_MAX];
};

/* Takes over `ring`, which must be new. It may be called again to move to another ring. */
void trace_writer_init(struct trace_ring_writer *writer, struct trace_settings *settings,
		       const struct trace_ring *ring);

/* Adds a finished record with a time of the caller's choice, past the switches and filters. */
void trace_writer_put(struct trace_ring_writer *writer, uint64_t time, const void *record,
		      size_t size);

/* Has readers see a gap of so many records, which were lost before they got here. */
void trace_writer_lose(struct trace_ring_writer *writer, uint64_t count);

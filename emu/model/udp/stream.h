/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Bytes in order, both ways, over datagrams that may be lost. As on an Omni-Path link, the receiver
 * grants credit for the room it has, and the sender keeps what it sent for replay until it has
 * arrived. Positions count bytes from the start.
 */
#pragma once

#include "emu/model/udp/frame.h"

#define STREAM_IN_SIZE (1U << 20)
#define STREAM_OUT_SIZE (4 * STREAM_IN_SIZE)
#define STREAM_ISLANDS 32

struct span {
	uint64_t start, end;
};

/* What a receiver tells its sender. */
struct stream_report {
	uint64_t received; /* everything below this */
	uint64_t gap_end; /* where what has arrived goes on, or 0 */
	uint64_t credit; /* the sender stops here */
};

struct stream {
	uint8_t *out;
	uint64_t acknowledged, sent, written, credit;
	struct span replay;

	struct batch *in; /* packets that have been consumed may still hold it */
	uint64_t held_from; /* none of those lies below this */
	uint32_t window; /* how much may be on its way */
	uint64_t consumed, received;
	struct span islands[STREAM_ISLANDS]; /* arrived beyond a gap, in order */
	unsigned int island_count;
};

void stream_open(struct stream *stream, uint32_t window);
void stream_close(struct stream *stream);

static inline size_t stream_backlog(const struct stream *stream)
{
	return stream->written - stream->acknowledged;
}

/* Room for up to RECORD_MAX bytes, or NULL. */
uint8_t *stream_reserve(struct stream *stream);
void stream_commit(struct stream *stream, size_t size);

/* The next piece to replay or to send; empty if there is none, or no credit. */
struct span stream_next_piece(struct stream *stream, size_t max);
/* The last piece sent, whose arrival shows any gap before it. That gap may be replayed again. */
struct span stream_probe(struct stream *stream, size_t max);

static inline const uint8_t *stream_piece(const struct stream *stream, struct span piece)
{
	return stream->out + piece.start % STREAM_OUT_SIZE;
}

/* These two return false, changing nothing, for what no honest peer would send. */
bool stream_hear(struct stream *stream, const struct stream_report *report);
bool stream_store(struct stream *stream, uint64_t offset, const uint8_t *bytes, size_t size);

struct stream_report stream_report(const struct stream *stream);

/* The next `size` bytes, at most RECORD_MAX, or NULL if they have not all arrived. */
const uint8_t *stream_peek(struct stream *stream, size_t size);

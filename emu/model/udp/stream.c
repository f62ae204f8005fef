// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/udp/stream.h"

static struct batch *ring_new(void)
{
	struct batch *ring = batch_new(STREAM_IN_SIZE + RECORD_MAX);

	ring->wanted_back = true;
	return ring;
}

/* Each ring has a margin after its end, where a record that wraps is whole. */
void stream_open(struct stream *stream, uint32_t window)
{
	*stream = (struct stream){
		.out = xmalloc(STREAM_OUT_SIZE + RECORD_MAX),
		.in = ring_new(),
		.window = window,
	};
}

void stream_close(struct stream *stream)
{
	free(stream->out);
	batch_drop(stream->in);
	*stream = (struct stream){ 0 };
}

uint8_t *stream_reserve(struct stream *stream)
{
	if (stream_backlog(stream) + RECORD_MAX > STREAM_OUT_SIZE)
		return NULL;
	return stream->out + stream->written % STREAM_OUT_SIZE;
}

void stream_commit(struct stream *stream, size_t size)
{
	size_t end = stream->written % STREAM_OUT_SIZE + size;

	if (end > STREAM_OUT_SIZE)
		memcpy(stream->out, stream->out + STREAM_OUT_SIZE, end - STREAM_OUT_SIZE);
	stream->written += size;
}

/* No piece wraps in either ring. */
static struct span cut(uint64_t *from, uint64_t to, size_t max)
{
	uint64_t start = *from, room = STREAM_IN_SIZE - start % STREAM_IN_SIZE;

	*from = MIN(to, start + MIN(max, room));
	return (struct span){ start, *from };
}

struct span stream_next_piece(struct stream *stream, size_t max)
{
	if (stream->replay.start < stream->replay.end)
		return cut(&stream->replay.start, stream->replay.end, max);
	return cut(&stream->sent, MIN(stream->written, stream->credit), max);
}

struct span stream_probe(struct stream *stream, size_t max)
{
	uint64_t size = MIN(max, stream->sent - stream->acknowledged);

	stream->replay = (struct span){ 0 };
	if (size)
		size = MIN(size, (stream->sent - 1) % STREAM_IN_SIZE + 1);
	return (struct span){ stream->sent - size, stream->sent };
}

bool stream_hear(struct stream *stream, const struct stream_report *report)
{
	if (report->received > stream->sent || report->gap_end > stream->sent)
		return false;
	stream->credit = MAX(stream->credit, report->credit);
	stream->acknowledged = MAX(stream->acknowledged, report->received);
	stream->replay.start = MAX(stream->replay.start, stream->acknowledged);
	/* Reports of a gap keep coming until its replay has arrived. */
	if (report->gap_end > stream->acknowledged && stream->acknowledged >= stream->replay.end)
		stream->replay = (struct span){ stream->acknowledged, report->gap_end };
	return true;
}

struct stream_report stream_report(const struct stream *stream)
{
	return (struct stream_report){
		.received = stream->received,
		.gap_end = stream->island_count ? stream->islands[0].start : 0,
		.credit = MIN(stream->consumed + STREAM_IN_SIZE, stream->received + stream->window),
	};
}

static void remove_islands(struct stream *stream, unsigned int first, unsigned int count)
{
	stream->island_count -= count;
	memmove(&stream->islands[first], &stream->islands[first + count],
		(stream->island_count - first) * sizeof(struct span));
}

/* With no room for another island, the farthest is forgotten and will be replayed. */
static void add_island(struct stream *stream, struct span piece)
{
	struct span *islands = stream->islands;
	unsigned int first = 0, after;

	while (first < stream->island_count && islands[first].end < piece.start)
		first++;
	for (after = first; after < stream->island_count && islands[after].start <= piece.end;
	     after++)
		piece = (struct span){ MIN(piece.start, islands[after].start),
				       MAX(piece.end, islands[after].end) };
	remove_islands(stream, first, after - first);
	if (first == STREAM_ISLANDS)
		return;
	stream->island_count = MIN(stream->island_count + 1, STREAM_ISLANDS);
	memmove(&islands[first + 1], &islands[first],
		(stream->island_count - first - 1) * sizeof(piece));
	islands[first] = piece;
}

/* Receivers let go long before the ring comes round. If one has not, it keeps the old ring. */
static void spare_held_payload(struct stream *stream, uint64_t end)
{
	if (stream->in->holders > 1 && end > stream->held_from + STREAM_IN_SIZE) {
		struct batch *ring = ring_new();

		memcpy(ring->bytes, stream->in->bytes, STREAM_IN_SIZE);
		batch_drop(stream->in);
		stream->in = ring;
	}
	if (stream->in->holders == 1)
		stream->held_from = stream->consumed;
}

bool stream_store(struct stream *stream, uint64_t offset, const uint8_t *bytes, size_t size)
{
	uint64_t credit = stream_report(stream).credit, start = MAX(offset, stream->received);

	if (offset > credit || size > credit - offset ||
	    offset % STREAM_IN_SIZE + size > STREAM_IN_SIZE)
		return false;
	if (offset + size <= start)
		return true;
	spare_held_payload(stream, offset + size);
	memcpy(stream->in->bytes + start % STREAM_IN_SIZE, bytes + (start - offset),
	       offset + size - start);
	if (start > stream->received) {
		add_island(stream, (struct span){ start, offset + size });
		return true;
	}
	stream->received = offset + size;
	while (stream->island_count && stream->islands[0].start <= stream->received) {
		stream->received = MAX(stream->received, stream->islands[0].end);
		remove_islands(stream, 0, 1);
	}
	return true;
}

const uint8_t *stream_peek(struct stream *stream, size_t size)
{
	size_t start = stream->consumed % STREAM_IN_SIZE;

	if (stream->received - stream->consumed < size)
		return NULL;
	if (start + size > STREAM_IN_SIZE)
		memcpy(stream->in->bytes + STREAM_IN_SIZE, stream->in->bytes,
		       start + size - STREAM_IN_SIZE);
	return stream->in->bytes + start;
}

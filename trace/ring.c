// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/ring.h"

#include <ctype.h>
#include <errno.h>
#include <sys/mman.h>

#include "trace/map.h"

/* The pages come first, then the header and its slots. The size of the file gives their number. */
#define BYTES_PER_PAGE (TRACE_PAGE_SIZE + sizeof(struct trace_slot))

static size_t file_size(size_t page_count)
{
	return TRACE_PAGE_SIZE + page_count * BYTES_PER_PAGE;
}

static void lay_out(struct trace_ring *ring, void *memory, size_t page_count)
{
	ring->pages = memory;
	ring->header = (void *)(ring->pages + page_count);
	ring->page_count = page_count;
}

int trace_ring_create(struct trace_ring *ring, const char *path, size_t bytes)
{
	size_t page_count = MAX(DIV_ROUND_UP(bytes, TRACE_PAGE_SIZE), TRACE_PAGES_MIN);

	if (bytes > TRACE_RING_BYTES_MAX)
		return -EFBIG;

	void *memory = trace_map_new(path, file_size(page_count), file_size(page_count));

	if (!memory)
		return -errno;
	lay_out(ring, memory, page_count);
	return 0;
}

int trace_ring_open(struct trace_ring *ring, const char *path)
{
	size_t size;
	void *memory = trace_map_existing(path, &size);

	if (!memory)
		return -errno;
	if (size < file_size(TRACE_PAGES_MIN) || (size - file_size(0)) % BYTES_PER_PAGE) {
		munmap(memory, size);
		return -EINVAL;
	}
	lay_out(ring, memory, (size - file_size(0)) / BYTES_PER_PAGE);
	return 0;
}

void trace_ring_close(struct trace_ring *ring)
{
	munmap(ring->pages, file_size(ring->page_count));
}

void trace_ring_clear(const struct trace_ring *ring)
{
	struct trace_ring_header *header = ring->header;

	header->consumed = header->written;
	header->overrun = 0;
	header->dropped = 0;
	header->read = 0;
}

size_t trace_ring_parse_size(const char *text)
{
	static const char units[] = "KMG";
	char *end;
	uint64_t count = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((uint8_t)*end)) : units;

	if (!isdigit((uint8_t)*text) || !unit || (*end && end[1]))
		return 0;

	unsigned int shift = 10 * (unit - units + 1);

	return count <= TRACE_RING_BYTES_MAX >> shift ? count << shift : 0;
}

const uint8_t *trace_page_next(struct trace_page_walk *walk, size_t *size)
{
	uint32_t words[2];

	for (size_t left; (left = walk->end - walk->at) >= sizeof(words);) {
		memcpy(words, walk->at, sizeof(words));

		unsigned int kind = words[0] & (BIT(TRACE_KIND_BITS) - 1);
		uint64_t delta = words[0] >> TRACE_KIND_BITS;

		if (kind >= TRACE_KIND_TIME_EXTEND) {
			delta |= (uint64_t)words[1] << TRACE_DELTA_BITS;
			walk->time = kind == TRACE_KIND_TIME_STAMP ? delta : walk->time + delta;
			walk->at += sizeof(words);
			continue;
		}

		bool is_padding = kind == TRACE_KIND_PADDING;
		size_t header = kind == TRACE_KIND_LONG || is_padding ? 8 : 4;
		size_t length = 4 + (header == 8 ? (size_t)words[1] : 4 * kind);

		/* Padding without a time fills the rest of the page. */
		if (length > left || length < header || length % 4 || (is_padding && !delta))
			break;
		walk->at += length;
		if (!is_padding) {
			walk->time += delta;
			*size = length - header;
			return walk->at - *size;
		}
	}
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/reader.h"

#define ACQUIRE(pointer) atomic_load_explicit(pointer, memory_order_acquire)

struct page_copy {
	uint64_t number;
	uint64_t first_record;
	struct trace_page page;
};

/* Steps through the records of one page. */
struct walk {
	struct trace_page_walk page;
	uint64_t next_record;
};

struct cursor {
	struct page_copy *copies;
	size_t count;
	size_t at;
	struct walk walk;
	uint64_t resume_page;
	uint64_t returned; /* records below this number are behind us */
	uint64_t unconsumed; /* returned since the last trace_reader_consume() */
	struct trace_record ahead; /* has no data at the end */
};

struct trace_reader {
	struct trace_session *session;
	size_t cpu;
	size_t cpu_count;
	struct cursor *cursors;
	size_t cursor_count;
	struct trace_record current;
};

static bool copy_page(const struct trace_ring *ring, uint64_t number, struct page_copy *copy)
{
	size_t index = number % ring->page_count;
	struct trace_slot *slot = &ring->header->slots[index];
	const struct trace_page *page = &ring->pages[index];

	if (ACQUIRE(&slot->page) != number)
		return false;

	uint64_t commit = __atomic_load_n(&page->commit, __ATOMIC_ACQUIRE);

	copy->number = number;
	copy->first_record = slot->first_record;
	copy->page.commit = MIN(commit, TRACE_PAGE_DATA);
	copy->page.time = page->time;
	memcpy(copy->page.data, page->data, copy->page.commit);
	atomic_thread_fence(memory_order_acquire);
	return ACQUIRE(&slot->page) == number;
}

static struct walk walk_start(const struct page_copy *copy)
{
	const struct trace_page *page = &copy->page;

	return (struct walk){ { page->data, page->data + page->commit, page->time },
			      copy->first_record };
}

/* Records are known by their number, so nothing after a malformed one is of use. */
static uint8_t *walk_step(struct walk *walk, size_t *size)
{
	const uint8_t *data = trace_page_next(&walk->page, size);

	if (!data || *size < sizeof(struct trace_common) || *size > TRACE_RECORD_MAX)
		return NULL;
	walk->next_record++;
	return (uint8_t *)data; /* in our own copy */
}

static uint64_t oldest_page(const struct trace_ring *ring, uint64_t pages_begun)
{
	return pages_begun - MIN(pages_begun, ring->page_count);
}

static void look_ahead(struct cursor *cursor, const struct trace_source *source)
{
	struct trace_record *record = &cursor->ahead;

	record->data = NULL;
	while (cursor->at < cursor->count) {
		uint8_t *data = walk_step(&cursor->walk, &record->size);
		struct trace_common *common = (struct trace_common *)data;

		if (!data) {
			if (++cursor->at < cursor->count)
				cursor->walk = walk_start(&cursor->copies[cursor->at]);
		} else if (cursor->walk.next_record > cursor->returned &&
			   common->id < TRACE_EVENTS_MAX && source->formats[common->id]) {
			record->format = source->formats[common->id];
			record->time = cursor->walk.page.time;
			record->lost = cursor->walk.next_record - 1 - cursor->returned;
			record->pid = common->pid;
			record->data = data;
			common->id = record->format->id;
			return;
		}
	}
}

static void fill_cursor(struct cursor *cursor, const struct trace_ring *ring)
{
	uint64_t end = ACQUIRE(&ring->header->pages_begun);
	uint64_t start = MAX(oldest_page(ring, end), MIN(cursor->resume_page, end));

	cursor->returned = MAX(cursor->returned, ring->header->consumed);
	cursor->copies = xreallocarray(cursor->copies, end - start, sizeof(*cursor->copies));
	cursor->count = cursor->at = 0;
	for (uint64_t number = start; number < end; number++)
		cursor->count += copy_page(ring, number, &cursor->copies[cursor->count]);
	if (cursor->count)
		cursor->walk = walk_start(cursor->copies);
}

static void add_cursors(struct trace_reader *reader)
{
	size_t count = reader->session->cpu_count;

	reader->cursors = xreallocarray(reader->cursors, count, sizeof(*reader->cursors));
	for (; reader->cursor_count < count; reader->cursor_count++)
		reader->cursors[reader->cursor_count] =
			(struct cursor){ .ahead.cpu = reader->cursor_count };
}

void trace_reader_fill(struct trace_reader *reader)
{
	struct trace_session *session = reader->session;

	add_cursors(reader);
	for (size_t i = 0; i < reader->cursor_count; i++)
		if (i % reader->cpu_count == reader->cpu)
			fill_cursor(&reader->cursors[i], &session->cpus[i].ring);
	/* Only now, so that every event and task in the copies is known. */
	trace_session_refresh(session);
	for (size_t i = 0; i < reader->cursor_count; i++)
		look_ahead(&reader->cursors[i], session->cpus[i].source);
}

static struct cursor *earliest(const struct trace_reader *reader)
{
	struct cursor *first = NULL;

	for (size_t i = 0; i < reader->cursor_count; i++) {
		struct cursor *cursor = &reader->cursors[i];

		if (cursor->ahead.data && (!first || cursor->ahead.time < first->ahead.time))
			first = cursor;
	}
	return first;
}

const struct trace_record *trace_reader_peek(struct trace_reader *reader)
{
	struct cursor *first = earliest(reader);

	return first ? &first->ahead : NULL;
}

const struct trace_record *trace_reader_next(struct trace_reader *reader)
{
	struct cursor *first = earliest(reader);

	if (!first)
		return NULL;
	reader->current = first->ahead;
	first->returned = first->walk.next_record;
	first->resume_page = first->copies[first->at].number;
	first->unconsumed++;
	look_ahead(first, reader->session->cpus[reader->current.cpu].source);
	return &reader->current;
}

void trace_reader_consume(struct trace_reader *reader)
{
	for (size_t i = 0; i < reader->cursor_count; i++) {
		struct trace_ring_header *header = reader->session->cpus[i].ring.header;
		struct cursor *cursor = &reader->cursors[i];
		uint64_t seen = header->consumed;

		while (seen < cursor->returned &&
		       !atomic_compare_exchange_weak(&header->consumed, &seen, cursor->returned))
			;
		if (seen < cursor->returned)
			header->read += cursor->unconsumed;
		cursor->unconsumed = 0;
	}
}

struct trace_reader *trace_reader_of_cpu(struct trace_session *session, size_t cpu,
					 size_t cpu_count)
{
	struct trace_reader *reader = xcalloc(1, sizeof(*reader));

	reader->session = session;
	reader->cpu = cpu;
	reader->cpu_count = cpu_count;
	trace_reader_fill(reader);
	return reader;
}

struct trace_reader *trace_reader_new(struct trace_session *session)
{
	return trace_reader_of_cpu(session, 0, 1);
}

void trace_reader_free(struct trace_reader *reader)
{
	for (size_t i = 0; i < reader->cursor_count; i++)
		free(reader->cursors[i].copies);
	free(reader->cursors);
	free(reader);
}

uint64_t trace_record_number(const struct trace_record *record, const char *name)
{
	const struct trace_place *place = trace_format_field(record->format, name);

	return place ? trace_place_number(place, record->data, record->size) : 0;
}

const uint8_t *trace_record_bytes(const struct trace_record *record, const char *name,
				  size_t *length)
{
	const struct trace_place *place = trace_format_field(record->format, name);

	*length = 0;
	return place ? trace_place_bytes(place, record->data, record->size, length) : record->data;
}

static void count_page(struct trace_stats *stats, struct page_copy *copy, uint64_t consumed)
{
	struct walk walk = walk_start(copy);
	size_t size;

	for (const uint8_t *start = walk.page.at; walk_step(&walk, &size); start = walk.page.at) {
		if (walk.next_record <= consumed)
			continue;
		if (!stats->entries++ || walk.page.time < stats->oldest_time)
			stats->oldest_time = walk.page.time;
		stats->bytes += walk.page.at - start;
	}
}

static void count_ring(struct trace_stats *stats, const struct trace_ring *ring)
{
	struct trace_ring_header *header = ring->header;
	uint64_t end = ACQUIRE(&header->pages_begun);
	struct page_copy copy;

	stats->overrun += header->overrun;
	stats->dropped += header->dropped;
	stats->read += header->read;
	for (uint64_t number = oldest_page(ring, end); number < end; number++)
		if (copy_page(ring, number, &copy))
			count_page(stats, &copy, header->consumed);
}

struct trace_stats trace_stats_of_cpu(const struct trace_session *session, size_t cpu,
				      size_t cpu_count)
{
	struct trace_stats stats = { 0 };

	for (; cpu < session->cpu_count; cpu += cpu_count)
		count_ring(&stats, &session->cpus[cpu].ring);
	return stats;
}

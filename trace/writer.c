// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/writer.h"

#define PREFETCH_DISTANCE 1024
#define RELAXED(pointer) atomic_load_explicit(pointer, memory_order_relaxed)

_Static_assert(TRACE_RECORD_MAX + 8 + sizeof(uint64_t) <= TRACE_PAGE_DATA,
	       "the largest record fits a page, with a count of lost events");

static struct trace_ring_writer *writer_of(struct trace_writer *head)
{
	return container_of(head, struct trace_ring_writer, head);
}

void trace_writer_init(struct trace_ring_writer *writer, struct trace_settings *settings,
		       const struct trace_ring *ring)
{
	*writer = (struct trace_ring_writer){
		.head.enabled = settings->enabled,
		.settings = settings,
		.ring = *ring,
		.used = TRACE_PAGE_DATA, /* so that the first record begins a page */
	};
}

static uint64_t unread_records(const struct trace_ring_writer *writer, size_t slot)
{
	const struct trace_ring_header *header = writer->ring.header;

	if (writer->pages_begun < writer->ring.page_count)
		return 0;

	uint64_t first = MAX(header->slots[slot].first_record, header->consumed);
	uint64_t end = header->slots[(slot + 1) % writer->ring.page_count].first_record;

	return end > first ? end - first : 0;
}

static __attribute__((noinline)) bool begin_page(struct trace_ring_writer *writer, uint64_t time)
{
	struct trace_ring_header *header = writer->ring.header;
	size_t index = writer->pages_begun % writer->ring.page_count;
	struct trace_slot *slot = &header->slots[index];
	uint64_t unread = unread_records(writer, index);

	if (unread && writer->settings->stop_when_full) {
		writer->used = TRACE_PAGE_DATA; /* a smaller record must not slip in after a gap */
		header->dropped++;
		return false;
	}
	if (unread)
		header->overrun += unread;
	atomic_store_explicit(&slot->page, TRACE_SLOT_EMPTY, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	writer->page = &writer->ring.pages[index];
	writer->page->commit = writer->used = 0;
	writer->page->time = writer->time = time;
	atomic_store_explicit(&slot->first_record, writer->written, memory_order_relaxed);
	atomic_store_explicit(&slot->page, writer->pages_begun++, memory_order_release);
	atomic_store_explicit(&header->pages_begun, writer->pages_begun, memory_order_release);
	return true;
}

static inline uint8_t *append(struct trace_ring_writer *writer, uint64_t time, size_t size)
{
	uint8_t *data = writer->page->data;
	uint8_t *record = trace_record_open(data + writer->used, time - writer->time, size);

	writer->used = record + size - data;
	/* The ring is larger than the nearer caches, and is written straight through. */
	__builtin_prefetch(record + PREFETCH_DISTANCE, 1);
	__builtin_prefetch(record + PREFETCH_DISTANCE + 64, 1);
	writer->time = time;
	memset(record + size - 4, 0, 4);
	return record;
}

static uint8_t *take_space(struct trace_ring_writer *writer, uint64_t time, size_t size)
{
	size = ROUND_UP(size, 4);
	time = MAX(time, writer->time);
	if (writer->used + trace_record_space(time - writer->time, size) > TRACE_PAGE_DATA &&
	    !begin_page(writer, time))
		return NULL;
	return append(writer, time, size);
}

static inline void publish(struct trace_ring_writer *writer)
{
	__atomic_store_n(&writer->page->commit, writer->used, __ATOMIC_RELEASE);
	atomic_store_explicit(&writer->ring.header->written, ++writer->written,
			      memory_order_release);
}

void trace_writer_put(struct trace_ring_writer *writer, uint64_t time, const void *record,
		      size_t size)
{
	uint8_t *space = take_space(writer, time, size);

	if (space) {
		memcpy(space, record, size);
		publish(writer);
	}
}

void trace_writer_lose(struct trace_ring_writer *writer, uint64_t count)
{
	writer->used = TRACE_PAGE_DATA; /* only a page's first record has a number of its own */
	writer->written += count;
	writer->ring.header->overrun += count;
}

static inline uint8_t *put_common(uint8_t *record, const struct trace_task *task,
				  const struct trace_event *event)
{
	struct trace_common common = { .id = event->id, .pid = task->pid };

	return memcpy(record, &common, sizeof(common));
}

static __attribute__((noinline)) uint8_t *
reserve_slowly(const struct trace_task *task, const struct trace_event *event, size_t size)
{
	struct trace_ring_writer *writer = writer_of(task->writer);
	struct trace_settings *settings = writer->settings;
	uint8_t *record = writer->held;

	if (settings->paused || (settings->pid_count &&
				 !trace_settings_has_pid(settings, settings->pid_count, task->pid)))
		return NULL;
	writer->filter = trace_settings_filter(settings, event->id);
	writer->held_name = task->name;
	writer->held_size = size;
	if (!writer->filter)
		record = take_space(writer, trace_clock_now(&writer->clock), size);
	return record ? put_common(record, task, event) : NULL;
}

/* The usual case makes no call, and finds the record's place without waiting for the clock. */
unsigned char *trace_reserve(const struct trace_task *task, const struct trace_event *event,
			     size_t size)
{
	struct trace_ring_writer *writer = writer_of(task->writer);
	struct trace_settings *settings = writer->settings;
	size_t padded = ROUND_UP(size, 4);
	uint64_t time;

	if (unlikely(RELAXED(&settings->paused) | RELAXED(&settings->pid_count) |
		     RELAXED(&settings->filtered[event->id])) ||
	    unlikely(writer->used + trace_record_space(0, padded) > TRACE_PAGE_DATA) ||
	    unlikely(!trace_clock_quick(&writer->clock, &time)) ||
	    unlikely((time - writer->time) >> TRACE_DELTA_BITS))
		return reserve_slowly(task, event, size);
	return put_common(append(writer, time, padded), task, event);
}

static __attribute__((noinline)) void commit_if_wanted(struct trace_ring_writer *writer)
{
	if (trace_filter_matches(writer->filter, writer->held, writer->held_size,
				 writer->held_name))
		trace_writer_put(writer, trace_clock_now(&writer->clock), writer->held,
				 writer->held_size);
	writer->filter = NULL;
}

void trace_commit(struct trace_writer *head)
{
	struct trace_ring_writer *writer = writer_of(head);

	if (unlikely(writer->filter))
		commit_if_wanted(writer);
	else
		publish(writer);
}

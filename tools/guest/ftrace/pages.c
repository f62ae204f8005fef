// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/ftrace/pages.h"

#include "trace/trace.h"

#define COMMIT_SIZE_MASK (TRACE_PAGE_LOST_COUNT - 1)

struct records {
	struct kernel_record *list;
	size_t count;
};

/* The kernel says how many only if the page has room for that. */
static uint64_t lost_before(const uint8_t *data, uint64_t commit, size_t end)
{
	uint32_t lost = !!(commit & TRACE_PAGE_LOST);

	if (lost && commit & TRACE_PAGE_LOST_COUNT && end + sizeof(uint64_t) <= TRACE_PAGE_DATA)
		memcpy(&lost, data + end, sizeof(lost));
	return lost;
}

static void read_page(struct records *records, const uint8_t *page)
{
	const uint8_t *data = page + offsetof(struct trace_page, data);
	uint64_t time, commit;

	memcpy(&time, page + offsetof(struct trace_page, time), sizeof(time));
	memcpy(&commit, page + offsetof(struct trace_page, commit), sizeof(commit));

	size_t end = MIN(commit & COMMIT_SIZE_MASK, TRACE_PAGE_DATA);
	struct trace_page_walk walk = { data, data + end, time };
	struct kernel_record record = { .lost = lost_before(data, commit, end) };

	while ((record.data = trace_page_next(&walk, &record.size))) {
		record.time = walk.time;
		if (record.size >= sizeof(struct trace_common) && record.size <= TRACE_RECORD_MAX) {
			APPEND(records->list, records->count, record);
			record.lost = 0;
		}
	}
}

static int by_time(const void *a, const void *b)
{
	const struct kernel_record *first = a, *second = b;

	if (first->time != second->time)
		return first->time < second->time ? -1 : 1;
	return (first->data > second->data) - (first->data < second->data);
}

struct kernel_record *kernel_records(const uint8_t *pages, size_t size, size_t *count)
{
	struct records records = { xmalloc(0) };

	for (size_t at = 0; at + TRACE_PAGE_SIZE <= size; at += TRACE_PAGE_SIZE)
		read_page(&records, pages + at);
	qsort(records.list, records.count, sizeof(*records.list), by_time);
	*count = records.count;
	return records.list;
}

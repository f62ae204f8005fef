// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/ftrace/pages.h"

#include "trace/trace.h"

#define KIND_PADDING 29
#define KIND_TIME_STAMP 31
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
	struct kernel_record record = { 0 };
	uint64_t commit;
	uint32_t words[2];

	memcpy(&record.time, page + offsetof(struct trace_page, time), sizeof(record.time));
	memcpy(&commit, page + offsetof(struct trace_page, commit), sizeof(commit));

	size_t end = MIN(commit & COMMIT_SIZE_MASK, TRACE_PAGE_DATA), length;

	record.lost = lost_before(data, commit, end);
	for (size_t at = 0; at + sizeof(words) <= end; at += length) {
		memcpy(words, data + at, sizeof(words));

		unsigned int kind = words[0] & (BIT(TRACE_KIND_BITS) - 1);
		uint64_t delta = words[0] >> TRACE_KIND_BITS;
		size_t header = kind == TRACE_KIND_LONG ? 8 : 4;

		if (kind >= TRACE_KIND_TIME_EXTEND) {
			delta |= (uint64_t)words[1] << TRACE_DELTA_BITS;
			record.time = kind == KIND_TIME_STAMP ? delta : record.time + delta;
			length = sizeof(words);
			continue;
		}
		length = 4 + (kind == TRACE_KIND_LONG || kind == KIND_PADDING ? (size_t)words[1] :
										4 * kind);
		if (length > end - at || length < header || (kind == KIND_PADDING && !delta))
			return;
		if (kind == KIND_PADDING)
			continue;
		record.time += delta;
		record.data = data + at + header;
		record.size = length - header;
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

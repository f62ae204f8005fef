// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/pack.h"

#include "trace/base/escape.h"

struct copy {
	uint8_t data[TRACE_RECORD_MAX];
	size_t size;
};

/* A string moves to the end of the record, where it can grow. False if there is no room. */
static bool put_escaped(struct copy *copy, const struct trace_place *place, const char *text,
			const char *ending)
{
	size_t at = place->shape == TRACE_TAIL ? place->offset : copy->size;
	size_t length = strlen(text) + strlen(ending) + 1;

	if (place->shape == TRACE_ARRAY || at + length > sizeof(copy->data))
		return false;
	if (place->shape == TRACE_DYNAMIC)
		memcpy(copy->data + place->offset, &(uint32_t){ length << 16 | at },
		       sizeof(uint32_t));
	copy->size = ROUND_UP(at + length, 4);
	memset(copy->data + at, 0, copy->size - at);
	sprintf((char *)copy->data + at, "%s%s", text, ending);
	return true;
}

/* Other tools print strings as they find them, so those must already be fit for a terminal. */
static void escape_field(struct copy *copy, const struct trace_place *place, bool is_last)
{
	size_t length;
	char *text = (char *)trace_place_bytes(place, copy->data, copy->size, &length);
	bool ends_line = is_last && length && text[length - 1] == '\n';

	length -= ends_line;
	if (trace_printable_span(text, length) == length)
		return;

	char *escaped = trace_escape_event_bytes(text, length);

	if (!put_escaped(copy, place, escaped, ends_line ? "\n" : ""))
		for (size_t at = 0; (at += trace_printable_span(text + at, length - at)) < length;)
			text[at] = '?';
	free(escaped);
}

static void make_copy(struct copy *copy, const struct trace_record *record)
{
	const struct trace_format *format = record->format;

	copy->size = record->size;
	memcpy(copy->data, record->data, record->size);
	for (size_t i = 0; i < format->field_count; i++)
		if (format->fields[i].place.is_text)
			escape_field(copy, &format->fields[i].place, i + 1 == format->field_count);
}

bool trace_pack(struct trace_reader *reader, struct trace_page *page)
{
	const struct trace_record *record = trace_reader_peek(reader);
	struct copy copy;

	if (!record)
		return false;

	/* A loss can only be told at the start of a page, and its count goes after the data. */
	uint64_t lost = record->lost, time = record->time;
	size_t room = TRACE_PAGE_DATA - (lost ? sizeof(lost) : 0), used = 0;

	*page = (struct trace_page){ .time = time };
	do {
		uint64_t delta = MAX(record->time, time) - time;

		make_copy(&copy, record);
		if (used + trace_record_space(delta, copy.size) > room)
			break;
		memcpy(trace_record_open(page->data + used, delta, copy.size), copy.data,
		       copy.size);
		used += trace_record_space(delta, copy.size);
		time += delta;
		trace_reader_next(reader);
	} while ((record = trace_reader_peek(reader)) && !record->lost);
	page->commit = used | (lost ? TRACE_PAGE_LOST | TRACE_PAGE_LOST_COUNT : 0);
	if (lost)
		memcpy(page->data + used, &lost, sizeof(lost));
	return true;
}

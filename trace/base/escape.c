// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/base/escape.h"

#include "trace/base/utf8.h"
#include "trace/base/util.h"

static bool is_harmless(uint32_t code)
{
	static const uint32_t refused[][2] = {
		{ 0x00, 0x1f }, /* controls */
		{ 0x7f, 0x9f }, /* more controls */
		{ 0x2028, 0x202e }, /* line breaks, and changes of direction */
		{ 0x2066, 0x2069 }, /* isolates of direction */
		{ 0xfffe, 0xffff }, /* not characters, and fatal in XML */
	};

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		if (code >= refused[i][0] && code <= refused[i][1])
			return false;
	return true;
}

/* The bytes in the printable character at `text`, or 0. */
static size_t printable_length(const char *text, size_t left)
{
	uint32_t code;
	size_t length = utf8_decode(text, left, &code);

	return length && is_harmless(code) ? length : 0;
}

size_t trace_printable_span(const char *text, size_t length)
{
	size_t span = 0;

	while (span < length && text[span] >= ' ' && text[span] < 0x7f)
		span++;
	for (size_t step; span < length; span += step)
		if (!(step = printable_length(text + span, length - span)))
			break;
	return span;
}

void trace_escape(FILE *out, const char *text, size_t length)
{
	for (size_t at = 0; at < length; at++) {
		size_t span = trace_printable_span(text + at, length - at);

		fwrite(text + at, 1, span, out);
		at += span;
		if (at < length)
			fprintf(out, "\\x%02x", (uint8_t)text[at]);
	}
}

void trace_escape_event(FILE *out, const char *text, size_t length)
{
	for (const char *tab; (tab = memchr(text, '\t', length)); text = tab + 1) {
		trace_escape(out, text, tab - text);
		fputc('\t', out);
		length -= tab + 1 - text;
	}
	trace_escape(out, text, length);
}

static char *copy_with(typeof(trace_escape) escape, const char *text, size_t length)
{
	size_t size;
	char *copy;

	if (trace_printable_span(text, length) == length)
		return must_have(strndup(text, length));

	FILE *out = must_have(open_memstream(&copy, &size));

	escape(out, text, length);
	fclose(out);
	return copy;
}

char *trace_escape_bytes(const char *text, size_t length)
{
	return copy_with(trace_escape, text, length);
}

char *trace_escape_event_bytes(const char *text, size_t length)
{
	return copy_with(trace_escape_event, text, length);
}

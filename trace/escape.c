// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/escape.h"

#include "trace/util.h"

static bool is_harmless(uint32_t code)
{
	static const uint32_t refused[][2] = {
		{ 0x80, 0x9f }, /* controls */
		{ 0x2028, 0x202e }, /* line breaks, and changes of direction */
		{ 0x2066, 0x2069 },	  { 0xd800, 0xdfff }, /* surrogates */
		{ 0x110000, UINT32_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		if (code >= refused[i][0] && code <= refused[i][1])
			return false;
	return true;
}

/* The bytes in the printable character at `text`, or 0. */
static size_t printable_length(const uint8_t *text, size_t left)
{
	static const uint32_t lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (text[0] < 0xc0)
		return text[0] >= ' ' && text[0] < 0x7f;

	size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
	uint32_t code = text[0] & (0xff >> length);

	if (length > left)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= lowest[length] && is_harmless(code) ? length : 0;
}

size_t trace_printable_span(const char *text, size_t length)
{
	size_t span = 0;

	while (span < length && text[span] >= ' ' && text[span] < 0x7f)
		span++;
	for (size_t step; span < length; span += step)
		if (!(step = printable_length((const uint8_t *)text + span, length - span)))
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

char *trace_escape_bytes(const char *text, size_t length)
{
	size_t size;
	char *copy;

	if (trace_printable_span(text, length) == length)
		return must_have(strndup(text, length));

	FILE *out = must_have(open_memstream(&copy, &size));

	trace_escape(out, text, length);
	fclose(out);
	return copy;
}

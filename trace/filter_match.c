// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <fnmatch.h>

#include "trace/filter.h"
#include "trace/trace.h"

/* As in the kernel, a leading '!' inverts the pattern. */
static bool glob_matches(const char *pattern, size_t pattern_length, const uint8_t *text,
			 size_t length)
{
	char pattern_copy[TRACE_FILTER_TEXT_MAX + 1] = "";
	char text_copy[TRACE_RECORD_MAX + 1] = "";

	strncat(pattern_copy, pattern, pattern_length);
	strncat(text_copy, (const char *)text, MIN(length, TRACE_RECORD_MAX));

	bool inverted = pattern_copy[0] == '!';

	return (fnmatch(pattern_copy + inverted, text_copy, 0) == 0) != inverted;
}

static bool text_passes(const struct trace_filter *filter, const struct trace_test *test,
			const uint8_t *record, size_t size, const char *task_name)
{
	size_t length;
	const uint8_t *text = trace_place_bytes(&test->place, record, size, &length);

	if (test->place.shape == TRACE_TASK_NAME) {
		text = (const uint8_t *)(task_name ?: "");
		length = strlen((const char *)text);
	}
	if (test->text_start + test->text_length > TRACE_FILTER_TEXT_MAX)
		return false;

	const char *wanted = filter->text + test->text_start;

	if (test->comparison == TRACE_GLOB)
		return glob_matches(wanted, test->text_length, text, length);
	return (length == test->text_length && memcmp(text, wanted, length) == 0) ==
	       (test->comparison == TRACE_EQUAL);
}

static bool number_passes(const struct trace_test *test, uint64_t value)
{
	/* Flipping the sign bit makes an unsigned comparison order signed numbers. */
	uint64_t sign = test->place.is_signed ? BIT(63) : 0;
	uint64_t left = value ^ sign, right = test->number ^ sign;

	switch (test->comparison) {
	case TRACE_EQUAL:
		return left == right;
	case TRACE_UNEQUAL:
		return left != right;
	case TRACE_AT_MOST:
		return left <= right;
	case TRACE_LESS:
		return left < right;
	case TRACE_AT_LEAST:
		return left >= right;
	case TRACE_GREATER:
		return left > right;
	default:
		return value & test->number;
	}
}

bool trace_filter_matches(const struct trace_filter *filter, const uint8_t *record, size_t size,
			  const char *task_name)
{
	for (unsigned int at = 0;;) {
		struct trace_test test = filter->tests[at];
		bool passed =
			test.place.is_text ?
				text_passes(filter, &test, record, size, task_name) :
				number_passes(&test, trace_place_number(&test.place, record, size));
		unsigned int next = test.next[passed];

		if (next <= at || next >= TRACE_FILTER_TESTS_MAX)
			return next == TRACE_FILTER_ACCEPT;
		at = next;
	}
}

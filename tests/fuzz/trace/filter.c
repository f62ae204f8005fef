// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A line with a filter, then the bytes of a record to test with it. */
#include "trace/filter.h"

#include "tests/fuzz/fuzz.h"

static const char description[] = "fuzz\nname: event\nID: 1\nformat:\n"
				  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n"
				  "\tfield:__data_loc char[] dev;\toffset:8;\tsize:4;\tsigned:1;\n"
				  "\tfield:u8 sc;\toffset:12;\tsize:1;\tsigned:0;\n"
				  "\tfield:u8 gid[2];\toffset:13;\tsize:2;\tsigned:0;\n"
				  "\tfield:u64 eflags;\toffset:16;\tsize:8;\tsigned:0;\n"
				  "\tfield:char name[8];\toffset:24;\tsize:8;\tsigned:1;\n"
				  "\nprint fmt: \"\"\n";

static void check_negation(const struct trace_format *format, const char *text, bool verdict,
			   struct fuzz_input record)
{
	char *negated = xasprintf("!(%s)", text);
	struct trace_filter_error error;
	struct trace_filter filter;

	if (trace_filter_compile(&filter, format, negated, &error) &&
	    trace_filter_matches(&filter, record.data, record.size, "sw0") == verdict)
		abort();
	free(negated);
}

FUZZ_TARGET(trace_filter)
{
	struct trace_format *format = trace_format_parse(description);
	const uint8_t *newline = size ? memchr(data, '\n', size) : NULL;
	size_t length = newline ? (size_t)(newline - data) : size;
	struct fuzz_input record = { data + length, size - length };
	char *text = must_have(strndup((const char *)data, length));
	struct trace_filter_error error;
	struct trace_filter filter;

	if (trace_filter_compile(&filter, format, text, &error))
		check_negation(format, text,
			       trace_filter_matches(&filter, record.data, record.size, "sw0"),
			       record);
	else
		free(trace_filter_explain(text, &error));

	/* Another process may have put anything into the shared settings. */
	fuzz_take(&record, &filter, sizeof(filter));
	trace_filter_matches(&filter, data, size, NULL);
	trace_format_free(format);
	free(text);
}

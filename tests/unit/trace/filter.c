// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/trace/memory.h"
#include "tests/unit/trace/samples.h"
#include "tests/unit/unit.h"
#include "trace/control.h"

static const struct {
	const char *filter;
	bool passes;
} verdicts[] = {
	{ "serial == 10", true },
	{ "serial==0xa", true },
	{ "serial == 012", true },
	{ "serial != 10", false },
	{ "serial < 10", false },
	{ "serial <= 10", true },
	{ "serial > 9", true },
	{ "serial >= 11", false },
	{ "serial < 0x8000000000000000", true },
	{ "serial & 2", true },
	{ "serial & 5", false },
	{ "delta < 0", true },
	{ "delta == -3", true },
	{ "delta > -4", true },
	{ "lid == 0x3412", true }, /* as stored */
	{ "common_pid == 7", true },
	{ "text == \"0000:81:00.0\"", true },
	{ "text == '0000'", false },
	{ "text != \"\"", true },
	{ "text ~ \"0000:81*\"", true },
	{ "text ~ \"*:[0-7]?:*\"", false },
	{ "text ~ \"!x*\"", true },
	{ "comm == \"sw0\"", true },
	{ "COMM ~ \"host*\"", false },
	{ "serial == 1 && delta < 0 || colour == 2", true },
	{ "colour == 2 || serial == 1 && delta > 0", true },
	{ "(colour == 2 || serial == 1) && delta > 0", false },
	{ "!(serial == 10)", false },
	{ "!!serial == 10", true },
	{ "!(serial == 1 || delta > 0) && !(colour == 2 && lid == 0)", true },
	{ "0", true },
};

LOOP_TEST(filters_decide_as_the_kernels_do, ARRAY_SIZE(verdicts))
{
	struct trace_task task = { trace_memory_new(0), 7, "sw0" };
	struct trace_filter_error error;

	ck_assert(trace_set_filter(trace_memory_session(task.writer), "sample", verdicts[_i].filter,
				   &error));
	trace(&task, sample, .serial = 10, .delta = -3, .lid = 0x1234, .colour = 2,
	      .text = "0000:81:00.0");
	ck_assert_uint_eq(trace_memory_count(task.writer, "all", "serial=10 "),
			  verdicts[_i].passes);
	trace_memory_free(task.writer);
}

static const struct {
	const char *events;
	const char *filter;
	const char *explanation;
} refusals[] = {
	{ "sample", "serail == 1", "column 1: Field not found; did you mean 'serial'?" },
	{ "sample", "colour == red", "column 11: Invalid value (did you forget quotes)?" },
	{ "sample", "serial == -1", "column 11: Illegal integer value" },
	{ "sample", "serial == 1x", "column 11: Illegal integer value" },
	{ "sample", "serial == 99999999999999999999", "column 11: Illegal integer value" },
	{ "sample", "serial = 1", "column 8: Invalid operator" },
	{ "sample", "serial ~ \"1\"", "column 8: Illegal operation for field type" },
	{ "sample", "text < \"1\"", "column 6: Illegal operation for field type" },
	{ "sample", "pair == 1", "column 1: Illegal operation for field type" },
	{ "sample", "text == 1", "column 9: Expecting string field" },
	{ "sample", "lid == \"1\"", "column 8: Expecting numeric field" },
	{ "sample", "text == \"a", "column 9: Missing matching quote" },
	{ "sample", "(lid == 1", "column 10: Too many '('" },
	{ "sample", "lid == 1)", "column 9: Too few '('" },
	{ "sample", "lid == 1 lid", "column 10: Expecting && or ||" },
	{ "sample", "lid == 1 &&", "column 12: Field name expected" },
	{ "hfi1_rx", "tlen > 1 && etyp == 2", "column 13: Field not found; did you mean 'etype'?" },
	{ "hfi1_rx", "slowpath == 1", "column 1: Field not found; did you mean 'slow_path'?" },
	{ "hfi1_rx", "etype == IB", "column 10: Invalid value" },
};

LOOP_TEST(a_bad_filter_is_explained_and_changes_nothing, ARRAY_SIZE(refusals))
{
	struct trace_task task = { trace_memory_new(0), 7 };
	struct trace_session *session = trace_memory_session(task.writer);
	struct trace_filter_error error;

	ck_assert(trace_set_filter(session, "all", "common_pid == 8", &error));
	ck_assert(!trace_set_filter(session, refusals[_i].events, refusals[_i].filter, &error));

	char *explanation = trace_filter_explain(refusals[_i].filter, &error);

	ck_assert_msg(strstr(explanation, refusals[_i].explanation), "%s", explanation);
	trace(&task, sample, .serial = 1);
	ck_assert_uint_eq(trace_memory_count(task.writer, "all", ""), 0);
	free(explanation);
	trace_memory_free(task.writer);
}

TEST(filters_have_limits)
{
	struct trace_writer *writer = trace_memory_new(0);
	struct trace_session *session = trace_memory_session(writer);
	struct trace_filter_error error;
	char text[2000] = "", *end = stpcpy(text, "lid==0");

	for (int count = 2; count <= TRACE_FILTER_TESTS_MAX + 1; count++) {
		ck_assert(trace_set_filter(session, "sample", text, &error));
		end = stpcpy(end, "||lid==1");
	}
	ck_assert(!trace_set_filter(session, "sample", text, &error));
	ck_assert_str_eq(error.message, "Too many terms in predicate expression");
	memset(text, '(', sizeof(text) - 1);
	ck_assert(!trace_set_filter(session, "sample", text, &error));
	ck_assert_str_eq(error.message, "Filter too long");
	trace_memory_free(writer);
}

TEST(patterns_name_events)
{
	for (const char *const *pattern =
		     (const char *[]){ "all", "hfi1_rx", "hfi1_rcvhdr", "hfi1_rx:hfi1_rcvhdr",
				       "hfi1_*", "hfi1_rx:", ":hfi1_rcvhdr", "*:*", "hfi1_rx/*hdr",
				       NULL };
	     *pattern; pattern++)
		ck_assert_msg(trace_name_matches(*pattern, "hfi1_rx", "hfi1_rcvhdr"), "%s",
			      *pattern);
	for (const char *const *pattern =
		     (const char *[]){ "", "hfi1", "ib_mad:hfi1_rcvhdr", "hfi1_rcvhdr:", NULL };
	     *pattern; pattern++)
		ck_assert_msg(!trace_name_matches(*pattern, "hfi1_rx", "hfi1_rcvhdr"), "%s",
			      *pattern);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/text.h"

#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/trace/memory.h"
#include "tests/unit/trace/samples.h"
#include "tests/unit/unit.h"
#include "trace/base/escape.h"

static const char *const escapes[][2] = {
	{ "plain \\ text", "plain \\ text" },
	{ "a\nb\x1b[2J\x7f", "a\\x0ab\\x1b[2J\\x7f" },
	{ "nœud €𝄞", "nœud €𝄞" },
	{ "\xc2\x9b", "\\xc2\\x9b" }, /* CSI */
	{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* line separator */
	{ "\xc0\x80", "\\xc0\\x80" }, /* overlong */
	{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* surrogate */
	{ "\xf8\x90\x80\x80\xff", "\\xf8\\x90\\x80\\x80\\xff" },
	{ "\xe2\x82", "\\xe2\\x82" }, /* cut short */
};

LOOP_TEST(only_printable_text_passes, ARRAY_SIZE(escapes))
{
	char *escaped = trace_escape_copy(escapes[_i][0]);

	ck_assert_str_eq(escaped, escapes[_i][1]);
	free(escaped);
}

TEST(an_events_text_keeps_its_tabs)
{
	char *escaped = trace_escape_event_bytes("\ta\n\t\tb\t", 7);

	ck_assert_str_eq(escaped, "\ta\\x0a\t\tb\t");
	free(escaped);
}

static const char *const lines[] = {
	[TRACE_STYLE_KERNEL] =
		"        sw\\x0a\"0-5       [000]    12.000031: sample: serial=1 lid=2 colour=red text=a\\x1b\n",
	[TRACE_STYLE_FLAGS] =
		"        sw\\x0a\"0-5       [000] .....    12.000031: sample: serial=1 lid=2 colour=red text=a\\x1b\n",
	[TRACE_STYLE_COMPACT] =
		"   0.000000  sw\\x0a\"0     sample: serial=1 lid=2 colour=red text=a\\x1b\n",
	[TRACE_STYLE_JSON] =
		"{\"time_ns\":12000030600,\"cpu\":0,\"task\":\"sw\\\\x0a\\\"0\",\"pid\":5,"
		"\"system\":\"unit_test\",\"event\":\"sample\",\"fields\":{\"serial\":1,\"delta\":-1,"
		"\"lid\":512,\"colour\":0,\"text\":\"a\\\\x1b\",\"pair\":[0,0],\"words\":[70000,3]},"
		"\"text\":\"serial=1 lid=2 colour=red text=a\\\\x1b\"}\n",
};

LOOP_TEST(each_style_prints_one_safe_line, ARRAY_SIZE(lines))
{
	struct trace_task task = { trace_memory_new(0), 5 };
	struct trace_session *session = trace_memory_session(task.writer);
	struct trace_text *text = trace_text_new(session, _i, false);
	char line[512];
	FILE *out = fmemopen(line, sizeof(line), "w");
	const uint64_t now = 12000030600;

	trace_memory_use_clock(task.writer, &now);
	trace_session_add_task(session, 5, "sw\n\"0");
	trace(&task, sample, .serial = 1, .delta = -1, .lid = 2, .text = "a\x1b",
	      .words = (uint32_t[]){ 70000, 3 }, .words_count = 2);

	struct trace_reader *reader = trace_reader_new(session);

	trace_text_print(text, out, trace_reader_next(reader));
	fclose(out);
	ck_assert_str_eq(line, lines[_i]);
	trace_reader_free(reader);
	trace_text_free(text);
	trace_memory_free(task.writer);
}

/* Of a record whose `number` is 0. NULL stands for nesting deep enough to overflow the stack. */
static const char *const hostile[] = {
	"\"%d\", 1 / REC->number",
	"\"%d\", 1 % REC->number",
	"\"%s\", __print_symbolic(REC->number, { 1 / 0, \"a\" })",
	"\"%s\", __print_hex(REC->far, 8)",
	NULL,
};

static struct trace_format *guests_format(unsigned int id, const char *print)
{
	char *description =
		xasprintf("guest\nname: event%u\nID: %u\nformat:\n"
			  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
			  "\tfield:int number;\toffset:8;\tsize:4;\tsigned:1;\n"
			  "\tfield:u8 far[8];\toffset:1999999999;\tsize:8;\tsigned:0;\n\n"
			  "print fmt: %s\n",
			  id, id, print);
	struct trace_format *format = trace_format_parse(description);

	ck_assert_ptr_nonnull(format);
	free(description);
	return format;
}

static const char *body_of(struct trace_text *text, const struct trace_format *format)
{
	_Alignas(8) uint8_t data[16] = { format->id };

	return trace_text_body(
		text,
		&(struct trace_record){ .format = format, .data = data, .size = sizeof(data) });
}

/* In a process of its own, since a fault loses memory. */
static bool survives(const char *print)
{
	pid_t child = fork();
	int status;

	if (!child) {
		static char nested[1 << 20] = "\"%d\", ";
		struct trace_session session = { .with_guests = true };
		struct trace_text *text = trace_text_new(&session, TRACE_STYLE_KERNEL, false);
		struct trace_format *sound = guests_format(2, "\"number %d\", REC->number");

		memset(strchr(nested, '\0'), '(', sizeof(nested) / 2);

		struct trace_format *format = guests_format(1, print ?: nested);

		body_of(text, format);
		body_of(text, format);
		_exit(strcmp(body_of(text, sound), "number 0") != 0);
	}
	return waitpid(child, &status, 0) == child && !status;
}

LOOP_TEST(a_guests_hostile_format_costs_only_its_own_text, ARRAY_SIZE(hostile))
{
	ck_assert(survives(hostile[_i]));
}

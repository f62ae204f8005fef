// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Our events against the formats and the text of a real 6.1 kernel, where those are at hand. */
#include <unistd.h>

#include "tests/unit/unit.h"
#include "trace/memory.h"
#include "trace/text.h"
#include "trace/writer.h"

#define KERNEL "../shared/kernel-6.1/"
#define HIDDEN_POINTER "(____ptrval____)"

static bool kernel_is_absent(void)
{
	if (access(KERNEL, R_OK) == 0)
		return false;
	fputs("skipped: no " KERNEL "\n", stderr);
	return true;
}

static const struct trace_format *find_format(const struct trace_session *session, const char *name)
{
	for (size_t i = 0; i < session->format_count; i++)
		if (strcmp(session->formats[i]->name, name) == 0)
			return session->formats[i];
	return NULL;
}

/* The kernel hides pointers, behind a constant or a hash. */
static void assert_same_text(const char *ours, const char *kernels)
{
	char *expected = xstrdup(kernels);

	for (char *at = expected; (at = strstr(at, HIDDEN_POINTER)); at++)
		if (strlen(ours) >= at - expected + strlen(HIDDEN_POINTER))
			memcpy(at, ours + (at - expected), strlen(HIDDEN_POINTER));
	ck_assert_str_eq(ours, expected);
	free(expected);
}

TEST(observed_records_print_as_the_kernel_printed_them)
{
	if (kernel_is_absent())
		return;

	struct trace_writer *writer = trace_memory_new(0);
	struct trace_session *session = trace_memory_session(writer);
	struct trace_text *text = trace_text_new(session, TRACE_STYLE_KERNEL);
	FILE *records = fopen(KERNEL "observed/kernel-text.records", "r");
	FILE *lines = fopen(KERNEL "observed/kernel-text.txt", "r");
	char entry[4096], line[4096];
	uint32_t length, compared = 0;

	while (fread(&length, sizeof(length), 1, records) && fread(entry, length, 1, records)) {
		const char *name = entry + strlen(entry) + 1, *payload = name + strlen(name) + 1;
		_Alignas(8) uint8_t data[4096] = { 0 };
		struct trace_record record = { .format = find_format(session, name), .data = data };

		while (fgets(line, sizeof(line), lines) && !strstr(line, name))
			;
		if (!record.format)
			continue;
		line[strcspn(line, "\n")] = '\0';
		record.size = 8 + entry + length - payload;
		memcpy(data + 8, payload, record.size - 8);
		((struct trace_common *)data)->id = record.format->id;
		assert_same_text(trace_text_body(text, &record),
				 strstr(line, name) + strlen(name) + 2);
		compared++;
	}
	ck_assert_uint_gt(compared, 200);
	fclose(records);
	fclose(lines);
	trace_text_free(text);
	trace_memory_free(writer);
}

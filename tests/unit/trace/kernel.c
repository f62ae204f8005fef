// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Our events against the formats and the text of a real 6.1 kernel, where those are at hand. */
#include <unistd.h>

#include "tests/unit/needs.h"
#include "tests/unit/trace/memory.h"
#include "trace/text.h"
#include "trace/writer.h"

#define KERNEL "../shared/kernel-6.1/"
#define HIDDEN_POINTER "(____ptrval____)"

static bool has_captures(void)
{
	return access(KERNEL, R_OK) == 0;
}

TESTS_NEED(has_captures, KERNEL ", which is not part of softhfi");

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

static void assert_same_fields(const struct trace_format *ours, FILE *file)
{
	char description[1 << 15] = "kernel\n";
	size_t start = strlen(description);

	ck_assert_uint_gt(fread(description + start, 1, sizeof(description) - start - 1, file), 0);

	struct trace_format *kernels = trace_format_parse(description);

	/* The lines of the fields, with their types, are the same to the letter. */
	ck_assert_msg(!strncmp(ours->body, kernels->body,
			       strstr(kernels->body, "print fmt: ") - kernels->body),
		      "the fields of %s differ:\n%s", ours->name, ours->body);
	trace_format_free(kernels);
}

TEST(events_have_the_kernels_layout)
{
	struct trace_writer *writer = trace_memory_new(0);
	struct trace_session *session = trace_memory_session(writer);

	for (size_t i = 0; i < session->format_count; i++) {
		const struct trace_format *format = session->formats[i];
		char *path = xasprintf(KERNEL "%s/%s.format", format->system, format->name);
		FILE *file = fopen(path, "r");

		/* The fault events need a kernel option that Debian leaves off. */
		ck_assert_msg(file || !strcmp(format->system, "softhfi") ||
				      !strcmp(format->system, "unit_test") ||
				      strstr(format->name, "hfi1_fault_"),
			      "the kernel has no %s", path);
		if (file) {
			assert_same_fields(format, file);
			fclose(file);
		}
		free(path);
	}
	trace_memory_free(writer);
}

static void read_page(const char *name, struct trace_page *page)
{
	FILE *file = fopen(name, "r");

	ck_assert_uint_eq(fread(page, sizeof(*page), 1, file), 1);
	fclose(file);
}

/* Walks the kernel's page by the rules of its header_event, and writes the same records. */
TEST(our_pages_are_the_kernels)
{
	struct trace_writer *head = trace_memory_new(0);
	struct trace_ring_writer *writer = container_of(head, struct trace_ring_writer, head);
	struct trace_page page;

	read_page(KERNEL "observed/first-page.bin", &page);
	for (uint64_t time = page.time, at = 0; at < page.commit;) {
		uint32_t word[2];

		memcpy(word, page.data + at, sizeof(word));

		size_t words = word[0] & 31, size = words ? 4 * words : word[1] - 4;

		at += words ? 4 : 8;
		trace_writer_put(writer, time += word[0] >> 5, page.data + at, size);
		at += size;
	}
	ck_assert_uint_eq(writer->written, 53);
	ck_assert_mem_eq(writer->ring.pages, &page, 16 + page.commit);
	trace_memory_free(head);
}

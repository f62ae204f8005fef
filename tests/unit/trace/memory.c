// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/trace/memory.h"

#include "trace/text.h"
#include "trace/writer.h"

struct memory_writer {
	struct trace_ring_writer writer;
	/* Made at the first reading. */
	struct trace_session *session;
	struct trace_text *printer;
	char *text;
};

static struct memory_writer *memory_of(struct trace_writer *writer)
{
	return container_of(writer, struct memory_writer, writer.head);
}

struct trace_writer *trace_memory_new(size_t bytes)
{
	struct memory_writer *memory = xcalloc(1, sizeof(*memory));
	struct trace_ring ring = { 0 };

	trace_ring_create(&ring, NULL, bytes);
	must_have(ring.pages);
	trace_writer_init(&memory->writer, must_have(trace_settings_create(NULL)), &ring);
	trace_memory_enable(&memory->writer.head, "all", true);
	return &memory->writer.head;
}

void trace_memory_free(struct trace_writer *writer)
{
	struct memory_writer *memory = memory_of(writer);

	if (memory->session) {
		trace_text_free(memory->printer);
		trace_session_free(memory->session);
	}
	trace_ring_close(&memory->writer.ring);
	trace_settings_close(memory->writer.settings);
	free(memory->text);
	free(memory);
}

void trace_memory_enable(struct trace_writer *writer, const char *events, bool on)
{
	trace_settings_enable(memory_of(writer)->writer.settings, events, on);
}

void trace_memory_use_clock(struct trace_writer *writer, const uint64_t *now)
{
	memory_of(writer)->writer.clock = (struct trace_clock){ .virtual_now = now };
}

void trace_memory_clear(struct trace_writer *writer)
{
	trace_ring_clear(&memory_of(writer)->writer.ring);
}

struct trace_session *trace_memory_session(struct trace_writer *writer)
{
	struct memory_writer *memory = memory_of(writer);

	if (!memory->session) {
		struct trace_session *session = memory->session = trace_session_new();

		trace_session_add_ring(session,
				       trace_session_add_self(session, memory->writer.settings),
				       &memory->writer.ring);
		memory->printer = trace_text_new(session, TRACE_STYLE_KERNEL, false);
	}
	return memory->session;
}

static size_t print_matching(struct trace_writer *writer, FILE *out, const char *events,
			     const char *part)
{
	struct trace_reader *reader = trace_reader_new(trace_memory_session(writer));
	size_t count = 0;

	for (const struct trace_record *record; (record = trace_reader_next(reader));) {
		const struct trace_format *format = record->format;
		char line[2 * TRACE_RECORD_MAX] = "";

		if (!trace_name_matches(events, format->system, format->name))
			continue;
		if (out || *part)
			snprintf(line, sizeof(line), "%d %s: %s", record->pid, format->name,
				 trace_text_body(memory_of(writer)->printer, record));
		if (out)
			fprintf(out, "%s\n", line);
		count += strstr(line, part) != NULL;
	}
	trace_reader_free(reader);
	return count;
}

const char *trace_memory_text(struct trace_writer *writer, const char *events)
{
	struct memory_writer *memory = memory_of(writer);
	size_t size;

	free(memory->text);

	FILE *out = must_have(open_memstream(&memory->text, &size));

	print_matching(writer, out, events, "");
	fclose(out);
	return memory->text;
}

size_t trace_memory_count(struct trace_writer *writer, const char *events, const char *part)
{
	return print_matching(writer, NULL, events, part);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/memory.h"

#include "trace/writer.h"

struct memory_writer {
	struct trace_ring_writer writer;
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

	trace_ring_close(&memory->writer.ring);
	trace_settings_close(memory->writer.settings);
	free(memory->text);
	free(memory);
}

void trace_memory_enable(struct trace_writer *writer, const char *events, bool on)
{
	for (const struct trace_event *event = trace_first_event(); event; event = event->next)
		if (trace_name_matches(events, event->system, event->name))
			memory_of(writer)->writer.settings->enabled[event->id] = on;
}

void trace_memory_use_clock(struct trace_writer *writer, const uint64_t *now)
{
	memory_of(writer)->writer.clock = (struct trace_clock){ .virtual_now = now };
}

void trace_memory_clear(struct trace_writer *writer)
{
	trace_ring_clear(&memory_of(writer)->writer.ring);
}

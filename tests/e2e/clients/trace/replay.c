// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * trace-replay FABRIC_DIR < RECORDS: makes a trace of given records, as a daemon would leave it.
 * Each has a u32 length, then system and event with a NUL each, then all after the common fields.
 */
#include <err.h>
#include <sys/stat.h>

#include "trace/source.h"
#include "trace/writer.h"

#define RING_BYTES (16 << 20)

static unsigned int find_id(const char *name)
{
	for (const struct trace_event *event = trace_first_event(); event; event = event->next)
		if (strcmp(event->name, name) == 0)
			return event->id;
	errx(1, "no event %s", name);
}

static void start_source(struct trace_ring_writer *writer, const char *dir)
{
	char folder[PATH_MAX], source[PATH_MAX];
	struct trace_ring ring;

	mkdir(dir, 0700);
	mkdir(trace_path(folder, dir, TRACE_FOLDER), 0700);
	mkdir(trace_path(source, folder, TRACE_DAEMON_SOURCE), 0700);

	struct trace_settings *settings = trace_source_create(source);
	FILE *tasks = trace_source_append(source, TRACE_TASKS);

	if (!settings || !tasks || trace_source_add_ring(source, 0, RING_BYTES, &ring))
		err(1, "%s", source);
	trace_name_task(tasks, 1, "replay");
	fclose(tasks);
	trace_writer_init(writer, settings, &ring);
	trace_source_publish(settings);
}

int main(int argc, char **argv)
{
	static struct trace_ring_writer writer;
	char entry[TRACE_RECORD_MAX], record[TRACE_RECORD_MAX];
	uint64_t time = NS_PER_S;

	if (argc != 2)
		errx(1, "usage: trace-replay FABRIC_DIR < RECORDS");
	start_source(&writer, argv[1]);
	for (uint32_t length; fread(&length, sizeof(length), 1, stdin);) {
		if (length > sizeof(entry) - sizeof(struct trace_common) ||
		    !fread(entry, length, 1, stdin))
			errx(1, "a record is cut short");

		const char *name = strchr(entry, '\0') + 1, *fields = strchr(name, '\0') + 1;
		struct trace_common common = { .id = find_id(name), .pid = 1 };
		char *end = mempcpy(mempcpy(record, &common, sizeof(common)), fields,
				    entry + length - fields);

		/* Some gaps are long enough to need a time extend. */
		time += (length % 5) * 50 * NS_PER_MS + 1234;
		trace_writer_put(&writer, time, record, end - record);
	}
	return 0;
}

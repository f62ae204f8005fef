// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/dat.h"

#include <errno.h>

#include "trace/base/clock.h"
#include "trace/base/replace.h"
#include "trace/pack.h"

#define CLOCK "[mono]\n"

enum {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_TRACE_CLOCK = 4
};

const char trace_header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				 "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				 "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				 "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n";

const char trace_header_event[] = "# compressed entry header\n"
				  "\ttype_len    :    5 bits\n"
				  "\ttime_delta  :   27 bits\n"
				  "\tarray       :   32 bits\n"
				  "\n"
				  "\tpadding     : type == 29\n"
				  "\ttime_extend : type == 30\n"
				  "\ttime_stamp : type == 31\n"
				  "\tdata max type_len  == 28\n";

/* The symbol covers TRACE_MARKER_ADDRESS. */
const char trace_kallsyms[] = "ffffffff81000000 t " TRACE_MARKER_FUNCTION "\n"
			      "ffffffff81001000 T _etext\n";

void trace_print_cmdlines(FILE *out, const struct trace_session *session)
{
	for (size_t i = 0; i < session->task_count; i++)
		fprintf(out, "%d %s\n", session->tasks[i].pid, session->tasks[i].name);
}

/* The file is put together in memory, where sizes can be filled in afterwards. */
struct image {
	FILE *out;
	char *bytes;
	size_t size;
};

static void put_number(struct image *image, uint64_t value, size_t width)
{
	fwrite(&value, width, 1, image->out);
}

static void put_name(struct image *image, const char *name)
{
	fwrite(name, strlen(name) + 1, 1, image->out);
}

static size_t position(struct image *image)
{
	fflush(image->out);
	return image->size;
}

static size_t leave_room(struct image *image, size_t width)
{
	put_number(image, 0, width);
	return position(image) - width;
}

static void fill_in(struct image *image, size_t room, size_t width, uint64_t value)
{
	fflush(image->out);
	memcpy(image->bytes + room, &value, width);
}

/* Runs a statement that writes to the image, with the size of what it writes before it. */
#define SIZED(image, width, statement)                                           \
	do {                                                                     \
		size_t room_ = leave_room(image, width);                         \
		statement;                                                       \
		fill_in(image, room_, width, position(image) - room_ - (width)); \
	} while (0)

static void put_preamble(struct image *image)
{
	put_name(image, "\x17\x08\x44tracing6");
	put_number(image, 0, 1); /* little-endian */
	put_number(image, sizeof(long), 1);
	put_number(image, TRACE_PAGE_SIZE, 4);
	put_name(image, "header_page");
	SIZED(image, 8, fputs(trace_header_page, image->out));
	put_name(image, "header_event");
	SIZED(image, 8, fputs(trace_header_event, image->out));
}

static void put_system(struct image *image, const struct trace_session *session, const char *system)
{
	size_t room = leave_room(image, 4), count = 0;

	for (size_t i = 0; i < session->format_count; i++) {
		if (strcmp(session->formats[i]->system, system) == 0) {
			SIZED(image, 8, trace_format_print(image->out, session->formats[i]));
			count++;
		}
	}
	fill_in(image, room, 4, count);
}

static bool opens_system(const struct trace_session *session, size_t index)
{
	const char *system = session->formats[index]->system;

	for (size_t i = 0; i < index; i++)
		if (strcmp(session->formats[i]->system, system) == 0)
			return false;
	return !trace_is_marker(session->formats[index]);
}

static void put_formats(struct image *image, const struct trace_session *session)
{
	put_system(image, session, TRACE_MARKER_SYSTEM);

	size_t room = leave_room(image, 4), count = 0;

	for (size_t i = 0; i < session->format_count; i++) {
		if (opens_system(session, i)) {
			put_name(image, session->formats[i]->system);
			put_system(image, session, session->formats[i]->system);
			count++;
		}
	}
	fill_in(image, room, 4, count);
}

static void put_options(struct image *image, bool dated)
{
	put_name(image, "options  ");
	if (dated) {
		uint64_t offset = trace_time_of_day_ns() - monotonic_ns();

		put_number(image, OPTION_DATE, 2);
		SIZED(image, 4, fprintf(image->out, "0x%lx%c", offset / NS_PER_US, '\0'));
	}
	put_number(image, OPTION_TRACE_CLOCK, 2);
	/* trace-cmd 3.1 reads this as a string even if it is empty, and so whatever lies beyond. */
	SIZED(image, 4, put_name(image, CLOCK));
	put_number(image, OPTION_DONE, 2);
}

static void put_pages(struct image *image, struct trace_reader **readers, size_t count)
{
	put_name(image, "flyrecord");

	size_t table = position(image);
	struct trace_page page;

	for (size_t i = 0; i < 2 * count; i++)
		leave_room(image, 8);
	SIZED(image, 8, fputs(CLOCK, image->out));
	for (size_t at = position(image); at % TRACE_PAGE_SIZE; at++)
		fputc(0, image->out);
	for (size_t cpu = 0; cpu < count; cpu++) {
		size_t start = position(image);

		while (trace_pack(readers[cpu], &page))
			fwrite(&page, sizeof(page), 1, image->out);
		fill_in(image, table + 16 * cpu, 8, start);
		fill_in(image, table + 16 * cpu + 8, 8, position(image) - start);
	}
}

static void put_file(struct image *image, struct trace_session *session, bool dated)
{
	/* The records are copied first, so that all their events and tasks are known. */
	size_t count = MAX(session->cpu_count, 1);
	struct trace_reader **readers = xcalloc(count, sizeof(*readers));

	for (size_t cpu = 0; cpu < count; cpu++)
		readers[cpu] = trace_reader_of_cpu(session, cpu, count);
	put_preamble(image);
	put_formats(image, session);
	SIZED(image, 4, fputs(trace_kallsyms, image->out));
	put_number(image, 0, 4); /* no printk formats */
	SIZED(image, 8, trace_print_cmdlines(image->out, session));
	put_number(image, count, 4);
	put_options(image, dated);
	put_pages(image, readers, count);
	for (size_t cpu = 0; cpu < count; cpu++)
		trace_reader_free(readers[cpu]);
	free(readers);
}

int trace_dat_save(struct trace_session *session, const char *path, bool dated)
{
	struct image image;

	image.out = must_have(open_memstream(&image.bytes, &image.size));
	put_file(&image, session, dated);

	bool complete = !ferror(image.out);

	fclose(image.out);

	int result = complete ? file_replace(path, image.bytes, image.size) : -ENOMEM;

	free(image.bytes);
	return result;
}

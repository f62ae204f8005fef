// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Open files of the tracefs view. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emu/abi/tracefs.h"
#include "emu/dev/tracefs/tracefs.h"
#include "trace/pack.h"

#define RAW_PERIOD (10 * NS_PER_MS)
#define WRITE_MAX 4096 /* the kernel takes a page at a time, too */

struct open_node {
	/* What read() has still to return. */
	char *content;
	size_t size;
	size_t offset;
	/* For raw pages. */
	struct trace_session *session;
	struct trace_reader *reader;
	/* A line from stdio, which comes as a stream. */
	char line[WRITE_MAX];
	size_t line_length;
	int line_error;
	pid_t writer;
};

static bool find(struct tracefs_node *node, const struct device_file *file)
{
	return tracefs_find(node, file->daemon->tracing, file->name);
}

static int open_file(struct device_file *file)
{
	bool writes = file->flags & O_ACCMODE;
	struct tracefs_node node;

	if (!find(&node, file))
		return file->flags & O_CREAT ? -EACCES : -ENOENT;
	if (writes ? !node.file->store : !tracefs_is_readable(node.file))
		return -EACCES;
	if (writes && file->flags & O_TRUNC && node.file->truncate)
		node.file->truncate(&node);

	struct open_node *open = file->state = xcalloc(1, sizeof(*open));

	open->writer = file->pid;
	if (node.file->records == RECORDS_RAW) {
		open->session = tracing_open(node.tracing) ?: trace_session_new();
		open->reader = trace_reader_of_cpu(open->session, node.cpu, node.cpu_count);
		open->content = xmalloc(TRACE_PAGE_SIZE);
		device_tick(file, RAW_PERIOD);
	}
	return 0;
}

static void make_text(struct open_node *open, const struct tracefs_node *node)
{
	if (open->content)
		return;

	FILE *out = must_have(open_memstream(&open->content, &open->size));

	if (node->file->show)
		node->file->show(out, node);
	else if (node->file->text)
		fputs(node->file->text, out);
	fclose(out);
}

static bool has_records(struct open_node *open)
{
	if (!trace_reader_peek(open->reader))
		trace_reader_fill(open->reader);
	return trace_reader_peek(open->reader);
}

/* Writers never signal, so a file of raw pages looks for records at intervals. */
static bool announce_pages(struct device_file *file)
{
	struct open_node *open = file->state;

	if (open->reader && !device_pending(file) && has_records(open))
		device_add_pending(file);
	return false;
}

static bool make_page(struct open_node *open)
{
	if (!has_records(open))
		return false;
	trace_pack(open->reader, (void *)open->content);
	trace_reader_consume(open->reader);
	open->offset = 0;
	open->size = TRACE_PAGE_SIZE;
	return true;
}

static int read_content(struct open_node *open, const struct tracefs_node *node,
			struct device_call *call)
{
	bool raw = node->file->records == RECORDS_RAW;
	uint32_t wanted, done = 0;

	if (call->size != sizeof(wanted))
		return -EINVAL;
	memcpy(&wanted, call->data, sizeof(wanted));
	wanted = MIN(wanted, CALL_MAX_DATA);
	if (!raw)
		make_text(open, node);
	while (done < wanted && (open->offset < open->size || (raw && make_page(open)))) {
		size_t count = MIN(wanted - done, open->size - open->offset);

		device_reply(call, open->content + open->offset, count);
		open->offset += count;
		done += count;
	}
	return raw && wanted && !done ? -EAGAIN : (int)done;
}

static int text_as_file(struct open_node *open, const struct tracefs_node *node)
{
	make_text(open, node);

	int fd = memfd_create(node->file->name, MFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (pwrite(fd, open->content, open->size, 0) == (ssize_t)open->size)
		return fd;
	close(fd);
	return -ENOMEM;
}

/* stdio reads past the shim, so text must come from a true descriptor. */
static int substitute(struct open_node *open, const struct tracefs_node *node,
		      struct device_call *call)
{
	bool has_text = false;

	if (call->file->flags & O_ACCMODE || node->file->records == RECORDS_RAW)
		return 0;

	int fd = node->file->records ? tracefs_start_printing(node, &has_text) :
				       text_as_file(open, node);

	if (fd < 0)
		return fd;
	device_give_fd(call, fd);
	return has_text;
}

static char *trim(char *text)
{
	for (char *end = strchr(text, '\0'); end > text && isspace((uint8_t)end[-1]);)
		*--end = '\0';
	while (isspace((uint8_t)*text))
		text++;
	return text;
}

static int store(struct device_file *file, const char *bytes, size_t size)
{
	const struct open_node *open = file->state;
	struct tracefs_node node;
	char text[WRITE_MAX + 1];

	if (!size)
		return 0;
	if (!(file->flags & O_ACCMODE) || !find(&node, file))
		return -EBADF;
	size = MIN(size, WRITE_MAX);
	*(char *)mempcpy(text, bytes, size) = '\0';
	node.writer = open->writer;
	return node.file->store(&node, node.file->verbatim ? text : trim(text)) ?: (int)size;
}

static void end_line(struct device_file *file)
{
	struct open_node *open = file->state;
	int result = store(file, open->line, open->line_length);

	if (result < 0)
		open->line_error = result;
	open->line_length = 0;
}

static void written(struct device_file *file, const char *bytes, size_t size)
{
	struct open_node *open = file->state;

	for (size_t i = 0; i < size; i++) {
		open->line[open->line_length++] = bytes[i];
		if (bytes[i] == '\n' || open->line_length == sizeof(open->line))
			end_line(file);
	}
}

static int take_line_error(struct open_node *open)
{
	int error = open->line_error;

	open->line_error = 0;
	return error;
}

static int answer(struct device_file *file, struct device_call *call)
{
	struct open_node *open = file->state;
	struct tracefs_node node;

	open->writer = call->pid;
	end_line(file);
	switch (call->op) {
	case TRACEFS_SUBSTITUTE:
		return find(&node, file) ? substitute(open, &node, call) : -ENODEV;
	case TRACEFS_READ:
		return find(&node, file) ? read_content(open, &node, call) : -ENODEV;
	case TRACEFS_WRITE:
		return store(file, call->data, call->size);
	case TRACEFS_SYNC:
		return take_line_error(open);
	default:
		return -EINVAL;
	}
}

static void release(struct device_file *file)
{
	struct open_node *open = file->state;

	end_line(file);
	if (open->reader) {
		trace_reader_free(open->reader);
		trace_session_free(open->session);
	}
	free(open->content);
	free(open);
}

DEVICE_TYPE(tracefs) = { .name = TRACEFS_DEVICE,
			 .open = open_file,
			 .release = release,
			 .call = answer,
			 .serve = announce_pages,
			 .written = written };

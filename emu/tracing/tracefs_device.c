// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Open files of the tracefs view. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emu/tracing/tracefs.h"
#include "emu/tracing/tracefs_protocol.h"
#include "trace/reader.h"

#define WRITE_MAX 4096 /* the kernel takes a page at a time, too */

struct open_node {
	struct tracefs_node node;
	/* What read() has still to return. */
	char *content;
	size_t size;
	size_t offset;
	struct trace_reader *reader; /* for raw pages */
	/* A line from stdio, which comes as a stream. */
	char line[WRITE_MAX];
	size_t line_length;
	int line_error;
};

static void release(struct device_file *file)
{
	struct open_node *open = file->state;

	if (open->reader)
		trace_reader_free(open->reader);
	if (open->node.session)
		trace_session_free(open->node.session);
	free(open->content);
	free(open);
}

static int check_access(struct tracefs_node *node, const struct device_file *file)
{
	int mode = file->flags & O_ACCMODE;

	if (!node->session)
		return -EIO;
	if (!tracefs_find(node, file->name))
		return file->flags & O_CREAT ? -EACCES : -ENOENT;
	if (mode != O_RDONLY && !node->file->store)
		return -EACCES;
	return mode == O_RDONLY && !tracefs_is_readable(node->file) ? -EACCES : 0;
}

static int open_file(struct device_file *file)
{
	struct open_node *open = file->state = xcalloc(1, sizeof(*open));
	struct tracefs_node *node = &open->node;

	node->tracing = file->daemon->tracing;
	node->session = tracing_open(node->tracing);
	node->writer = file->pid;

	int error = check_access(node, file);

	if (error)
		release(file);
	else if (file->flags & O_TRUNC && file->flags & O_ACCMODE && node->file->truncate)
		node->file->truncate(node);
	return error;
}

static void make_text(struct open_node *open)
{
	const struct tracefs_file *file = open->node.file;
	FILE *out = must_have(open_memstream(&open->content, &open->size));

	if (file->show)
		file->show(out, &open->node);
	else if (file->text)
		fputs(file->text, out);
	fclose(out);
}

static bool make_page(struct open_node *open)
{
	const struct tracefs_node *node = &open->node;

	if (!open->reader) {
		open->reader = trace_reader_of_cpu(node->session, node->cpu, node->cpu_count);
		open->content = xmalloc(TRACE_PAGE_SIZE);
	} else if (!trace_reader_peek(open->reader)) {
		trace_reader_fill(open->reader);
	}
	open->offset = 0;
	open->size = trace_reader_pack(open->reader, (void *)open->content) ? TRACE_PAGE_SIZE : 0;
	trace_reader_consume(open->reader);
	return open->size;
}

static int read_content(struct open_node *open, struct device_call *call)
{
	bool raw = open->node.file->records == RECORDS_RAW;
	uint32_t wanted, done = 0;

	if (call->size != sizeof(wanted))
		return -EINVAL;
	memcpy(&wanted, call->data, sizeof(wanted));
	wanted = MIN(wanted, CALL_MAX_DATA);
	if (!raw && !open->content)
		make_text(open);
	while (done < wanted && (open->offset < open->size || (raw && make_page(open)))) {
		size_t count = MIN(wanted - done, open->size - open->offset);

		device_reply(call, open->content + open->offset, count);
		open->offset += count;
		done += count;
	}
	return raw && wanted && !done ? -EAGAIN : (int)done;
}

static int text_as_file(struct open_node *open)
{
	int fd = memfd_create(open->node.file->name, MFD_CLOEXEC);

	if (!open->content)
		make_text(open);
	if (fd < 0 || pwrite(fd, open->content, open->size, 0) == (ssize_t)open->size)
		return fd < 0 ? -errno : fd;
	close(fd);
	return -ENOMEM;
}

/* stdio reads past the shim, so text must come from a true descriptor. */
static int substitute(struct open_node *open, struct device_call *call)
{
	bool has_text = false;

	if (call->file->flags & O_ACCMODE || open->node.file->records == RECORDS_RAW)
		return 0;

	int fd = open->node.file->records ? tracefs_start_printing(&open->node, &has_text) :
					    text_as_file(open);

	if (fd < 0)
		return fd;
	device_give_fd(call, fd);
	return has_text;
}

static int store(struct device_file *file, const char *bytes, size_t size)
{
	struct tracefs_node *node = &((struct open_node *)file->state)->node;
	char copy[WRITE_MAX + 1], *text = copy;

	if (!(file->flags & O_ACCMODE))
		return -EBADF;
	size = MIN(size, WRITE_MAX);

	char *end = mempcpy(copy, bytes, size);

	while (!node->file->verbatim && end > text && isspace((uint8_t)end[-1]))
		end--;
	*end = '\0';
	while (!node->file->verbatim && isspace((uint8_t)*text))
		text++;
	trace_session_refresh(node->session);
	return size ? node->file->store(node, text) ?: (int)size : 0;
}

static void end_line(struct device_file *file)
{
	struct open_node *open = file->state;
	int result = open->line_length ? store(file, open->line, open->line_length) : 0;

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

static int answer(struct device_file *file, struct device_call *call)
{
	struct open_node *open = file->state;

	if (!open->node.session)
		return -EBADF;
	open->node.writer = call->pid;
	end_line(file);

	int line_error = open->line_error;

	switch (call->op) {
	case TRACEFS_SUBSTITUTE:
		return substitute(open, call);
	case TRACEFS_READ:
		return read_content(open, call);
	case TRACEFS_WRITE:
		return store(file, call->data, call->size);
	case TRACEFS_SYNC:
		open->line_error = 0;
		return line_error;
	default:
		return -EINVAL;
	}
}

static void finish(struct device_file *file)
{
	end_line(file);
	release(file);
}

DEVICE_TYPE(tracefs) = { .name = TRACEFS_DEVICE,
			 .open = open_file,
			 .release = finish,
			 .call = answer,
			 .written = written };

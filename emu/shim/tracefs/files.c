// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The client's half of the files in the tracefs view. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/shim/core/scratch.h"
#include "emu/shim/core/shim.h"
#include "emu/shim/paths/paths.h"
#include "emu/shim/tracefs/view.h"

#define SPLICE_MAX (16 * 4096)

/* Folders are the tree's business. */
static bool is_file(const char *name, int flags)
{
	SCRATCH(path);
	struct stat status;

	if (!path)
		return true;
	snprintf(path, PATH_MAX, "%s/" TRACEFS_ROOT "/%s", shim_dir(), name);
	return REAL(stat)(path, &status) || !S_ISDIR(status.st_mode);
}

static int substitute(struct shim_file *file, int fd)
{
	struct shim_call call = { TRACEFS_SUBSTITUTE };
	int result = shim_call(fd, &call);

	if (result < 0 || !call.out_fd_count)
		return result < 0 ? result : fd;
	/* A reader that will not wait must not find the pipe empty merely for being early. */
	if (result && file->flags & O_NONBLOCK)
		REAL(poll)(&(struct pollfd){ call.out_fds[0], POLLIN }, 1, -1);
	return call.out_fds[0];
}

/* Only raw pages are ever waited for. They stay pending until a read comes back short. */
static ssize_t read_waiting(struct shim_file *file, int fd, void *buffer, size_t size,
			    bool may_wait)
{
	uint32_t wanted = MIN(size, CALL_MAX_DATA);
	int result;

	do {
		result = shim_call(fd, &(struct shim_call){ TRACEFS_READ, &wanted, sizeof(wanted),
							    .out = buffer, .out_size = wanted });
		if (result < (int)wanted)
			shim_take_pending(file, fd);
	} while (result == -EAGAIN && may_wait && (result = shim_wait_pending(file, fd)) >= 0);
	return result;
}

static ssize_t read_file(struct shim_file *file, int fd, void *buffer, size_t size)
{
	return read_waiting(file, fd, buffer, size, true);
}

static ssize_t write_file(struct shim_file *file, int fd, const void *buffer, size_t size)
{
	return shim_call(fd,
			 &(struct shim_call){ TRACEFS_WRITE, buffer, MIN(size, CALL_MAX_DATA) });
}

static int sync_file(int fd)
{
	return shim_call(fd, &(struct shim_call){ TRACEFS_SYNC });
}

static void flush(struct shim_file *file, int fd)
{
	if (file->flags & O_ACCMODE)
		sync_file(fd);
}

/* trace-cmd moves raw pages into a pipe this way. */
static ssize_t splice_file(struct shim_file *file, int fd, int to, size_t size, unsigned int flags)
{
	char *pages = malloc(SPLICE_MAX);
	ssize_t count = pages ? read_waiting(file, fd, pages, MIN(size, SPLICE_MAX),
					     !(flags & SPLICE_F_NONBLOCK)) :
				-ENOMEM;

	for (ssize_t done = 0, step; done < count; done += step)
		if ((step = TEMP_FAILURE_RETRY(REAL(write)(to, pages + done, count - done))) < 0)
			count = -errno;
	free(pages);
	return count;
}

#define DEVICE(id, path)                                                                          \
	SHIM_DEVICE(id) = {                                                                       \
		TRACEFS_DEVICE,		  path "/",	  NAME_PATH,	     .claims = is_file,   \
		.substitute = substitute, .flush = flush, .read = read_file, .write = write_file, \
		.splice = splice_file                                                             \
	}

DEVICE(tracefs, TRACEFS_MOUNT);
DEVICE(old_tracefs, DEBUGFS_MOUNT "/tracing");

/* As shim_file_get(), for the view's files alone. */
static struct shim_file *get_ours(int fd)
{
	struct shim_file *file = shim_file_get(fd);

	if (!file || file->device->read == read_file)
		return file;
	shim_file_put(file);
	return NULL;
}

/* stdio writes past the shim. This is where `echo` learns that its text was refused. */
SHIM_EXPORT int fflush(FILE *stream)
{
	int result = REAL(fflush)(stream), saved = errno;
	int fd = stream && !result ? fileno(stream) : -1;
	struct shim_file *file = fd < 0 ? NULL : get_ours(fd);
	int error = file ? -sync_file(fd) : 0;

	if (file)
		shim_file_put(file);
	errno = error ?: saved;
	if (!error)
		return result;
	stream->_flags |= _IO_ERR_SEEN;
	return EOF;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The calls besides read() and write() that move an ordinary file's bytes, for the filters. */
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <sys/sendfile.h>

#include "emu/shim/core/filter.h"
#include "emu/shim/core/pages.h"
#include "emu/shim/core/syscall.h"
#include "emu/shim/core/table.h"

int filters_before_read(int fd, const off_t *offset)
{
	FOR_EACH_REGISTERED(shim_filters, struct shim_filter, filter)
		if (filter->before_read && filter->before_read(fd, offset))
			return -1;
	return 0;
}

bool filters_lose_writes(int fd)
{
	FOR_EACH_REGISTERED(shim_filters, struct shim_filter, filter)
		if (filter->loses_writes && filter->loses_writes(fd))
			return true;
	return false;
}

/* A copy's offset is the program's pointer. */
static int before_copy(int in, const void *offset)
{
	return !offset || is_readable(offset, sizeof(off_t)) ? filters_before_read(in, offset) : 0;
}

static void close_sink(const int *sink)
{
	if (*sink >= 0)
		REAL(close)(*sink);
}

static ssize_t splice_any(int in, off64_t *offset, int out, off64_t *out_offset, size_t size,
			  unsigned int flags)
{
	struct shim_file *file = shim_file_get(in);
	int saved = errno;

	if (file && file->device->splice)
		return file_return(file, file->device->splice(file, in, out, size, flags), saved);
	if (file)
		shim_file_put(file);
	return REAL(splice)(in, offset, out, out_offset, size, flags);
}

/* What is lost must still be taken from its source. */
#define WRAP_COPY(name, function, parameters, ...)                                    \
	SHIM_EXPORT ssize_t name parameters                                           \
	{                                                                             \
		__attribute__((cleanup(close_sink))) int sink = -1;                   \
                                                                                      \
		if (filters_lose_writes(out) &&                                       \
		    (out = sink = REAL(open)("/dev/null", O_WRONLY | O_CLOEXEC)) < 0) \
			return -1;                                                    \
		return before_copy(in, offset) ?: function(__VA_ARGS__);              \
	}

WRAP_COPY(sendfile, REAL(sendfile), (int out, int in, off_t *offset, size_t size), out, in, offset,
	  size)
WRAP_COPY(sendfile64, REAL(sendfile64), (int out, int in, off64_t *offset, size_t size), out, in,
	  offset, size)
WRAP_COPY(splice, splice_any,
	  (int in, off64_t *offset, int out, off64_t *out_offset, size_t size, unsigned int flags),
	  in, offset, out, out_offset, size, flags)
WRAP_COPY(copy_file_range, REAL(copy_file_range),
	  (int in, off64_t *offset, int out, off64_t *out_offset, size_t size, unsigned int flags),
	  in, offset, out, out_offset, size, flags)

/* For preadv2(), an offset of -1 is the file's own. */
#define WRAP_PREAD(name, parameters, ...)                                        \
	ssize_t name parameters;                                                 \
	SHIM_EXPORT ssize_t name parameters                                      \
	{                                                                        \
		return filters_before_read(fd, offset == -1 ? NULL : &offset) ?: \
			       REAL(name)(__VA_ARGS__);                          \
	}

#define WRAP_PREADS(bits)                                                                       \
	WRAP_PREAD(pread##bits, (int fd, void *buffer, size_t size, off_t offset), fd, buffer,  \
		   size, offset)                                                                \
	WRAP_PREAD(__pread##bits##_chk,                                                         \
		   (int fd, void *buffer, size_t size, off_t offset, size_t room), fd, buffer,  \
		   size, offset, room)                                                          \
	WRAP_PREAD(preadv##bits, (int fd, const struct iovec *vector, int count, off_t offset), \
		   fd, vector, count, offset)

WRAP_PREADS()
WRAP_PREADS(64)
WRAP_PREAD(preadv2, (int fd, const struct iovec *vector, int count, off_t offset, int flags), fd,
	   vector, count, offset, flags)
WRAP_PREAD(preadv64v2, (int fd, const struct iovec *vector, int count, off_t offset, int flags), fd,
	   vector, count, offset, flags)

/* These go on to the kernel, not to libc's function: a library after us may be that function. */
#define SYSCALL_READS(name, offset) \
	SYSCALL_AS(name, filters_before_read(word[0], (const off_t *)(offset)), -1)

SYSCALL_READS(pread64, &word[3]);
SYSCALL_READS(preadv, &word[3]);
SYSCALL_READS(preadv2, word[3] == -1 ? NULL : &word[3]);
SYSCALL_AS(copy_file_range, before_copy(word[0], (void *)word[1]), -1);

/* Whether a copy needs its wrapper: to be lost, or to fail. */
static bool is_filtered_copy(int in, long offset, int out)
{
	return filters_lose_writes(out) || before_copy(in, (void *)offset);
}

SYSCALL_AS(sendfile, is_filtered_copy(word[1], word[2], word[0]),
	   sendfile(word[0], word[1], (void *)word[2], word[3]));
SYSCALL_AS(splice, is_filtered_copy(word[0], word[1], word[2]),
	   splice(word[0], (void *)word[1], word[2], (void *)word[3], word[4], word[5]));

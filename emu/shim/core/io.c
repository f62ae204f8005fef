// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The calls that a device's file operations serve. */
#undef _FORTIFY_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "emu/shim/core/filter.h"
#include "emu/shim/core/syscall.h"
#include "emu/shim/core/table.h"
#include "emu/shim/memory/memory.h"

/* libc's other names for them, which its headers declare only sometimes or no longer. */
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);
int __fxstat(int version, int fd, struct stat *status);
int __fxstat64(int version, int fd, struct stat64 *status);

static ssize_t read_file(struct shim_file *file, int fd, void *buffer, size_t size)
{
	if ((file->flags & O_ACCMODE) == O_WRONLY)
		return -EBADF;
	if (!file->device->read)
		return -EINVAL;
	if (!buffer && size)
		return -EFAULT;
	return file_injected_error(file, fd, "read") ?: file->device->read(file, fd, buffer, size);
}

static int check_write(struct shim_file *file, int fd, bool supported)
{
	if ((file->flags & O_ACCMODE) == O_RDONLY)
		return -EBADF;
	return supported ? file_injected_error(file, fd, "write") : -EINVAL;
}

static ssize_t write_file(struct shim_file *file, int fd, void *buffer, size_t size)
{
	if (!buffer && size)
		return -EFAULT;
	return check_write(file, fd, file->device->write) ?:
		       file->device->write(file, fd, buffer, size);
}

/* As the kernel does for a driver without vectored operations. */
static ssize_t one_by_one(ssize_t (*transfer)(struct shim_file *, int, void *, size_t),
			  struct shim_file *file, int fd, const struct iovec *vector, int count)
{
	ssize_t total = 0;

	for (int i = 0; i < count; i++) {
		ssize_t done = vector[i].iov_len ?
				       transfer(file, fd, vector[i].iov_base, vector[i].iov_len) :
				       0;

		if (done < 0)
			return total ?: done;
		total += done;
		if ((size_t)done != vector[i].iov_len)
			break;
	}
	return total;
}

static int check_vector(const struct iovec *vector, int count)
{
	if (count < 0 || count > IOV_MAX)
		return -EINVAL;
	return count && !vector ? -EFAULT : 0;
}

static ssize_t write_vector(struct shim_file *file, int fd, const struct iovec *vector, int count)
{
	if (!file->device->writev)
		return one_by_one(write_file, file, fd, vector, count);
	return check_write(file, fd, true) ?: file->device->writev(file, fd, vector, count);
}

static ssize_t read_filtered(int fd, void *buffer, size_t size)
{
	RETURN_IF_FILTERED(read, fd, buffer, size);

	ssize_t done = REAL(read)(fd, buffer, size);

	FOR_EACH_REGISTERED(shim_filters, struct shim_filter, filter)
		if (filter->after_read)
			done = filter->after_read(fd, buffer, size, done);
	return done;
}

static ssize_t write_filtered(int fd, const void *buffer, size_t size)
{
	if (filters_lose_writes(fd))
		return size;
	RETURN_IF_FILTERED(write, fd, buffer, size);
	return REAL(write)(fd, buffer, size);
}

SHIM_EXPORT ssize_t read(int fd, void *buffer, size_t size)
{
	struct shim_file *file = shim_file_get(fd);
	int saved = errno;

	return file ? file_return(file, read_file(file, fd, buffer, size), saved) :
		      read_filtered(fd, buffer, size);
}

SHIM_EXPORT ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room)
{
	return read(fd, buffer, fortified(size, room));
}

SHIM_EXPORT ssize_t write(int fd, const void *buffer, size_t size)
{
	struct shim_file *file = shim_file_get(fd);
	int saved = errno;

	return file ? file_return(file, write_file(file, fd, (void *)buffer, size), saved) :
		      write_filtered(fd, buffer, size);
}

SHIM_EXPORT ssize_t readv(int fd, const struct iovec *vector, int count)
{
	struct shim_file *file = shim_file_get(fd);
	int saved = errno;

	if (!file)
		return filters_before_read(fd, NULL) ?: REAL(readv)(fd, vector, count);
	return file_return(
		file, check_vector(vector, count) ?: one_by_one(read_file, file, fd, vector, count),
		saved);
}

SHIM_EXPORT ssize_t writev(int fd, const struct iovec *vector, int count)
{
	struct shim_file *file = shim_file_get(fd);
	int saved = errno;

	if (!file)
		return filters_lose_writes(fd) && !check_vector(vector, count) ?
			       (ssize_t)vector_size(vector, count) :
			       REAL(writev)(fd, vector, count);
	return file_return(
		file, check_vector(vector, count) ?: write_vector(file, fd, vector, count), saved);
}

static int control_file(struct shim_file *file, int fd, unsigned int request, void *argument)
{
	if (request == FIONBIO || request == FIOCLEX || request == FIONCLEX)
		return REAL(ioctl)(fd, request, argument) ? -errno : 0;
	if (!file->device->ioctl)
		return -ENOTTY;
	return file_injected_error(file, fd, "ioctl") ?:
		       file->device->ioctl(file, fd, request, argument);
}

SHIM_EXPORT int ioctl(int fd, unsigned long request, ...)
{
	struct shim_file *file = shim_file_get(fd);
	int saved = errno;
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if (file)
		return file_return(file, control_file(file, fd, request, argument), saved);
	errno = saved;
	RETURN_IF_FILTERED(ioctl, fd, request, argument);
	return REAL(ioctl)(fd, request, argument);
}

static int map_file(struct shim_file *file, int fd, void **address, size_t size, int protection,
		    int flags, off_t offset)
{
	int mode = file->flags & O_ACCMODE;

	if (mode == O_WRONLY || (mode == O_RDONLY && flags & MAP_SHARED && protection & PROT_WRITE))
		return -EACCES;
	if (!file->device->mmap)
		return -ENODEV;
	return file_injected_error(file, fd, "mmap") ?:
		       file->device->mmap(file, fd, address, size, protection, flags, offset);
}

/* Returns false if the descriptor is not a device's. */
static bool map_device(void **address, size_t size, int protection, int flags, int fd, off_t offset)
{
	struct shim_file *file = flags & MAP_ANONYMOUS ? NULL : shim_file_get(fd);
	int saved = errno, error;

	if (!file && !(flags & MAP_ANONYMOUS))
		memory_note_mapped(fd);
	if (!file)
		return false;
	error = map_file(file, fd, address, size, protection, flags, offset);
	if (file_return(file, error, saved) < 0)
		*address = MAP_FAILED;
	return true;
}

SHIM_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (map_device(&address, size, protection, flags, fd, offset))
		return address;
	return memory_map(address, size, protection, flags, fd, offset);
}

static long map_by_number(const long *word)
{
	void *address = (void *)word[0];

	if (map_device(&address, word[1], word[2], word[3], word[4], word[5]))
		return (long)address;
	return memory_syscall(SYS_mmap, word);
}

SYSCALL_AS(mmap, true, map_by_number(word));

_Static_assert(sizeof(off_t) == sizeof(off64_t), "the 64-bit twins are taken to be the same");

SHIM_EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int fd,
			 off64_t offset) __attribute__((alias("mmap")));

#define WRAP_FSTAT(name, parameters, ...)                                         \
	SHIM_EXPORT int name parameters                                           \
	{                                                                         \
		int result = REAL(name)(__VA_ARGS__);                             \
                                                                                  \
		if (!result)                                                      \
			shim_describe_fd(fd, &status->st_mode, &status->st_rdev); \
		return result;                                                    \
	}

WRAP_FSTAT(fstat, (int fd, struct stat *status), fd, status)
WRAP_FSTAT(fstat64, (int fd, struct stat64 *status), fd, status)
WRAP_FSTAT(__fxstat, (int version, int fd, struct stat *status), version, fd, status)
WRAP_FSTAT(__fxstat64, (int version, int fd, struct stat64 *status), version, fd, status)

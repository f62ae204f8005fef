// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/map.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map(int fd, size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void *trace_map_new(const char *path, size_t size, size_t reserved)
{
	if (!path)
		return map(-1, size);

	int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	void *memory = NULL;

	if (fd < 0)
		return NULL;
	flock(fd, LOCK_SH);
	errno = ftruncate(fd, size) ? errno : posix_fallocate(fd, 0, reserved);
	if (!errno)
		memory = map(fd, size);

	int error = errno;

	if (!memory)
		unlink(path);
	close(fd);
	errno = error;
	return memory;
}

void *trace_map_existing(const char *path, size_t *size)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	struct stat status;
	void *memory = NULL;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) == 0) {
		*size = status.st_size;
		memory = map(fd, *size);
	}
	close(fd);
	return memory;
}

int trace_map_in_use(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return 0;

	int in_use = flock(fd, LOCK_EX | LOCK_NB) != 0;

	close(fd);
	return in_use;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/base/clock.h"

int file_write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return -errno;
		done += written;
	}
	return 0;
}

static int write_and_close(int fd, const void *bytes, size_t size)
{
	if (fd < 0)
		return -errno;

	int result = file_write_all(fd, bytes, size);

	return close(fd) && !result ? -errno : result;
}

int file_replace(const char *path, const void *bytes, size_t size)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;
	char real[PATH_MAX], temporary[PATH_MAX + 32];

	if (exists && !S_ISREG(old.st_mode))
		return write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, size);
	if (exists && access(path, W_OK))
		return -errno;
	if (realpath(path, real))
		path = real;
	snprintf(temporary, sizeof(temporary), "%s.%lx", path, monotonic_ns());

	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		      exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE);
	int result = write_and_close(fd, bytes, size);

	if (!result && rename(temporary, path))
		result = -errno;
	if (result && fd >= 0)
		unlink(temporary);
	return result;
}

int file_check_replace(const char *path)
{
	struct stat old;
	char copy[PATH_MAX];

	if (stat(path, &old) == 0) {
		if (S_ISDIR(old.st_mode))
			return -EISDIR;
		if (access(path, W_OK))
			return -errno;
		if (!S_ISREG(old.st_mode))
			return 0;
	}
	if (!realpath(path, copy))
		snprintf(copy, sizeof(copy), "%s", path);
	if (!*path)
		return -ENOENT;
	return access(dirname(copy), W_OK | X_OK) ? -errno : 0;
}

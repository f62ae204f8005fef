// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/sysfs/held.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/base/util.h"

struct held_file {
	struct held_file *next;
	int fd;
	bool waited;
	char *path;
};

/* Only a file's sole opener gets a write lease. Breaking it would send SIGIO, which kills. */
static bool is_held(int fd)
{
	fcntl(fd, F_SETSIG, SIGURG);
	if (fcntl(fd, F_SETLEASE, F_WRLCK))
		return errno == EAGAIN;
	fcntl(fd, F_SETLEASE, F_UNLCK);
	return false;
}

void held_add(struct held_file **list, int fd, const char *path)
{
	char name[32];

	if (!is_held(fd))
		return;
	snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
	fchmod(fd, 0644);

	int writable = open(name, O_WRONLY | O_CLOEXEC);

	fchmod(fd, 0444);
	if (writable < 0)
		return;

	struct held_file *file = xcalloc(1, sizeof(*file));

	*file = (struct held_file){ *list, writable, .path = xstrdup(path) };
	*list = file;
}

static void drop(struct held_file **link)
{
	struct held_file *file = *link;

	*link = file->next;
	close(file->fd);
	free(file->path);
	free(file);
}

/* Newlines cover the end of a longer value until it is cut off. */
static bool overwrite(int fd, const void *content, size_t size)
{
	size_t padded = MAX((off_t)size, lseek(fd, 0, SEEK_END));
	char *text = memset(xcalloc(padded + 1, 1), '\n', padded);
	bool done = pwrite(fd, memcpy(text, content, size), padded, 0) == (ssize_t)padded &&
		    !ftruncate(fd, size);

	free(text);
	return done;
}

void held_update(struct held_file **list, held_content *content, void *context)
{
	while (*list) {
		struct held_file *file = *list;
		size_t size;
		const void *text = content(context, file->path, &size);

		if (!is_held(file->fd)) {
			drop(list);
			continue;
		}
		if (file->waited)
			overwrite(file->fd, text, size);
		file->waited = true;
		list = &file->next;
	}
}

void held_free(struct held_file *list)
{
	while (list)
		drop(&list);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * What stands in for an MMU notifier: a client's userfaultfd, read by the daemon. Ranges are
 * registered for write protection and never protected, so no fault arrives, only unmapping.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "emu/hfi1/file.h"

/* A range takes only one userfaultfd, so all files of a process share this. */
struct unmap_watch {
	struct watch watch;
	struct daemon *daemon;
	LIST_HEAD(, hfi1_file) files;
	bool incomplete; /* a range was refused, as mapped files are */
};

/* Reading the event lets the unmapping thread go on, so the event bit has to be up before. */
static void read_event(struct watch *watch, short revents)
{
	struct unmap_watch *shared = container_of(watch, struct unmap_watch, watch);
	struct hfi1_file *file;
	struct uffd_msg message;
	ssize_t size;

	LIST_FOREACH(file, &shared->files, watch_link)
		user_expect_unmapping(&file->user, true);
	size = read(watch->fd, &message, sizeof(message));
	LIST_FOREACH(file, &shared->files, watch_link) {
		if (size == sizeof(message))
			user_unmapped(&file->user, message.arg.remove.start,
				      message.arg.remove.end);
		user_expect_unmapping(&file->user, false);
	}
	if (size != sizeof(message) && (size >= 0 || errno != EAGAIN))
		unmap_watch_end(LIST_FIRST(&shared->files));
}

static struct unmap_watch *watch_of_process(const struct device_file *device)
{
	for (struct device_file *other = NULL; (other = device_next_file(device->daemon, other));) {
		struct hfi1_file *file = hfi1_file_from(other);

		if (file && file->watch && other->pid == device->pid &&
		    other->guard == device->guard)
			return file->watch;
	}
	return NULL;
}

void unmap_watch_join(struct hfi1_file *file, int *fd)
{
	struct unmap_watch *shared = watch_of_process(file->device);

	if (file->watch || (!shared && !descriptor_may_stay(*fd)))
		return;
	if (!shared) {
		shared = xcalloc(1, sizeof(*shared));
		shared->daemon = file->device->daemon;
		shared->watch = (struct watch){ *fd, POLLIN, read_event };
		fcntl(*fd, F_SETFL, O_NONBLOCK);
		*fd = -1;
		daemon_watch(shared->daemon, &shared->watch);
	}
	LIST_INSERT_HEAD(&shared->files, file, watch_link);
	file->watch = shared;
}

void unmap_watch_leave(struct hfi1_file *file)
{
	struct unmap_watch *shared = file->watch;

	if (!shared)
		return;
	LIST_REMOVE(file, watch_link);
	file->watch = NULL;
	if (!LIST_EMPTY(&shared->files))
		return;
	daemon_unwatch(shared->daemon, &shared->watch);
	close(shared->watch.fd);
	free(shared);
}

static void unregister(struct user_file *user, uint64_t start, uint64_t end)
{
	struct uffdio_range range = { start, end - start };

	ioctl(hfi1_file_of(user)->watch->watch.fd, UFFDIO_UNREGISTER, &range);
}

/* Closing would release the ranges too, but only once the event loop has let go. */
void unmap_watch_end(struct hfi1_file *file)
{
	struct hfi1_file *next = file->watch ? LIST_FIRST(&file->watch->files) : NULL;

	while ((file = next)) {
		next = LIST_NEXT(file, watch_link);
		user_visit_tids(&file->user, 0, UINT64_MAX, unregister);
		unmap_watch_leave(file);
	}
}

bool unmap_watch_is_complete(const struct hfi1_file *file)
{
	return file->watch && !file->watch->incomplete;
}

void unmap_watch_add(struct user_file *user, uint64_t start, uint64_t end)
{
	struct unmap_watch *shared = hfi1_file_of(user)->watch;
	struct uffdio_register request = { { start, end - start }, UFFDIO_REGISTER_MODE_WP };

	if (shared && ioctl(shared->watch.fd, UFFDIO_REGISTER, &request))
		shared->incomplete = true;
}

/* Registration splits mappings and makes their unmapping wait for us, so it lasts no longer. */
void unmap_watch_remove(struct user_file *user, uint64_t start, uint64_t end)
{
	struct unmap_watch *shared = hfi1_file_of(user)->watch;
	struct hfi1_file *file;

	if (!shared)
		return;
	unregister(user, start, end);
	LIST_FOREACH(file, &shared->files, watch_link)
		user_visit_tids(&file->user, start, end, unmap_watch_add);
}

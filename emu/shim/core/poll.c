// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Waiting for devices. poll() reads the count of pending items from shared memory and enters the
 * kernel only to sleep. select() and epoll just have the daemon keep the socket up to date.
 */
#undef _FORTIFY_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "emu/abi/spin.h"
#include "emu/shim/core/table.h"

#define READABLE (POLLIN | POLLRDNORM)
#define MAX_FILES 32 /* further ones are waited for as by select() */
#define FOREVER UINT64_MAX

int __poll_chk(struct pollfd *entries, nfds_t count, int timeout, size_t room);
int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t room);

struct wait {
	struct pollfd *entries;
	nfds_t entry_count;
	const sigset_t *mask;
	uint64_t timeout; /* what is left of it */
	struct shim_file *files[MAX_FILES];
	struct pollfd *entry_of[MAX_FILES];
	size_t file_count;
};

static void always_signal(int fd)
{
	struct shim_file *file = shim_file_get(fd);
	int saved = errno;

	if (file) {
		file_always_signal(file, fd);
		file_return(file, 0, saved);
	}
}

static bool find_files(struct wait *wait, struct pollfd *entries, nfds_t count)
{
	wait->entries = entries;
	wait->entry_count = count;
	wait->file_count = 0;
	for (nfds_t i = 0; i < count; i++) {
		if (wait->file_count == MAX_FILES)
			always_signal(entries[i].fd);
		else if ((wait->files[wait->file_count] = shim_file_get(entries[i].fd)))
			wait->entry_of[wait->file_count++] = &entries[i];
	}
	return wait->file_count;
}

static short pending_events(const struct wait *wait, size_t i)
{
	return shim_pending(wait->files[i]) ? wait->entry_of[i]->events & READABLE : 0;
}

static bool any_pending(const struct wait *wait)
{
	for (size_t i = 0; i < wait->file_count; i++)
		if (pending_events(wait, i))
			return true;
	return false;
}

static bool needs_kernel(const struct wait *wait)
{
	for (size_t i = 0; i < wait->file_count; i++)
		if (wait->entry_of[i]->events & ~READABLE)
			return true;
	return wait->file_count < wait->entry_count;
}

static bool answer_is_near(const struct wait *wait)
{
	for (size_t i = 0; i < wait->file_count; i++)
		if (wait->files[i]->device->answers_at_once && wait->files[i]->page->watched)
			return wait->timeout >= NS_PER_MS;
	return false;
}

static bool pending_soon(const struct wait *wait)
{
	for (uint64_t since = 0; !any_pending(wait);)
		if (!answer_is_near(wait) || !shim_spin(&since))
			return false;
	return true;
}

static int poll_kernel(void *argument)
{
	struct wait *wait = argument;
	uint64_t timeout = any_pending(wait) ? 0 : wait->timeout, start = monotonic_ns();
	struct timespec limit = to_timespec(timeout);

	if (REAL(ppoll)(wait->entries, wait->entry_count, timeout == FOREVER ? NULL : &limit,
			wait->mask) < 0)
		return -errno;
	if (wait->timeout != FOREVER)
		wait->timeout -= MIN(wait->timeout, monotonic_ns() - start);
	return 0;
}

/* The count decides whether a device is readable, and one whose daemon is gone has an error. */
static int report(struct wait *wait, bool asked_kernel)
{
	int ready = 0;

	for (size_t i = 0; i < wait->file_count; i++) {
		struct shim_file *file = wait->files[i];
		struct pollfd *entry = wait->entry_of[i];
		short revents = asked_kernel ? entry->revents : 0;

		if (revents & POLLHUP) {
			file_orphaned(file);
			revents |= POLLERR;
		} else {
			revents = (revents & ~READABLE) | pending_events(wait, i);
		}
		if (file->device->after_poll)
			revents = file->device->after_poll(file, entry->fd, revents);
		entry->revents = revents;
	}
	for (nfds_t i = 0; i < wait->entry_count; i++)
		ready += wait->entries[i].revents != 0;
	return ready;
}

static int wait_once(struct wait *wait)
{
	for (size_t i = 0; i < wait->file_count; i++)
		if (wait->files[i]->device->before_poll)
			wait->files[i]->device->before_poll(wait->files[i], wait->entry_of[i]->fd);
	if (!needs_kernel(wait) && pending_soon(wait))
		return report(wait, false);
	return files_sleep(wait->files, wait->file_count, poll_kernel, wait) ?: report(wait, true);
}

static int wait_for_files(struct wait *wait, uint64_t timeout, const sigset_t *mask)
{
	int saved = errno, result;

	wait->timeout = timeout;
	wait->mask = mask;
	while (!(result = wait_once(wait)) && wait->timeout)
		sched_yield(); /* another thread took the item, and is about to take the byte */
	while (wait->file_count > 1)
		shim_file_put(wait->files[--wait->file_count]);
	return file_return(wait->files[0], result, saved);
}

SHIM_EXPORT int poll(struct pollfd *entries, nfds_t count, int timeout)
{
	struct wait wait;

	pthread_testcancel();
	if (!find_files(&wait, entries, count))
		return REAL(poll)(entries, count, timeout);
	return wait_for_files(&wait, timeout < 0 ? FOREVER : timeout * NS_PER_MS, NULL);
}

SHIM_EXPORT int ppoll(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
		      const sigset_t *mask)
{
	bool valid = !timeout || (timeout->tv_sec >= 0 && (uint64_t)timeout->tv_nsec < NS_PER_S);
	struct wait wait;

	pthread_testcancel();
	if (!valid || !find_files(&wait, entries, count))
		return REAL(ppoll)(entries, count, timeout, mask);
	if (!timeout || timeout->tv_sec > UINT32_MAX)
		return wait_for_files(&wait, FOREVER, mask);
	return wait_for_files(&wait, timeout->tv_sec * NS_PER_S + timeout->tv_nsec, mask);
}

SHIM_EXPORT int __poll_chk(struct pollfd *entries, nfds_t count, int timeout, size_t room)
{
	return poll(entries, fortified(count, room / sizeof(*entries)), timeout);
}

SHIM_EXPORT int __ppoll_chk(struct pollfd *entries, nfds_t count, const struct timespec *timeout,
			    const sigset_t *mask, size_t room)
{
	return ppoll(entries, fortified(count, room / sizeof(*entries)), timeout, mask);
}

static void always_signal_set(int end, const fd_set *set)
{
	for (int fd = table_next(0); set && fd >= 0 && fd < end; fd = table_next(fd + 1))
		if (FD_ISSET(fd, set))
			always_signal(fd);
}

SHIM_EXPORT int select(int end, fd_set *readable, fd_set *writable, fd_set *exceptional,
		       struct timeval *timeout)
{
	always_signal_set(end, readable);
	return REAL(select)(end, readable, writable, exceptional, timeout);
}

SHIM_EXPORT int pselect(int end, fd_set *readable, fd_set *writable, fd_set *exceptional,
			const struct timespec *timeout, const sigset_t *mask)
{
	always_signal_set(end, readable);
	return REAL(pselect)(end, readable, writable, exceptional, timeout, mask);
}

SHIM_EXPORT int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event)
{
	always_signal(fd);
	return REAL(epoll_ctl)(epoll, operation, fd, event);
}

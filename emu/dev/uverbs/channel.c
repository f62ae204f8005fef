// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/uverbs/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/daemon/daemon.h"

struct channel *channel_open(size_t record_size, int *reader)
{
	struct channel *channel;
	struct stat status = { 0 };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return NULL;
	if (!descriptor_may_stay(ends[1])) {
		close(ends[0]);
		close(ends[1]);
		return NULL;
	}
	fcntl(ends[1], F_SETFL, O_NONBLOCK);
	/* A user's pipes share one allowance, so start small. */
	fcntl(ends[1], F_SETPIPE_SZ, getpagesize());
	fstat(ends[1], &status);
	channel = xmalloc(sizeof(*channel));
	*channel = (struct channel){ ends[1], status.st_ino, record_size };
	*reader = ends[0];
	return channel;
}

void channel_close(struct channel *channel)
{
	close(channel->fd);
	free(channel);
}

bool channel_send(struct channel *channel, const void *record)
{
	while (write(channel->fd, record, channel->record_size) < 0) {
		if (errno != EAGAIN)
			return false;
		if (fcntl(channel->fd, F_SETPIPE_SZ, 2 * fcntl(channel->fd, F_GETPIPE_SZ)) < 0) {
			daemon_log("a verbs event is lost: its channel is full of unread ones");
			return false;
		}
	}
	return true;
}

/* Keeping a reading end open would hide the client's close(), so one is opened when needed. */
static size_t read_all(const struct channel *channel, void *records, size_t size)
{
	char path[32];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", channel->fd);
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return 0;
	got = read(fd, records, size);
	close(fd);
	return MAX(got, 0);
}

uint32_t channel_withdraw(struct channel *channel, uint64_t handle)
{
	uint32_t withdrawn = 0;
	uint8_t *records;
	int waiting = 0;
	size_t size;

	if (ioctl(channel->fd, FIONREAD, &waiting) || !waiting)
		return 0;
	records = xmalloc(waiting);
	size = read_all(channel, records, waiting);
	for (size_t at = 0; at + channel->record_size <= size; at += channel->record_size) {
		if (memcmp(records + at, &handle, sizeof(handle)) == 0)
			withdrawn++;
		else
			channel_send(channel, records + at);
	}
	free(records);
	return withdrawn;
}

bool channel_is_read_by(const struct channel *channel, int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISFIFO(status.st_mode) && status.st_ino == channel->inode;
}

bool channel_has_reader(const struct channel *channel)
{
	struct pollfd probe = { channel->fd };

	return poll(&probe, 1, 0) == 0;
}

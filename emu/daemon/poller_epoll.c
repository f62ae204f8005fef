// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "emu/daemon/daemon.h"
#include "emu/daemon/poller.h"

struct epoll_poller {
	struct poller poller;
	int fd;
};

static int epoll_of(struct poller *poller)
{
	return container_of(poller, struct epoll_poller, poller)->fd;
}

static void arm(struct poller *poller, int fd, short events, uint64_t token)
{
	struct epoll_event event = { .events = events | EPOLLONESHOT, .data.u64 = token };

	if (epoll_ctl(epoll_of(poller), EPOLL_CTL_MOD, fd, &event) &&
	    epoll_ctl(epoll_of(poller), EPOLL_CTL_ADD, fd, &event))
		daemon_log("cannot watch descriptor %d: %s", fd, strerror(errno));
}

static void cancel(struct poller *poller, int fd, uint64_t token)
{
	epoll_ctl(epoll_of(poller), EPOLL_CTL_DEL, fd, NULL);
}

static size_t wait_for_events(struct poller *poller, struct poller_event *events)
{
	struct epoll_event ready[POLLER_BATCH];
	int count = epoll_wait(epoll_of(poller), ready, POLLER_BATCH, -1);

	for (int i = 0; i < count; i++)
		events[i] = (struct poller_event){ ready[i].data.u64, ready[i].events };
	return MAX(count, 0);
}

static void destroy(struct poller *poller)
{
	close(epoll_of(poller));
	free(poller);
}

struct poller *epoll_poller_new(void)
{
	int fd = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_poller *self;

	if (fd < 0)
		return NULL;
	self = xmalloc(sizeof(*self));
	*self = (struct epoll_poller){ { arm, cancel, wait_for_events, destroy }, fd };
	return &self->poller;
}

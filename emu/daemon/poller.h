/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the I/O thread waits with: io_uring, or epoll where that is refused. */
#pragma once

#include "trace/base/util.h"

#define POLLER_BATCH 64

struct poller_event {
	uint64_t token;
	short revents;
};

struct poller {
	/* These two are for any thread. An armed descriptor reports once; a token is never 0. */
	void (*arm)(struct poller *poller, int fd, short events, uint64_t token);
	/* The event may still come, if it was on its way. */
	void (*cancel)(struct poller *poller, int fd, uint64_t token);
	/* Sleeps, then stores up to POLLER_BATCH events and returns how many. */
	size_t (*wait)(struct poller *poller, struct poller_event *events);
	void (*destroy)(struct poller *poller);
};

/* Return NULL and set errno if the kernel refuses. */
struct poller *uring_poller_new(void);
struct poller *epoll_poller_new(void);

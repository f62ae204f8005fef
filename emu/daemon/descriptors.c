// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The daemon's supply of descriptors. */
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "emu/daemon/daemon.h"

#define RESERVED_DESCRIPTORS 32
#define MAX_DESCRIPTORS 65536

void descriptors_raise_limit(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = MIN(limit.rlim_max, MAX_DESCRIPTORS);
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* The kernel gives out the lowest free number, so the reserve is the highest ones. */
bool descriptor_may_stay(int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || (rlim_t)fd + RESERVED_DESCRIPTORS < limit.rlim_cur)
		return true;
	daemon_log("refused a client: too many open files; raise `ulimit -n`");
	errno = ENFILE;
	return false;
}

void daemon_close_watch(struct daemon *daemon, struct watch *watch)
{
	if (watch->fd < 0)
		return;
	daemon_unwatch(daemon, watch);
	close(watch->fd);
	watch->fd = -1;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Unix stream sockets in the fabric directory, open to the daemon's own user only. */
#pragma once

#include "emu/daemon/daemon.h"

struct listener {
	const char *name;
	/* Gets a non-blocking socket to keep. */
	void (*accepted)(struct listener *listener, int fd);
	struct daemon *daemon;
	uid_t owner;
	struct watch watch;
	int spare_fd; /* given up to turn a client away when no descriptor is left */
};

/* Set `name` and `accepted` first. Returns 0, or what daemon_fail() returned. */
int listener_open(struct listener *listener, struct daemon *daemon);
void listener_close(struct listener *listener);

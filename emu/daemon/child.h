/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A `softhfi` command that the daemon runs, and that lives no longer than the daemon. */
#pragma once

#include "emu/daemon/daemon.h"

struct child {
	/* Called if it ends by itself, with a status from wait(). */
	void (*ended)(struct child *child, int status);
	pid_t pid; /* 0 unless it runs */
	struct daemon *daemon;
	struct watch alive; /* a pipe that only it and its own children hold open */
};

/* Set `ended` first. `args` end with NULL; `directory` may be NULL. False and errno on failure. */
bool child_start(struct child *child, struct daemon *daemon, char *const *args,
		 const char *directory, int output);

/* Kills it, if it runs, and gives its status. */
int child_stop(struct child *child);

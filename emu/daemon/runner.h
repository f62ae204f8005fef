/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The model thread's loop and clock. */
#pragma once

#include "emu/abi/spin.h"
#include "emu/daemon/daemon.h"

/* Whether to sleep, to yield and look again, or to go straight on. */
enum sources_state {
	SOURCES_QUIET,
	SOURCES_LINGERING,
	SOURCES_BUSY
};

struct runner {
	enum sources_state (*poll_network)(struct daemon *daemon, bool may_linger); /* or NULL */
	uint64_t origin; /* CLOCK_MONOTONIC less the model's time */
	struct spinner spinner;
	bool paused;
	bool stopping;
};

/* Returns after daemon_stop(). The model's clock starts here. */
void runner_run(struct daemon *daemon);

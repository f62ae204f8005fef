/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The model thread's loop and clock. */
#pragma once

#include "emu/daemon/daemon.h"
#include "emu/spin.h"

struct runner {
	uint64_t origin; /* CLOCK_MONOTONIC less the model's time */
	struct spinner spinner;
	bool paused;
	bool stopping;
};

/* Returns after daemon_stop(). The model's clock starts here. */
void runner_run(struct daemon *daemon);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The daemon's end of the doorbell: who rang, and sleeping until somebody does. */
#pragma once

#include "emu/daemon/device.h"

#define DOORBELL_NO_FILE UINT32_MAX

struct doorbell_reader {
	struct shared_memory shared;
	uint32_t seen; /* the next ticket to read */
	uint64_t wary_until; /* a client has scribbled, so rings may be lost */
	uint64_t next_search;
};

/* Returns 0 or a negative errno. Destroying `shared` undoes it. */
int doorbell_open(struct doorbell_reader *reader);

/*
 * Stores the ids that were rung since the last call and returns how many. Returns -1 if it cannot
 * tell, and every file's own page must be asked. Times are CLOCK_MONOTONIC's.
 */
int doorbell_read(struct doorbell_reader *reader, uint64_t now, uint32_t ids[DOORBELL_SLOTS]);

/* Returns at once if somebody has rung since doorbell_read(). */
void doorbell_sleep(struct doorbell_reader *reader, uint64_t now, uint64_t deadline);

/* For the daemon's other thread. */
static inline void doorbell_wake(struct doorbell_reader *reader)
{
	doorbell_ring(reader->shared.base, DOORBELL_NO_FILE);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Carries out the copies of an errand ring, in whichever thread of the opener has time. */
#pragma once

#include "emu/shim/core/shim.h"
#include "hfi/chip/errand_ring.h"

#define COURIER_VIEWS 256

/* A sender's stage, mapped for reading. */
struct view {
	uint64_t stage;
	uint8_t *base; /* NULL if it could not be mapped */
	size_t size;
};

/* Set the first three members, and zero the rest. */
struct courier {
	struct shim_file *file;
	uint32_t stage_op; /* the device's call of emu/abi/stage.h */
	pid_t opener; /* or 0 if this process is not */
	atomic_bool busy;
	struct view views[COURIER_VIEWS];
};

/*
 * Offers to take copies, and attends to the next if there is one. If another thread has closed the
 * file meanwhile, and the caller has no hold on it, the file's `detach` may run in here.
 */
bool courier_run(struct courier *courier, struct errand_ring *ring, struct iovec own_stage);
void courier_close(struct courier *courier);

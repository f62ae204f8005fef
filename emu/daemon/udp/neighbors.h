/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Parts on one machine are stages of a pipeline. The scheduler sees only busy tasks, and may well
 * leave two daemons on one core, and their waiting ranks on another. So the later part
 * steps aside. The first joins its client for bulk data, which then stays in one cache, and else
 * leaves it, so that a hand-over needs no context switch.
 */
#pragma once

#include "emu/model/udp/cables.h"

struct neighbors {
	uint32_t machine; /* 0 if unknown */
	uint64_t next_look;
	bool saw_bulk; /* since the last look */
};

void neighbors_init(struct neighbors *neighbors);
/* Call while packets arrive. Keeps the network's `core` current, and may move this thread. */
void neighbors_avoid(struct neighbors *neighbors, struct cables *cables, bool bulk, uint64_t now);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Payload in memory that its sender shares, and that a receiver can map too. */
#pragma once

#include "hfi/chip/packet.h"

struct stage {
	uint64_t id; /* never 0, and never used again */
	const uint8_t *base;
};

/* A batch for a part of longer-lived memory, whose lender hears when the last holder lets go. */
struct lease {
	struct lease **home; /* the lender's pointer to it, which is NULL from then on */
	void (*ended)(void *lender); /* may be NULL, and must not send */
	void *lender;
	struct batch *memory;
	struct batch batch;
};

/* The lender is the first holder. `stage` is NULL for a part that clients cannot map. */
void lease_start(struct lease **home, struct batch *memory, const struct stage *stage,
		 void (*ended)(void *lender), void *lender);
/* For a lender that is going, and no longer a holder. Harmless if the lease has ended. */
void lease_abandon(struct lease **home);

static inline bool batch_is_staged(const struct batch *batch)
{
	return batch && batch->stage;
}

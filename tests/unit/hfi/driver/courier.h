/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A client's side of copies, as in the shim. On the rig, a stage's ID is its address. */
#pragma once

#include "hfi/chip/errands.h"

struct claim {
	struct errand_ring *ring;
	uint8_t *own_stage;
	uint64_t serial;
	struct errand_order order;
};

static inline struct stage stage_at(const void *base)
{
	return (struct stage){ (uintptr_t)base, base };
}

static inline void wake_nobody(struct errands *errands, bool for_atomic)
{
}

static inline void preempt_nobody(int cpu)
{
}

/* The caller has set the first two members. */
static inline bool claim_copy(struct claim *claim)
{
	return errand_peek(claim->ring, &claim->serial, &claim->order) &&
	       errand_is_copy(&claim->order) &&
	       errand_move(claim->ring, claim->serial, ERRAND_POSTED, ERRAND_CLAIMED);
}

/* Copies nothing, and gives false, if it has been revoked. */
static inline bool finish_copy(const struct claim *claim)
{
	const struct errand_order *order = &claim->order;

	if (!errand_move(claim->ring, claim->serial, ERRAND_CLAIMED, ERRAND_DONE))
		return false;
	if (order->kind == ERRAND_PLACE)
		memcpy((void *)order->address, (void *)(order->stage + order->offset),
		       order->length);
	else
		memcpy(claim->own_stage + order->offset, (void *)order->address, order->length);
	return true;
}

/* The ways in which a client fails a copy that it has claimed. */
enum failing {
	FAILS_BY_STOPPING,
	FAILS_BY_DECLINING,
	FAILS_BY_SCRIBBLING,
	FAILINGS
};

static inline void fail_copy(const struct claim *claim, enum failing failing)
{
	if (failing == FAILS_BY_DECLINING)
		errand_move(claim->ring, claim->serial, ERRAND_CLAIMED, ERRAND_RETURNED);
	else if (failing == FAILS_BY_SCRIBBLING)
		memset(claim->ring, 0xa5, sizeof(*claim->ring));
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The device's side of an errand ring. It trusts nothing there, and never waits for the client. */
#pragma once

#include "hfi/chip/errand_ring.h"
#include "hfi/chip/memory.h"
#include "hfi/chip/stage.h"
#include "mad/sim/model.h"

/* Below this, handing a copy over costs more than the device's own. */
#define ERRAND_MIN_BYTES (32 * 1024)
/* A client that finishes no copy for so long loses them all, and gets none until it offers anew. */
#define COPY_PATIENCE (500 * NS_PER_US)

enum errand_end {
	ERRAND_BY_CLIENT,
	ERRAND_DECLINED, /* or scribbled on */
	ERRAND_RECALLED,
};

/* Its owner sets `order` and `finish`. */
struct errand {
	struct errand_order order;
	/* Errands end in order. It may reach memory and defer work, but not send or touch the ring. */
	void (*finish)(struct errand *errand, enum errand_end end, uint64_t result);
	struct errand *prev, *next; /* while it waits for a slot */
	uint64_t serial;
};

struct errands;

struct errands_ops {
	/* An atomic needs a helper thread. For a copy, a thread that polls will do. */
	void (*wake)(struct errands *errands, bool for_atomic);
	/* Returns once any thread that was on this CPU has been off it, which ends a revoked copy. */
	void (*preempt)(int cpu);
};

/* Set the first three members, and zero the rest. */
struct errands {
	const struct errands_ops *ops;
	struct errand_ring *ring;
	struct model *model;
	uint64_t first, next; /* serial numbers */
	struct errand *posted[ERRAND_SLOTS]; /* NULL where one has ended out of turn */
	struct errand *waiting;
	uint32_t copies;
	struct timer patience;
};

/* Ask before submitting a copy. */
static inline bool errands_take_copy(const struct errands *errands)
{
	return errands && errands->next - errands->first < ERRAND_SLOTS && errands->ring->offered;
}

void errand_submit(struct errands *errands, struct errand *errand);
/* Takes one back, with no `finish`. False for an atomic that the client has begun or done. */
bool errand_withdraw(struct errands *errands, struct errand *errand);
/* The same, and forgets such an atomic. */
void errand_cancel(struct errands *errands, struct errand *errand);

/* Finishes what the client has done or declined, and says whether there was any. */
bool errands_collect(struct errands *errands);
/* Finishes every copy now. Harmless on NULL. */
void errands_recall_copies(struct errands *errands);
/* The same for atomics that have not begun, too: memory is about to change. */
void errands_recall(struct errands *errands);

/* Staged payload on its way to a client's memory. Its owner sets `landed`, and may free it there. */
struct placing {
	struct errand errand;
	struct client_memory *memory;
	struct batch *batch;
	/* As `finish`. `error` is that of the device's own write, if it had to make one. */
	void (*landed)(struct placing *placing, int error);
};

void placing_start(struct errands *errands, struct placing *placing, struct client_memory *memory,
		   uint64_t to, struct iovec from, struct batch *batch);
/* Some of the bytes may have landed, and no more will. */
void placing_cancel(struct errands *errands, struct placing *placing);

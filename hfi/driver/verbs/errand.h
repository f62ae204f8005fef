/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Errands: accesses to a client's memory that the device decides on, and a thread of the client
 * carries out. Only there can an atomic be one instruction, and so atomic against the CPU.
 *
 * The device fills in the order, releases the ticket as POSTED and rings the bell. The thread
 * claims the ticket, does the work, and releases it as DONE. Until it is claimed, the device may
 * take it back and the thread may decline it; then the device does the work itself.
 */
#pragma once

#include <stdatomic.h>

#include "trace/base/util.h"

enum errand_kind {
	ERRAND_FETCH_ADD,
	ERRAND_COMPARE_SWAP
};

struct errand_order {
	uint32_t kind;
	int32_t runner; /* the process whose address this is, as in struct shared_mr */
	uint64_t address;
	uint64_t operand;
	uint64_t compare;
};

/* A ticket is a serial number times ERRAND_PHASES, plus one of these. */
enum errand_phase {
	ERRAND_POSTED,
	ERRAND_CLAIMED,
	ERRAND_DONE,
	ERRAND_RETURNED,
	ERRAND_PHASES
};

struct shared_errand {
	_Atomic uint32_t bell; /* the futex on which the threads sleep */
	_Atomic uint64_t ticket;
	struct errand_order order;
	uint64_t result;
};

/* Moves a ticket on from POSTED. False if the other side was first. */
static inline bool errand_take(struct shared_errand *shared, uint64_t posted,
			       enum errand_phase phase)
{
	return atomic_compare_exchange_strong(&shared->ticket, &posted, posted + phase);
}

/* For the client: the posted ticket and its order, or 0 if there is none. */
static inline uint64_t errand_peek(struct shared_errand *shared, struct errand_order *order)
{
	uint64_t ticket = atomic_load(&shared->ticket);

	if (ticket % ERRAND_PHASES != ERRAND_POSTED)
		return 0;
	*order = shared->order;
	return ticket;
}

/* Changes the word as ordered, and gives what it held. */
static inline uint64_t errand_apply(const struct errand_order *order, _Atomic uint64_t *word)
{
	uint64_t original = order->compare;

	if (order->kind == ERRAND_FETCH_ADD)
		return atomic_fetch_add(word, order->operand);
	atomic_compare_exchange_strong(word, &original, order->operand);
	return original;
}

/* For the client. A process that is stopped in here holds the errand up, so it makes no call. */
static inline void errand_run(struct shared_errand *shared, uint64_t posted,
			      const struct errand_order *order)
{
	if (!errand_take(shared, posted, ERRAND_CLAIMED))
		return;
	shared->result = errand_apply(order, (void *)(uintptr_t)order->address);
	atomic_store_explicit(&shared->ticket, posted + ERRAND_DONE, memory_order_release);
}

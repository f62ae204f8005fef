/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Errands: accesses to a client's memory that the device decides on, and a thread of the client
 * carries out. There a copy needs no pinning, and an atomic can be one instruction.
 *
 * The device fills in a slot's order, and releases its ticket as POSTED. A thread claims the oldest
 * ticket, does the work, and releases it as DONE. Or the thread declines, or the device takes the
 * errand back: either makes it RETURNED, and the client then waits until `first` has passed it.
 * A copy can be taken back even once it is claimed, and an atomic cannot.
 */
#pragma once

#include <stdatomic.h>

#include "trace/base/util.h"

#define ERRAND_SLOTS 64

enum errand_kind {
	ERRAND_FETCH_ADD,
	ERRAND_COMPARE_SWAP,
	ERRAND_PLACE, /* copies from a sender's stage to the address */
	ERRAND_STAGE, /* copies from the address to the client's own stage */
};

struct errand_order {
	uint32_t kind;
	int32_t runner; /* of an atomic, as in struct shared_mr. Copies are for the device's opener */
	uint64_t address;
	union {
		struct {
			uint64_t operand, compare;
		};
		struct {
			uint64_t stage; /* its ID */
			uint32_t offset, length;
		};
	};
};

enum errand_phase {
	ERRAND_UNUSED,
	ERRAND_POSTED,
	ERRAND_CLAIMED,
	ERRAND_DONE,
	ERRAND_RETURNED,
	ERRAND_PHASES = 8
};

struct errand_slot {
	_Alignas(64) _Atomic uint64_t ticket;
	struct errand_order order;
	uint64_t result;
	_Atomic int32_t cpu; /* on which a claimed copy runs */
};

struct errand_ring {
	_Atomic uint64_t first; /* the serial number of the oldest errand that is not finished */
	_Atomic uint32_t
		offered; /* a client that takes copies sets it; the device clears it if late */
	_Atomic uint32_t bell; /* the futex on which helper threads sleep */
	_Atomic uint32_t sleepers;
	_Alignas(
		64) _Atomic uint64_t polled_at; /* by a thread of the program, in CLOCK_MONOTONIC */
	struct errand_slot slots[ERRAND_SLOTS];
};

static inline bool errand_is_copy(const struct errand_order *order)
{
	return order->kind >= ERRAND_PLACE;
}

static inline struct errand_slot *errand_slot(struct errand_ring *ring, uint64_t serial)
{
	return &ring->slots[serial % ERRAND_SLOTS];
}

static inline uint64_t errand_ticket(uint64_t serial, enum errand_phase phase)
{
	return serial * ERRAND_PHASES + phase;
}

/* False if the errand was not in that phase: the other side was first. */
static inline bool errand_move(struct errand_ring *ring, uint64_t serial, enum errand_phase from,
			       enum errand_phase to)
{
	uint64_t ticket = errand_ticket(serial, from);

	return atomic_compare_exchange_strong(&errand_slot(ring, serial)->ticket, &ticket,
					      errand_ticket(serial, to));
}

/* For the client: finds the errand that is next, unless another thread is busy with one. */
static inline bool errand_peek(struct errand_ring *ring, uint64_t *serial,
			       struct errand_order *order)
{
	for (*serial = ring->first;; ++*serial) {
		const struct errand_slot *slot = errand_slot(ring, *serial);
		uint64_t ticket = slot->ticket;

		if (ticket == errand_ticket(*serial, ERRAND_DONE))
			continue;
		if (ticket != errand_ticket(*serial, ERRAND_POSTED))
			return false;
		*order = slot->order;
		return true;
	}
}

/* Changes the word as an atomic orders, and gives what it held. */
static inline uint64_t errand_apply(const struct errand_order *order, _Atomic uint64_t *word)
{
	uint64_t original = order->compare;

	if (order->kind == ERRAND_FETCH_ADD)
		return atomic_fetch_add(word, order->operand);
	atomic_compare_exchange_strong(word, &original, order->operand);
	return original;
}

/* For the client. A process that is stopped in here holds the atomic up, so it makes no call. */
static inline void errand_run_atomic(struct errand_ring *ring, uint64_t serial,
				     const struct errand_order *order)
{
	if (!errand_move(ring, serial, ERRAND_POSTED, ERRAND_CLAIMED))
		return;
	errand_slot(ring, serial)->result = errand_apply(order, (void *)(uintptr_t)order->address);
	errand_move(ring, serial, ERRAND_CLAIMED, ERRAND_DONE);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A wire's clock and its events, in picoseconds. Nearly all events lie a packet's time ahead, so
 * they go into a ring of slots, at a cost that does not grow with their number. The rest wait as
 * timers. Those of one slot, about a nanosecond, fire in the order in which they were added.
 */
#pragma once

#include "emu/model/timing/pool.h"
#include "mad/sim/model.h"

#define PS_PER_NS UINT64_C(1000)
#define PS_PER_US (1000 * PS_PER_NS)
#define SLOT_PS UINT64_C(1024)
#define SLOTS 4096
#define BUNDLE_EVENTS 62

struct agenda;

/* Embed it. It cannot be taken back once added. */
struct event {
	uint64_t time;
	void (*fire)(struct agenda *agenda, struct event *event);
};

/* Some events of one slot. */
struct bundle {
	struct bundle *next;
	uint32_t count, fired;
	struct event *events[BUNDLE_EVENTS];
};

struct agenda {
	/* Sees a bundle's events just before they fire. */
	void (*foresee)(struct agenda *agenda, struct event *const *events, size_t count);
	uint64_t now; /* the time of the event that fires: it may step back within a slot */
	uint64_t slot; /* the present one, counted from the start */
	uint64_t filled[SLOTS / 64];
	struct {
		struct bundle *first, *last;
	} slots[SLOTS];
	struct pool bundles;
	struct model later; /* its clock is at the ring's far end */
};

void agenda_init(struct agenda *agenda);
void agenda_destroy(struct agenda *agenda);

/* `time` is not before `now`. */
void agenda_add(struct agenda *agenda, struct event *event, uint64_t time);

/* The time for measuring by, since it never steps back. */
static inline uint64_t agenda_time(const struct agenda *agenda)
{
	return agenda->slot * SLOT_PS;
}

/* Fires at most `limit` events of the slots that end by `until`. True if none of those is left. */
bool agenda_run(struct agenda *agenda, uint64_t until, unsigned int limit);
/* The least `until` at which an event would fire, or TIME_NEVER. */
uint64_t agenda_next(const struct agenda *agenda);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A wire's clock and its events, in picoseconds. Nearly all events lie a packet's time ahead, so
 * they go into a ring of slots, at a cost that does not grow with their number. The rest wait as
 * timers. Those of one slot, about a nanosecond, fire in the order in which they were added.
 */
#pragma once

#include "mad/sim/model.h"

#define PS_PER_NS UINT64_C(1000)
#define PS_PER_US (1000 * PS_PER_NS)
#define SLOT_PS UINT64_C(1024)
#define SLOTS 4096

struct agenda;

/* Embed it. It cannot be taken back once added. */
struct event {
	struct event *next;
	uint64_t time;
	void (*fire)(struct agenda *agenda, struct event *event);
};

struct agenda {
	uint64_t now; /* the time of the event that fires: it may step back within a slot */
	uint64_t slot; /* the present one, counted from the start */
	uint64_t filled[SLOTS / 64];
	struct {
		struct event *first, *last;
	} slots[SLOTS];
	struct model later; /* its clock is at the ring's far end */
};

void agenda_init(struct agenda *agenda);
void agenda_destroy(struct agenda *agenda);

void agenda_add_later(struct agenda *agenda, struct event *event);

/* `time` is not before `now`. */
static inline void agenda_add(struct agenda *agenda, struct event *event, uint64_t time)
{
	size_t index = time / SLOT_PS % SLOTS;

	event->time = time;
	event->next = NULL;
	if (unlikely(time > agenda->later.now)) {
		agenda_add_later(agenda, event);
		return;
	}
	*(agenda->slots[index].first ? &agenda->slots[index].last->next :
				       &agenda->slots[index].first) = event;
	agenda->slots[index].last = event;
	agenda->filled[index / 64] |= BIT(index % 64);
}

/* The time for measuring by, since it never steps back. */
static inline uint64_t agenda_time(const struct agenda *agenda)
{
	return agenda->slot * SLOT_PS;
}

/* Fires at most `limit` events of the slots that end by `until`. True if none of those is left. */
bool agenda_run(struct agenda *agenda, uint64_t until, unsigned int limit);
/* The least `until` at which an event would fire, or TIME_NEVER. */
uint64_t agenda_next(const struct agenda *agenda);

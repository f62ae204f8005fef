// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/timing/agenda.h"

struct later_event {
	struct timer timer;
	struct agenda *agenda;
	struct event *event;
};

static void move_to(struct agenda *agenda, uint64_t slot)
{
	agenda->slot = slot;
	agenda->now = agenda_time(agenda);
	model_set_time(&agenda->later, (slot + SLOTS) * SLOT_PS - 1);
}

void agenda_init(struct agenda *agenda)
{
	memset(agenda, 0, sizeof(*agenda));
	move_to(agenda, 0);
}

void agenda_destroy(struct agenda *agenda)
{
	for (struct timer *timer; (timer = timer_earliest(&agenda->later.timers));) {
		timer_stop(&agenda->later, timer);
		free(container_of(timer, struct later_event, timer));
	}
	model_destroy(&agenda->later);
	pool_destroy(&agenda->bundles);
}

static void enter_ring(struct timer *timer)
{
	struct later_event *later = container_of(timer, struct later_event, timer);

	agenda_add(later->agenda, later->event, later->event->time);
	free(later);
}

static void add_later(struct agenda *agenda, struct event *event)
{
	struct later_event *later = xmalloc(sizeof(*later));

	*later = (struct later_event){ { .fire = enter_ring }, agenda, event };
	timer_start(&agenda->later, &later->timer, event->time - agenda->later.now);
}

static struct bundle *add_bundle(struct agenda *agenda, size_t index)
{
	struct bundle *bundle = pool_get(&agenda->bundles, sizeof(*bundle));
	struct bundle *last = agenda->slots[index].last;

	bundle->next = NULL;
	bundle->count = bundle->fired = 0;
	*(last ? &last->next : &agenda->slots[index].first) = bundle;
	agenda->filled[index / 64] |= BIT(index % 64);
	return agenda->slots[index].last = bundle;
}

void agenda_add(struct agenda *agenda, struct event *event, uint64_t time)
{
	size_t index = time / SLOT_PS % SLOTS;
	struct bundle *bundle = agenda->slots[index].last;

	event->time = time;
	if (unlikely(time > agenda->later.now)) {
		add_later(agenda, event);
		return;
	}
	if (!bundle || bundle->count == BUNDLE_EVENTS)
		bundle = add_bundle(agenda, index);
	bundle->events[bundle->count++] = event;
}

/* The first slot with an event, or TIME_NEVER. */
static uint64_t next_slot(const struct agenda *agenda)
{
	uint64_t later = model_next_deadline(&agenda->later);

	for (uint64_t slot = agenda->slot; slot < agenda->slot + SLOTS; slot += 64 - slot % 64) {
		uint64_t bits = agenda->filled[slot % SLOTS / 64] >> slot % 64;

		if (bits)
			return slot + __builtin_ctzll(bits);
	}
	return later == TIME_NEVER ? TIME_NEVER : later / SLOT_PS;
}

uint64_t agenda_next(const struct agenda *agenda)
{
	uint64_t slot = next_slot(agenda);

	return slot == TIME_NEVER ? TIME_NEVER : (slot + 1) * SLOT_PS;
}

/* False if the limit was reached first. */
static bool fire_bundle(struct agenda *agenda, struct bundle *bundle, unsigned int *limit)
{
	if (!bundle->fired && *limit && agenda->foresee)
		agenda->foresee(agenda, bundle->events, bundle->count);
	while (bundle->fired < bundle->count) {
		if (!*limit)
			return false;

		struct event *event = bundle->events[bundle->fired++];

		--*limit;
		agenda->now = event->time;
		event->fire(agenda, event);
	}
	return true;
}

bool agenda_run(struct agenda *agenda, uint64_t until, unsigned int limit)
{
	uint64_t end = until / SLOT_PS;

	while (agenda->slot < end) {
		size_t index = agenda->slot % SLOTS;

		for (struct bundle *bundle; (bundle = agenda->slots[index].first);) {
			if (!fire_bundle(agenda, bundle, &limit))
				return false;
			agenda->slots[index].first = bundle->next;
			pool_put(&agenda->bundles, bundle);
		}
		agenda->slots[index].last = NULL;
		agenda->filled[index / 64] &= ~BIT(index % 64);

		uint64_t next = next_slot(agenda);

		move_to(agenda, MIN(next, end));
	}
	return true;
}

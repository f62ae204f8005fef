/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Waiting a few microseconds for another process without sleeping. Yielding lets it run even on
 * the same core. But where a busy third party takes each yield for a whole time slice, sleeping is
 * far quicker, since a woken task preempts; so repeated long yields suspend the spinning.
 */
#pragma once

#include <sched.h>
#include <time.h>

#include "trace/base/monotonic.h"

#define SPIN_LONG_YIELD_NS (500 * NS_PER_US)
#define SPIN_SUSPENSION_NS (100 * NS_PER_MS)
#define SPIN_LONG_YIELD_DEBT 64
#define SPIN_DEBT_LIMIT (3 * SPIN_LONG_YIELD_DEBT)

struct spinner {
	uint64_t suspended_until;
	unsigned int debt;
	uint64_t quickest_yield;
	bool was_alone; /* in the last yield, nobody else ran */
};

static inline bool spin_pays(const struct spinner *spinner, uint64_t now)
{
	return now >= spinner->suspended_until;
}

/* Takes the time before, and returns the time after. */
static inline uint64_t spin_once(struct spinner *spinner, uint64_t before)
{
	uint64_t now;

	sched_yield();
	now = monotonic_ns();
	if (!spinner->quickest_yield || now - before < spinner->quickest_yield)
		spinner->quickest_yield = now - before;
	/* Another thread's turn would have taken a second system call at least. */
	spinner->was_alone = now - before < 2 * spinner->quickest_yield;
	if (now - before < SPIN_LONG_YIELD_NS) {
		spinner->debt -= spinner->debt > 0;
	} else if ((spinner->debt += SPIN_LONG_YIELD_DEBT) > SPIN_DEBT_LIMIT) {
		spinner->debt = SPIN_DEBT_LIMIT;
		spinner->suspended_until = now + SPIN_SUSPENSION_NS;
	}
	return now;
}

/*
 * Two idle tasks that yield to each other are both late for their next message, so the one whose
 * turn is next keeps the CPU for a moment. That may be in vain only a few times a period. Periods
 * start at the same time for all, since it works only if the others do the same.
 */
#define KEEP_NS (12 * NS_PER_US)
#define KEEP_PERIOD_NS NS_PER_MS
#define KEEP_FAILURES_MAX 4

enum keep_state {
	KEEP_NOT,
	KEEP_AFTER_YIELD,
	KEEP_NOW,
	KEEP_RUNNING
};

struct keep {
	enum keep_state state;
	bool may_repeat;
	unsigned int failures;
	uint64_t period, until;
};

/* Something has happened, which ends a wait and says what to do in the next. */
static inline void keep_plan(struct keep *keep, enum keep_state next)
{
	keep->state = next;
	keep->may_repeat = true;
}

static inline void keep_begin(struct keep *keep, uint64_t now)
{
	if (keep->period != now / KEEP_PERIOD_NS)
		keep->failures = 0;
	keep->period = now / KEEP_PERIOD_NS;
	keep->until = now + KEEP_NS;
	keep->state = keep->failures < KEEP_FAILURES_MAX ? KEEP_RUNNING : KEEP_NOT;
}

/* For an idle task that would yield now: whether to poll again instead. */
static inline bool keep_cpu(struct keep *keep, uint64_t now)
{
	if (keep->state == KEEP_AFTER_YIELD) {
		keep->state = KEEP_NOW;
	} else if (keep->state == KEEP_NOW) {
		keep_begin(keep, now);
	} else if (keep->state == KEEP_RUNNING && now >= keep->until) {
		/* If it was the other's turn, then the one after it is ours. */
		keep->state = keep->may_repeat ? KEEP_NOW : KEEP_NOT;
		keep->may_repeat = false;
		keep->failures++;
	}
	return keep->state == KEEP_RUNNING;
}

/*
 * The scheduler cannot tell a polling task from a busy one, and so pairs tasks badly. This moves the
 * thread off a CPU or onto it, at most once an interval, and leaves its affinity as it was.
 */
#define MOVE_INTERVAL_NS (10 * NS_PER_MS)

enum move {
	MOVE_OFF,
	MOVE_ONTO
};

static inline void move_thread(enum move move, int cpu, uint64_t now, uint64_t *last_move)
{
	cpu_set_t allowed, wanted;

	if (now - *last_move < MOVE_INTERVAL_NS)
		return;
	*last_move = now;
	if (sched_getaffinity(0, sizeof(allowed), &allowed) || !CPU_ISSET(cpu, &allowed))
		return;
	CPU_ZERO(&wanted);
	CPU_SET(cpu, &wanted);
	if (move == MOVE_OFF)
		CPU_XOR(&wanted, &wanted, &allowed);
	if (CPU_COUNT(&wanted) && !sched_setaffinity(0, sizeof(wanted), &wanted))
		sched_setaffinity(0, sizeof(allowed), &allowed);
}

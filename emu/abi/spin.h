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
	if (now - before < SPIN_LONG_YIELD_NS) {
		spinner->debt -= spinner->debt > 0;
	} else if ((spinner->debt += SPIN_LONG_YIELD_DEBT) > SPIN_DEBT_LIMIT) {
		spinner->debt = SPIN_DEBT_LIMIT;
		spinner->suspended_until = now + SPIN_SUSPENSION_NS;
	}
	return now;
}

/*
 * When two idle tasks share a CPU and yield to each other, a message for either finds the wrong one
 * running half of the time. So the task that expects the next message polls for KEEP_NS, which is
 * longer than an answer takes, before it yields. A wrong guess delays the other task, so only a few
 * are allowed in a period. Periods start at the same time for all, since both must take part.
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

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Waiting a few microseconds for another process without sleeping. Yielding lets it run even on
 * the same core. But where a busy third party takes each yield for a whole time slice, sleeping is
 * far quicker, since a woken task preempts; so repeated long yields suspend the spinning.
 */
#pragma once

#include <sched.h>
#include <time.h>

#include "trace/util.h"

#define SPIN_LONG_YIELD_NS (500 * NS_PER_US)
#define SPIN_SUSPENSION_NS (100 * NS_PER_MS)
#define SPIN_LONG_YIELD_DEBT 64
#define SPIN_DEBT_LIMIT (3 * SPIN_LONG_YIELD_DEBT)

struct spinner {
	uint64_t suspended_until;
	unsigned int debt;
};

static inline uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
}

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

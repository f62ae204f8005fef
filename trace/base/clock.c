// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/base/clock.h"

#include <time.h>

/* The rate is measured over at least BASELINE_MIN and used for SPAN, which bounds its error. */
#define BASELINE_MIN NS_PER_MS
#define BASELINE_MAX NS_PER_S
#define SPAN (100 * NS_PER_US)
/* A reading of the system clock that took longer was interrupted. */
#define READING_CYCLES_MAX 10000

uint64_t trace_time_of_day_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void measure_rate(struct trace_clock *clock, uint64_t cycles, uint64_t now)
{
	uint64_t baseline = now - clock->base_ns;

	if (baseline > BASELINE_MAX || cycles <= clock->base_cycles) {
		clock->base_cycles = cycles;
		clock->base_ns = now;
	} else if (baseline >= BASELINE_MIN) {
		clock->scale = (baseline << 32) / (cycles - clock->base_cycles);
		clock->span_cycles = clock->scale ? (SPAN << 32) / clock->scale : 0;
	}
}

uint64_t trace_clock_anchor(struct trace_clock *clock)
{
	if (clock->virtual_now)
		return *clock->virtual_now;

	uint64_t before = trace_cycles();
	uint64_t now = monotonic_ns();
	uint64_t taken = trace_cycles() - before;

	if (taken < READING_CYCLES_MAX) {
		clock->anchor_cycles = before + taken / 2;
		clock->anchor_ns = now;
		measure_rate(clock, clock->anchor_cycles, now);
	}
	return now;
}

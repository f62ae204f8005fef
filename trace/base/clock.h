/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* CLOCK_MONOTONIC at the price of the cycle counter, with no calibration to wait for. */
#pragma once

#include "trace/base/monotonic.h"

/* Zero is a valid start. */
struct trace_clock {
	uint64_t anchor_cycles;
	uint64_t anchor_ns;
	uint64_t span_cycles; /* how far from the anchor `scale` is trusted */
	uint64_t scale; /* nanoseconds a cycle, times 2^32 */
	uint64_t base_cycles;
	uint64_t base_ns;
	const uint64_t *virtual_now; /* if set, this is the time */
};

uint64_t trace_time_of_day_ns(void);
uint64_t trace_clock_anchor(struct trace_clock *clock);

/* Where there is no counter, every reading anchors. */
static inline uint64_t trace_cycles(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/* Gives the time and true, unless the clock needs a new anchor. */
static inline bool trace_clock_quick(const struct trace_clock *clock, uint64_t *time)
{
	uint64_t elapsed = trace_cycles() - clock->anchor_cycles;

	*time = clock->anchor_ns + (elapsed * clock->scale >> 32);
	return elapsed < clock->span_cycles;
}

/* May step back by some nanoseconds at an anchor. */
static inline uint64_t trace_clock_now(struct trace_clock *clock)
{
	uint64_t time;

	return trace_clock_quick(clock, &time) ? time : trace_clock_anchor(clock);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The machine's time in nanoseconds. Inline, since the shim links libc alone. */
#pragma once

#include <time.h>

#include "trace/base/util.h"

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

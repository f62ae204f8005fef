/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Prints the cost of a statement in nanoseconds of the thread's CPU time, as a median. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
	EVENTS = 500000,
	ROUNDS = 5
};

static inline double thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline int ascending(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

#define MEASURE(i, statement)                                         \
	do {                                                          \
		double cost[ROUNDS];                                  \
		for (int round = 0; round < ROUNDS; round++) {        \
			double start = thread_ns();                   \
			for (uint32_t i = 0; i < EVENTS; i++) {       \
				statement;                            \
				__asm__ volatile("" ::: "memory");    \
			}                                             \
			cost[round] = (thread_ns() - start) / EVENTS; \
		}                                                     \
		qsort(cost, ROUNDS, sizeof(*cost), ascending);        \
		printf("%f\n", cost[ROUNDS / 2]);                     \
	} while (0)

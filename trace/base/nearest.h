/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finds the valid name that a mistyped one most resembles. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Set `wanted` and `length`, offer each valid name, and read `best`. */
struct nearest {
	const char *wanted;
	size_t length;
	const char *best;
	size_t distance;
};

/* Returns whether `name` is the best so far. */
bool nearest_offer(struct nearest *nearest, const char *name);

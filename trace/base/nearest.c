// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/base/nearest.h"

#include <ctype.h>

#include "trace/base/util.h"

#define COMPARED_MAX 64

/* Levenshtein's distance, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t row[COMPARED_MAX + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= b_length; j++) {
			bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
			size_t best = MIN(diagonal + differ, MIN(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = best;
		}
	}
	return row[b_length];
}

bool nearest_offer(struct nearest *nearest, const char *name)
{
	size_t length = strlen(name);
	size_t distance = 4 * edit_distance(nearest->wanted, MIN(nearest->length, COMPARED_MAX),
					    name, MIN(length, COMPARED_MAX));

	/* Leaving out a prefix, as in "rcvhdr", is a smaller slip than its length suggests. */
	if (memmem(name, length, nearest->wanted, nearest->length))
		distance /= 4;
	if (nearest->best && distance >= nearest->distance)
		return false;
	nearest->best = name;
	nearest->distance = distance;
	return true;
}

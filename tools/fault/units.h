/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "trace/base/util.h"

struct scaled {
	char text[16];
};

/* "950 " or "1.2 M", for a unit to follow. */
static inline struct scaled scaled(double amount)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	struct scaled result;
	size_t i = 0;

	for (; amount >= 999.5 && i + 1 < ARRAY_SIZE(prefixes); i++)
		amount /= 1000;
	snprintf(result.text, sizeof(result.text), "%.*f %s", i && amount < 99.95, amount,
		 prefixes[i]);
	return result;
}

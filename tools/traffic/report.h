/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "tools/core/client.h"

struct time_text {
	char text[16];
};

/* "950 ns", "2 ms". */
struct time_text time_text(double nanoseconds);

/* Prints what `traffic run -j` would give, for people. Without `in_full`, only the worst of it. */
void report_print(struct json_object *report, bool in_full);

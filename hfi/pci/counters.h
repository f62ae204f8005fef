/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The chip's counters: where Linux's driver reads each, and what it calls it in hw_counters/. */
#pragma once

#include "mad/node/counters.h"

struct hw_counter {
	const char *name; /* with '#', there is one for each VL, and last for VL15 */
	uint32_t offset; /* of its register; 0 for one that the driver keeps itself */
	enum counter counter;
	uint8_t unit; /* bytes, for data */
	enum tally tally; /* in place of the counter */
};

static inline bool hw_counter_is_by_vl(const struct hw_counter *row)
{
	return strchr(row->name, '#');
}

/* Those that the driver files under the device, and under its port. Each ends with no name. */
extern const struct hw_counter hw_device_counters[], hw_port_counters[];

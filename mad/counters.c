// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/counters.h"

const char *const counter_names[COUNTER_COUNT] = {
#define C(name) #name,
	PORT_COUNTERS(C)
#undef C
};

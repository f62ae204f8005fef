/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Check cannot skip a test once it runs, so a file says beforehand what its tests need. */
#pragma once

#include "tests/unit/unit.h"

struct unit_need {
	const char *file;
	bool (*is_met)(void);
	const char *what;
};

/* Unless `is_met` gives true, the file's tests do not run, and show as skipped. */
#define TESTS_NEED(is_met, what) \
	REGISTER(unit_needs, struct unit_need, is_met) = { __FILE__, is_met, what }

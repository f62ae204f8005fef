/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Check tests that register themselves. A file is a suite, as in CK_RUN_SUITE=mad/core/smi. */
#pragma once

#include <check.h>

#include "trace/base/util.h"

struct unit_test {
	TTest test;
	int rounds;
};

/* Runs once for each _i below `count`: a row of a table, or a seed. */
#define LOOP_TEST(name, count)                                                                \
	static void name(int _i);                                                             \
	REGISTER(unit_tests, struct unit_test, name) = { { #name, name, __FILE__, __LINE__ }, \
							 (count) };                           \
	static void name(int _i)

#define TEST(name) LOOP_TEST(name, 1)

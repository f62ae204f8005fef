// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Keeping the CPU for an answer is bounded, whatever the others do. */
#include "emu/abi/spin.h"
#include "tests/unit/unit.h"

/* Polls every microsecond until told to yield, and gives the time that took. */
static uint64_t kept(struct keep *keep, uint64_t *now)
{
	uint64_t start = *now;

	while (keep_cpu(keep, *now))
		*now += NS_PER_US;
	return *now - start;
}

TEST(a_task_yields_first_then_keeps_twice_and_then_only_yields)
{
	const uint64_t expected[] = { 0, KEEP_NS, KEEP_NS, 0, 0 };
	struct keep keep = { 0 };
	uint64_t now = NS_PER_S;

	ck_assert_uint_eq(kept(&keep, &now), 0);
	keep_plan(&keep, KEEP_AFTER_YIELD);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		ck_assert_uint_eq(kept(&keep, &now), expected[i]);
}

TEST(keeping_in_vain_has_a_budget_that_each_period_renews)
{
	struct keep keep = { 0 };

	for (uint64_t period = 1; period < 4; period++) {
		uint64_t now = period * KEEP_PERIOD_NS, total = 0;

		for (int message = 0; message < 100; message++) {
			keep_plan(&keep, KEEP_NOW);
			total += kept(&keep, &now);
		}
		ck_assert_uint_eq(total, KEEP_FAILURES_MAX * KEEP_NS);
	}
}

TEST(answers_in_time_cost_nothing_of_the_budget)
{
	struct keep keep = { 0 };

	for (uint64_t now = 0; now < KEEP_PERIOD_NS; now += KEEP_NS / 2) {
		keep_plan(&keep, KEEP_NOW);
		ck_assert(keep_cpu(&keep, now));
	}
}

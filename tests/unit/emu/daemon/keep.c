// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A task may poll for an answer instead of yielding, but must never starve the task that sends it. */
#include "emu/abi/spin.h"
#include "tests/unit/unit.h"

/* Polls once a microsecond while no answer comes, and gives how many of the polls did not yield. */
static unsigned int polls_kept(struct keep *keep, uint64_t *now, unsigned int polls)
{
	unsigned int kept = 0;

	for (; polls; polls--, *now += NS_PER_US)
		kept += keep_cpu(keep, *now);
	return kept;
}

LOOP_TEST(a_task_that_hears_no_more_soon_only_yields, 2)
{
	struct keep keep = { 0 };
	uint64_t now = NS_PER_S;

	keep_plan(&keep, _i ? KEEP_NOW : KEEP_AFTER_YIELD);
	ck_assert_uint_gt(polls_kept(&keep, &now, 100), 0);
	ck_assert_uint_eq(polls_kept(&keep, &now, 10000), 0);
}

TEST(late_answers_waste_under_a_tenth_of_the_cpu_and_prompt_ones_then_need_no_yield)
{
	struct keep keep = { 0 };
	uint64_t now = NS_PER_S;
	unsigned int wasted = 0;

	for (int message = 0; message < 1000; message++) {
		keep_plan(&keep, KEEP_NOW);
		wasted += polls_kept(&keep, &now, 50);
	}
	ck_assert_uint_lt(wasted, 1000 * 50 / 10);
	now += NS_PER_S;
	for (int message = 0; message < 1000; message++) {
		keep_plan(&keep, KEEP_NOW);
		ck_assert_uint_eq(polls_kept(&keep, &now, 3), 3);
	}
}

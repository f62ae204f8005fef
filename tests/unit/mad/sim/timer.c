// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/sim/model.h"
#include "tests/unit/unit.h"

struct alarm {
	struct timer timer;
	struct model *model;
	unsigned int rang; /* as which of all */
};

static unsigned int rings;

static void ring(struct timer *timer)
{
	container_of(timer, struct alarm, timer)->rang = ++rings;
}

LOOP_TEST(timers_fire_by_deadline_then_in_the_order_set, 5)
{
	struct alarm alarms[200] = { 0 };
	struct model model;

	model_init(&model, &(struct model_options){ .seed = _i });
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(alarms); i++) {
			alarms[i].timer.fire = ring;
			timer_start(&model, &alarms[i].timer, 1 + model_random(&model) % 50);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(alarms); i += 3)
		timer_stop(&model, &alarms[i].timer);
	model_set_time(&model, 25);
	for (size_t i = 0; i < ARRAY_SIZE(alarms); i++) {
		ck_assert_int_eq(!!alarms[i].rang, i % 3 && alarms[i].timer.deadline <= 25);
		for (size_t j = 0; j < i; j++)
			if (alarms[i].rang && alarms[j].rang)
				ck_assert_int_eq(alarms[j].rang < alarms[i].rang,
						 alarms[j].timer.deadline <=
							 alarms[i].timer.deadline);
	}
	model_destroy(&model);
}

static void ring_and_repeat(struct timer *timer)
{
	struct alarm *alarm = container_of(timer, struct alarm, timer);

	alarm->rang++;
	timer_start(alarm->model, timer, 0);
}

TEST(a_timer_that_sets_itself_at_once_cannot_stall_the_clock)
{
	struct model model;
	struct alarm alarm = { .timer.fire = ring_and_repeat, .model = &model };

	model_init(&model, &(struct model_options){ 0 });
	timer_start(&model, &alarm.timer, 0);
	model_set_time(&model, 0);
	ck_assert_uint_eq(alarm.rang, 1);
	model_destroy(&model);
}

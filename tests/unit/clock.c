// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/clock.h"

#include <limits.h>

void fabric_settle(struct fabric *fabric)
{
	while (model_run(&fabric->model, UINT_MAX))
		continue;
}

void fabric_advance(struct fabric *fabric, uint64_t duration)
{
	struct model *model = &fabric->model;
	uint64_t end = model->now + duration;

	fabric_settle(fabric);
	do {
		model_set_time(model, MIN(model_next_deadline(model), end));
		fabric_settle(fabric);
	} while (model->now < end || model_next_deadline(model) <= end);
}

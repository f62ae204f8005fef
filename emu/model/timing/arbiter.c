// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/timing/arbiter.h"

#define WEIGHT_UNIT 64
#define HIGH_LIMIT_UNIT (4096 / WEIGHT_UNIT)
#define HIGH_LIMIT_NONE 255

enum {
	LOW,
	HIGH
};

static bool serves(const uint8_t entry[2], unsigned int ready)
{
	return entry[1] && entry[0] < DATA_VLS && ready & BIT(entry[0]);
}

/* An entry keeps the link while any of its weight is left, and while its VL is ready. */
static int choose_from(struct arbiter *arbiter, const struct port_tables *tables,
		       unsigned int table, unsigned int ready)
{
	const uint8_t(*entries)[2] = tables->vl_arbitration[table];
	unsigned int at = arbiter->tables[table].entry, steps = 0;

	if (!serves(entries[at], ready) || arbiter->tables[table].sent >= entries[at][1]) {
		do {
			if (++steps > VL_ARBITRATION_ENTRIES)
				return NO_LANE;
			at = (at + 1) % VL_ARBITRATION_ENTRIES;
		} while (!serves(entries[at], ready));
		arbiter->tables[table].entry = at;
		arbiter->tables[table].sent = 0;
	}
	arbiter->chosen_table = table;
	return entries[at][0];
}

int arbiter_choose(struct arbiter *arbiter, const struct port_tables *tables, unsigned int ready)
{
	unsigned int last = arbiter->chosen_table;
	const uint8_t *entry = tables->vl_arbitration[last][arbiter->tables[last].entry];

	if (ready & BIT(LANE_MANAGEMENT))
		return LANE_MANAGEMENT;
	if (serves(entry, ready) && ready == BIT(entry[0])) /* as it mostly is: no rival */
		return entry[0];

	bool high_first = tables->vl_high_limit == HIGH_LIMIT_NONE ||
			  arbiter->high_sent <= tables->vl_high_limit * HIGH_LIMIT_UNIT;
	int lane = choose_from(arbiter, tables, high_first ? HIGH : LOW, ready);

	return lane != NO_LANE ? lane :
				 choose_from(arbiter, tables, high_first ? LOW : HIGH, ready);
}

void arbiter_charge(struct arbiter *arbiter, unsigned int lane, uint32_t bytes)
{
	uint32_t units = DIV_ROUND_UP(bytes, WEIGHT_UNIT);
	uint16_t *sent = &arbiter->tables[arbiter->chosen_table].sent;

	if (lane == LANE_MANAGEMENT)
		return;
	*sent = MIN(*sent + units, UINT16_MAX);
	arbiter->high_sent =
		arbiter->chosen_table == HIGH ? MIN(arbiter->high_sent + units, UINT16_MAX) : 0;
}

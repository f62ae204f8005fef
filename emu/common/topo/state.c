/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/state.h"

#include <inttypes.h>

#define MAX_TABLE_BYTES (UINT64_C(2) << 30)

struct topo_port_state *topo_port_state(struct topo_port_state **state)
{
	if (!*state) {
		*state = xcalloc(1, sizeof(**state));
		(*state)->link_quality = LINK_QUALITY_BEST;
	}
	return *state;
}

struct switch_state *topo_tables(struct switch_state **tables)
{
	return *tables = *tables ?: xcalloc(1, sizeof(**tables));
}

void topo_set_counter(struct topo_port_state **state, enum counter counter, uint64_t units,
		      unsigned int unit_size)
{
	uint64_t *value = &topo_port_state(state)->counters[counter];

	if (__builtin_mul_overflow(units, unit_size, value))
		*value = UINT64_MAX;
}

static void *reserve(struct topo_builder *builder, void *table, uint32_t *size, uint32_t index,
		     size_t entry, int fill)
{
	uint32_t count = (index / TOPO_BLOCK + 1) * TOPO_BLOCK;

	if (count <= *size)
		return table;
	builder->table_bytes += (count - *size) * entry;
	table = xreallocarray(table, count, entry);
	memset((char *)table + *size * entry, fill, (count - *size) * entry);
	*size = count;
	return table;
}

static bool set_by_lid(struct topo_builder *builder, uint8_t **table, uint32_t *size, uint64_t lid,
		       uint64_t value)
{
	if (lid >= LID16_MULTICAST_BASE || value > UINT8_MAX)
		return false;
	*table = reserve(builder, *table, size, lid, 1, LFT_NO_ROUTE);
	(*table)[lid] = value;
	return true;
}

static bool set_entry(struct topo_builder *builder, struct switch_state *sw, enum topo_table table,
		      uint64_t index, uint64_t word, uint64_t value)
{
	switch (table) {
	case TOPO_LFT:
		return set_by_lid(builder, &sw->lft, &sw->lft_size, index, value);
	case TOPO_GROUP_BY_LID:
		return set_by_lid(builder, &sw->group_by_lid, &sw->group_by_lid_size, index, value);
	case TOPO_MFT:
		index -= index <= UINT16_MAX ? LID16_MULTICAST_BASE : LID_MULTICAST_BASE;
		if (index >= MFT_CAP || word >= MFT_WORDS)
			return false;
		sw->mft = reserve(builder, sw->mft, &sw->mft_size, index, sizeof(*sw->mft), 0);
		sw->mft[index][word] = value;
		return true;
	case TOPO_GROUPS:
		if (index >= PORT_GROUPS || word >= MFT_WORDS)
			return false;
		sw->groups =
			reserve(builder, sw->groups, &(uint32_t){ sw->groups ? PORT_GROUPS : 0 },
				PORT_GROUPS - 1, sizeof(*sw->groups), 0);
		sw->groups[index][word] = value;
		return true;
	}
	return false;
}

bool topo_has_room(struct topo_builder *builder)
{
	return builder->table_bytes <= MAX_TABLE_BYTES ||
	       topo_fail(builder, "the forwarding tables take more than 2 GiB");
}

uint8_t *topo_lid_block(struct topo_builder *builder, uint8_t **table, uint32_t *size, uint32_t lid)
{
	if (!topo_has_room(builder))
		return NULL;
	*table = reserve(builder, *table, size, lid, 1, LFT_NO_ROUTE);
	return *table + lid;
}

bool topo_set_entry(struct topo_builder *builder, struct switch_state *tables,
		    enum topo_table table, uint64_t index, uint64_t word, uint64_t value)
{
	if (!topo_has_room(builder))
		return false;
	return set_entry(builder, tables, table, index, word, value) ||
	       topo_fail(builder, "no switch can hold %#" PRIx64 " in entry %#" PRIx64, value,
			 index);
}

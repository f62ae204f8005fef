// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* SwitchInfo and the forwarding tables: linear, multicast, and adaptive routing's port groups. */
#include <infiniband/umad_sm.h>

#include "mad/sma/attribute.h"
#include "mad/sma/layouts.h"

enum {
	ATTRIBUTE_GROUP_BY_LID = 0x88,
	ATTRIBUTE_GROUPS = 0x89
};

#define BLOCK_SIZE 64
#define LFT_CAP LID16_MULTICAST_BASE
#define OPA_MASKS_IN_BLOCK 8 /* of 64 ports */
#define IB_MASKS_IN_BLOCK 32 /* of 16 ports */
#define ROUTING_LINEAR 1

WIRE_LAYOUT(opa_switch, 84, OPA_SWITCH_INFO);
WIRE_LAYOUT(ib_switch, 20, IB_SWITCH_INFO);

static struct switch_state *switch_of(const struct smp *smp)
{
	return smp_node(smp)->sw;
}

/* Static routing may have made the table longer, for extended LIDs. */
static uint32_t opa_lft_cap(const struct switch_state *sw)
{
	return MAX(LFT_CAP, ROUND_UP(sw->lft_size, BLOCK_SIZE));
}

static void get_opa_switch_info(const struct smp *smp, uint8_t *data)
{
	const struct switch_state *sw = switch_of(smp);

	opa_switch_set_lft_cap(data, opa_lft_cap(sw));
	opa_switch_set_group_by_lid_cap(data, LFT_CAP);
	opa_switch_set_mft_cap(data, MFT_CAP);
	opa_switch_set_lft_top(data, sw->lft_top);
	opa_switch_set_mft_top(data, sw->mft_top);
	opa_switch_set_packet_life(data, sw->packet_life);
	opa_switch_set_port_state_change(data, sw->port_state_change);
	opa_switch_set_pkey_count(data, PKEYS_SWITCH);
	opa_switch_set_group_cap(data, PORT_GROUPS - 1);
	opa_switch_set_group_top(data, sw->group_top);
	opa_switch_set_routing_supported(data, ROUTING_LINEAR);
	opa_switch_set_routing_enabled(data, ROUTING_LINEAR);
	opa_switch_set_enhanced_port0(data, smp_node(smp)->enhanced_port0);
	opa_switch_set_lid_masks(data, MULTICAST_LID_MASKS);
	opa_switch_set_adaptive_routing(data, sw->adaptive_routing);
	opa_switch_set_can_adapt(data, true);
}

static void get_ib_switch_info(const struct smp *smp, uint8_t *data)
{
	const struct switch_state *sw = switch_of(smp);

	ib_switch_set_lft_cap(data, LFT_CAP);
	ib_switch_set_mft_cap(data, MFT_CAP);
	ib_switch_set_lft_top(data, MIN(sw->lft_top, LFT_CAP - 1));
	ib_switch_set_mft_top(data, lid_to_16(sw->mft_top));
	ib_switch_set_packet_life(data, sw->packet_life);
	ib_switch_set_port_state_change(data, sw->port_state_change);
	ib_switch_set_sl_map_wildcards(data, true);
	ib_switch_set_pkey_count(data, PKEYS_SWITCH);
	ib_switch_set_can_enforce_inbound(data, true);
	ib_switch_set_can_enforce_outbound(data, true);
	ib_switch_set_enhanced_port0(data, smp_node(smp)->enhanced_port0);
}

/* A top below the multicast range, such as opensm's 0xbfff, forwards no group. */
static uint16_t set_common(struct smp *smp, uint32_t lft_top, uint32_t mft_top, uint8_t packet_life,
			   bool change_seen)
{
	struct switch_state *sw = switch_of(smp);

	if (lft_top >= opa_lft_cap(sw) || mft_top >= LID_MULTICAST_BASE + MFT_CAP)
		return MAD_INVALID;
	smp->port->manager_dialect = smp_is_opa(smp) ? DIALECT_OPA : DIALECT_IB;
	sw->lft_top = lft_top;
	sw->mft_top = mft_top;
	sw->packet_life = packet_life;
	if (change_seen)
		sw->port_state_change = false;
	return MAD_OK;
}

static uint16_t set_opa_switch_info(struct smp *smp, const uint8_t *data)
{
	if (opa_switch_routing_enabled(data) > ROUTING_LINEAR ||
	    set_common(smp, opa_switch_lft_top(data), opa_switch_mft_top(data),
		       opa_switch_packet_life(data), opa_switch_port_state_change(data)))
		return MAD_INVALID;
	switch_of(smp)->group_top = opa_switch_group_top(data);
	switch_of(smp)->adaptive_routing = opa_switch_adaptive_routing(data);
	return MAD_OK;
}

static uint16_t set_ib_switch_info(struct smp *smp, const uint8_t *data)
{
	return set_common(smp, lid_from_16(ib_switch_lft_top(data)),
			  lid_from_16(ib_switch_mft_top(data)), ib_switch_packet_life(data),
			  ib_switch_port_state_change(data));
}

SMA_ATTRIBUTE(switch_info) = {
	.id = UMAD_SM_ATTR_SWITCH_INFO,
	.scope = SWITCHES,
	.opa = { opa_switch_size, NULL, get_opa_switch_info, set_opa_switch_info },
	.ib = { ib_switch_size, NULL, get_ib_switch_info, set_ib_switch_info },
};

/* The first block is in the low `width` bits, and "all" in the next. */
static bool select_opa_blocks(struct smp *smp, unsigned int width, uint32_t limit)
{
	return select_range(smp, modifier_bits(smp, 0, width), modifier_count(smp), limit,
			    modifier_bits(smp, width, 1));
}

static bool select_opa_lids(struct smp *smp)
{
	return select_opa_blocks(smp, 18, opa_lft_cap(switch_of(smp)) / BLOCK_SIZE);
}

static bool select_ib_lids(struct smp *smp)
{
	return select_range(smp, smp->modifier, 1, LFT_CAP / BLOCK_SIZE, false);
}

static void get_by_lid(const struct smp *smp, const uint8_t *table, uint32_t size, uint8_t *data)
{
	uint32_t first = smp->block * BLOCK_SIZE;

	memset(data, LFT_NO_ROUTE, BLOCK_SIZE);
	if (first < size)
		memcpy(data, table + first, MIN(size - first, BLOCK_SIZE));
}

static uint16_t set_by_lid(const struct smp *smp,
			   uint8_t *(*reserve)(struct switch_state *, uint32_t),
			   const uint8_t *data)
{
	uint32_t first = smp->block * BLOCK_SIZE;

	memcpy(reserve(switch_of(smp), first + BLOCK_SIZE) + first, data, BLOCK_SIZE);
	return MAD_OK;
}

static void get_lft(const struct smp *smp, uint8_t *data)
{
	get_by_lid(smp, switch_of(smp)->lft, switch_of(smp)->lft_size, data);
}

static uint16_t set_lft(struct smp *smp, const uint8_t *data)
{
	return set_by_lid(smp, switch_reserve_lft, data);
}

SMA_ATTRIBUTE(lft) = {
	.id = UMAD_SM_ATTR_LINEAR_FT,
	.scope = SWITCHES,
	.opa = { BLOCK_SIZE, select_opa_lids, get_lft, set_lft },
	.ib = { BLOCK_SIZE, select_ib_lids, get_lft, set_lft },
};

static void get_group_by_lid(const struct smp *smp, uint8_t *data)
{
	get_by_lid(smp, switch_of(smp)->group_by_lid, switch_of(smp)->group_by_lid_size, data);
}

static uint16_t set_group_by_lid(struct smp *smp, const uint8_t *data)
{
	return set_by_lid(smp, switch_reserve_group_by_lid, data);
}

SMA_ATTRIBUTE(group_by_lid) = {
	.id = ATTRIBUTE_GROUP_BY_LID,
	.scope = SWITCHES,
	.opa = { BLOCK_SIZE, select_opa_lids, get_group_by_lid, set_group_by_lid },
};

/* A block holds the same slice of several port masks; the modifier's "position" says which. */
struct slice {
	uint32_t first; /* mask */
	unsigned int count;
	unsigned int bytes; /* of each */
	unsigned int lowest_bit;
};

static struct slice slice_of(const struct smp *smp)
{
	unsigned int count = smp_is_opa(smp) ? OPA_MASKS_IN_BLOCK : IB_MASKS_IN_BLOCK;
	unsigned int position =
		smp_is_opa(smp) ? modifier_bits(smp, 22, 2) : modifier_bits(smp, 28, 4);
	unsigned int bytes = BLOCK_SIZE / count;

	return (struct slice){ smp->block * count, count, bytes, position * bytes * 8 };
}

static void get_masks(const struct smp *smp, uint64_t (*table)[MFT_WORDS], uint32_t size,
		      uint8_t *data)
{
	struct slice slice = slice_of(smp);

	for (size_t i = 0; i < slice.count && slice.first + i < size; i++)
		wire_set(data + i * slice.bytes, 0, slice.bytes * 8,
			 table[slice.first + i][slice.lowest_bit / 64] >> slice.lowest_bit % 64);
}

static uint16_t set_masks(const struct smp *smp, uint64_t (*table)[MFT_WORDS], const uint8_t *data)
{
	struct slice slice = slice_of(smp);
	unsigned int shift = slice.lowest_bit % 64;

	for (size_t i = 0; i < slice.count; i++) {
		uint64_t *word = &table[slice.first + i][slice.lowest_bit / 64];

		*word &= ~(wire_mask(slice.bytes * 8) << shift);
		*word |= wire_get(data + i * slice.bytes, 0, slice.bytes * 8) << shift;
	}
	return MAD_OK;
}

static bool slice_has_ports(const struct smp *smp)
{
	return slice_of(smp).lowest_bit <= smp_node(smp)->port_count;
}

static bool select_opa_mft(struct smp *smp)
{
	return select_opa_blocks(smp, 20, MFT_CAP / OPA_MASKS_IN_BLOCK) && slice_has_ports(smp);
}

static bool select_ib_mft(struct smp *smp)
{
	return select_range(smp, modifier_bits(smp, 0, 9), 1, MFT_CAP / IB_MASKS_IN_BLOCK, false) &&
	       slice_has_ports(smp);
}

static void get_mft(const struct smp *smp, uint8_t *data)
{
	get_masks(smp, switch_of(smp)->mft, switch_of(smp)->mft_size, data);
}

static uint16_t set_mft(struct smp *smp, const uint8_t *data)
{
	struct slice slice = slice_of(smp);

	return set_masks(smp, switch_reserve_mft(switch_of(smp), slice.first + slice.count), data);
}

SMA_ATTRIBUTE(mft) = {
	.id = UMAD_SM_ATTR_MCAST_FT,
	.scope = SWITCHES,
	.opa = { BLOCK_SIZE, select_opa_mft, get_mft, set_mft },
	.ib = { BLOCK_SIZE, select_ib_mft, get_mft, set_mft },
};

static bool select_groups(struct smp *smp)
{
	return select_opa_blocks(smp, 5, PORT_GROUPS / OPA_MASKS_IN_BLOCK) && slice_has_ports(smp);
}

static void get_groups(const struct smp *smp, uint8_t *data)
{
	struct switch_state *sw = switch_of(smp);

	get_masks(smp, sw->groups, sw->groups ? PORT_GROUPS : 0, data);
}

static uint16_t set_groups(struct smp *smp, const uint8_t *data)
{
	struct switch_state *sw = switch_of(smp);

	if (!sw->groups)
		sw->groups = xcalloc(PORT_GROUPS, sizeof(*sw->groups));
	return set_masks(smp, sw->groups, data);
}

SMA_ATTRIBUTE(groups) = {
	.id = ATTRIBUTE_GROUPS,
	.scope = SWITCHES,
	.opa = { BLOCK_SIZE, select_groups, get_groups, set_groups },
};

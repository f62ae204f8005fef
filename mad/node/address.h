/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* LIDs, P_Keys and GIDs. The model holds every LID in Omni-Path's 32-bit space. */
#pragma once

#include "mad/wire.h"

#define LID_PERMISSIVE 0xffffffffU
#define LID_MULTICAST_BASE 0xf0000000U
#define LID16_MULTICAST_BASE 0xc000U

static inline bool lid_is_multicast(uint32_t lid)
{
	return lid >= LID_MULTICAST_BASE && lid != LID_PERMISSIVE;
}

/* A unicast LID that only a 16B packet can carry. */
static inline bool lid_is_extended(uint32_t lid)
{
	return lid >= LID16_MULTICAST_BASE && lid < LID_MULTICAST_BASE;
}

static inline uint32_t lid_widen(uint32_t lid, uint32_t multicast_base, uint32_t permissive)
{
	if (lid < multicast_base)
		return lid;
	return lid == permissive ? LID_PERMISSIVE : lid - multicast_base + LID_MULTICAST_BASE;
}

static inline uint32_t lid_narrow(uint32_t lid, uint32_t multicast_base, uint32_t permissive)
{
	return (lid_is_multicast(lid) ? lid - LID_MULTICAST_BASE + multicast_base : lid) &
	       permissive;
}

static inline uint32_t lid_from_16(uint16_t lid)
{
	return lid_widen(lid, LID16_MULTICAST_BASE, 0xffff);
}

static inline uint16_t lid_to_16(uint32_t lid)
{
	return lid_narrow(lid, LID16_MULTICAST_BASE, 0xffff);
}

static inline uint32_t lid_from_24(uint32_t lid)
{
	return lid_widen(lid, 0xf00000, 0xffffff);
}

static inline uint32_t lid_to_24(uint32_t lid)
{
	return lid_narrow(lid, 0xf00000, 0xffffff);
}

#define PKEY_FULL_MEMBER 0x8000
#define PKEY_BASE 0x7fff
#define PKEY_MANAGEMENT_LIMITED 0x7fff
#define PKEY_MANAGEMENT_FULL 0xffff
#define PKEY_DEFAULT 0x8001

#define GID_SIZE 16
#define GID_DEFAULT_PREFIX UINT64_C(0xfe80000000000000)
/* An interface ID with this OUI carries a LID in its low 32 bits. */
#define GID_LID_OUI 0x00066a

#define GID_FIELDS(F, t)             \
	F(t, prefix, 0, 0, 64)       \
	F(t, interface_id, 8, 0, 64) \
	F(t, oui, 8, 0, 24)          \
	F(t, lid, 12, 0, 32)
WIRE_LAYOUT(gid, GID_SIZE, GID_FIELDS);

static inline void gid_make(uint8_t *gid, uint64_t prefix, uint64_t interface_id)
{
	gid_set_prefix(gid, prefix);
	gid_set_interface_id(gid, interface_id);
}

static inline uint64_t gid_id_for_lid(uint32_t lid)
{
	return (uint64_t)GID_LID_OUI << 40 | lid;
}

/* What a GRH says, beyond lengths. */
struct global_route {
	uint8_t source[GID_SIZE];
	uint8_t destination[GID_SIZE];
	uint32_t flow_label;
	uint8_t traffic_class;
	uint8_t hop_limit;
};

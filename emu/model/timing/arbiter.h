/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which VL a port serves next (InfiniBand Architecture, volume 1, 7.6.9). */
#pragma once

#include "mad/node/port.h"

/* A lane is a VL's place in arrays, as in struct buffer_control. */
#define LANE_MANAGEMENT DATA_VLS
#define LANES (DATA_VLS + 1)
#define NO_LANE (-1)

static inline unsigned int lane_of(uint8_t sc, uint8_t vl)
{
	return sc == SC_MANAGEMENT ? LANE_MANAGEMENT : vl % DATA_VLS;
}

/* Starts zeroed. Amounts are in the tables' unit of 64 bytes. */
struct arbiter {
	struct {
		uint16_t sent;
		uint8_t entry;
	} tables[2]; /* low, high */
	uint16_t high_sent; /* since the low table was last served */
	uint8_t chosen_table;
};

/* `ready` has a bit for each lane that could send. NO_LANE if the tables give none a weight. */
int arbiter_choose(struct arbiter *arbiter, const struct port_tables *tables, unsigned int ready);
/* The chosen lane has sent a packet. */
void arbiter_charge(struct arbiter *arbiter, unsigned int lane, uint32_t bytes);

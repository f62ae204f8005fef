/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* P_Key table look-ups, by the rules of Linux's hfi1. */
#pragma once

#include "mad/node/port.h"

/* The index of exactly this key, or -1. */
int pkey_find(const struct port *port, uint16_t pkey);
/* The key at an index; 0 beyond the table. */
uint16_t pkey_at(const struct port *port, unsigned int index);

/* Whether an end port's table lets a packet in: two limited members cannot talk. */
bool pkey_admits(const struct port *port, uint16_t pkey);
/* Whether the table lets a packet be sent: only a full member may claim to be one. */
bool pkey_permits(const struct port *port, uint16_t pkey);

static inline bool pkey_same_partition(uint16_t a, uint16_t b)
{
	return a & PKEY_BASE && !((a ^ b) & PKEY_BASE);
}

/* Whether their holders can talk. */
static inline bool pkeys_match(uint16_t a, uint16_t b)
{
	return pkey_same_partition(a, b) && (a | b) & PKEY_FULL_MEMBER;
}

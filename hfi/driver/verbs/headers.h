/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The headers that follow the BTH of RC and UC packets. */
#pragma once

#include "mad/wire.h"

#define RETH_FIELDS(F, t)       \
	F(t, address, 0, 0, 64) \
	F(t, rkey, 8, 0, 32)    \
	F(t, length, 12, 0, 32)
WIRE_LAYOUT(reth, 16, RETH_FIELDS);

/* Starts with address and key, as the RETH does. */
#define ATOMIC_ETH_FIELDS(F, t)  \
	F(t, operand, 12, 0, 64) \
	F(t, compare, 20, 0, 64)
WIRE_LAYOUT(atomic_eth, 28, ATOMIC_ETH_FIELDS);

#define AETH_FIELDS(F, t)       \
	F(t, syndrome, 0, 0, 8) \
	F(t, msn, 1, 0, 24)
WIRE_LAYOUT(aeth, 4, AETH_FIELDS);

/* Starts with an AETH. */
#define ATOMIC_ACK_FIELDS(F, t) F(t, original, 4, 0, 64)
WIRE_LAYOUT(atomic_ack, 12, ATOMIC_ACK_FIELDS);

/* Immediate data, or the key to invalidate. */
#define NOTE_FIELDS(F, t) F(t, value, 0, 0, 32)
WIRE_LAYOUT(note, 4, NOTE_FIELDS);

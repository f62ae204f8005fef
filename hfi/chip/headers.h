/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Link and base transport headers of 9B and 16B packets. */
#pragma once

#include "mad/wire.h"

#define ICRC_SIZE 4

enum {
	LNH_BTH = 2,
	LNH_GRH = 3
};

#define LRH_FIELDS(F, t)       \
	F(t, sc, 0, 0, 4)      \
	F(t, version, 0, 4, 4) \
	F(t, sl, 1, 0, 4)      \
	F(t, next, 1, 6, 2)    \
	F(t, dlid, 2, 0, 16)   \
	F(t, dwords, 4, 4, 12) \
	F(t, slid, 6, 0, 16)
WIRE_LAYOUT(lrh, 8, LRH_FIELDS);

enum {
	L2_16B = 2
};
enum {
	L4_MANAGEMENT = 0x08,
	L4_BTH = 0x09,
	L4_GRH = 0x0a
};

#define LRH16_FIELDS(F, t)        \
	F(t, slid_low, 0, 0, 20)  \
	F(t, flits, 0, 20, 11)    \
	F(t, becn, 0, 31, 1)      \
	F(t, dlid_low, 4, 0, 20)  \
	F(t, sc, 4, 20, 5)        \
	F(t, fecn, 4, 28, 1)      \
	F(t, l2, 4, 29, 2)        \
	F(t, l4, 8, 0, 8)         \
	F(t, slid_high, 8, 8, 4)  \
	F(t, dlid_high, 8, 12, 4) \
	F(t, pkey, 10, 0, 16)     \
	F(t, entropy, 12, 0, 16)
WIRE_LAYOUT_LE(lrh16, 16, LRH16_FIELDS);

/* Stands in place of BTH and DETH when L4 is L4_MANAGEMENT. */
#define MGMT16_FIELDS(F, t)             \
	F(t, destination_qpn, 1, 0, 24) \
	F(t, source_qpn, 5, 0, 24)
WIRE_LAYOUT(mgmt16, 8, MGMT16_FIELDS);

enum {
	GRH_VERSION = 6,
	GRH_NEXT_BTH = 0x1b
};

#define GRH_FIELDS(F, t)               \
	F(t, version, 0, 0, 4)         \
	F(t, traffic_class, 0, 4, 8)   \
	F(t, flow_label, 1, 4, 20)     \
	F(t, payload_length, 4, 0, 16) \
	F(t, next, 6, 0, 8)            \
	F(t, hop_limit, 7, 0, 8)       \
	F(t, sgid, 8, 0, 128)          \
	F(t, dgid, 24, 0, 128)
WIRE_LAYOUT(grh, 40, GRH_FIELDS);

/* A 16B packet has a wider pad count, moves the migration bit, and has P_Key and marks in the LRH. */
#define BTH_FIELDS(F, t)             \
	F(t, opcode, 0, 0, 8)        \
	F(t, solicited, 1, 0, 1)     \
	F(t, migrated, 1, 1, 1)      \
	F(t, pad, 1, 2, 2)           \
	F(t, pad16, 1, 1, 3)         \
	F(t, version, 1, 4, 4)       \
	F(t, pkey, 2, 0, 16)         \
	F(t, fecn, 4, 0, 1)          \
	F(t, becn, 4, 1, 1)          \
	F(t, migrated16, 4, 0, 1)    \
	F(t, extended, 4, 7, 1)      \
	F(t, qpn, 5, 0, 24)          \
	F(t, kdeth_prefix, 5, 0, 8)  \
	F(t, kdeth_context, 7, 0, 8) \
	F(t, ack_request, 8, 0, 1)   \
	F(t, psn, 8, 1, 31)
WIRE_LAYOUT(bth, 12, BTH_FIELDS);

#define DETH_FIELDS(F, t)                                 \
	F(t, qkey, 0, 0, 32)                              \
	F(t, entropy, 4, 0, 8) /* of accelerated IPoIB */ \
	F(t, source_qpn, 5, 0, 24)
WIRE_LAYOUT(deth, 8, DETH_FIELDS);

#define OPCODE_UD_SEND_ONLY 0x64
/* A 9B packet whose QPN starts with this byte is KDETH, and names its context in the last. */
#define KDETH_QP_PREFIX 0x80

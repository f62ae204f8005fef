/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the header events know of each BTH opcode. */
#pragma once

#include <stdint.h>

/* What may follow the BTH, in the order of printing. An opcode has a set of these. */
enum ibhdr_part {
	PART_KDETH = 1 << 0,
	PART_KDETH_DATA = 1 << 1,
	PART_RETH = 1 << 2,
	PART_KDETH_RETH = 1 << 3,
	PART_AETH = 1 << 4,
	PART_KDETH_AETH = 1 << 5,
	PART_IMMEDIATE = 1 << 6,
	PART_RETH_IMMEDIATE = 1 << 7,
	PART_ATOMIC_ACK = 1 << 8,
	PART_ATOMIC = 1 << 9,
	PART_DETH = 1 << 10,
	PART_ENTROPY = 1 << 11,
	PART_IETH = 1 << 12,
	PART_FLOW_PSN = 1 << 13,
	PART_ACK_PSNS = 1 << 14,
	PART_FLOW_QP = 1 << 15,
	PART_VERBS_QP = 1 << 16,
	PART_ORIGINAL_QP = 1 << 17,
};

#define IBHDR_EXTENSION_MAX 36

struct ibhdr_opcode {
	uint8_t length; /* of the headers after the BTH */
	uint32_t parts;
};

extern const struct ibhdr_opcode ibhdr_opcodes[256];
extern const char *const ibhdr_opcode_names[256];

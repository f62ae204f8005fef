/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The integrity checks that a send context or an SDMA engine makes on a PBC and its header. */
#pragma once

#include "hfi/chip/kdeth.h"

#define CHIP_SEND_CONTEXTS 160
#define CHIP_SDMA_ENGINES 16

/* Per-buffer control: what precedes a packet on its way out. */
#define PBC_FIELDS(F, t)           \
	F(t, dwords, 0, 0, 12)     \
	F(t, vl, 0, 12, 4)         \
	F(t, bad_icrc, 0, 23, 1)   \
	F(t, bypass, 0, 28, 1)     \
	F(t, bad_ending, 0, 29, 1) \
	F(t, sc_high, 0, 30, 1)    \
	F(t, static_rate, 4, 0, 16)
WIRE_LAYOUT_LE(pbc, 8, PBC_FIELDS);

/* The bits of the registers SendCtxtCheckEnable and SendDmaCheckEnable. */
enum send_check {
	CHECK_VL = 1 << 1,
	CHECK_JOB_KEY = 1 << 2,
	CHECK_PKEY = 1 << 3,
	CHECK_SLID = 1 << 4,
	CHECK_OPCODE = 1 << 5,
	CHECK_VL_MAPPING = 1 << 6,
	CHECK_VL_MAPPING_16B = 1 << 7,
	CHECK_NO_RAW = 3 << 8,
	CHECK_NO_GRH = 1 << 10,
	CHECK_NO_16B = 1 << 11,
	CHECK_NO_KDETH = 1 << 12,
	CHECK_ONLY_KDETH = 1 << 13,
	CHECK_SHORT = 1 << 14,
	CHECK_SHORT_16B = 1 << 15,
	CHECK_NO_TEST = 1 << 16,
	CHECK_LENGTH = 1 << 17,
	CHECK_LONG = 1 << 18,
	CHECK_LONG_16B = 1 << 19,
	CHECK_NO_STATIC_RATE = 1 << 20,
	CHECK_LENGTH_16B = 1 << 21,
};

struct send_checks {
	uint32_t enabled; /* enum send_check */
	uint32_t longest; /* in bytes, with the PBC */
	uint32_t slid, slid_mask;
	uint16_t job_key, job_key_mask;
	bool allows_permissive_job_key; /* all ones */
	uint16_t pkey;
	uint16_t barred_vls; /* a bit for each */
	uint8_t opcode, opcode_mask;
};

/* The checks that a packet fails. `size` bytes can be read at `pbc`, the PBC at least. */
uint32_t send_failures(const struct send_checks *checks, const struct port *port,
		       const uint8_t *pbc, size_t size);
/* The same as a reason why the packet may not leave, or NULL. */
const char *send_objection(const struct send_checks *checks, const struct port *port,
			   const uint8_t *pbc, size_t size);

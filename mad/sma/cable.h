/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "mad/node/port.h"
#include "mad/wire.h"

#define CABLE_MEMORY_SIZE (2 * CABLE_PAGE_SIZE)

/* Upper page 0, whose first byte has address 128. */
#define CABLE_PAGE(F, t)                    \
	F(t, identifier, 0, 0, 8)           \
	F(t, connector, 2, 0, 8)            \
	F(t, rate_100_mbps, 12, 0, 8)       \
	F(t, metres, CABLE_METRES_AT, 0, 8) \
	F(t, technology, 19, 0, 4)          \
	F(t, vendor, 20, 0, 128)            \
	F(t, part, 40, 0, 128)              \
	F(t, revision, 56, 0, 16)           \
	F(t, base_checksum, 63, 0, 8)       \
	F(t, serial, 68, 0, 128)            \
	F(t, date, 84, 0, 64)               \
	F(t, rate_250_mbps, 94, 0, 8)       \
	F(t, extended_checksum, 95, 0, 8)   \
	F(t, opa_certified, 122, 0, 8)      \
	F(t, opa_rates, 124, 0, 8)
WIRE_LAYOUT(cable, CABLE_PAGE_SIZE, CABLE_PAGE);

/* Brings the checksums of such a page up to date. */
void cable_mend_checksums(uint8_t *page);

/* The lower page and upper page 0 of the cable in a port, as SFF-8636 lays them out. */
void cable_read_memory(const struct port *port, uint8_t *memory);

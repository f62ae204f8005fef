/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "mad/node/port.h"

#define CABLE_MEMORY_SIZE (2 * CABLE_PAGE_SIZE)

/* The lower page and upper page 0 of the cable in a port, as SFF-8636 lays them out. */
void cable_read_memory(const struct port *port, uint8_t *memory);

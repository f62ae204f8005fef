/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "emu/model/fabric/link.h"

/*
 * What the faults of a port that has a filter do to a flow's packet: they drop it, or add
 * nanoseconds to `delay`. A damaged packet counts as dropped on entering. No fault changes.
 */
const struct drop_reason *faults_strike_flow(const struct port *port, enum link_direction direction,
					     uint64_t *random_state, uint64_t *delay);

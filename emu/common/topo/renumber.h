/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An InfiniBand fabric made over so that opafm accepts it. */
#pragma once

#include "emu/common/topo/topology.h"

#define OPAFM_MAX_SWITCH_PORTS 64

struct renumbering {
	uint32_t split; /* adapters that had several cables, and are now one for each */
	uint32_t moved; /* cables that left a port beyond opafm's limit for a free one */
	uint32_t retrained; /* links of a rate that Omni-Path lacks */
	uint32_t routers; /* left out, with their cables */
};

/* A copy with Omni-Path's GUIDs, IDs and rates, and adapters of one port. NULL comes with an error. */
struct topology *topo_renumber(const struct topology *topology, struct renumbering *changes,
			       char **error);

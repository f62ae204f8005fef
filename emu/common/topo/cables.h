/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the formats share in which each line tells of both ends of a cable, by node GUID. */
#pragma once

#include "emu/common/topo/reader.h"

struct topo_cable_end {
	uint64_t guid, port;
	uint64_t port_count; /* 0 if not said */
	bool is_switch;
	const char *description; /* not terminated */
	size_t description_length;
};

/* Finds or adds the node in the listing, and gives it the port. */
bool topo_meet_end(struct topo_listing *listing, const struct topo_cable_end *end,
		   struct topo_end *place);

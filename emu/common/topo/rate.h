/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The names that files and users give to link widths and speeds. */
#pragma once

#include "emu/common/topo/topology.h"

/* Zero in either field means "not said". */
struct topo_rate {
	uint8_t width;
	uint32_t lane_mbps;
};

/* As commands print it: "25G" and "12.5G" for Omni-Path's lanes, InfiniBand's names for others. */
const char *topo_speed_text(uint32_t lane_mbps);

/* As InfiniBand's files have it, where 25G is "EDR". */
const char *topo_speed_name(uint32_t lane_mbps);

/* Returns 0 for an unknown name. Also takes Omni-Path's "25G". */
uint32_t topo_speed_named(const char *name, size_t length);

/* The speed that signals at so many Gb/s, such as 14.0625 or 14, or 0. */
uint32_t topo_speed_signalling(double gbps);

bool topo_width_exists(unsigned long lanes);

/* A rate as Omni-Path's tools call it. One name can mean several; the usual one is listed. */
struct topo_static_rate {
	const char *name;
	unsigned int code;
	struct topo_rate rate;
};

/* Each returns NULL if there is none. A name may lack its "g". */
const struct topo_static_rate *topo_static_rate_named(const char *name, size_t length);
const struct topo_static_rate *topo_static_rate_coded(uint64_t code);
const struct topo_static_rate *topo_static_rate_of(const struct topo_port *port);

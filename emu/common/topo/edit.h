/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Changes to the nodes of a finished topology, for a running fabric. No index is ever reused, and a
 * node keeps its name whatever its description or GUID becomes. `nodes` and `hosts` may move.
 */
#pragma once

#include "emu/common/topo/topology.h"

#define TOPO_MAX_ADAPTER_PORTS 4 /* what an Omni-Path port GUID can number */

/* Appends a switch, or a host with one adapter. Gives its index, or -1 and a message to free. */
int topology_add_node(struct topology *topology, bool is_switch, const char *name,
		      unsigned long port_count, char **error);

/* The node keeps its place, but nothing finds it. Remove all adapters of a host, or none. */
void topology_remove_node(struct topology *topology, uint32_t node);

/* Gives the last `count` hosts these rising numbers. The others fill the rest, in their order. */
void topology_number_last_hosts(struct topology *topology, const uint32_t *numbers, size_t count);

/* These return NULL, or a message to free after changing nothing. Port GUIDs follow the node's. */
char *topology_set_description(struct topology *topology, uint32_t node, const char *description);
char *topology_set_guid(struct topology *topology, uint32_t node, uint64_t guid);

/* Makes a name find the node, whatever is described so. */
void topology_fix_name(struct topology *topology, uint32_t node, const char *name);
bool topology_has_fixed_name(const struct topology *topology, uint32_t node);

static inline bool topology_has_host(const struct topology *topology, uint64_t host)
{
	return host < topology->host_count &&
	       !topology->nodes[topology->hosts[host].adapters[0]].is_removed;
}

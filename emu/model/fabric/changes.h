/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Changes to a running fabric's nodes. Node listeners hear of each, and managers get its traps. */
#pragma once

#include "emu/common/topo/edit.h"
#include "emu/model/fabric/fabric.h"

/* Makes a switch, or a host with one adapter, without cables. Or gives NULL and a message to free. */
struct node *fabric_add_node(struct fabric *fabric, bool is_switch, const char *name,
			     unsigned long port_count, char **error);

/* These take a switch, or the whole host of an adapter. Without power, a node forgets everything. */
void fabric_remove_node(struct node *node);
void fabric_set_power(struct node *node, bool on);

/* Loads or unloads an adapter's driver. */
void fabric_set_driver(struct node *node, bool loaded);

/* These return NULL, or a message to free. A new GUID is a new board: the node starts afresh. */
char *fabric_set_description(struct node *node, const char *description);
char *fabric_set_guid(struct node *node, uint64_t guid);

/* Takes a port's cable away, with its damage. */
void fabric_remove_cable(struct port *port);

/* Counts the groups of nodes that no cable joins. */
uint32_t fabric_plane_count(const struct fabric *fabric);

static inline bool node_is_off(const struct node *node)
{
	return node->ports[1].end->holds & HOLD_POWERED_OFF;
}

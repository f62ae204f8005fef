/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* --sm static: the state that a manager would leave behind, written without a single MAD. */
#pragma once

#include "emu/model/fabric/fabric.h"

#define ROUTING_FIRST_EXTENDED_LID 0x10001

/*
 * Assigns LIDs, fills the forwarding tables and makes every link Active. From then on, as deferred
 * work, it activates links that return and routes around those that are lost, except while a real
 * manager runs. Returns NULL, or why the fabric is too large.
 */
const char *routing_install(struct fabric *fabric, bool extended_lids);
void routing_destroy(struct fabric *fabric); /* for fabric_free() */

/* These answer for the SA while static routing is in charge: see struct port_ops. */
int routing_resolve(struct port *port, const uint8_t *gid, struct static_path *path);
/* Without `group`, it notes a join that another part has granted. */
int routing_join(struct port *port, const uint8_t *mgid, struct static_path *group);
void routing_leave(struct port *port, const uint8_t *mgid);

/* Whether static routing is in charge, and has yet to follow a change. */
bool routing_is_behind(const struct fabric *fabric);

/*
 * Gives an end port another LID. If static routing is in charge the routes follow, and a LID that
 * belongs to another port is refused by returning that port. A manager must find out for itself.
 */
const struct port *routing_set_lid(struct port *port, uint32_t lid);

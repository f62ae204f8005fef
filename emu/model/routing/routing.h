/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* --sm static: the state that a manager would leave behind, written without a single MAD. */
#pragma once

#include "emu/model/fabric/fabric.h"

#define ROUTING_FIRST_EXTENDED_LID 0x10001

/*
 * Assigns LIDs, fills the forwarding tables and makes every link Active. From then on, as deferred
 * work, it activates links that return and routes around those that are lost, except while a real
 * manager runs. Returns NULL, or why the fabric is too large. fabric_free() ends it.
 */
const char *routing_install(struct fabric *fabric, bool extended_lids);

/* Whether static routing is in charge, and has yet to follow a change. */
bool routing_is_behind(const struct fabric *fabric);

/*
 * Gives an end port another LID. If static routing is in charge the routes follow, and a LID that
 * belongs to another port is refused by returning that port. A manager must find out for itself.
 */
const struct port *routing_set_lid(struct port *port, uint32_t lid);

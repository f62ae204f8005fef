/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Carries the state that a file holds (emu/common/topo/state.h) onto the fabric built from it. */
#pragma once

#include "emu/model/fabric/fabric.h"

/* All but counters and faults. fabric_new() ends with it, when the links are in Init. */
void fabric_restore(struct fabric *fabric);

/* Writes the file's forwarding tables over the switches' own. */
void fabric_restore_routes(struct fabric *fabric);

bool fabric_file_has_counters(const struct fabric *fabric);
/* Adds the file's counts to the ports' own. */
void fabric_restore_counters(struct fabric *fabric);

/* The LID that an end port takes from the file, or 0. */
uint32_t fabric_file_lid(const struct port *port);

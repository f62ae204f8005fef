/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * How often a packet has been copied. In a forwarding loop, copies breed on every round, so the
 * limit on hops is not enough. The count is kept here, since a copy may return much later, from a
 * fault that held it or from another daemon.
 */
#pragma once

#include "emu/model/fabric/fabric.h"

/*
 * Whether `count` more copies of a packet that has crossed `hops` switches may be made. `maker` is
 * NULL for the switches, which share one allowance, or else anything that has one of its own.
 */
bool copies_allow(struct fabric *fabric, const void *maker, const struct packet *packet,
		  unsigned int hops, unsigned int count);
void copies_free(struct fabric *fabric);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "emu/model/fabric/rules.h"
#include "mad/core/datagram.h"

/* A packet has had its time on the cable that its walk was about to cross, and travels on. */
void link_deliver(const struct walk *walk, const struct packet *packet);

/* The `send` of a switch's port operations. */
void switch_send_mad(struct port *port0, const struct mad_datagram *datagram);

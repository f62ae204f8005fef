/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A port's queues, one for each VL, in which packets wait for their cable. They exist only while
 * they hold packets. Only a cable with a carrier can lack credit, unless time is on the wire
 * (timing/wire.h).
 */
#pragma once

#include "emu/model/fabric/link.h"

extern const struct drop_reason drop_cable_full;

/* Puts the packet on the cable now, or else behind those that wait on its VL. */
void egress_offer(struct port *port, uint8_t vl, const struct packet *packet);
/* Sends the one that the arbiter chooses, if the cable has credit for it. */
bool egress_send_next(struct port *port);
/* The link has gone down. */
void egress_discard(struct port *port);

static inline bool egress_is_waiting(const struct port *port)
{
	return port->end->queues;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What a port or a switch decides about a packet. Each rule gives the reason for a discard, or
 * NULL, and changes nothing in the fabric, so that a path can be checked without sending.
 */
#pragma once

#include "hfi/chip/packet.h"
#include "mad/core/drop.h"

/* A packet that has crossed this many switches is in a loop, and its lifetime ends. */
#define SWITCH_HOPS_MAX 64

extern const struct drop_reason drop_forwarding_loop, drop_no_route, drop_no_vl, drop_port_down;

const struct drop_reason *rule_egress(const struct port *port, const struct packet_label *label);
/* For an adapter, this includes that the DLID is its own. */
const struct drop_reason *rule_ingress(const struct port *port, const struct packet_label *label);
/* Finds the port, perhaps 0, by which a unicast packet leaves a switch, and maps the label's SC. */
const struct drop_reason *rule_forward(const struct port *in, struct packet_label *label,
				       struct port **out);

uint8_t switch_map_sc(const struct port *in, const struct port *out, uint8_t sc);

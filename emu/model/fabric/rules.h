/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The one way through the tables. Real packets, `softhfi path` and static path queries all take
 * these steps, which change nothing in the fabric. Each does its own work between them.
 */
#pragma once

#include "hfi/chip/packet.h"
#include "mad/core/drop.h"

extern const struct drop_reason drop_forwarding_loop, drop_port_down, drop_no_route, drop_no_vl,
	drop_wrong_dlid, drop_pkey_inbound, drop_pkey_outbound;

/* What comes next for a packet at a port. */
enum walk_stage {
	WALK_LEAVE,
	WALK_CROSS, /* the port's cable */
	WALK_ENTER,
	WALK_SWITCH, /* find the port to leave by */
	WALK_REPLICATE, /* a multicast walk ends at a switch: see walk_turn() */
	WALK_ARRIVED, /* at an adapter, or a switch's port 0 */
};

struct walk {
	struct port *port;
	enum walk_stage stage;
	struct packet_label label;
	uint32_t hops; /* switches crossed */
};

/* Goes on to the next stage, or gives the reason why the packet is discarded at `port`. */
const struct drop_reason *walk_step(struct walk *walk);
/* The same for the step through a switch to its port `out`, which maps the SC. */
const struct drop_reason *walk_turn(struct walk *walk, struct port *out);

static inline struct walk walk_from(struct port *end_port, struct packet_label label)
{
	return (struct walk){ end_port, end_port->number ? WALK_LEAVE : WALK_SWITCH, label };
}

static inline bool walk_has_ended(const struct walk *walk)
{
	return walk->stage >= WALK_REPLICATE;
}

/* The VL on which the packet leaves its port. */
static inline uint8_t walk_vl(const struct walk *walk)
{
	return port_vl_from(walk->port, walk->label.ingress, walk->label.sc);
}

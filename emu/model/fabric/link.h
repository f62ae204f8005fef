/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Cables: what keeps a link up or down, and the hooks for faults and far ends. */
#pragma once

#include "hfi/chip/hfi.h"

enum link_direction {
	LINK_OUT,
	LINK_IN
};

/* Reasons, as bits, for which an end keeps its link down. */
enum link_hold {
	HOLD_UNPLUGGED = 1,
	HOLD_DISABLED = 2, /* by a manager */
	HOLD_NO_CARRIER = 4, /* the part at the far end holds it down, or does not answer */
	HOLD_REBOOTING = 8,
	HOLD_FLAPPING = 16,
	HOLD_POWERED_OFF = 32,
	HOLD_NO_DRIVER = 64,
	HOLD_OFFLINE = 128, /* until a guest's driver polls */
};

/* Injected faults. */
struct link_filter {
	/* False takes the packet: drop it, or pass it or copies on, now or later, by link_resume(). */
	bool (*pass)(struct link_filter *filter, struct port *port, enum link_direction direction,
		     const struct packet *packet);
};

/*
 * Carries a cable whose far end is served by another daemon. The far node exists here too, as a
 * shadow that gets no packets; arriving ones enter by link_arrive().
 */
struct link_carrier {
	/* True takes the packet: its destination is stopped. It comes back by link_resume(). */
	bool (*divert)(struct link_carrier *carrier, const struct packet *packet);
	/* After false, the carrier calls egress_send_next() when credit has come. */
	bool (*has_credit)(struct link_carrier *carrier, const struct packet *packet);
	void (*carry)(struct link_carrier *carrier, const struct packet *packet);
	/* This end's holds changed, it retrained (LINK_POLL), or it is armed (LINK_NORMAL). */
	void (*signal)(struct link_carrier *carrier, enum link_request request);
};

struct link_end {
	struct port *peer; /* NULL without a cable */
	struct link_filter *filter;
	struct link_carrier *carrier;
	struct port_queues *queues; /* see egress.h */
	uint8_t holds;
	uint8_t kept_lmc;
	uint32_t kept_lid; /* what static routing gives an end port that has lost its own */
};

/* Plug a cable into two free ports, or take it out of both. */
void link_connect(struct port *a, struct port *b);
void link_disconnect(struct port *port);

/* The link is up when neither end holds it down. */
void link_hold(struct port *port, enum link_hold hold);
void link_release(struct port *port, enum link_hold hold);

/* The `link_request` of every port's operations. */
void link_request(struct port *port, enum link_request request);

/* A packet leaves a port, or enters one from its cable, and travels as far as it can. */
void link_transmit(struct port *port, const struct packet *packet);
void link_arrive(struct port *port, const struct packet *packet);
/* Continues from just after the port's filter. */
void link_resume(struct port *port, enum link_direction direction, const struct packet *packet);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* How the MAD layer asks a node's own agents, the SMA and the PMA, before any registered one. */
#pragma once

#include "mad/core/agent.h"

struct mad_query {
	struct port *port; /* the end port */
	struct port *arrival; /* the port it came in by; `port` if it came from this node */
	const struct mad_address *from;
	bool local; /* sent by this node to itself */
	/* The request, zero-filled up to mad_max_size(). A reply is written over it. */
	uint8_t *mad;
	/* The request's length; an Omni-Path reply sets its own, which is then rounded up to 8. */
	size_t length;
};

enum mad_verdict {
	MAD_PASS, /* untouched, for a registered agent: SMInfo, a trap, a response */
	MAD_REPLY,
	MAD_CONSUMED, /* no reply; a discard has been reported with port_drop() */
};

/* These see every MAD of their classes that has passed the P_Key and directed-route rules. */
enum mad_verdict sma_respond(struct mad_query *query);
enum mad_verdict pma_respond(struct mad_query *query);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A MAD as it passes between the MAD layer and whatever makes and reads packets. */
#pragma once

#include "mad/core/mad.h"
#include "mad/node/node.h"

struct mad_datagram {
	const uint8_t *data;
	size_t length;
	struct port *via; /* the port it came in by; on sending, a switch's directed exit or NULL */
	uint32_t slid;
	uint32_t dlid;
	uint32_t source_qpn;
	uint32_t destination_qpn;
	uint32_t qkey;
	uint16_t pkey;
	uint8_t sl;
	uint8_t sc;
	bool bypass;
	const struct global_route *global; /* or NULL */
};

/* Takes a datagram for QP0 or QP1 of an end port. Call it from deferred work only. */
void mad_receive(struct port *port, const struct mad_datagram *datagram);
/* The same from anywhere: it is copied, and taken later. */
void mad_receive_later(struct port *port, const struct mad_datagram *datagram);

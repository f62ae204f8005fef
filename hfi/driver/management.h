/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* MADs in packets: UD sends in 9B, and the management header in 16B. Switches use these too. */
#pragma once

#include "hfi/chip/packet.h"
#include "mad/core/datagram.h"

/* The payload stays in the datagram. */
void packet_from_mad(struct packet *packet, const struct mad_datagram *datagram);

/*
 * Reads a packet that came in by `via`, or drops it and gives false. `global` is room for a GRH.
 */
bool packet_to_mad(const struct packet *packet, struct port *via, struct mad_datagram *datagram,
		   struct global_route *global);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Counters that move without packets. */
#pragma once

#include "emu/model/fabric/link.h"

/* As port_move_counter(). What one end of a cable has sent, the other has received. */
static inline void link_move_counter(struct port *port, enum counter counter, __int128_t change)
{
	static const enum counter pairs[][2] = {
		{ COUNTER_xmit_data, COUNTER_rcv_data },
		{ COUNTER_xmit_packets, COUNTER_rcv_packets },
		{ COUNTER_multicast_xmit_packets, COUNTER_multicast_rcv_packets },
	};

	port_move_counter(port, counter, change);
	for (size_t i = 0; i < ARRAY_SIZE(pairs) && port->end->peer; i++)
		for (unsigned int side = 0; side < 2; side++)
			if (pairs[i][side] == counter)
				port_move_counter(port->end->peer, pairs[i][!side], change);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Counters that move at both ends of a cable. */
#pragma once

#include "emu/model/fabric/link.h"

/* `counters` are the port's own, or a simulation's for it. */
static inline void count_packet(struct port_counters *counters, const struct port *port,
				enum link_direction direction, const struct packet_label *label)
{
	uint8_t ingress = direction == LINK_OUT ? label->ingress : 0;
	uint8_t vl = port_vl_from(port, ingress, label->sc);
	bool multicast = lid_is_multicast(label->dlid);

	if (direction == LINK_OUT) {
		counters_add(counters, COUNTER_xmit_data, vl, label->wire_length);
		counters_add(counters, COUNTER_xmit_packets, vl, 1);
		counters->value[COUNTER_multicast_xmit_packets] += multicast;
	} else {
		counters_add(counters, COUNTER_rcv_data, vl, label->wire_length);
		counters_add(counters, COUNTER_rcv_packets, vl, 1);
		counters->value[COUNTER_multicast_rcv_packets] += multicast;
	}
}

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

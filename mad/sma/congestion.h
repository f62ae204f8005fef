/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a manager has set for congestion control, and the logs that it can read. */
#pragma once

#include "mad/node/port.h"

/* When a switch's port sets FECN. */
struct marking {
	uint8_t threshold; /* 0 for never, up to 15 for soonest */
	bool marks_as_victim;
	uint16_t least_bytes;
	uint16_t rate; /* packets between two marks */
};

/* What BECNs do to an SL's index into the adapter's congestion table. */
struct reaction {
	uint8_t increase;
	uint8_t least_index;
	uint8_t log_index; /* from which it is logged; 0 for never */
	uint16_t greatest_index;
	uint16_t timer; /* 1.024 us for each step back */
};

/* All that a manager has written, as on the wire. */
struct congestion_settings {
	uint8_t adapter[198];
	uint8_t whole_switch[76];
	uint8_t port[4];
	uint8_t table[31 * 128];
	uint16_t table_limit;
};

/* Returns false if the port has none. */
bool congestion_get_settings(const struct port *port, struct congestion_settings *settings);
/* The limit must lie within the table. */
void congestion_put_settings(struct port *port, const struct congestion_settings *settings);

struct marking congestion_marking(const struct port *port);
struct reaction congestion_reaction(const struct port *port, uint8_t sl);
/* The gap that an entry of the table puts after a packet, in the unit of `packet_time`. */
uint64_t congestion_delay(const struct port *port, uint16_t index, uint64_t packet_time);

void congestion_log_mark(struct port *port, uint32_t slid, uint32_t dlid, uint8_t sc);
void congestion_log_throttle(struct port *port, uint8_t sl, uint32_t remote_lid);

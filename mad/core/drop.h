/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* No silent drop: every discard has a named reason, a counter and a `softhfi:drop` event. */
#pragma once

#include "mad/node/port.h"

struct drop_reason {
	const char *name;
	enum counter counter; /* COUNTER_COUNT where hardware counts nothing */
	const char *meaning;
	uint8_t code; /* for the PMA's ErrorInfo; may be left out */
	enum tally tally; /* what an adapter's driver counts besides; likewise */
	uint8_t verdict; /* the status of `softhfi path`, for the rules of cables and switches */
};

/* Defines `drop_<name>` beside the code that discards, and lists it in `drop_reasons`. */
#define DROP_REASON(name, counter, ...)                                                   \
	const struct drop_reason drop_##name = { #name, COUNTER_##counter, __VA_ARGS__ }; \
	REGISTER(drop_reasons, drop_reason_row, name) = &drop_##name

typedef const struct drop_reason *drop_reason_row;

void port_drop_keyed(struct port *port, const struct drop_reason *reason, uint32_t slid,
		     uint32_t dlid, uint16_t pkey);

static inline void port_drop(struct port *port, const struct drop_reason *reason, uint32_t slid,
			     uint32_t dlid)
{
	port_drop_keyed(port, reason, slid, dlid, 0);
}

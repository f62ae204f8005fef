/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* No silent drop: every discard has a named reason, a counter and a `softhfi:drop` event. */
#pragma once

#include "mad/port.h"

struct drop_reason {
	const char *name;
	enum counter counter; /* COUNTER_COUNT where hardware counts nothing */
	const char *meaning;
};

/* Defines `drop_<name>` beside the code that discards, and lists it in `drop_reasons`. */
#define DROP_REASON(name, counter, meaning)                                           \
	const struct drop_reason drop_##name = { #name, COUNTER_##counter, meaning }; \
	REGISTER(drop_reasons, drop_reason_row, name) = &drop_##name

typedef const struct drop_reason *drop_reason_row;

void port_drop(struct port *port, const struct drop_reason *reason, uint32_t slid, uint32_t dlid);

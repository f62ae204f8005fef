/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Link widths and speeds. Each is a scale of steps, a set of steps is a bit mask, and each PortInfo
 * field of either dialect has its own codes for some of the steps.
 */
#pragma once

#include "mad/node/port.h"

#define WIDTHS_BELOW_4X 0x7

enum rate_field {
	OPA_WIDTH,
	IB_WIDTH,
	OPA_SPEED,
	IB_SPEED,
	IB_EXTENDED_SPEED,
	MELLANOX_SPEED, /* FDR10 */
	RATE_FIELDS
};

/* What the port brings to link training: what it can do, less what a manager has disabled. */
struct link_rate port_offer(const struct port *port);

unsigned int rate_supported(const struct port *port, enum rate_field field);
unsigned int rate_enabled(const struct port *port, enum rate_field field);
/* 0 while the link is down. A rate that the field cannot express is rounded. */
unsigned int rate_active(const struct port *port, enum rate_field field);
/* OPA_WIDTH as trained; rate_active() leaves out the lanes that have failed since. */
unsigned int rate_trained_width(const struct port *port);
/* Takes effect when the link next trains. False, and no change, if a code is not supported. */
bool rate_enable(struct port *port, enum rate_field field, unsigned int codes);

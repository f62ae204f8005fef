/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "mad/core/datagram.h"

/* The `send` of a switch's port operations. */
void switch_send_mad(struct port *port0, const struct mad_datagram *datagram);

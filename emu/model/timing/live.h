/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* --slowdown: the fabric's own wire, which carries real packets and follows the model's clock. */
#pragma once

#include "emu/model/timing/wire.h"

#define SLOWDOWN_MAX 100000

/* Sets `fabric->model.wire`. From then on, rates are divided and delays multiplied by `slowdown`. */
void live_start(struct fabric *fabric, uint32_t slowdown);
/* Packets on their way vanish. Must come before fabric_free(). */
void live_stop(struct fabric *fabric);

/* Takes a packet whose walk is about to cross a cable. It comes back by link_deliver(). */
void live_carry(struct wire *wire, const struct walk *walk, const struct packet *packet);
/* Acts on the FECN or BECN of a packet that has reached an adapter. True if that was all of it. */
bool live_heed_marks(struct wire *wire, struct port *port, const struct packet *packet);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The inside of emu/udp: trunk.c runs a session, cables.c and mirror.c make and take its records. */
#pragma once

#include "emu/model/udp/cables.h"

struct cable {
	struct link_carrier carrier;
	struct trunk *trunk;
	struct port *port; /* our end */
};

#define for_each_trunk(cables, trunk)                \
	for (struct trunk *trunk = (cables)->trunks; \
	     trunk < (cables)->trunks + (cables)->placement->part_count; trunk++)

void trunk_start(struct trunk *trunk, uint64_t session);
void trunk_stop(struct trunk *trunk);

/*
 * Starts a record about one of our ports, to fill and then commit. Gives NULL if the trunk is down
 * or, for a packet, full. Any other record that finds no room breaks the session.
 */
uint8_t *trunk_reserve(struct trunk *trunk, enum record_kind kind, const struct port *port);
void trunk_commit(struct trunk *trunk, uint8_t *record, size_t length);

enum record_result {
	RECORD_TAKEN,
	RECORD_SETTLE, /* taken; the work that it caused must run before the next */
	RECORD_CONGESTED, /* taken; the next must wait a while */
	RECORD_WRONG,
};

/* `port` is the shadow that the record is about. */
enum record_result cable_arrive(struct trunk *trunk, struct port *port, const uint8_t *record);
enum record_result mirror_record(struct trunk *trunk, struct port *port, const uint8_t *record);

void mirror_start(struct cables *cables);
void mirror_stop(struct cables *cables);
/* A session has begun, or ended. */
void mirror_greet(struct trunk *trunk);
void mirror_forget(struct trunk *trunk);
/* The `signal` of a crossing cable's carrier. */
void mirror_signal(struct link_carrier *carrier, enum link_request request);

/* Our end of the cable that joins a shadow's port to us, or NULL. */
static inline struct port *near_end(const struct port *shadow)
{
	struct port *peer = shadow->end->peer;

	return peer && peer->end->carrier ? peer : NULL;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* trunk.c runs a session; cables.c, mirror.c, stops.c and inquiry.c make and take its records. */
#pragma once

#include "emu/model/udp/cables.h"

#define SILENT_BEATS 15 /* counted, not timed, so that our own stall does not blame the peer */

struct cable {
	struct link_carrier carrier;
	struct trunk *trunk;
	struct port *port; /* our end */
	bool is_waiting;
	TAILQ_ENTRY(cable) waiting_link;
	struct stand_in *stand_ins; /* by destination, as are the stops */
	struct stop *stops;
};

static inline struct cable *cable_of(const struct port *port)
{
	return container_of(port->end->carrier, struct cable, carrier);
}

#define for_each_trunk(cables, trunk)                \
	for (struct trunk *trunk = (cables)->trunks; \
	     trunk < (cables)->trunks + (cables)->placement->part_count; trunk++)

void trunk_start(struct trunk *trunk, uint64_t session);
void trunk_stop(struct trunk *trunk);

bool trunk_has_credit(const struct trunk *trunk, const struct packet *packet);
/*
 * Starts a record about a port, to fill and then commit. Gives NULL if the trunk is down
 * or full, which breaks the session. For a packet that has credit it never does.
 */
uint8_t *trunk_reserve(struct trunk *trunk, enum record_kind kind, const struct port *port);
void trunk_commit(struct trunk *trunk, uint8_t *record, size_t length);

enum record_result {
	RECORD_TAKEN,
	RECORD_SETTLE, /* taken; the work that it caused must run before the next */
	RECORD_WRONG,
};

/* `port` is the shadow that the record is about. */
enum record_result cable_arrive(struct trunk *trunk, struct port *port, const uint8_t *record);
enum record_result mirror_record(struct trunk *trunk, struct port *port, const uint8_t *record);
enum record_result stops_hear(struct trunk *trunk, struct port *port, const uint8_t *record);
/* Here it may be any port. */
enum record_result inquiries_hear(struct trunk *trunk, struct port *port, const uint8_t *record);

/* The session has ended, and so do the paths that wait for this part. */
void inquiries_give_up(struct trunk *trunk);

/* Credit has come: the cables that wait for it send a packet each in turn. */
void cables_go_on(struct trunk *trunk);

/* Lets a packet in, and stops those who send to its destination if it finds no credit. */
void stops_arrive(struct cable *cable, struct packet *packet);
/* The `divert` of a crossing cable's carrier. */
bool stops_divert(struct link_carrier *carrier, const struct packet *packet);
/* At each heartbeat; when the link has gone down; and after that, when the session has ended. */
void stops_age(struct cable *cable);
void stops_discard(struct cable *cable);
void stops_forget(struct cable *cable);

void mirror_start(struct cables *cables);
void mirror_stop(struct cables *cables);
/* A session has begun, or ended. */
void mirror_greet(struct trunk *trunk);
void mirror_forget(struct trunk *trunk);
/* The `signal` of a crossing cable's carrier. */
void mirror_signal(struct link_carrier *carrier, enum link_request request);

/* A port that a record names, or NULL. No cable leads to port 0. */
static inline struct port *port_numbered(const struct fabric *fabric, size_t node,
					 unsigned int number)
{
	return node < fabric->node_count && number && number <= fabric->nodes[node]->port_count ?
		       &fabric->nodes[node]->ports[number] :
		       NULL;
}

/* Our end of the cable that joins a shadow's port to us, or NULL. */
static inline struct port *near_end(const struct port *shadow)
{
	struct port *peer = shadow->end->peer;

	return peer && peer->end->carrier ? peer : NULL;
}

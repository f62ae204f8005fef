/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The state of static routing, and the steps that routing.c puts together. */
#pragma once

#include "emu/model/routing/graph.h"
#include "emu/model/routing/routing.h"

struct router {
	struct fabric *fabric;
	struct graph graph;

	uint32_t top_lid;
	uint32_t lid_limit; /* the first that may not be given out */
	uint32_t next_extended_lid; /* 0 if the fabric has none */
	uint32_t sm_lid; /* for a port whose neighbour knows none */

	uint32_t *turns; /* by vertex: where its round of equal ports stands */
	uint32_t next_root; /* the switch whose LIDs are routed next */
	bool keeps_file_routes; /* the first round routes only the LIDs that the file lacks */
	uint32_t top_routed; /* every table has room for this LID */

	struct group *groups; /* by MLID, from LID_MULTICAST_BASE; NULL before the first join */

	struct port_listener listener;
	struct node_listener node_listener;
	struct work sweep;
	bool *has_trained; /* by node index: a link of its has come up since the last sweep */
	bool has_news; /* any of those */
	bool is_stale; /* the graph no longer fits the links */
	bool owes_round; /* no round has begun since the graph changed */
	struct port **managers; /* ports that hold issm */
	size_t manager_count;
};

/* Returns false if the LIDs run out. */
bool lids_assign_all(struct router *router, bool extended);
/* The same for a saved fabric: only ports that are up, and never had one, get a LID. */
bool lids_adopt(struct router *router);
/* Gives an end port that has none a LID, if there is one left. */
void lids_assign(struct router *router, struct port *port);
/* Takes a LID that an end port has, or had before it lost power, out of all tables. */
void lids_withdraw(struct router *router, struct port *port);

/* Takes a new picture of the links. */
void unicast_survey(struct router *router);
/* Routes the next switch's LIDs. Returns false at the end of a round through all switches. */
bool unicast_step(struct router *router);

void multicast_route_all(struct router *router);
void multicast_destroy(struct router *router);

static inline uint32_t port_mbps(const struct port *port)
{
	return port->active.lanes * port->active.lane_mbps;
}

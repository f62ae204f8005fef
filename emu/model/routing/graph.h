/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The switches and their Active links, packed so that thousands of searches are cheap. */
#pragma once

#include "emu/model/fabric/fabric.h"

#define GRAPH_UNREACHED UINT16_MAX

struct graph {
	uint32_t count;
	struct node **switches;
	struct switch_state **tables; /* theirs, which saves a cache miss for each route */
	uint32_t *vertex_of; /* by node index; meaningless for an adapter */

	/* The edges of vertex v are first_edge[v] up to first_edge[v + 1]. */
	uint32_t *first_edge;
	uint32_t *edge_target;
	uint8_t *edge_port;

	/* As of the last search. A vertex's ways are its ports that lead one hop nearer to the root. */
	uint16_t *distance;
	uint8_t *way_count; /* 0 for the root, and where there is no path */
	uint8_t *ways; /* from first_edge[v] */
	uint32_t *queue;
};

/* Takes a zeroed graph. It has no edges until a survey. */
void graph_init(struct graph *graph, const struct fabric *fabric);
void graph_destroy(struct graph *graph);
void graph_survey(struct graph *graph);
void graph_search(struct graph *graph, uint32_t root);

static inline const uint8_t *graph_ways(const struct graph *graph, uint32_t vertex)
{
	return &graph->ways[graph->first_edge[vertex]];
}

static inline uint32_t graph_vertex(const struct graph *graph, const struct node *sw)
{
	return graph->vertex_of[fabric_node_index(sw)];
}

/* The port at the other end, if the link carries data. */
static inline struct port *active_peer(const struct port *port)
{
	return port->number && port->state == PORT_ACTIVE ? port->end->peer : NULL;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The switches and their Active links, packed so that thousands of searches are cheap. */
#pragma once

#include "emu/model/fabric/fabric.h"

#define GRAPH_UNREACHED UINT16_MAX

struct graph {
	uint32_t count;
	struct node **switches;
	uint32_t *vertex_of; /* by node index; meaningless for an adapter */

	/* The edges of vertex v are first_edge[v] up to first_edge[v + 1]. */
	uint32_t *first_edge;
	uint32_t *edge_target;
	uint8_t *edge_port;

	uint16_t *distance; /* as of the last search */
	uint32_t *queue;
};

/* A switch, and its ports that lead one hop nearer to where the search began. */
struct visit {
	uint32_t vertex;
	unsigned int count;
	uint8_t ports[TOPO_MAX_PORTS];
};

void graph_build(struct graph *graph, const struct fabric *fabric);
void graph_destroy(struct graph *graph);

/* Visits every other switch that can reach `root`, nearest first. */
void graph_search(struct graph *graph, uint32_t root,
		  void (*see)(void *context, const struct visit *visit), void *context);

static inline uint32_t graph_vertex(const struct graph *graph, const struct node *sw)
{
	return graph->vertex_of[fabric_node_index(sw)];
}

/* The port at the other end, if the link carries data. */
static inline struct port *active_peer(const struct port *port)
{
	return port->number && port->state == PORT_ACTIVE ? port->end->peer : NULL;
}

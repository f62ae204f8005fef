/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/routing/graph.h"

void graph_init(struct graph *graph, const struct fabric *fabric)
{
	size_t count = fabric->switch_count, ports = 0;

	graph->switches = xcalloc(count, sizeof(*graph->switches));
	graph->tables = xcalloc(count, sizeof(*graph->tables));
	graph->vertex_of = xcalloc(fabric->node_count, sizeof(*graph->vertex_of));
	for (size_t i = 0; i < fabric->node_count; i++) {
		if (!node_is_switch(fabric->nodes[i]))
			continue;
		graph->vertex_of[i] = graph->count;
		graph->tables[graph->count] = fabric->nodes[i]->sw;
		graph->switches[graph->count++] = fabric->nodes[i];
		ports += fabric->nodes[i]->port_count;
	}
	graph->first_edge = xcalloc(count + 1, sizeof(*graph->first_edge));
	graph->edge_target = xcalloc(ports, sizeof(*graph->edge_target));
	graph->edge_port = xcalloc(ports, sizeof(*graph->edge_port));
	graph->distance = xcalloc(count, sizeof(*graph->distance));
	graph->way_count = xcalloc(count, sizeof(*graph->way_count));
	graph->ways = xcalloc(ports, sizeof(*graph->ways));
	graph->queue = xcalloc(count, sizeof(*graph->queue));
}

void graph_survey(struct graph *graph)
{
	for (uint32_t vertex = 0, edge = 0; vertex < graph->count; vertex++) {
		for_each_port(graph->switches[vertex], port) {
			const struct port *peer = active_peer(port);

			if (peer && node_is_switch(peer->node)) {
				graph->edge_target[edge] = graph_vertex(graph, peer->node);
				graph->edge_port[edge++] = port->number;
			}
		}
		graph->first_edge[vertex + 1] = edge;
	}
}

void graph_destroy(struct graph *graph)
{
	free(graph->switches);
	free(graph->tables);
	free(graph->vertex_of);
	free(graph->first_edge);
	free(graph->edge_target);
	free(graph->edge_port);
	free(graph->distance);
	free(graph->way_count);
	free(graph->ways);
	free(graph->queue);
}

void graph_search(struct graph *graph, uint32_t root)
{
	const uint32_t *first_edge = graph->first_edge, *targets = graph->edge_target;
	const uint8_t *ports = graph->edge_port;
	uint16_t *distance = memset(graph->distance, 0xff, graph->count * sizeof(*distance));
	uint8_t *way_count = memset(graph->way_count, 0, graph->count), *all_ways = graph->ways;
	uint32_t *queue = graph->queue, queued = 0;

	distance[root] = 0;
	queue[queued++] = root;
	for (uint32_t next = 0; next < queued; next++) {
		uint32_t vertex = queue[next], end = first_edge[vertex + 1];
		unsigned int here = distance[vertex], count = 0;
		uint8_t *ways = &all_ways[first_edge[vertex]];

		for (uint32_t edge = first_edge[vertex]; edge < end; edge++) {
			unsigned int there = distance[targets[edge]];

			if (there < here) {
				ways[count++] = ports[edge];
			} else if (there == GRAPH_UNREACHED) {
				distance[targets[edge]] = here + 1;
				queue[queued++] = targets[edge];
			}
		}
		way_count[vertex] = count;
	}
}

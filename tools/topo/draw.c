/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "tools/topo/draw.h"

#include <float.h>
#include <math.h>

#include "emu/common/topo/map.h"
#include "emu/common/topo/rate.h"
#include "tools/fault/units.h"
#include "trace/base/escape.h"
#include "trace/base/utf8.h"

/* Beyond these numbers of lines, labels would hide the picture, and dot would take minutes. */
#define MAX_LABELLED_EDGES 64
#define MAX_LABELLED_LOADS 24 /* their lines are thicker */
#define MAX_LAYERED_EDGES 3000
/* A level with more boxes than this reads better as a column. */
#define MAX_BOXES_IN_ROW 12
#define NO_LEVEL UINT32_MAX

static const char *const edge_styles[] = {
	[LINK_SICK] = "color=\"#e66100\", fontcolor=\"#e66100\"",
	[LINK_INACTIVE] = "color=\"#b58900\", fontcolor=\"#b58900\", style=dashed",
	[LINK_DOWN] = "color=\"#d00000\", fontcolor=\"#d00000\", style=dashed",
};

/* With flows, a link takes the first of these that its load reaches. */
static const struct load_band {
	double least;
	const char *colour, *legend;
} load_bands[] = {
	{ 0.85, "#d7191c", "85% and more" },
	{ 0.6, "#8e44ad", "from 60%" },
	{ 0.3, "#2c7bb6", "from 30%" },
	{ DBL_MIN, "#74b9d8", "under 30%" },
	{ 0, "#c0c0c0", "idle" },
};

/* A node, or the folded adapters of a switch, drawn under the index of the first of them. */
struct box {
	uint32_t drawn_as;
	uint32_t members, first_by_name, last_by_name;
	uint32_t level; /* 0 for adapters, 1 for leaves, and so on up */
};

/* One link, or all the healthy ones between two boxes. */
struct edge {
	struct topo_end upper, lower;
	uint32_t links;
	struct link_status status;
};

struct picture {
	FILE *out;
	const struct topology *topology;
	const struct link_status *status;
	struct box *boxes;
	struct edge *edges;
	uint32_t edge_count;
	uint64_t most_bytes;
	bool shows_load; /* instead of bytes */
};

/* Graphviz reads backslash escapes and HTML entities in any label. */
static void put_text(FILE *out, const char *text)
{
	while (*text) {
		size_t length = utf8_length(text);

		if (!length || !trace_printable_span(text, length))
			fputc('?', out);
		else if (*text == '&')
			fputs("&amp;", out);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else
			fwrite(text, 1, length, out);
		text += length ?: 1;
	}
}

static unsigned int adapters_on(const struct topology *topology, uint32_t node)
{
	unsigned int count = 0;

	for (int port = 1;
	     topology->nodes[node].is_switch && port <= topology->nodes[node].port_count; port++) {
		const struct topo_end *far = topology_peer(topology, node, port);

		count += far && !topology->nodes[far->node].is_switch;
	}
	return count;
}

/* A spine often has an adapter or two, for a manager or for storage, and is no leaf for that. */
static void find_levels(struct picture *picture)
{
	const struct topology *topology = picture->topology;
	uint32_t *queue = xcalloc(topology->node_count, sizeof(*queue)), queued = 0;
	unsigned int most = 1;

	for (uint32_t i = 0; i < topology->node_count; i++)
		most = MAX(most, adapters_on(topology, i));
	for (uint32_t i = 0; i < topology->node_count; i++) {
		bool is_leaf = 4 * adapters_on(topology, i) >= most;
		uint32_t level = is_leaf ? 1 : topology->nodes[i].is_switch ? NO_LEVEL : 0;

		picture->boxes[i] = (struct box){ i, 1, i, i, level };
		if (is_leaf)
			queue[queued++] = i;
	}
	for (uint32_t next = 0; next < queued; next++) {
		for (int port = 1; port <= topology->nodes[queue[next]].port_count; port++) {
			const struct topo_end *far = topology_peer(topology, queue[next], port);

			if (far && picture->boxes[far->node].level == NO_LEVEL) {
				picture->boxes[far->node].level =
					picture->boxes[queue[next]].level + 1;
				queue[queued++] = far->node;
			}
		}
	}
	free(queue);
}

/* The switch that all of an adapter's cables lead to, if they are all well; otherwise -1. */
static int sole_switch(const struct picture *picture, uint32_t adapter)
{
	const struct topology *topology = picture->topology;
	const struct topo_node *node = &topology->nodes[adapter];
	int found = -1;

	for (int port = 1; port <= node->port_count; port++) {
		const struct topo_end *far = topology_peer(topology, adapter, port);

		if (!far)
			continue;
		if (!topology->nodes[far->node].is_switch ||
		    (found >= 0 && found != (int)far->node) ||
		    picture->status[node->ports[port].link].health != LINK_WELL)
			return -1;
		found = far->node;
	}
	return found;
}

static void fold_into(struct picture *picture, uint32_t first, uint32_t adapter)
{
	const struct topology *topology = picture->topology;
	const char *name = topology_node_name(topology, adapter);
	struct box *box = &picture->boxes[first];

	picture->boxes[adapter].drawn_as = first;
	box->members++;
	if (strverscmp(name, topology_node_name(topology, box->first_by_name)) < 0)
		box->first_by_name = adapter;
	if (strverscmp(name, topology_node_name(topology, box->last_by_name)) > 0)
		box->last_by_name = adapter;
}

static void fold_hosts(struct picture *picture)
{
	struct topo_map *firsts = NULL;

	for (uint32_t i = 0; i < picture->topology->node_count; i++) {
		int sw = picture->topology->nodes[i].is_switch ? -1 : sole_switch(picture, i);
		int first = topo_map_get(firsts, &sw, sizeof(sw));

		if (first >= 0) {
			fold_into(picture, first, i);
		} else if (sw >= 0) {
			topo_map_put(&firsts, &sw, sizeof(sw), i);
		}
	}
	topo_map_free(firsts);
}

static void gather_edges(struct picture *picture)
{
	struct topo_map *bundles = NULL;

	for (uint32_t i = 0; i < picture->topology->link_count; i++) {
		const struct topo_end *ends = picture->topology->links[i].end;
		const struct box *a = &picture->boxes[ends[0].node],
				 *b = &picture->boxes[ends[1].node];
		bool flip =
			a->level == b->level ? ends[0].node > ends[1].node : a->level < b->level;
		uint32_t key[] = { (flip ? b : a)->drawn_as, (flip ? a : b)->drawn_as };
		bool is_well = picture->status[i].health == LINK_WELL;
		int index = is_well ? topo_map_get(bundles, key, sizeof(key)) : -1;

		if (index < 0) {
			index = picture->edge_count++;
			picture->edges[index] =
				(struct edge){ ends[flip], ends[!flip], 0, picture->status[i] };
			picture->edges[index].status.bytes = 0;
		}
		if (is_well)
			topo_map_put(&bundles, key, sizeof(key), index);
		picture->edges[index].links++;
		picture->edges[index].status.bytes += picture->status[i].bytes;
		picture->edges[index].status.load =
			MAX(picture->edges[index].status.load, picture->status[i].load);
		picture->shows_load |= picture->status[i].load > 0;
		picture->most_bytes = MAX(picture->most_bytes, picture->edges[index].status.bytes);
	}
	topo_map_free(bundles);
}

static bool is_flat(const struct picture *picture, const struct edge *edge)
{
	return picture->boxes[edge->upper.node].level == picture->boxes[edge->lower.node].level;
}

/* Levels suit a tree. Where most links between switches stay in one level, as in a torus, not. */
static bool is_mesh(const struct picture *picture)
{
	uint32_t flat = 0, all = 0;

	for (const struct edge *edge = picture->edges; edge < picture->edges + picture->edge_count;
	     edge++) {
		if (picture->boxes[edge->lower.node].level) {
			all++;
			flat += is_flat(picture, edge);
		}
	}
	return flat > 3 && 2 * flat > all;
}

static void put_layout(const struct picture *picture)
{
	uint32_t lowest = 0, edges = picture->edge_count;

	for (uint32_t i = 0; i < picture->topology->node_count; i++)
		lowest += picture->boxes[i].drawn_as == i && !picture->boxes[i].level;
	if (edges > MAX_LAYERED_EDGES)
		fputs("\tlayout=sfdp; overlap=scale;\n", picture->out);
	else if (is_mesh(picture))
		fputs("\tlayout=neato; overlap=scale; edge [len=2];\n", picture->out);
	else if (lowest > MAX_BOXES_IN_ROW)
		fprintf(picture->out,
			"\trankdir=LR; splines=line; nodesep=0.1; ranksep=%.1f; mclimit=0.2; nslimit=2;\n"
			"\tedge [tailport=e, headport=w];\n",
			edges > MAX_LABELLED_EDGES ? MIN(0.12 * lowest, 8) : 1);
	fprintf(picture->out,
		"\toutputorder=edgesfirst;\n"
		"\tnode [shape=box, style=filled, fontname=Helvetica, fontsize=11, height=0.3];\n"
		"\tedge [fontname=Helvetica, fontsize=9, color=\"#607080%s\"];\n",
		edges > MAX_LABELLED_EDGES ? "60" : "");
}

static void put_box(const struct picture *picture, uint32_t index)
{
	const struct topo_node *node = &picture->topology->nodes[index];
	const struct box *box = &picture->boxes[index];
	FILE *out = picture->out;

	fprintf(out, "\tn%u [label=\"", index);
	if (box->members > 1) {
		fprintf(out, "%u adapters: ", box->members);
		put_text(out, topology_node_name(picture->topology, box->first_by_name));
		fputs(" … ", out);
		put_text(out, topology_node_name(picture->topology, box->last_by_name));
		fputs("\", shape=box3d", out);
	} else {
		put_text(out, *node->description ? node->description :
						   topology_node_name(picture->topology, index));
		fprintf(out, "\", tooltip=\"0x%016jx\"", (uintmax_t)node->guid);
	}
	fprintf(out, ", fillcolor=\"%s\"];\n", node->is_switch ? "#cfe2f3" : "#f3f3f3");
}

static void put_edge_text(const struct picture *picture, const struct edge *edge)
{
	const struct topo_node *nodes = picture->topology->nodes;
	const struct topo_port *port = &nodes[edge->upper.node].ports[edge->upper.port];
	FILE *out = picture->out;

	if (edge->links > 1)
		fprintf(out, " %u links", edge->links);
	else if (nodes[edge->lower.node].is_switch)
		fprintf(out, " port %u to %u", edge->upper.port, edge->lower.port);
	else
		fprintf(out, " port %u", edge->upper.port);
	if (edge->links == 1 && (port->width != 4 || port->lane_mbps != TOPO_EDR))
		fprintf(out, ", %ux%s", port->width, topo_speed_name(port->lane_mbps));
	if (edge->status.note) {
		fputs(", ", out);
		put_text(out, edge->status.note);
	}
	if (picture->shows_load)
		fprintf(out, ", %s%.0f%%", edge->links > 1 && edge->status.load > 0 ? "up to " : "",
			100 * edge->status.load);
	else if (edge->status.bytes)
		fprintf(out, ", %sB", scaled(edge->status.bytes).text);
}

static const char *load_colour(double load)
{
	const struct load_band *band = load_bands;

	while (load < band->least)
		band++;
	return band->colour;
}

static void put_legend(FILE *out)
{
	fputs("\tfontname=Helvetica; fontsize=11; label=<Load of the busier direction:", out);
	for (size_t i = 0; i < ARRAY_SIZE(load_bands); i++)
		fprintf(out, "  <font color=\"%s\"><b>%s</b></font>", load_bands[i].colour,
			load_bands[i].legend);
	fputs(">;\n", out);
}

static void put_edge(const struct picture *picture, const struct edge *edge)
{
	bool is_well = edge->status.health == LINK_WELL;
	uint32_t most_labelled = picture->shows_load ? MAX_LABELLED_LOADS : MAX_LABELLED_EDGES;
	double load = picture->shows_load ? edge->status.load :
		      picture->most_bytes ? sqrt((double)edge->status.bytes / picture->most_bytes) :
					    0;
	FILE *out = picture->out;

	fprintf(out, "\tn%u -- n%u [%s=\"", picture->boxes[edge->upper.node].drawn_as,
		picture->boxes[edge->lower.node].drawn_as,
		picture->edge_count <= most_labelled ? "label" :
		is_well				     ? "tooltip" :
						       "xlabel");
	put_edge_text(picture, edge);
	fprintf(out, "\", penwidth=%.1f", MAX(1 + 4 * load, is_well ? 1 : 2.5));
	if (!is_well)
		fprintf(out, ", %s", edge_styles[edge->status.health]);
	else if (picture->shows_load)
		fprintf(out, ", color=\"%s\"", load_colour(load));
	else if (edge->status.bytes)
		fprintf(out, ", color=\"#1a7f37%02x\"", (int)(0x60 + 0x9f * load));
	fputs(is_flat(picture, edge) ? ", minlen=0];\n" : "];\n", out);
}

void draw_dot(FILE *out, const struct topology *topology, const struct link_status *status,
	      bool fold)
{
	struct picture picture = {
		.out = out,
		.topology = topology,
		.status = status,
		.boxes = xcalloc(topology->node_count, sizeof(struct box)),
		.edges = xcalloc(topology->link_count, sizeof(struct edge)),
	};

	find_levels(&picture);
	if (fold)
		fold_hosts(&picture);
	gather_edges(&picture);
	fputs("graph fabric {\n", out);
	put_layout(&picture);
	if (picture.shows_load)
		put_legend(out);
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (picture.boxes[i].drawn_as == i)
			put_box(&picture, i);
	for (uint32_t i = 0; i < picture.edge_count; i++)
		put_edge(&picture, &picture.edges[i]);
	fputs("}\n", out);
	free(picture.boxes);
	free(picture.edges);
}

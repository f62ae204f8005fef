/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The boxes and lines that stand for a topology, and where they go. */
#pragma once

#include "tools/topo/draw.h"

#define BOX_HEIGHT 22.0

/* In points, with y upwards. */
struct point {
	double x, y;
};

/* A node, or the folded adapters of a switch, drawn under the index of the first of them. */
struct box {
	uint32_t drawn_as;
	uint32_t members, first_by_name, last_by_name;
	uint32_t level; /* 0 for adapters, 1 for leaves, and so on up */
	char *text;
	double width;
	struct point centre;
	struct point inlet; /* where lines from above end, from the centre */
};

/* One link, or all the healthy ones between two boxes. Ends and status are the hottest one's. */
struct edge {
	struct topo_end upper, lower;
	uint32_t links;
	uint32_t parallel; /* how many earlier edges join the same boxes */
	struct link_status status;
	uint64_t total_bytes;
	struct point curve[4], label;
};

struct picture {
	const struct topology *topology;
	const struct link_status *status;
	struct box *boxes; /* by node */
	struct edge *edges;
	uint32_t edge_count;
	uint64_t most_bytes; /* on one link */
	bool shows_load; /* instead of bytes */
};

void picture_make(struct picture *picture, const struct topology *topology,
		  const struct link_status *status, bool fold);
void picture_destroy(struct picture *picture);

/* Lays it out in levels, each in order of name. Returns false for a mesh, which has none. */
bool picture_place(struct picture *picture);

/* From 0 to 1: the load, or the bytes against those of the hottest link. */
double picture_heat(const struct picture *picture, const struct link_status *status);

static inline struct box *box_at(const struct picture *picture, struct topo_end end)
{
	return &picture->boxes[picture->boxes[end.node].drawn_as];
}

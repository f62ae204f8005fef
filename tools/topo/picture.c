/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "tools/topo/picture.h"

#include "emu/common/topo/map.h"

#define NO_LEVEL UINT32_MAX
#define LETTER_WIDTH 6.6 /* enough for most text in Helvetica of 11 points */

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
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (picture->boxes[i].level == NO_LEVEL)
			picture->boxes[i].level = 1;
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

static void name_box(const struct topology *topology, struct box *box)
{
	const struct topo_node *node = &topology->nodes[box->drawn_as];

	if (box->members > 1)
		box->text = xasprintf("%u adapters: %s … %s", box->members,
				      topology_node_name(topology, box->first_by_name),
				      topology_node_name(topology, box->last_by_name));
	else
		box->text =
			xstrdup(*node->description ? node->description :
						     topology_node_name(topology, box->drawn_as));
	box->width = LETTER_WIDTH * (strlen(box->text) + 2);
}

double picture_heat(const struct picture *picture, const struct link_status *status)
{
	if (picture->shows_load)
		return status->load;
	return picture->most_bytes ? (double)status->bytes / picture->most_bytes : 0;
}

/* The edges between two boxes. */
struct pair {
	uint32_t upper, lower;
};

static struct edge *edge_for(struct picture *picture, struct pair pair, bool is_well,
			     struct topo_map **bundles, struct topo_map **counts)
{
	int index = is_well ? topo_map_get(*bundles, &pair, sizeof(pair)) : -1;

	if (index >= 0)
		return &picture->edges[index];
	if (is_well)
		topo_map_put(bundles, &pair, sizeof(pair), picture->edge_count);

	struct edge *edge = &picture->edges[picture->edge_count++];
	uint32_t key[] = { pair.upper, pair.lower, 0 };

	while (topo_map_get(*counts, key, sizeof(key)) >= 0)
		key[2]++;
	topo_map_put(counts, key, sizeof(key), 0);
	edge->parallel = key[2];
	return edge;
}

static void gather_edges(struct picture *picture)
{
	struct topo_map *bundles = NULL, *counts = NULL;

	for (uint32_t i = 0; i < picture->topology->link_count; i++) {
		const struct topo_end *ends = picture->topology->links[i].end;
		const struct link_status *status = &picture->status[i];
		const struct box *a = box_at(picture, ends[0]), *b = box_at(picture, ends[1]);
		bool flip = a->level == b->level ? a > b : a->level < b->level;
		struct pair pair = { (flip ? b : a)->drawn_as, (flip ? a : b)->drawn_as };
		struct edge *edge =
			edge_for(picture, pair, status->health == LINK_WELL, &bundles, &counts);

		if (!edge->links++ ||
		    picture_heat(picture, status) > picture_heat(picture, &edge->status)) {
			edge->upper = ends[flip];
			edge->lower = ends[!flip];
			edge->status = *status;
		}
		edge->total_bytes += status->bytes;
	}
	topo_map_free(bundles);
	topo_map_free(counts);
}

void picture_make(struct picture *picture, const struct topology *topology,
		  const struct link_status *status, bool fold)
{
	*picture = (struct picture){
		.topology = topology,
		.status = status,
		.boxes = xcalloc(topology->node_count, sizeof(struct box)),
		.edges = xcalloc(topology->link_count, sizeof(struct edge)),
	};
	for (uint32_t i = 0; i < topology->link_count; i++) {
		picture->shows_load |= status[i].load > 0;
		picture->most_bytes = MAX(picture->most_bytes, status[i].bytes);
	}
	find_levels(picture);
	if (fold)
		fold_hosts(picture);
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (picture->boxes[i].drawn_as == i)
			name_box(topology, &picture->boxes[i]);
	gather_edges(picture);
}

void picture_destroy(struct picture *picture)
{
	for (uint32_t i = 0; i < picture->topology->node_count; i++)
		free(picture->boxes[i].text);
	free(picture->boxes);
	free(picture->edges);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Multicast without a manager: a tree through the switches for each MLID. The MLID follows from the
 * MGID alone, so that all parts of a fabric agree on it, whoever joins first. MGIDs that hash alike
 * share one, as under opafm's MLIDShare, and the adapters tell them apart.
 */
#include <errno.h>

#include "emu/model/routing/router.h"

#define MLID_COUNT 4096
#define GROUP_MTU 4096

struct member {
	struct port *port;
	uint8_t mgid[GID_SIZE];
};

struct group {
	struct member *members; /* one for each join */
	size_t count;
};

struct tree {
	struct graph *graph;
	uint32_t index; /* into the multicast forwarding tables */
	uint8_t *to_root; /* by vertex: the port towards its plane's root, or 0 */
};

/* Returns whether the port is new to the tree. */
static bool add_port(const struct tree *tree, const struct port *port)
{
	uint64_t *mask = switch_reserve_mft(port->node->sw, tree->index + 1)[tree->index];
	bool is_new = !(mask[port->number / 64] & BIT(port->number % 64));

	/* A file or a manager may have left a limit. */
	if (port->node->sw->mft_top)
		port->node->sw->mft_top =
			MAX(port->node->sw->mft_top, LID_MULTICAST_BASE + tree->index);
	mask[port->number / 64] |= BIT(port->number % 64);
	return is_new;
}

/* Each plane's first switch is the root, so that the daemons of one fabric agree on the tree. */
static void span_planes(struct tree *tree)
{
	struct graph *graph = tree->graph;

	for (uint32_t root = 0; root < graph->count; root++) {
		if (tree->to_root[root] || graph->first_edge[root] == graph->first_edge[root + 1])
			continue;
		graph_search(graph, root);
		for (uint32_t vertex = root; vertex < graph->count; vertex++)
			if (graph->way_count[vertex])
				tree->to_root[vertex] = graph_ways(
					graph, vertex)[tree->index % graph->way_count[vertex]];
	}
}

static void add_branch(struct tree *tree, const struct port *leaf)
{
	uint32_t vertex = graph_vertex(tree->graph, leaf->node);

	add_port(tree, leaf);
	while (tree->to_root[vertex]) {
		const struct port *up =
			&tree->graph->switches[vertex]->ports[tree->to_root[vertex]];
		const struct port *down = active_peer(up);

		if (!down || !node_is_switch(down->node) || !add_port(tree, up))
			return;
		add_port(tree, down);
		vertex = graph_vertex(tree->graph, down->node);
	}
}

static void route_group(struct router *router, uint32_t index)
{
	const struct group *group = &router->groups[index];
	struct graph *graph = &router->graph;
	struct tree tree = { graph, index, xcalloc(graph->count, sizeof(*tree.to_root)) };

	for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
		struct switch_state *sw = graph->tables[vertex];

		if (index < sw->mft_size)
			memset(sw->mft[index], 0, sizeof(sw->mft[index]));
	}
	span_planes(&tree);
	for (size_t i = 0; i < group->count; i++) {
		const struct port *leaf = group->members[i].port->end->peer;

		if (leaf && node_is_switch(leaf->node))
			add_branch(&tree, leaf);
	}
	free(tree.to_root);
}

void multicast_route_all(struct router *router)
{
	for (uint32_t index = 0; router->groups && index < MLID_COUNT; index++)
		if (router->groups[index].count)
			route_group(router, index);
}

static uint32_t index_of(const uint8_t *mgid)
{
	uint64_t hash = gid_prefix(mgid);

	hash = random_next(&hash) ^ gid_interface_id(mgid);
	return random_next(&hash) % MLID_COUNT;
}

int routing_join(struct port *port, const uint8_t *mgid, struct static_path *path)
{
	struct router *router = fabric_of(port->node)->router;
	uint32_t index = index_of(mgid);

	if (!router || (path && router->manager_count))
		return -EOPNOTSUPP;
	if (path && !active_peer(port))
		return -EHOSTUNREACH;
	router->groups = router->groups ?: xcalloc(MLID_COUNT, sizeof(*router->groups));

	struct group *group = &router->groups[index];

	group->members = xreallocarray(group->members, group->count + 1, sizeof(*group->members));
	group->members[group->count].port = port;
	memcpy(group->members[group->count++].mgid, mgid, GID_SIZE);
	if (!router->manager_count)
		route_group(router, index);
	if (path)
		*path = (struct static_path){ LID_MULTICAST_BASE + index, port_mbps(port),
					      GROUP_MTU };
	return 0;
}

void routing_leave(struct port *port, const uint8_t *mgid)
{
	struct router *router = fabric_of(port->node)->router;
	uint32_t index = index_of(mgid);
	struct group *group = router && router->groups ? &router->groups[index] : NULL;

	for (size_t i = group ? group->count : 0; i--;) {
		struct member *member = &group->members[i];

		if (member->port == port && !memcmp(member->mgid, mgid, GID_SIZE)) {
			*member = group->members[--group->count];
			if (!router->manager_count)
				route_group(router, index);
			return;
		}
	}
}

void multicast_destroy(struct router *router)
{
	for (uint32_t index = 0; router->groups && index < MLID_COUNT; index++)
		free(router->groups[index].members);
	free(router->groups);
}

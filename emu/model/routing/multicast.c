/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Multicast groups without a manager: an MLID for each MGID, and a tree through the switches. */
#include <errno.h>

#include "emu/model/routing/router.h"

#define MAX_GROUPS 4096
#define GROUP_MTU 4096

struct group {
	uint8_t mgid[GID_SIZE];
	struct port **members; /* once for each join */
	size_t count;
};

struct tree {
	struct graph *graph;
	uint32_t index; /* into the multicast forwarding tables */
	uint8_t *to_root; /* by vertex: the port towards its plane's root, or 0 */
	bool *is_placed;
};

/* Returns whether the port is new to the tree. */
static bool add_port(const struct tree *tree, const struct port *port)
{
	uint64_t *mask = switch_reserve_mft(port->node->sw, tree->index + 1)[tree->index];
	bool is_new = !(mask[port->number / 64] & BIT(port->number % 64));

	mask[port->number / 64] |= BIT(port->number % 64);
	return is_new;
}

static void choose_parent(void *context, const struct visit *visit)
{
	struct tree *tree = context;

	tree->is_placed[visit->vertex] = true;
	tree->to_root[visit->vertex] = visit->ports[tree->index % visit->count];
}

/* Each plane's first switch is the root, so that the daemons of one fabric agree on the tree. */
static void span_planes(struct tree *tree)
{
	for (uint32_t vertex = 0; vertex < tree->graph->count; vertex++)
		if (!tree->is_placed[vertex])
			graph_search(tree->graph, vertex, choose_parent, tree);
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
	const struct group *group = router->groups[index];
	struct graph *graph = &router->graph;
	struct tree tree = { graph, index, xcalloc(graph->count, sizeof(*tree.to_root)),
			     xcalloc(graph->count, sizeof(*tree.is_placed)) };

	for (uint32_t vertex = 0; vertex < graph->count; vertex++) {
		struct switch_state *sw = graph->switches[vertex]->sw;

		if (index < sw->mft_size)
			memset(sw->mft[index], 0, sizeof(sw->mft[index]));
	}
	span_planes(&tree);
	for (size_t i = 0; i < group->count; i++) {
		const struct port *leaf = group->members[i]->end->peer;

		if (leaf && node_is_switch(leaf->node))
			add_branch(&tree, leaf);
	}
	free(tree.to_root);
	free(tree.is_placed);
}

void multicast_route_all(struct router *router)
{
	for (uint32_t index = 0; index < router->group_limit; index++)
		if (router->groups[index])
			route_group(router, index);
}

static int find_group(const struct router *router, const uint8_t *mgid)
{
	for (uint32_t index = 0; index < router->group_limit; index++)
		if (router->groups[index] && !memcmp(router->groups[index]->mgid, mgid, GID_SIZE))
			return index;
	return -1;
}

/* The MLID follows from the MGID, so that those daemons also agree on it, whoever joins first. */
static int create_group(struct router *router, const uint8_t *mgid)
{
	uint64_t hash = gid_prefix(mgid);

	hash = random_next(&hash) ^ gid_interface_id(mgid);

	uint32_t first = random_next(&hash) % MAX_GROUPS, index = first;

	router->groups = router->groups ?: xcalloc(MAX_GROUPS, sizeof(*router->groups));
	while (router->groups[index]) {
		index = (index + 1) % MAX_GROUPS;
		if (index == first)
			return -1;
	}
	router->groups[index] = xcalloc(1, sizeof(struct group));
	memcpy(router->groups[index]->mgid, mgid, GID_SIZE);
	router->group_limit = MAX(router->group_limit, index + 1);
	return index;
}

static void free_group(struct router *router, uint32_t index)
{
	if (router->groups[index])
		free(router->groups[index]->members);
	free(router->groups[index]);
	router->groups[index] = NULL;
}

int multicast_join(struct fabric_directory *directory, struct port *port, const uint8_t *mgid,
		   struct static_path *path)
{
	struct router *router = router_of(directory);
	int index = find_group(router, mgid);

	if (router->manager_count)
		return -EOPNOTSUPP;
	if (!active_peer(port))
		return -EHOSTUNREACH;
	if (index < 0)
		index = create_group(router, mgid);
	if (index < 0)
		return -ENOSPC;

	struct group *group = router->groups[index];

	group->members = xreallocarray(group->members, group->count + 1, sizeof(*group->members));
	group->members[group->count++] = port;
	route_group(router, index);
	*path = (struct static_path){
		.dlid = LID_MULTICAST_BASE + index,
		.mbps = port_mbps(port),
		.mtu = GROUP_MTU,
	};
	return 0;
}

void multicast_leave(struct fabric_directory *directory, struct port *port, const uint8_t *mgid)
{
	struct router *router = router_of(directory);
	int index = find_group(router, mgid);

	if (index < 0)
		return;

	struct group *group = router->groups[index];

	for (size_t i = group->count; i--;) {
		if (group->members[i] == port) {
			group->members[i] = group->members[--group->count];
			break;
		}
	}
	if (!router->manager_count)
		route_group(router, index);
	if (!group->count)
		free_group(router, index);
}

void multicast_destroy(struct router *router)
{
	for (uint32_t index = 0; index < router->group_limit; index++)
		free_group(router, index);
	free(router->groups);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Questions to a finished topology. */
#include <ctype.h>

#include "emu/common/topo/builder.h"

/* Sets *error, where the caller wants one. */
#define EXPLAIN(error, ...)                                \
	do {                                               \
		if (error)                                 \
			*(error) = xasprintf(__VA_ARGS__); \
	} while (0)

void topology_free(struct topology *topology)
{
	if (!topology)
		return;

	struct topo_index *index = topology->index;

	for (uint32_t i = 0; i < topology->node_count; i++) {
		struct topo_node *node = &topology->nodes[i];

		for (int port = 0; node->ports && port <= node->port_count; port++)
			free(node->ports[port].cable_info);
		free(node->ports);
		if (index->node_names)
			free(index->node_names[i]);
	}
	for (uint32_t i = 0; i < topology->host_count; i++) {
		free(topology->hosts[i].name);
		free(topology->hosts[i].adapters);
	}
	topo_map_free(index->node_guids);
	topo_map_free(index->port_guids);
	topo_map_free(index->host_names);
	topo_map_free(index->descriptions);
	topo_map_free(index->fixed_names);
	free(index->node_names);
	free(index);
	free(topology->nodes);
	free(topology->links);
	free(topology->hosts);
	free(topology);
}

int topology_find_guid(const struct topology *topology, uint64_t guid)
{
	int node = topo_map_get_guid(topology->index->node_guids, guid);

	return node >= 0 ? node : topo_map_get_guid(topology->index->port_guids, guid);
}

/* Takes a GUID as the tools print it: with or without 0x, or in sysfs's groups of four. */
static int find_guid_text(const struct topology *topology, const char *text)
{
	char digits[17];
	size_t count = 0;

	if (!strncasecmp(text, "0x", 2))
		text += 2;
	for (; *text; text++) {
		if (*text == ':')
			continue;
		if (!isxdigit((unsigned char)*text) || count == sizeof(digits) - 1)
			return -1;
		digits[count++] = *text;
	}
	digits[count] = '\0';
	return topology_find_guid(topology, strtoull(digits, NULL, 16));
}

int topology_find_node(const struct topology *topology, const char *name, char **error)
{
	int host = topo_map_get_name(topology->index->host_names, name);
	int fixed = topo_map_get_name(topology->index->fixed_names, name);
	int by_guid = find_guid_text(topology, name);

	/* Written with 0x, a GUID comes first, so that every node has a name that is its alone. */
	if (by_guid >= 0 && !strncasecmp(name, "0x", 2))
		return by_guid;
	if (host >= 0)
		return topology->hosts[host].adapters[0];
	if (fixed >= 0)
		return fixed;

	int described = topo_map_get_name(topology->index->descriptions, name);
	int node = described >= 0 ? described : by_guid;

	if (node >= 0)
		return node;
	if (described == TOPO_AMBIGUOUS)
		EXPLAIN(error, "several nodes are described as \"%s\": name one by its GUID", name);
	else
		EXPLAIN(error, "no node is called \"%s\": 'softhfi show nodes' lists them", name);
	return -1;
}

int topology_find_host(const struct topology *topology, const char *name, char **error)
{
	int node = topology_find_node(topology, name, error);

	if (node < 0)
		return -1;
	if (topology->nodes[node].is_switch) {
		EXPLAIN(error, "\"%s\" is a switch, not a host", name);
		return -1;
	}
	return topology->nodes[node].host;
}

static bool find_sole_port(const struct topology *topology, const char *name, struct topo_end *end,
			   char **error)
{
	int index = topology_find_node(topology, name, error);

	if (index < 0)
		return false;

	const struct topo_node *node = &topology->nodes[index];

	if (node->is_switch) {
		EXPLAIN(error, "\"%s\" is a switch: name one of its ports, as in %s/1", name, name);
		return false;
	}
	*end = (struct topo_end){ index, 1 };
	for (int port = node->port_count; port >= 1; port--)
		if (node->ports[port].link != TOPO_NO_LINK)
			end->port = port;
	return true;
}

bool topology_find_port(const struct topology *topology, const char *name, struct topo_end *end,
			char **error)
{
	const char *slash = strrchr(name, '/');

	/* Descriptions have slashes too: "MF0;ib5:SX6036/U1". */
	if (!slash || !slash[1] || slash[1 + strspn(slash + 1, "0123456789")] ||
	    topology_find_node(topology, name, NULL) >= 0)
		return find_sole_port(topology, name, end, error);

	char *node_name = must_have(strndup(name, slash - name));
	int index = topology_find_node(topology, node_name, error);
	unsigned long port = strtoul(slash + 1, NULL, 10);

	free(node_name);
	if (index < 0)
		return false;

	const struct topo_node *node = &topology->nodes[index];

	if (port > node->port_count || (!port && !node->is_switch)) {
		EXPLAIN(error, "%s has no port %s: its ports are 1 to %u",
			topology_node_name(topology, index), slash + 1, node->port_count);
		return false;
	}
	*end = (struct topo_end){ index, port };
	return true;
}

const char *topology_node_name(const struct topology *topology, uint32_t node)
{
	return topology->index->node_names[node];
}

const struct topo_end *topology_peer(const struct topology *topology, uint32_t node, uint8_t port)
{
	uint32_t link = topology->nodes[node].ports[port].link;

	if (link == TOPO_NO_LINK)
		return NULL;

	const struct topo_end *ends = topology->links[link].end;

	return &ends[ends[0].node == node && ends[0].port == port];
}

static uint32_t find_root(uint32_t *parents, uint32_t node)
{
	while (parents[node] != node)
		node = parents[node] = parents[parents[node]];
	return node;
}

uint32_t topology_plane_count(const struct topology *topology)
{
	uint32_t *parents = xcalloc(topology->node_count, sizeof(*parents));
	uint32_t planes = topology->node_count;

	for (uint32_t i = 0; i < topology->node_count; i++)
		parents[i] = i;
	for (uint32_t i = 0; i < topology->link_count; i++) {
		uint32_t a = find_root(parents, topology->links[i].end[0].node);
		uint32_t b = find_root(parents, topology->links[i].end[1].node);

		planes -= a != b;
		parents[a] = b;
	}
	free(parents);
	return planes;
}

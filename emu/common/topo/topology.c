/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Questions to a finished topology. */
#include <ctype.h>

#include "emu/common/topo/saved/format.h"

/* A shorter name is more likely a slip than a part. */
#define MIN_PART_LENGTH 3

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

	saved_free(topology);
	for (uint32_t i = 0; i < topology->node_count; i++) {
		struct topo_node *node = &topology->nodes[i];

		for (int port = 0; node->ports && port <= node->port_count; port++) {
			free(node->ports[port].cable_info);
			free(node->ports[port].state);
		}
		free(node->ports);
		free(node->name);
		switch_state_free(node->tables);
	}
	topo_forget_hosts(topology);
	for (size_t i = 0; i < topology->warning_count; i++)
		free(topology->warnings[i].text);
	free(topology->warnings);
	topo_map_free(index->node_guids);
	topo_map_free(index->port_guids);
	topo_map_free(index->fixed_names);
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

/* Takes a GUID as the tools print it: bare, after 0x, S-, H- or R-, or in groups of four. */
static int find_guid_text(const struct topology *topology, const char *text)
{
	char digits[17];
	size_t count = 0;

	if (!strncasecmp(text, "0x", 2) ||
	    (strlen(text) == 2 + 16 && text[1] == '-' && strchr("SHRshr", *text)))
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

int topology_find_exactly(const struct topology *topology, const char *name)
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

	return described < 0 && by_guid >= 0 ? by_guid : described;
}

static bool splits_number(const char *text, const char *cut)
{
	return cut > text && isdigit((unsigned char)cut[-1]) && isdigit((unsigned char)*cut);
}

/* "leaf1" is no part of "leaf12". */
static bool has_part(const char *text, const char *part)
{
	for (const char *at = text; at && (at = strcasestr(at, part)); at++)
		if (!splits_number(text, at) && !splits_number(text, at + strlen(part)))
			return true;
	return false;
}

/* The slash of "NODE/PORT", or NULL. Descriptions have slashes too: "MF0;ib5:SX6036/U1". */
static const char *slash_before_port(const char *name)
{
	const char *slash = strrchr(name, '/');

	return slash && slash[1] && !slash[1 + strspn(slash + 1, "0123456789")] ? slash : NULL;
}

/* Finds two switches at most. */
static int find_by_part(const struct topology *topology, const char *part, int found[2])
{
	int count = 0;

	if (strlen(part) < MIN_PART_LENGTH || slash_before_port(part))
		return 0;
	for (uint32_t i = 0; i < topology->node_count && count < 2; i++) {
		const struct topo_node *node = &topology->nodes[i];

		if (node->is_switch && !node->is_removed &&
		    (has_part(node->description, part) || has_part(node->name, part)))
			found[count++] = i;
	}
	return count;
}

int topology_find_node(const struct topology *topology, const char *name, char **error)
{
	int node = topology_find_exactly(topology, name), found[2];
	int parts = node == -1 ? find_by_part(topology, name, found) : 0;

	if (node >= 0 || parts == 1)
		return parts ? found[0] : node;
	if (node == TOPO_AMBIGUOUS)
		EXPLAIN(error, "several nodes are described as \"%s\": name one by its GUID", name);
	else if (parts)
		EXPLAIN(error,
			"no node is called \"%s\", and it is part of several names, such as \"%s\" and \"%s\"",
			name, topology_node_name(topology, found[0]),
			topology_node_name(topology, found[1]));
	else
		EXPLAIN(error, "no node is called \"%s\": 'softhfi show nodes' lists them", name);
	return -1;
}

const char *topo_type_name(const struct topo_node *node)
{
	static const char *const names[] = { [TOPO_PLAIN] = "adapter",
					     [TOPO_AGGREGATION_NODE] = "aggregation node",
					     [TOPO_ROUTER] = "router" };

	return node->is_switch ? "switch" : names[node->role];
}

int topology_find_host(const struct topology *topology, const char *name, char **error)
{
	int node = topology_find_node(topology, name, error);

	if (node < 0)
		return -1;

	const char *type = topo_type_name(&topology->nodes[node]);

	if (!topo_is_of_host(&topology->nodes[node])) {
		EXPLAIN(error, "\"%s\" is %s %s, not a host", name, *type == 'a' ? "an" : "a",
			type);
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
	const char *slash = slash_before_port(name);

	if (!slash || topology_find_exactly(topology, name) >= 0)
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

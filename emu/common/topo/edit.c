// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/topo/edit.h"

#include <ctype.h>

#include "emu/common/topo/builder.h"

#define NOBODY (-1)
#define ADAPTER_SUFFIX " hfi1_0"
#define MAX_NAME_LENGTH (TOPO_DESCRIPTION_SIZE - (int)strlen(ADAPTER_SUFFIX))

static void index_guids(struct topology *topology, const struct topo_node *node, int owner)
{
	topo_map_put_guid(&topology->index->node_guids, node->guid, owner);
	for (int number = !node->is_switch; number <= node->port_count; number++)
		topo_map_put_guid(&topology->index->port_guids, node->ports[number].guid, owner);
}

void topology_fix_name(struct topology *topology, uint32_t node, const char *name)
{
	topo_map_put_name(&topology->index->fixed_names, name, node);
}

bool topology_has_fixed_name(const struct topology *topology, uint32_t node)
{
	return topo_map_get_name(topology->index->fixed_names,
				 topology_node_name(topology, node)) == (int)node;
}

static void keep_name(struct topology *topology, uint32_t node)
{
	topology_fix_name(topology, node, topology_node_name(topology, node));
}

static void index_description(struct topology *topology, uint32_t node)
{
	const char *description = topology->nodes[node].description;
	int other = topo_map_get_name(topology->index->descriptions, description);

	if (other >= 0)
		keep_name(topology, other);
	topo_map_put_name(&topology->index->descriptions, description,
			  other == NOBODY ? (int)node : TOPO_AMBIGUOUS);
}

static void forget_description(struct topology *topology, uint32_t node)
{
	char *description = topology->nodes[node].description;
	bool is_shared =
		topo_map_get_name(topology->index->descriptions, description) == TOPO_AMBIGUOUS;

	topo_map_put_name(&topology->index->descriptions, description, NOBODY);
	for (uint32_t i = 0; is_shared && i < topology->node_count; i++)
		if (i != node && !topology->nodes[i].is_removed &&
		    !strcmp(topology->nodes[i].description, description))
			index_description(topology, i);
	memset(description, 0, TOPO_DESCRIPTION_SIZE);
}

char *topology_set_description(struct topology *topology, uint32_t node, const char *description)
{
	size_t length = strlen(description);

	if (length > TOPO_DESCRIPTION_SIZE)
		return xasprintf("a description of %zu bytes is longer than the %d that fit",
				 length, TOPO_DESCRIPTION_SIZE);
	keep_name(topology, node);
	forget_description(topology, node);
	memcpy(topology->nodes[node].description, description, length + 1);
	index_description(topology, node);
	return NULL;
}

static uint64_t port_guid(const struct topo_node *node, uint64_t guid, int number)
{
	return guid + (node->is_switch ? 0 : (uint64_t)(number - 1) << TOPO_PORT_GUID_SHIFT);
}

/* Another node that has one of the GUIDs that this one would get, or NOBODY. */
static int rival(const struct topology *topology, const struct topo_node *node, uint64_t guid)
{
	for (int number = 1; number <= node->port_count; number++) {
		int owner = topology_find_guid(topology, port_guid(node, guid, number));

		if (owner >= 0 && &topology->nodes[owner] != node)
			return owner;
	}
	return NOBODY;
}

static void give_guid(struct topology *topology, uint32_t index, uint64_t guid)
{
	struct topo_node *node = &topology->nodes[index];

	if (node->system_guid == node->guid)
		node->system_guid = guid;
	node->guid = guid;
	for (int number = !node->is_switch; number <= node->port_count; number++)
		node->ports[number].guid = port_guid(node, guid, number);
	index_guids(topology, node, index);
}

char *topology_set_guid(struct topology *topology, uint32_t node, uint64_t guid)
{
	int owner = rival(topology, &topology->nodes[node], guid);

	if (!guid)
		return xstrdup("a GUID cannot be 0");
	if (owner >= 0)
		return xasprintf("%s has that GUID already", topology_node_name(topology, owner));
	keep_name(topology, node);
	index_guids(topology, &topology->nodes[node], NOBODY);
	give_guid(topology, node, guid);
	return NULL;
}

static bool is_plain_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && (at == name || !strchr("._-", *at)))
			return false;
	return *name && strlen(name) <= MAX_NAME_LENGTH && strncasecmp(name, "0x", 2) != 0;
}

static char *check_newcomer(const struct topology *topology, bool is_switch, const char *name,
			    unsigned long port_count)
{
	const struct topo_index *index = topology->index;
	unsigned int max_ports = is_switch ? TOPO_MAX_PORTS : TOPO_MAX_ADAPTER_PORTS;

	if (!is_plain_name(name))
		return xasprintf(
			"a name has up to %d letters, digits, '.', '_' and '-', and starts "
			"with a letter or digit but not with 0x; '%s' is none",
			MAX_NAME_LENGTH, name);
	if (topo_map_get_name(index->host_names, name) != NOBODY ||
	    topo_map_get_name(index->fixed_names, name) != NOBODY ||
	    topo_map_get_name(index->descriptions, name) != NOBODY)
		return xasprintf("a node is called \"%s\" already", name);
	if (!port_count || port_count > max_ports)
		return xasprintf("%s has 1 to %u ports, not %lu",
				 is_switch ? "a switch" : "an adapter", max_ports, port_count);
	if (topology->node_count == TOPO_MAX_NODES)
		return xasprintf("the fabric has had %d nodes, which is the limit", TOPO_MAX_NODES);
	return NULL;
}

/* A node as a generator would make it, without its GUIDs. The caller owns its ports. */
static struct topo_node plain_node(bool is_switch, const char *name, unsigned long port_count)
{
	char *description = xasprintf("%s%s", name, is_switch ? "" : ADAPTER_SUFFIX), *error;
	struct topo_builder builder;

	topo_begin(&builder, name);
	topo_add_node(&builder, is_switch, port_count, description);

	struct topo_node node = *topo_node(&builder, 0);
	size_t size = (port_count + 1) * sizeof(*node.ports);

	node.ports = memcpy(xmalloc(size), node.ports, size);
	topology_free(topo_finish(&builder, &error));
	free(description);
	return node;
}

int topology_add_node(struct topology *topology, bool is_switch, const char *name,
		      unsigned long port_count, char **error)
{
	struct topo_index *index = topology->index;
	uint32_t node = topology->node_count;
	/* Counting from the index keeps it from getting the GUID of a node that was removed. */
	uint64_t guid = (is_switch ? TOPO_FIRST_SWITCH_GUID : TOPO_FIRST_ADAPTER_GUID) + node;

	*error = check_newcomer(topology, is_switch, name, port_count);
	if (*error)
		return -1;
	APPEND(topology->nodes, topology->node_count, plain_node(is_switch, name, port_count));
	index->node_names = xreallocarray(index->node_names, node + 1, sizeof(char *));
	index->node_names[node] = xstrdup(name);
	while (rival(topology, &topology->nodes[node], guid) != NOBODY)
		guid++;
	give_guid(topology, node, guid);
	index_description(topology, node);
	if (!is_switch)
		topo_join_host(topology, node, topo_add_host(topology, name));
	return node;
}

void topology_remove_node(struct topology *topology, uint32_t index)
{
	struct topo_node *node = &topology->nodes[index];

	node->is_removed = true;
	index_guids(topology, node, NOBODY);
	forget_description(topology, index);
	if (topology_has_fixed_name(topology, index))
		topo_map_put_name(&topology->index->fixed_names,
				  topology_node_name(topology, index), NOBODY);
	if (node->role != TOPO_PLAIN)
		topo_map_put_name(&topology->index->descriptions,
				  topology_node_name(topology, index), NOBODY);
	if (node->name)
		topo_map_put_name(&topology->index->descriptions, node->name, NOBODY);
	if (topo_is_of_host(node))
		topo_map_put_name(&topology->index->host_names, topology->hosts[node->host].name,
				  NOBODY);
}

void topology_number_last_hosts(struct topology *topology, const uint32_t *numbers, size_t count)
{
	struct topo_host *old = topology->hosts, *first = old;
	struct topo_host *last = old + topology->host_count - count;

	if (!count)
		return;
	topology->hosts = NULL;
	topology->host_count = 0;
	for (uint32_t number = 0, total = last - old + count, moved = 0; number < total; number++) {
		struct topo_host host =
			moved < count && numbers[moved] == number ? last[moved++] : *first++;

		APPEND(topology->hosts, topology->host_count, host);
		for (uint32_t unit = 0; unit < host.adapter_count; unit++)
			topology->nodes[host.adapters[unit]].host = number;
		if (topology_has_host(topology, number))
			topo_map_put_name(&topology->index->host_names, host.name, number);
	}
	free(old);
}

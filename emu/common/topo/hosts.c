/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which adapters share a host, going by their descriptions, and what each node is called. */
#include <inttypes.h>

#include "emu/common/topo/builder.h"

/* More adapters than any machine holds: the word they share is not a host name. */
#define MAX_ADAPTERS_IN_HOST 32

static const char *const factory_descriptions[] = {
	"Mellanox Technologies",
	"InfiniBand HCA",
	"Host Fabric Interface Adapter",
};

/* The adapters whose descriptions begin with one word. */
struct family {
	uint32_t size;
	bool is_absurd;
	int host;
};

static size_t first_word_length(const struct topo_node *node)
{
	return strcspn(node->description, " \t");
}

static void index_descriptions(struct topology *topology)
{
	struct topo_map **map = &topology->index->descriptions;

	for (uint32_t i = 0; i < topology->node_count; i++) {
		const char *description = topology->nodes[i].description;
		bool seen = topo_map_get_name(*map, description) != -1;

		topo_map_put_name(map, description, seen ? TOPO_AMBIGUOUS : (int)i);
	}
}

static bool is_ambiguous(const struct topology *topology, const struct topo_node *node)
{
	return topo_map_get_name(topology->index->descriptions, node->description) ==
	       TOPO_AMBIGUOUS;
}

/* A host gives each of its adapters a description of its own. */
static bool names_no_host(const struct topology *topology, const struct topo_node *adapter)
{
	for (size_t i = 0; i < ARRAY_SIZE(factory_descriptions); i++)
		if (strcasestr(adapter->description, factory_descriptions[i]))
			return true;
	return !first_word_length(adapter) || is_ambiguous(topology, adapter);
}

/* A family lives at the index of its first member. Each adapter's `host` is left pointing there. */
static struct family *gather_families(struct topology *topology)
{
	struct family *families = xcalloc(topology->node_count, sizeof(*families));
	struct topo_map *words = NULL;

	for (uint32_t i = 0; i < topology->node_count; i++) {
		struct topo_node *node = &topology->nodes[i];

		if (node->is_switch)
			continue;

		int first = topo_map_get(words, node->description, first_word_length(node));

		if (first < 0) {
			first = i;
			families[first].host = -1;
			topo_map_put(&words, node->description, first_word_length(node), first);
		}
		node->host = first;
		if (++families[first].size > MAX_ADAPTERS_IN_HOST || names_no_host(topology, node))
			families[first].is_absurd = true;
	}
	topo_map_free(words);
	return families;
}

static int add_host(struct topology *topology, char *name, uint32_t capacity)
{
	uint32_t index = topology->host_count++;

	while (topo_map_get_name(topology->index->host_names, name) >= 0) {
		char *longer = xasprintf("%s-", name);

		free(name);
		name = longer;
	}
	topology->hosts = topo_grow(topology->hosts, index, sizeof(*topology->hosts));
	topology->hosts[index] = (struct topo_host){
		.name = name,
		.adapters = xcalloc(capacity, sizeof(uint32_t)),
	};
	topo_map_put_name(&topology->index->host_names, name, index);
	return index;
}

static int host_for(struct topology *topology, const struct topo_node *adapter,
		    struct family *family)
{
	if (family->is_absurd)
		return add_host(topology, xasprintf("host-%016" PRIx64, adapter->guid), 1);
	if (family->host < 0)
		family->host = add_host(
			topology,
			must_have(strndup(adapter->description, first_word_length(adapter))),
			family->size);
	return family->host;
}

static int by_description(const void *a, const void *b, void *context)
{
	const struct topo_node *nodes = context;

	return strverscmp(nodes[*(const uint32_t *)a].description,
			  nodes[*(const uint32_t *)b].description);
}

/* "node hfi1_1" is unit 1 even where the file lists it before "node hfi1_0". */
static void number_units(struct topology *topology, const struct topo_host *host)
{
	qsort_r(host->adapters, host->adapter_count, sizeof(*host->adapters), by_description,
		topology->nodes);
	for (uint32_t unit = 0; unit < host->adapter_count; unit++)
		topology->nodes[host->adapters[unit]].unit = unit;
}

static char *shortest_name(const struct topology *topology, uint32_t index)
{
	const struct topo_node *node = &topology->nodes[index];
	const char *names[] = { node->is_switch ? "" : topology->hosts[node->host].name,
				node->description };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (*names[i] && topology_find_node(topology, names[i], NULL) == (int)index)
			return xstrdup(names[i]);
	return xasprintf("0x%016" PRIx64, node->guid);
}

void topo_find_hosts(struct topology *topology)
{
	index_descriptions(topology);

	struct family *families = gather_families(topology);

	for (uint32_t i = 0; i < topology->node_count; i++) {
		struct topo_node *node = &topology->nodes[i];

		if (node->is_switch)
			continue;
		node->host = host_for(topology, node, &families[node->host]);

		struct topo_host *host = &topology->hosts[node->host];

		host->adapters[host->adapter_count++] = i;
	}
	free(families);
	for (uint32_t i = 0; i < topology->host_count; i++)
		number_units(topology, &topology->hosts[i]);

	topology->index->node_names = xcalloc(topology->node_count, sizeof(char *));
	for (uint32_t i = 0; i < topology->node_count; i++)
		topology->index->node_names[i] = shortest_name(topology, i);
}

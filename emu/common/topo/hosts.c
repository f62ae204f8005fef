/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which adapters share a host, going by their descriptions, and what each node is called. */
#include <inttypes.h>

#include "emu/common/topo/builder.h"
#include "mad/node/node.h"

/* The adapter that a Quantum switch has inside, for SHARP. */
#define DEVICE_AGGREGATION_NODE 0xcf09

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

/* A node name map takes the description's place in all naming. */
static const char *label_of(const struct topo_node *node)
{
	return node->name ?: node->description;
}

static size_t first_word_length(const struct topo_node *node)
{
	return strcspn(label_of(node), " \t");
}

static void find_aggregation_nodes(struct topology *topology)
{
	for (uint32_t i = 0; i < topology->node_count; i++) {
		struct topo_node *node = &topology->nodes[i];

		if (topo_is_of_host(node) &&
		    (strcasestr(node->description, TOPO_AGGREGATION_WORDS) ||
		     (node->vendor_id == VENDOR_MELLANOX &&
		      node->device_id == DEVICE_AGGREGATION_NODE)))
			node->role = TOPO_AGGREGATION_NODE;
	}
}

static void index_text(struct topo_map **map, const char *text, uint32_t node)
{
	int other = topo_map_get_name(*map, text);

	topo_map_put_name(map, text,
			  other == -1 || other == (int)node ? (int)node : TOPO_AMBIGUOUS);
}

static void index_descriptions(struct topology *topology)
{
	struct topo_map **map = &topology->index->descriptions;

	for (uint32_t i = 0; i < topology->node_count; i++) {
		index_text(map, topology->nodes[i].description, i);
		if (topology->nodes[i].name)
			index_text(map, topology->nodes[i].name, i);
	}
}

static bool is_ambiguous(const struct topology *topology, const struct topo_node *node)
{
	return topo_map_get_name(topology->index->descriptions, label_of(node)) == TOPO_AMBIGUOUS;
}

/* A host gives each of its adapters a description of its own. */
static bool names_no_host(const struct topology *topology, const struct topo_node *adapter)
{
	for (size_t i = 0; i < ARRAY_SIZE(factory_descriptions); i++)
		if (strcasestr(label_of(adapter), factory_descriptions[i]))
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

		if (!topo_is_of_host(node))
			continue;

		int first = topo_map_get(words, label_of(node), first_word_length(node));

		if (first < 0) {
			first = i;
			families[first].host = -1;
			topo_map_put(&words, label_of(node), first_word_length(node), first);
		}
		node->host = first;
		if (++families[first].size > TOPO_MAX_ADAPTERS_IN_HOST ||
		    names_no_host(topology, node))
			families[first].is_absurd = true;
	}
	topo_map_free(words);
	return families;
}

uint32_t topo_add_host(struct topology *topology, const char *name)
{
	topo_map_put_name(&topology->index->host_names, name, topology->host_count);
	APPEND(topology->hosts, topology->host_count, (struct topo_host){ .name = xstrdup(name) });
	return topology->host_count - 1;
}

void topo_join_host(struct topology *topology, uint32_t adapter, uint32_t number)
{
	struct topo_host *host = &topology->hosts[number];

	topology->nodes[adapter].host = number;
	topology->nodes[adapter].unit = host->adapter_count;
	APPEND(host->adapters, host->adapter_count, adapter);
}

/* Frees `name`. */
static int add_unique_host(struct topology *topology, char *name)
{
	while (topo_map_get_name(topology->index->host_names, name) >= 0) {
		char *longer = xasprintf("%s-", name);

		free(name);
		name = longer;
	}

	int number = topo_add_host(topology, name);

	free(name);
	return number;
}

static char *name_by_guid(const struct topo_node *adapter)
{
	return xasprintf("host-%016" PRIx64, adapter->guid);
}

static char *first_word(const struct topo_node *adapter)
{
	return must_have(strndup(label_of(adapter), first_word_length(adapter)));
}

static int host_for(struct topology *topology, const struct topo_node *adapter,
		    struct family *family)
{
	if (family->is_absurd)
		return add_unique_host(topology, name_by_guid(adapter));
	if (family->host < 0)
		family->host = add_unique_host(topology, first_word(adapter));
	return family->host;
}

static int by_description(const void *a, const void *b, void *context)
{
	const struct topo_node *nodes = context;

	return strverscmp(label_of(&nodes[*(const uint32_t *)a]),
			  label_of(&nodes[*(const uint32_t *)b]));
}

/* "node hfi1_1" is unit 1 even where the file lists it before "node hfi1_0". */
static void number_units(struct topology *topology, const struct topo_host *host)
{
	qsort_r(host->adapters, host->adapter_count, sizeof(*host->adapters), by_description,
		topology->nodes);
	for (uint32_t unit = 0; unit < host->adapter_count; unit++)
		topology->nodes[host->adapters[unit]].unit = unit;
}

/* It is no host, but is named as one would be: placements and scenarios call it so. */
static char *name_hostless_adapter(struct topology *topology, uint32_t index)
{
	const struct topo_node *node = &topology->nodes[index];
	char *name = names_no_host(topology, node) ? name_by_guid(node) : first_word(node);

	if (topology_find_exactly(topology, name) == -1)
		topo_map_put_name(&topology->index->descriptions, name, index);
	return name;
}

static char *shortest_name(struct topology *topology, uint32_t index)
{
	const struct topo_node *node = &topology->nodes[index];
	char *names[] = { node->is_switch	? xstrdup("") :
			  topo_is_of_host(node) ? xstrdup(topology->hosts[node->host].name) :
						  name_hostless_adapter(topology, index),
			  xstrdup(label_of(node)) };
	char *best = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!best && *names[i] && topology_find_exactly(topology, names[i]) == (int)index)
			best = names[i];
		else
			free(names[i]);
	}
	return best ?: xasprintf("0x%016" PRIx64, node->guid);
}

/* Where a dump begins with an adapter that is no host's, its maker comes first. */
static uint32_t first_adapter(const struct topology *topology)
{
	uint32_t first = 0, initiator = topology->initiator;

	while (first + 1 < topology->node_count && topology->nodes[first].is_switch)
		first++;
	return topo_is_of_host(&topology->nodes[first]) || initiator == TOPO_NO_NODE ? first :
										       initiator;
}

static void join_host(struct topology *topology, uint32_t index, struct family *families)
{
	struct topo_node *node = &topology->nodes[index];

	if (topo_is_of_host(node))
		topo_join_host(topology, index, host_for(topology, node, &families[node->host]));
	else
		node->host = TOPO_NO_HOST;
}

void topo_forget_hosts(struct topology *topology)
{
	struct topo_index *index = topology->index;

	for (uint32_t i = 0; index->node_names && i < topology->node_count; i++)
		free(index->node_names[i]);
	while (topology->host_count) {
		free(topology->hosts[--topology->host_count].name);
		free(topology->hosts[topology->host_count].adapters);
	}
	topo_map_free(index->host_names);
	topo_map_free(index->descriptions);
	free(index->node_names);
	index->host_names = index->descriptions = NULL;
	index->node_names = NULL;
}

void topo_find_hosts(struct topology *topology)
{
	topo_forget_hosts(topology);
	find_aggregation_nodes(topology);
	index_descriptions(topology);

	struct family *families = gather_families(topology);
	uint32_t first = first_adapter(topology);

	join_host(topology, first, families);
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (i != first)
			join_host(topology, i, families);
	free(families);
	for (uint32_t i = 0; i < topology->host_count; i++)
		number_units(topology, &topology->hosts[i]);

	topology->index->node_names = xcalloc(topology->node_count, sizeof(char *));
	for (uint32_t i = 0; i < topology->node_count; i++)
		topology->index->node_names[i] = shortest_name(topology, i);
}

static bool follows_from_label(const struct topo_node *node, const char *name)
{
	return !strcmp(name, label_of(node)) ||
	       (topo_is_of_host(node) && strlen(name) == first_word_length(node) &&
		!strncmp(name, label_of(node), strlen(name)));
}

int topo_keep_names(struct topology *topology)
{
	index_descriptions(topology);
	for (uint32_t i = 0; i < topology->node_count; i++) {
		const char *name = topology_node_name(topology, i);

		if (topology_find_exactly(topology, name) != (int)i ||
		    !follows_from_label(&topology->nodes[i], name))
			topo_map_put_name(&topology->index->fixed_names, name, i);
		if (topology_find_exactly(topology, name) != (int)i)
			return i;
	}
	return -1;
}

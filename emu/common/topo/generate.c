/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Topologies from a formula: NAME[:SIZE][,OPTION=N]... */
#include <ctype.h>
#include <limits.h>

#include "emu/common/topo/builder.h"

#define MAX_DIMENSIONS 6
#define MAX_ADAPTERS 8

enum option {
	ADAPTERS,
	PLANES,
	RADIX,
	LEAF,
	LEVELS,
	HOSTS,
	OPTION_COUNT
};

static const struct {
	const char *name;
	unsigned int least, most, usual;
} options[OPTION_COUNT] = {
	[ADAPTERS] = { "adapters", 1, MAX_ADAPTERS, 1 }, /* of each host, in each plane */
	[PLANES] = { "planes", 1, 4, 1 },
	[RADIX] = { "radix", 4, TOPO_MAX_PORTS, TOPO_SWITCH_PORTS },
	[LEAF] = { "leaf", 1, TOPO_MAX_PORTS - 1 }, /* host ports of a leaf: half, unless tapered */
	[LEVELS] = { "levels", 2, 3 }, /* the fewest that fit, unless given */
	[HOSTS] = { "hosts", 1, TOPO_MAX_PORTS, 1 }, /* on each switch of a torus */
};

struct plan {
	struct topo_builder *builder;
	unsigned int size[MAX_DIMENSIONS];
	unsigned int dimensions;
	unsigned int option[OPTION_COUNT];
	unsigned int hosts;
	unsigned int slots; /* adapters in one plane */
	unsigned int plane; /* the one being cabled */
};

/* A run of switches with consecutive indices. */
struct row {
	uint32_t first, count;
};

static uint32_t adapter_in(const struct plan *plan, unsigned int slot)
{
	unsigned int adapters = plan->option[ADAPTERS];

	return (slot / adapters * plan->option[PLANES] + plan->plane) * adapters + slot % adapters;
}

static void cable(struct plan *plan, uint32_t a, uint8_t a_port, uint32_t b, uint8_t b_port)
{
	if (!plan->builder->error)
		topo_connect(plan->builder, (struct topo_end){ a, a_port },
			     (struct topo_end){ b, b_port }, (struct topo_rate){ 0 });
}

static struct row add_switches(struct plan *plan, const char *role, unsigned int count,
			       unsigned int ports)
{
	struct row row = { plan->builder->topology->node_count, count };
	char name[TOPO_DESCRIPTION_SIZE];

	for (unsigned int i = 0; i < count && !plan->builder->error; i++) {
		snprintf(name, sizeof(name), "%s%u", role, plan->plane * count + i);
		topo_add_node(plan->builder, true, ports, name);
	}
	return row;
}

static void attach_hosts(struct plan *plan, struct row leaves, unsigned int per_leaf)
{
	for (unsigned int slot = 0; slot < plan->slots; slot++)
		cable(plan, adapter_in(plan, slot), 1, leaves.first + slot / per_leaf,
		      1 + slot % per_leaf);
}

static void build_default(struct plan *plan)
{
	struct row row = add_switches(plan, "sw", 2, TOPO_SWITCH_PORTS);

	attach_hosts(plan, row, plan->slots / 2);
	for (int port = TOPO_SWITCH_PORTS - 1; port <= TOPO_SWITCH_PORTS; port++)
		cable(plan, row.first, port, row.first + 1, port);
}

static void build_pair(struct plan *plan)
{
	for (unsigned int slot = 0; slot < plan->slots / 2; slot++)
		cable(plan, adapter_in(plan, slot), 1, adapter_in(plan, plan->slots / 2 + slot), 1);
}

static void build_star(struct plan *plan)
{
	if (plan->slots > TOPO_MAX_PORTS)
		topo_fail(plan->builder, "one switch has at most %d ports: use fattree:%u",
			  TOPO_MAX_PORTS, plan->hosts);
	attach_hosts(plan, add_switches(plan, "sw", 1, MAX(plan->slots, TOPO_SWITCH_PORTS)),
		     plan->slots);
}

/* The most parallel cables that `lower` switches can each run to every switch above them. */
static unsigned int widest_bundle(unsigned int uplinks, unsigned int lower, unsigned int radix)
{
	unsigned int bundle = uplinks;

	while (uplinks % bundle || bundle * lower > radix)
		bundle--;
	return bundle;
}

/* Cables the last `uplinks` ports of a switch to those from `upper` on, as their `place`th child. */
static void cable_uplinks(struct plan *plan, uint32_t lower, unsigned int uplinks, uint32_t upper,
			  unsigned int place, unsigned int bundle)
{
	for (unsigned int up = 0; up < uplinks; up++)
		cable(plan, lower, plan->option[RADIX] - uplinks + 1 + up, upper + up / bundle,
		      1 + place * bundle + up % bundle);
}

static void cap_with_spines(struct plan *plan, struct row leaves, unsigned int uplinks)
{
	unsigned int bundle = widest_bundle(uplinks, leaves.count, plan->option[RADIX]);
	struct row spines = add_switches(plan, "spine", uplinks / bundle, plan->option[RADIX]);

	for (unsigned int i = 0; i < leaves.count; i++)
		cable_uplinks(plan, leaves.first + i, uplinks, spines.first, i, bundle);
}

/* A pod has one spine for each uplink of its leaves; cores join the like spines of all pods. */
static void cap_with_pods(struct plan *plan, struct row leaves, unsigned int uplinks)
{
	unsigned int radix = plan->option[RADIX], half = radix / 2;
	unsigned int pods = DIV_ROUND_UP(leaves.count, half);
	unsigned int bundle = widest_bundle(half, pods, radix);
	struct row spines = add_switches(plan, "spine", pods * uplinks, radix);
	struct row cores = add_switches(plan, "core", uplinks * (half / bundle), radix);

	for (unsigned int i = 0; i < leaves.count; i++)
		cable_uplinks(plan, leaves.first + i, uplinks, spines.first + i / half * uplinks,
			      i % half, 1);
	for (unsigned int i = 0; i < spines.count; i++)
		cable_uplinks(plan, spines.first + i, half,
			      cores.first + i % uplinks * (half / bundle), i / uplinks, bundle);
}

static void build_fat_tree(struct plan *plan)
{
	unsigned int radix = plan->option[RADIX], down = plan->option[LEAF] ?: radix / 2;
	unsigned int count = DIV_ROUND_UP(plan->slots, down);
	unsigned int levels = plan->option[LEVELS] ?: count <= radix ? 2 : 3;
	unsigned int most = levels == 2 ? radix : radix * (radix / 2);

	if (down >= radix) {
		topo_fail(plan->builder, "leaf=%u leaves no uplink on a switch of %u ports", down,
			  radix);
	} else if (count > most) {
		topo_fail(plan->builder,
			  "%u levels hold %u adapters at most: raise leaf= or radix=", levels,
			  most * down);
	} else {
		struct row leaves = add_switches(plan, "leaf", count, radix);

		attach_hosts(plan, leaves, down);
		(levels == 2 ? cap_with_spines : cap_with_pods)(plan, leaves, radix - down);
	}
}

/* The last two ports lead forward and back in the first dimension, the two before in the next. */
static void build_torus(struct plan *plan)
{
	unsigned int radix = plan->option[RADIX], count = plan->hosts / plan->option[HOSTS];
	unsigned int needed = plan->slots / count + 2 * plan->dimensions;

	if (needed > radix)
		topo_fail(plan->builder,
			  "each switch needs %u ports and has %u: raise radix=", needed, radix);

	struct row row = add_switches(plan, "sw", count, radix);

	attach_hosts(plan, row, plan->slots / count);
	for (unsigned int d = 0, stride = 1; d < plan->dimensions; stride *= plan->size[d++]) {
		for (unsigned int i = 0; i < count && plan->size[d] > 1; i++) {
			bool wraps = i / stride % plan->size[d] == plan->size[d] - 1;
			unsigned int next = i + stride - (wraps ? plan->size[d] * stride : 0);

			cable(plan, row.first + i, radix - 2 * d - 1, row.first + next,
			      radix - 2 * d);
		}
	}
}

static const struct generator {
	const char *name;
	const char *usage;
	void (*build)(struct plan *plan);
	unsigned int dimensions; /* most numbers in its size */
	unsigned int hosts; /* for each unit of size */
	uint64_t options; /* beyond ADAPTERS and PLANES */
} generators[] = {
	{ "default", "default", build_default, 0, 4 },
	{ "pair", "pair", build_pair, 0, 2 },
	{ "star", "star:HOSTS", build_star, 1, 1 },
	{ "fattree", "fattree:HOSTS[,leaf=N][,radix=N][,levels=N]", build_fat_tree, 1, 1,
	  BIT(RADIX) | BIT(LEAF) | BIT(LEVELS) },
	{ "torus", "torus:XxY[xZ...][,hosts=N][,radix=N]", build_torus, MAX_DIMENSIONS, 1,
	  BIT(RADIX) | BIT(HOSTS) },
};

static bool take_word(const char **text, const char *word, const char *followers)
{
	size_t length = strcspn(*text, followers);

	if (length != strlen(word) || strncasecmp(*text, word, length) != 0)
		return false;
	*text += length;
	return true;
}

/* Takes a separator and the number after it. */
static bool take_number(const char **text, char separator, unsigned int *number)
{
	char *end;

	if (tolower((unsigned char)**text) != separator || !isdigit((unsigned char)(*text)[1]))
		return false;

	unsigned long value = strtoul(*text + 1, &end, 10);

	*number = MIN(value, UINT_MAX);
	*text = end;
	return true;
}

static bool take_option(struct plan *plan, const struct generator *generator, const char **text)
{
	uint64_t allowed = generator->options | BIT(ADAPTERS) | BIT(PLANES);

	for (int i = 0; i < OPTION_COUNT; i++) {
		if (!(allowed & BIT(i)) || !take_word(text, options[i].name, "="))
			continue;
		if (!take_number(text, '=', &plan->option[i]) ||
		    plan->option[i] < options[i].least || plan->option[i] > options[i].most)
			return topo_fail(plan->builder, "%s= takes a number from %u to %u",
					 options[i].name, options[i].least, options[i].most);
		return true;
	}
	return false;
}

static bool read_plan(struct plan *plan, const struct generator *generator, const char *text)
{
	for (int i = 0; i < OPTION_COUNT; i++)
		plan->option[i] = options[i].usual;
	while (plan->dimensions < generator->dimensions &&
	       take_number(&text, plan->dimensions ? 'x' : ':', &plan->size[plan->dimensions]))
		plan->dimensions++;
	while (*text == ',') {
		text++;
		if (!take_option(plan, generator, &text))
			return false;
	}
	return !*text && (plan->dimensions || !generator->dimensions);
}

static bool add_hosts(struct plan *plan, const struct generator *generator)
{
	unsigned int units = plan->option[ADAPTERS] * plan->option[PLANES];
	uint64_t hosts = generator->hosts * plan->option[HOSTS];
	char description[TOPO_DESCRIPTION_SIZE];

	for (unsigned int d = 0; d < plan->dimensions && hosts <= TOPO_MAX_NODES; d++)
		hosts *= plan->size[d];
	if (!hosts || hosts * units > TOPO_MAX_NODES)
		return topo_fail(plan->builder, "a fabric has 1 to %d nodes", TOPO_MAX_NODES);
	plan->hosts = hosts;
	plan->slots = hosts * plan->option[ADAPTERS];
	for (unsigned int i = 0; i < hosts * units; i++) {
		snprintf(description, sizeof(description), "host%u hfi1_%u", i / units, i % units);
		topo_add_node(plan->builder, false, 1, description);
	}
	return true;
}

static void run(struct topo_builder *builder, const struct generator *generator, const char *text)
{
	struct plan plan = { .builder = builder };

	builder->topology->format = "generator";
	if (!read_plan(&plan, generator, text))
		topo_fail(builder, "expected %s[,adapters=N][,planes=N]", generator->usage);
	else if (add_hosts(&plan, generator))
		for (; plan.plane < plan.option[PLANES]; plan.plane++)
			generator->build(&plan);
}

bool topo_generate(struct topo_builder *builder, const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(generators); i++) {
		if (take_word(&text, generators[i].name, ":,")) {
			run(builder, &generators[i], text);
			return true;
		}
	}
	return false;
}

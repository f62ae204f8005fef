// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/node/node.h"

#define ADAPTIVE_ENABLED 0x8000
#define ADAPTIVE_PAUSED 0x4000

void node_init(struct node *node)
{
	node->ports = xcalloc(node->port_count + 1, sizeof(*node->ports));
	for (unsigned int number = 0; number <= node->port_count; number++)
		port_init(&node->ports[number], node, number);
	if (node_is_switch(node))
		node->sw = xcalloc(1, sizeof(*node->sw));
}

void node_destroy(struct node *node)
{
	for (unsigned int number = 0; number <= node->port_count; number++)
		port_destroy(&node->ports[number]);
	free(node->ports);
	switch_state_free(node->sw);
}

void node_announce_removal(struct node *node)
{
	for_each_port(node, port)
		port_announce(port, PORT_EVENT_REMOVED);
}

void node_reset(struct node *node)
{
	struct switch_state *sw = node->sw;

	for (unsigned int number = 0; number <= node->port_count; number++)
		port_reset(&node->ports[number]);
	if (!sw)
		return;
	free(sw->group_by_lid);
	free(sw->groups);
	*sw = (struct switch_state){
		.lft = sw->lft, .lft_size = sw->lft_size, .mft = sw->mft, .mft_size = sw->mft_size
	};
	if (sw->lft)
		memset(sw->lft, LFT_NO_ROUTE, sw->lft_size);
	if (sw->mft)
		memset(sw->mft, 0, sw->mft_size * sizeof(*sw->mft));
}

static void *grow(void *table, uint32_t *size, uint32_t count, size_t entry, int fill)
{
	if (count <= *size)
		return table;
	table = xreallocarray(table, count, entry);
	memset((char *)table + *size * entry, fill, (count - *size) * entry);
	*size = count;
	return table;
}

uint8_t *switch_reserve_lft(struct switch_state *sw, uint32_t count)
{
	return sw->lft = grow(sw->lft, &sw->lft_size, count, sizeof(*sw->lft), LFT_NO_ROUTE);
}

uint64_t (*switch_reserve_mft(struct switch_state *sw, uint32_t count))[MFT_WORDS]
{
	return sw->mft = grow(sw->mft, &sw->mft_size, count, sizeof(*sw->mft), 0);
}

uint8_t *switch_reserve_group_by_lid(struct switch_state *sw, uint32_t count)
{
	return sw->group_by_lid =
		       grow(sw->group_by_lid, &sw->group_by_lid_size, count, 1, LFT_NO_ROUTE);
}

const uint64_t *switch_group(const struct node *node, uint32_t lid)
{
	const struct switch_state *sw = node->sw;

	if ((sw->adaptive_routing & (ADAPTIVE_ENABLED | ADAPTIVE_PAUSED)) != ADAPTIVE_ENABLED ||
	    !sw->groups || lid >= sw->group_by_lid_size || sw->group_by_lid[lid] == LFT_NO_ROUTE)
		return NULL;
	return sw->groups[sw->group_by_lid[lid]];
}

struct port *switch_detour(const struct node *node, uint32_t lid)
{
	const uint64_t *group = switch_group(node, lid);

	if (group)
		for_each_port(node, port)
			if (group_offers(group, port))
				return port;
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/node.h"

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
	if (node->sw) {
		free(node->sw->lft);
		free(node->sw->mft);
		free(node->sw);
	}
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

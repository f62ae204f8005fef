/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/map.h"

#define uthash_malloc xmalloc
#include <uthash.h>

struct topo_map {
	UT_hash_handle hh;
	int value;
	char key[];
};

static struct topo_map *find(struct topo_map *map, const void *key, size_t size)
{
	struct topo_map *entry;

	HASH_FIND(hh, map, key, size, entry);
	return entry;
}

int topo_map_get(struct topo_map *map, const void *key, size_t size)
{
	const struct topo_map *entry = find(map, key, size);

	return entry ? entry->value : -1;
}

void topo_map_put(struct topo_map **map, const void *key, size_t size, int value)
{
	struct topo_map *entry = find(*map, key, size);

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry) + size);
		memcpy(entry->key, key, size);
		HASH_ADD_KEYPTR(hh, *map, entry->key, size, entry);
	}
	entry->value = value;
}

void topo_map_free(struct topo_map *map)
{
	struct topo_map *entry = map;

	HASH_CLEAR(hh, map);
	while (entry) {
		struct topo_map *next = entry->hh.next;

		free(entry);
		entry = next;
	}
}

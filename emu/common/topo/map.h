/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Names and GUIDs to indices. A NULL pointer is an empty map. */
#pragma once

#include "trace/base/util.h"

struct topo_map;

/* Returns -1 for an unknown key. */
int topo_map_get(struct topo_map *map, const void *key, size_t size);
void topo_map_put(struct topo_map **map, const void *key, size_t size, int value);
void topo_map_free(struct topo_map *map);

static inline int topo_map_get_name(struct topo_map *map, const char *name)
{
	return topo_map_get(map, name, strlen(name));
}

static inline void topo_map_put_name(struct topo_map **map, const char *name, int value)
{
	topo_map_put(map, name, strlen(name), value);
}

static inline int topo_map_get_guid(struct topo_map *map, uint64_t guid)
{
	return topo_map_get(map, &guid, sizeof(guid));
}

static inline void topo_map_put_guid(struct topo_map **map, uint64_t guid, int value)
{
	topo_map_put(map, &guid, sizeof(guid), value);
}

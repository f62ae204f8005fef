/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What generators and file readers build a topology with. The first failure is the one reported. */
#pragma once

#include "emu/common/topo/map.h"
#include "emu/common/topo/rate.h"
#include "emu/common/topo/topology.h"

#define TOPO_VENDOR_INTEL 0x1175
#define TOPO_DEVICE_HFI 0x24f0
#define TOPO_DEVICE_SWITCH 0x2718
#define TOPO_SWITCH_PORTS 48
#define TOPO_MAX_ADAPTERS_IN_HOST 32 /* more that share a word are no one machine */
#define TOPO_AGGREGATION_WORDS "Aggregation Node"
#define TOPO_FIRST_ADAPTER_GUID UINT64_C(0x0011750101000001)
#define TOPO_FIRST_SWITCH_GUID UINT64_C(0x0011750102000001)

/* Omni-Path keeps the port number, less one, in these bits of an adapter's port GUID. */
#define TOPO_PORT_GUID_SHIFT 30

struct topo_index {
	struct topo_map *node_guids, *port_guids, *host_names;
	struct topo_map *descriptions; /* to a node, or to TOPO_AMBIGUOUS */
	struct topo_map *fixed_names; /* that no longer follow from descriptions: see edit.h */
	char **node_names;
};

#define TOPO_AMBIGUOUS (-2)

struct topo_place {
	const char *source;
	unsigned int line; /* 0 for the source as a whole */
};

struct topo_warning {
	const void *kind;
	char *text; /* of the first */
	size_t more;
};

struct topo_builder {
	struct topology *topology;
	struct topo_place at; /* where the reader is */
	struct topo_place *node_places, *link_places;
	struct topo_place manager_place;
	bool may_include; /* the source is a file, and may name others */
	uint64_t table_bytes;
	void (*vet)(struct topo_builder *builder); /* optional: the last step of topo_finish() */
	char **kept;
	size_t kept_count;
	char *error;
};

void topo_begin(struct topo_builder *builder, const char *source);

/* Fills in missing GUIDs, checks them and finds the hosts. Returns NULL after any failure. */
struct topology *topo_finish(struct topo_builder *builder, char **error);

/* Takes over a string, such as the name of an included file, until the builder finishes. */
const char *topo_keep(struct topo_builder *builder, char *text);

/* Records "SOURCE:LINE: cause" and returns false. */
bool topo_fail(struct topo_builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);

/* Records "SOURCE:LINE: cause". Later warnings with the same format are only counted. */
void topo_warn(struct topo_builder *builder, const char *format, ...) PRINTF_LIKE(2, 3);
/* Lets the next warning of the same format stand on its own. */
void topo_end_warning(struct topo_builder *builder);
/* Turns the failure, if there is one, into a warning that ends with `outcome`. */
void topo_forgive(struct topo_builder *builder, const char *outcome);

/* Returns the index of a new node with Omni-Path's IDs and no GUID yet, or -1. */
int topo_add_node(struct topo_builder *builder, bool is_switch, unsigned long port_count,
		  const char *description);
bool topo_describe(struct topo_builder *builder, uint32_t node, const char *description);

/* Raises a node's number of ports to `count`. */
bool topo_grow_ports(struct topo_builder *builder, uint32_t node, unsigned long count);

/* Checks that a node has the port. */
bool topo_check_port(struct topo_builder *builder, uint32_t node, unsigned long port);

/* Lays a cable. Laying the same one again, from either end, only sets its rate. */
bool topo_connect(struct topo_builder *builder, struct topo_end a, struct topo_end b,
		  struct topo_rate rate);

void topo_disconnect(struct topo_builder *builder, struct topo_end end);

/* The first call counts. */
void topo_note_manager(struct topo_builder *builder, struct topo_end end);

/* A host without adapters, under a name that none has. Returns its number. */
uint32_t topo_add_host(struct topology *topology, const char *name);
/* Makes an adapter the host's next unit. */
void topo_join_host(struct topology *topology, uint32_t adapter, uint32_t number);

/* Groups adapters into hosts and names every node. */
void topo_find_hosts(struct topology *topology);
void topo_forget_hosts(struct topology *topology);
/* Instead, where the file has given both. Gives a node that its name does not find, or -1. */
int topo_keep_names(struct topology *topology);

/* As topology_find_node(), but by no part of a name. May return TOPO_AMBIGUOUS. */
int topology_find_exactly(const struct topology *topology, const char *name);

/* Returns false, having done nothing, if `text` names no generator. */
bool topo_generate(struct topo_builder *builder, const char *text);

static inline struct topo_node *topo_node(const struct topo_builder *builder, uint32_t node)
{
	return &builder->topology->nodes[node];
}

static inline struct topo_port *topo_port_at(const struct topo_builder *builder,
					     struct topo_end end)
{
	return &topo_node(builder, end.node)->ports[end.port];
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A fabric as plain data: nodes, the cables between their ports, and the hosts they sit in. */
#pragma once

#include "trace/base/util.h"

#define TOPO_MAX_NODES 200000
#define TOPO_MAX_PORTS 254
#define TOPO_DESCRIPTION_SIZE 64 /* NodeDescription, without a terminator */
#define TOPO_CABLE_INFO_SIZE 128 /* SFF-8636 upper page 0: addresses 128 to 255 */
#define TOPO_NO_LINK UINT32_MAX
#define TOPO_NO_NODE UINT32_MAX
#define TOPO_NO_HOST UINT32_MAX

/* Nominal signalling rates of one lane, in Mb/s. */
enum {
	TOPO_SDR = 2500,
	TOPO_DDR = 5000,
	TOPO_QDR = 10000,
	TOPO_FDR10 = 10300,
	TOPO_OPA_12G = 12500,
	TOPO_FDR = 14000,
	TOPO_EDR = 25000, /* also Omni-Path's 25 Gb/s */
	TOPO_HDR = 50000,
	TOPO_NDR = 100000,
	TOPO_XDR = 200000,
};

struct topo_end {
	uint32_t node; /* index into topology.nodes */
	uint8_t port;
};

struct topo_link {
	struct topo_end end[2];
};

struct topo_port {
	uint64_t guid; /* a switch's ports all have that of its port 0 */
	uint8_t *cable_info; /* TOPO_CABLE_INFO_SIZE bytes; NULL if the source has none */
	struct topo_port_state *state; /* see state.h; likewise */
	uint32_t link; /* index into topology.links, or TOPO_NO_LINK */
	uint32_t lid; /* 0 if the source has none */
	uint32_t lane_mbps; /* never 0; the same at both ends of a link */
	uint8_t width; /* lanes, likewise */
	uint8_t lmc;
	bool lid_is_refused; /* it is invalid or clashes, so the model leaves it out */
};

/* To the model, all three are adapters. Only the first sits in a host and runs programs. */
enum topo_role {
	TOPO_PLAIN,
	TOPO_AGGREGATION_NODE,
	TOPO_ROUTER
};

struct topo_node {
	uint64_t guid;
	uint64_t system_guid;
	struct topo_port *ports; /* by number, 0 to port_count; an adapter does not use 0 */
	struct switch_state *tables; /* see state.h; NULL if the source has no routes */
	char *name; /* from a node name map, or NULL */
	uint32_t vendor_id;
	uint16_t device_id;
	bool is_switch;
	bool is_removed; /* from a running fabric: see edit.h */
	bool enhanced_port0;
	uint8_t role; /* enum topo_role */
	uint8_t port_count;
	uint32_t host; /* index into topology.hosts, or TOPO_NO_HOST: see topo_is_of_host() */
	uint32_t unit; /* adapters: the N of hfi1_N, and the index into the host's adapters */
	char description[TOPO_DESCRIPTION_SIZE + 1];
};

struct topo_host {
	char *name; /* unique; the first word of its adapters' descriptions where that tells */
	uint32_t *adapters; /* indices into topology.nodes, by unit */
	uint32_t adapter_count;
};

struct topology {
	struct topo_node *nodes;
	struct topo_link *links;
	struct topo_host *hosts; /* in order of appearance: "host number N" is hosts[N] */
	uint32_t node_count;
	uint32_t link_count;
	uint32_t host_count;
	struct topo_end
		manager; /* where the file says that it runs; the node may be TOPO_NO_NODE */
	uint32_t initiator; /* the node that made the dump, or TOPO_NO_NODE */
	bool has_routes; /* for every switch of the file */
	struct saved *
		saved; /* the rest of a saved fabric, or NULL: see emu/common/topo/saved/format.h */
	struct topo_warning *warnings;
	size_t warning_count;
	const char *format; /* "generator", "ibnetdiscover", ... */
	struct topo_index *index;
};

/*
 * Loads a file of any format, or runs a generator ("pair", "star:8", ...); NULL gives the default
 * fabric. On failure returns NULL and sets *error to "FILE:LINE: cause", for the caller to free.
 */
struct topology *topology_load(const char *source, char **error);

/* The same for a file's content in memory. `name` is for messages. */
struct topology *topology_parse(const char *name, const void *data, size_t size, char **error);

void topology_free(struct topology *topology);

/* Tells of what loading had to change or found suspect, once for each kind. */
void topology_report_warnings(const struct topology *topology,
			      PRINTF_LIKE(1, 2) void (*report)(const char *format, ...));

/* Name nodes and hosts by a node name map. They return NULL, or a message to free. */
char *topology_load_names(struct topology *topology, const char *path);
char *topology_parse_names(struct topology *topology, const char *name, const void *data,
			   size_t size);

static inline bool topo_is_of_host(const struct topo_node *node)
{
	return !node->is_switch && node->role == TOPO_PLAIN;
}

/* "switch", "adapter", "aggregation node" or "router". */
const char *topo_type_name(const struct topo_node *node);

/* The host on which `up` starts a manager. */
static inline uint32_t topology_manager_host(const struct topology *topology)
{
	uint32_t first = 0;

	if (topology->manager.node != TOPO_NO_NODE)
		return topology->nodes[topology->manager.node].host;
	while (first + 1 < topology->host_count &&
	       topology->nodes[topology->hosts[first].adapters[0]].is_removed)
		first++;
	return first;
}

/*
 * Finds a node by host name (its first adapter), whole description, node or port GUID, or a part of
 * one switch's name. Returns its index, or -1 and, unless `error` is NULL, a message to free.
 */
int topology_find_node(const struct topology *topology, const char *name, char **error);

/* The same for the index of a host, named directly or by one of its adapters. */
int topology_find_host(const struct topology *topology, const char *name, char **error);

/* Resolves "NODE/PORT". An adapter's name alone stands for its first cabled port. */
bool topology_find_port(const struct topology *topology, const char *name, struct topo_end *end,
			char **error);

/* Returns the index of the node that has this node or port GUID, or -1. */
int topology_find_guid(const struct topology *topology, uint64_t guid);

/* The shortest name that topology_find_node() resolves to this node: "host0", "sw1", a GUID. */
const char *topology_node_name(const struct topology *topology, uint32_t node);

/* The other end of the cable in a port, or NULL. */
const struct topo_end *topology_peer(const struct topology *topology, uint32_t node, uint8_t port);

/* Counts the groups of nodes that no cable joins. A node without cables is a plane of its own. */
uint32_t topology_plane_count(const struct topology *topology);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A fabric: the nodes of a topology, joined by cables. It does no I/O. */
#pragma once

#include "emu/common/topo/topology.h"
#include "emu/model/fabric/link.h"
#include "hfi/driver/kernel.h"

/* Sees every packet that leaves or enters a cabled port. */
struct fabric_tap {
	void (*see)(struct fabric_tap *tap, struct port *port, enum link_direction direction,
		    const struct packet *packet);
	LIST_ENTRY(fabric_tap) link;
};

enum node_event {
	NODE_ADDED, /* it is the last of `nodes`, an adapter's host is the last, and it has no cable */
	NODE_REMOVED, /* it is off, and has no cable */
	NODE_CHANGED, /* its power, driver, description or GUID */
};

/* Insert it in `node_listeners`. Whoever keeps an array by node or by host grows it here. */
struct node_listener {
	void (*notify)(struct node_listener *listener, struct node *node, enum node_event event);
	LIST_ENTRY(node_listener) link;
};

/* Nodes come and go (changes.h), but each keeps its index and its address to the fabric's end. */
struct fabric {
	struct model model;
	struct topology
		*topology; /* its nodes are the present ones, and its links the first ones */
	struct node **nodes; /* in the topology's order; an adapter's is hfi_of(node) */
	size_t node_count, switch_count; /* with those that were removed */
	struct trace_writer *writer;
	struct hfi_shared adapters;
	struct kernel_shared kernels;
	struct router *router; /* of static routing, or NULL */
	struct faults *faults; /* from faults_new(), or NULL */
	LIST_HEAD(, fabric_tap) taps;
	LIST_HEAD(, node_listener) node_listeners;
	struct copy_count *copy_counts; /* see copies.h */
};

/*
 * Builds the nodes and trains every cable, which leaves its ports in Init. Node i traces to
 * `writer` with pid i + 1. The topology must outlive the fabric.
 */
struct fabric *fabric_new(struct topology *topology, const struct model_options *options,
			  struct trace_writer *writer);
void fabric_free(struct fabric *fabric);

/* Builds the topology's next node, for which `nodes` has room. */
struct node *fabric_build_node(struct fabric *fabric);

/* The node's index in `nodes` and in the topology. */
static inline size_t fabric_node_index(const struct node *node)
{
	return node->task.pid - 1;
}

static inline struct fabric *fabric_of(const struct node *node)
{
	return container_of(node->model, struct fabric, model);
}

/* What the topology says of it: its host, for one. */
static inline const struct topo_node *node_plan(const struct node *node)
{
	return &fabric_of(node)->topology->nodes[fabric_node_index(node)];
}

/* These give NULL if there is none. A host's is on the first of its adapters that has one. */
struct port *first_cabled_port(const struct node *node);
struct port *host_cabled_port(const struct fabric *fabric, uint32_t host);

/* The switches that links which are up lead to, nearest first, up to a NULL. To free. */
struct node **switches_reached_from(const struct port *port);

/* The ports that have a LID: a switch's port 0, or all of an adapter's. */
#define for_each_end_port(node, each)                         \
	for (struct port *each = end_port(&(node)->ports[1]); \
	     each <= end_port(&(node)->ports[(node)->port_count]); each++)

static inline bool node_is_removed(const struct node *node)
{
	return node_plan(node)->is_removed;
}

/* To its host's programs: it is off or removed, or its driver is not loaded. */
static inline bool adapter_is_absent(const struct port *port)
{
	return port->end->holds & (HOLD_POWERED_OFF | HOLD_NO_DRIVER);
}

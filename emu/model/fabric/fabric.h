/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A fabric: the nodes of a topology, joined by cables. It does no I/O. */
#pragma once

#include "emu/common/topo/topology.h"
#include "emu/model/fabric/link.h"
#include "hfi/driver/kernel.h"

/* Answers for the SA on a fabric that has no manager: see struct port_ops. */
struct fabric_directory {
	int (*resolve)(struct fabric_directory *directory, struct port *port, const uint8_t *gid,
		       struct static_path *path);
	int (*join)(struct fabric_directory *directory, struct port *port, const uint8_t *mgid,
		    struct static_path *group);
	void (*leave)(struct fabric_directory *directory, struct port *port, const uint8_t *mgid);
	void (*destroy)(struct fabric_directory *directory);
};

/* Sees every packet that leaves or enters a cabled port. */
struct fabric_tap {
	void (*see)(struct fabric_tap *tap, struct port *port, enum link_direction direction,
		    const struct packet *packet);
	LIST_ENTRY(fabric_tap) link;
};

struct fabric {
	struct model model;
	const struct topology *topology;
	struct node **nodes; /* in the topology's order; an adapter's is hfi_of(node) */
	size_t node_count, switch_count;
	struct link_end *ends;
	struct hfi_shared adapters;
	struct kernel_shared kernels;
	struct fabric_directory *directory; /* or NULL */
	LIST_HEAD(, fabric_tap) taps;
	struct copy_count *copy_counts; /* see copies.h */
};

/*
 * Builds the nodes and trains every cable, which leaves its ports in Init. Node i traces to
 * `writer` with pid i + 1. The topology must outlive the fabric.
 */
struct fabric *fabric_new(const struct topology *topology, const struct model_options *options,
			  struct trace_writer *writer);
void fabric_free(struct fabric *fabric);

/* The node's index in `nodes` and in the topology. */
static inline size_t fabric_node_index(const struct node *node)
{
	return node->task.pid - 1;
}

static inline struct fabric *fabric_of(const struct node *node)
{
	return container_of(node->model, struct fabric, model);
}

/* For a virtual clock: runs all deferred work, and then the timers of the next `duration`. */
void fabric_settle(struct fabric *fabric);
void fabric_advance(struct fabric *fabric, uint64_t duration);

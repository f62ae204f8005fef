/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A node as a manager sees it, and the table through which mad/ reaches the layers above. */
#pragma once

#include "mad/node/port.h"
#include "trace/trace.h"

#define NODE_DESCRIPTION_SIZE 64
#define VENDOR_MELLANOX 0x0002c9
#define LFT_NO_ROUTE 0xff
#define MFT_CAP 8192 /* multicast LIDs */
#define MFT_WORDS 4 /* 64 ports each */
#define PORT_GROUPS 256

struct mad_datagram;

/* What the SA would say of a path or a multicast group, on a fabric that has no manager. */
struct static_path {
	uint32_t dlid;
	uint32_t mbps;
	uint16_t mtu; /* bytes */
	uint16_t pkey; /* set by who asks for a path; 0 for the port's first */
	uint8_t sl;
};

struct port_ops {
	/* Puts a MAD into a packet and sends it from an end port. */
	void (*send)(struct port *port, const struct mad_datagram *datagram);
	void (*link_request)(struct port *port, enum link_request request);
	/* These give 0, -EHOSTUNREACH or -ENOSPC, and -EOPNOTSUPP where the SA must be asked. */
	int (*resolve)(struct port *port, const uint8_t *gid, struct static_path *path);
	int (*join)(struct port *port, const uint8_t *mgid, struct static_path *group);
	void (*leave)(struct port *port, const uint8_t *mgid);
	/* For the driver's debug log. May be NULL. */
	void (*counter_cleared)(struct port *port, enum counter counter, uint64_t old_value);
};

struct switch_state {
	uint8_t *lft; /* egress port by LID; entries from lft_size on are LFT_NO_ROUTE */
	uint32_t lft_size;
	uint32_t lft_top; /* the highest LID forwarded */
	uint64_t (*mft)[MFT_WORDS]; /* port masks, by MLID less LID_MULTICAST_BASE */
	uint32_t mft_size;
	uint32_t mft_top; /* the highest MLID forwarded; 0 sets no limit */
	uint8_t *group_by_lid; /* adaptive routing's port groups, sized like the LFT */
	uint32_t group_by_lid_size;
	uint64_t (*groups)[MFT_WORDS]; /* PORT_GROUPS port masks, or NULL */
	uint16_t adaptive_routing; /* as in SwitchInfo */
	uint8_t group_top;
	uint8_t packet_life;
	bool port_state_change;
};

/* An injected fault of the node's SMA and PMA. */
struct agent_fault {
	uint64_t delay; /* nanoseconds */
	bool silent;
	bool busy;
};

struct node {
	struct model *model;
	const struct port_ops *ops;
	struct port *ports; /* by number; an adapter's ports[0] is unused */
	struct switch_state *sw; /* NULL for an adapter */
	struct trace_task task;
	const char *name; /* how commands and traces name it */
	uint8_t type; /* enum node_type */
	uint8_t port_count;
	uint8_t unit; /* an adapter is hfi1_<unit> of its host */
	bool enhanced_port0; /* a manager brings it to Active; a base port 0 is born so */
	uint16_t device_id;
	uint32_t vendor_id;
	uint64_t guid;
	uint64_t system_guid;
	char description[NODE_DESCRIPTION_SIZE + 1];
	struct agent_fault agent_fault;
	struct port_listeners listeners;
};

/* The caller has filled in the identity, `model` and `ops`; this adds ports and tables. */
void node_init(struct node *node);
void node_destroy(struct node *node);
/* Forgets all that a manager wrote and that was counted, as a loss of power does. Links are down. */
void node_reset(struct node *node);
/*
 * Tells the RDMA CM's ids on an adapter that it is being taken from its host, and closes them. Call
 * it while the links are still up, so that peers hear of it. Verbs contexts stay, as hfi1's do.
 */
void node_announce_removal(struct node *node);

/* Inline, since the readers of topology files fill such tables without linking the model. */
static inline void switch_state_free(struct switch_state *sw)
{
	if (!sw)
		return;
	free(sw->lft);
	free(sw->mft);
	free(sw->group_by_lid);
	free(sw->groups);
	free(sw);
}

/* Grow the table to hold `count` entries, and return it. */
uint8_t *switch_reserve_lft(struct switch_state *sw, uint32_t count);
uint64_t (*switch_reserve_mft(struct switch_state *sw, uint32_t count))[MFT_WORDS];
uint8_t *switch_reserve_group_by_lid(struct switch_state *sw, uint32_t count);

/* The ports that can take a cable. */
#define for_each_port(node, each)                                                               \
	for (struct port *each = (node)->ports + 1; each <= (node)->ports + (node)->port_count; \
	     each++)

static inline bool node_is_switch(const struct node *node)
{
	return node->type == NODE_SWITCH;
}

/* The port that holds the LID and the agents: a switch's port 0, or an adapter's port itself. */
static inline struct port *end_port(struct port *port)
{
	return node_is_switch(port->node) ? port->node->ports : port;
}

static inline uint8_t switch_lookup(const struct switch_state *sw, uint32_t lid)
{
	return lid <= sw->lft_top && lid < sw->lft_size ? sw->lft[lid] : LFT_NO_ROUTE;
}

/* The mask of MFT_WORDS words for a multicast LID, or NULL. */
static inline const uint64_t *switch_lookup_multicast(const struct switch_state *sw, uint32_t lid)
{
	uint32_t index = lid - LID_MULTICAST_BASE;

	return index < sw->mft_size && (!sw->mft_top || lid <= sw->mft_top) ? sw->mft[index] : NULL;
}

/* Adaptive routing, if it is on: the mask of the LID's group of ports, or NULL. */
const uint64_t *switch_group(const struct node *node, uint32_t lid);

/* A group's mask starts at port 1. */
static inline bool group_offers(const uint64_t *group, const struct port *port)
{
	unsigned int bit = port->number - 1;

	return group[bit / 64] & BIT(bit % 64) && port->state == PORT_ACTIVE;
}

/* A port of the LID's group, for when its LFT port is down, or NULL. */
struct port *switch_detour(const struct node *node, uint32_t lid);

/* Omni-Path's masks of ports on the wire are one big-endian number. */
#define PORT_MASK_SIZE 32

static inline bool port_mask_has(const uint8_t *mask, uint8_t number)
{
	return mask[PORT_MASK_SIZE - 1 - number / 8] & BIT(number % 8);
}

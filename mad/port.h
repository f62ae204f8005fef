/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A port: what a manager can read and write, and its link's state. */
#pragma once

#include "mad/address.h"
#include "mad/counters.h"
#include "mad/model.h"

#define SC_COUNT 32
#define SC_MANAGEMENT 15
#define PKEYS_ADAPTER 16
#define PKEYS_SWITCH 32
#define MTU_MAX 10240

enum node_type {
	NODE_ADAPTER = 1,
	NODE_SWITCH = 2
};

enum port_state {
	PORT_DOWN = 1,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE
};

enum phys_state {
	PHYS_POLLING = 2,
	PHYS_DISABLED = 3,
	PHYS_LINK_UP = 5,
	PHYS_OFFLINE = 9
};

#define PORT_CAP_IS_SM 0x2

/* What link training tells a port of the other end. */
struct neighbor {
	uint64_t node_guid;
	uint8_t port;
	uint8_t type; /* enum node_type */
};

/* What one end of a link can do, or what both agreed on. */
struct link_rate {
	uint32_t lane_mbps; /* nominal: 2500 for SDR, 25000 for EDR and Omni-Path */
	uint8_t lanes;
};

/* Shared by all ports until written: see port_own_tables(). */
struct port_tables {
	uint16_t pkeys[PKEYS_SWITCH];
	uint8_t sl_to_sc[SC_COUNT];
	uint8_t sc_to_sl[SC_COUNT];
	uint8_t sc_to_vl[SC_COUNT]; /* on transmission */
	uint16_t vl_mtu[SC_COUNT]; /* bytes of payload that the neighbour takes; 0 stops the VL */
};

struct port {
	struct node *node;
	const struct port_tables *tables;
	struct port_counters *counters; /* NULL until something is counted */
	struct link_end *end; /* the fabric's side of this port */
	uint8_t (
		*sc_to_sc)[SC_COUNT]; /* of a switch's ingress, by egress port; NULL keeps the SC */
	uint8_t number;
	uint8_t state; /* enum port_state */
	uint8_t phys_state; /* enum phys_state */
	uint8_t lmc;
	bool enforce_inbound; /* P_Keys */
	bool enforce_outbound;
	bool neighbor_normal;
	uint8_t sm_sl;
	uint32_t lid;
	uint32_t sm_lid;
	uint32_t capabilities;
	uint64_t guid;
	uint64_t gid_prefix;
	struct neighbor neighbor;
	struct link_rate supported;
	struct link_rate active;
	struct mad_port *agents; /* the MAD layer's; NULL until used */
};

/* What a port asks of its link. */
enum link_request {
	LINK_POLL, /* go down if up, and train again */
	LINK_DISABLE, /* go down and stay down */
	LINK_NORMAL, /* tell the neighbour that this end is armed */
};

/* Why a link went down. */
enum link_loss {
	LOSS_LOCAL_REQUEST,
	LOSS_NEIGHBOR_REQUEST,
	LOSS_CABLE
};

enum port_event {
	PORT_EVENT_LINK_UP, /* reached Init */
	PORT_EVENT_ARMED,
	PORT_EVENT_ACTIVE,
	PORT_EVENT_DOWN,
	PORT_EVENT_LID,
	PORT_EVENT_PKEYS,
	PORT_EVENT_SM, /* the manager's LID or SL */
	PORT_EVENT_REREGISTER,
	PORT_EVENT_GID,
	PORT_EVENT_OTHER, /* capabilities, SL and VL maps, MTUs, description */
};

/* On a model's list it hears of every port, and before those on a node's list. */
struct port_listener {
	void (*notify)(struct port_listener *listener, struct port *port, enum port_event event);
	LIST_ENTRY(port_listener) link;
};

void port_init(struct port *port, struct node *node, uint8_t number);
void port_destroy(struct port *port);

/* The fabric reports what happens to the link. It sets phys_state of a port that stays down. */
void port_link_up(struct port *port, const struct neighbor *neighbor, struct link_rate rate);
void port_link_down(struct port *port, enum link_loss why);
void port_neighbor_normal(struct port *port);

/* Moves a port whose link is up to Armed or Active, without the checks that a Set gets. */
void port_set_state(struct port *port, enum port_state state);

/* Holding the issm device. */
void port_set_is_sm(struct port *port, bool is_sm);

void port_announce(struct port *port, enum port_event event);

struct port_tables *port_own_tables(struct port *port);
unsigned int port_pkey_count(const struct port *port);

static inline struct port_counters *port_counters(struct port *port)
{
	if (unlikely(!port->counters))
		port->counters = xcalloc(1, sizeof(*port->counters));
	return port->counters;
}

static inline void port_count(struct port *port, enum counter counter, uint64_t amount)
{
	port_counters(port)->value[counter] += amount;
}

static inline uint64_t port_counter(const struct port *port, enum counter counter)
{
	return port->counters ? port->counters->value[counter] : 0;
}

static inline bool port_has_lid(const struct port *port, uint32_t lid)
{
	return port->lid && lid >> port->lmc == port->lid >> port->lmc;
}

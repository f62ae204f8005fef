/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A port: what a manager can read and write, and its link's state. */
#pragma once

#include "mad/node/address.h"
#include "mad/node/counters.h"
#include "mad/sim/model.h"

#define SC_COUNT 32
#define SC_MANAGEMENT 15
#define PKEYS_ADAPTER 16
#define PKEYS_SWITCH 32
#define MTU_MAX 10240
#define MTU_MANAGEMENT 2048
#define VL_ARBITRATION_ENTRIES 16
#define CABLE_PAGE_SIZE 128
#define CABLE_METRES_AT 18
#define BUFFER_UNIT 64 /* bytes for a credit */
#define BUFFER_SPACE 0x880 /* credits that a port can give its neighbour */
#define LINK_QUALITY_BEST 5

enum node_type {
	NODE_ADAPTER = 1,
	NODE_SWITCH = 2,
	NODE_ROUTER = 3 /* within its own subnet, it acts as an adapter */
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

enum link_down_reason {
	DOWN_NEIGHBOR_UNKNOWN = 36,
	DOWN_FM_BOUNCE = 39,
	DOWN_WIDTH_POLICY = 41,
	DOWN_SMA_DISABLED = 61,
};

/* LinkInitReason. A manager's own verdicts start at INIT_BY_MANAGER and last until link-up. */
enum {
	INIT_LINK_UP = 1,
	INIT_BY_MANAGER = 8
};

enum dialect {
	DIALECT_NONE,
	DIALECT_IB,
	DIALECT_OPA
};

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

/* Credits for sending, in the neighbour's buffer units. */
struct buffer_control {
	uint16_t overall_shared;
	struct {
		uint16_t dedicated;
		uint16_t shared;
	} vl[DATA_VLS + 1]; /* the last is VL15 */
};

/* What a manager writes. Shared by all ports until written: see port_own_tables(). */
struct port_tables {
	uint16_t pkeys[PKEYS_SWITCH];
	uint8_t sl_to_sc[SC_COUNT];
	uint8_t sc_to_sl[SC_COUNT];
	uint8_t sc_to_vl[SC_COUNT]; /* on transmission */
	uint16_t vl_mtu[SC_COUNT]; /* bytes of payload that the neighbour takes; 0 stops the VL */

	uint64_t mkey;
	uint16_t mkey_lease_period; /* seconds */
	uint8_t mkey_protection;
	uint8_t subnet_timeout; /* 4.096 us times 2 to this power */
	uint32_t trap_qpn;
	uint16_t widths_disabled; /* sets of steps: see mad/node/rate.h */
	uint16_t speeds_disabled;
	uint16_t downgrades_disabled;
	bool active_optimize; /* go Active when the neighbour does */

	/* These act on packets that queue: see docs/timing.md. */
	uint8_t vl_arbitration[2][VL_ARBITRATION_ENTRIES][2]; /* low, high; VL, weight */
	uint8_t transmit_queues[SC_COUNT]; /* by VL: stall count and head-of-queue life */
	struct buffer_control buffers;
	uint16_t vl_high_limit;

	/* The rest is only read back. */
	uint8_t operational_vls;
	uint8_t sc_to_neighbor_vl[SC_COUNT];
	uint8_t sc_to_received_vl[SC_COUNT];
	uint64_t preemption;
	uint32_t sa_qpn;
	uint32_t error_action;
	uint32_t flow_control_mask;
	uint16_t vl_preempt_limit;
	uint16_t pkey_8b;
	uint16_t pkey_10b;
	uint8_t formats_enabled;
	uint8_t crc_enabled;
	uint8_t crc_trained; /* what was enabled when the link came up */
	uint8_t vl15_credit_rate;
	uint8_t physical_error_threshold;
	uint8_t overrun_threshold;
};

extern const struct port_tables port_default_tables;

enum violation {
	VIOLATION_MKEY,
	VIOLATION_PKEY,
	VIOLATION_QKEY,
	VIOLATION_KINDS
};

/* What most ports never need: see port_extras(). */
struct port_extras {
	uint16_t violations[VIOLATION_KINDS];
	uint64_t mkey_lease_end; /* 0 while no lease runs */
	struct error_info errors[ERROR_KINDS];
	struct trap_queue *traps;
	struct congestion *congestion;
};

struct port {
	struct node *node;
	const struct port_tables *tables;
	struct port_counters *counters; /* NULL until something is counted */
	struct link_end *end; /* the fabric's side of this port */
	uint8_t (
		*sc_to_sc)[SC_COUNT]; /* of a switch's ingress, by egress port; NULL keeps the SC */
	uint8_t (*vl_by_ingress)[SC_COUNT]; /* overrides sc_to_vl: see port_vl_from() */
	uint8_t *cable_info; /* the cable's upper page 0, owned; NULL for a made-up one */
	struct port_extras *extras;
	uint8_t number;
	uint8_t state; /* enum port_state */
	uint8_t phys_state; /* enum phys_state */
	uint8_t lmc;
	bool enforce_inbound; /* P_Keys */
	bool enforce_outbound;
	bool neighbor_normal;
	bool management_denied; /* the switch does not let the adapter manage: MgmtAllowed is 0 */
	bool config_started;
	bool credits_given; /* BufferControl has been written since the link came up */
	bool led;
	uint8_t link_quality; /* 0 to LINK_QUALITY_BEST, while the link is up */
	uint8_t trained_lanes; /* active.lanes is this, less those that have failed */
	uint8_t lane_limit; /* see port_limit_lanes() */
	uint8_t init_reason;
	uint8_t down_reason; /* enum link_down_reason: the first since a manager cleared both */
	uint8_t neighbor_down_reason;
	uint8_t manager_dialect; /* enum dialect: the form that traps take */
	uint8_t sm_sl;
	uint32_t lid;
	uint32_t sm_lid;
	uint32_t capabilities;
	uint32_t cable_serial; /* 0 until a link has come up */
	uint32_t link_ups;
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
	LINK_OFFLINE, /* as LINK_DISABLE, but for a driver that will poll again when it is ready */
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
	PORT_EVENT_REMOVED, /* see node_announce_removal() */
	PORT_EVENT_OTHER, /* capabilities, SL and VL maps, MTUs, description */
};

/* On a model's list it hears of every port, and before those on a node's list. */
struct port_listener {
	void (*notify)(struct port_listener *listener, struct port *port, enum port_event event);
	LIST_ENTRY(port_listener) link;
};

void port_init(struct port *port, struct node *node, uint8_t number);
void port_destroy(struct port *port);
/* See node_reset(). */
void port_reset(struct port *port);

/* The fabric reports what happens to the link. It sets phys_state of a port that stays down. */
void port_link_up(struct port *port, const struct neighbor *neighbor, struct link_rate rate);
void port_link_down(struct port *port, enum link_loss why);
void port_neighbor_normal(struct port *port);
void port_neighbor_active(struct port *port);

/* Asks the link to go down, by LINK_POLL or LINK_DISABLE, and remembers why. */
void port_take_down(struct port *port, enum link_request request, enum link_down_reason reason);

/* Moves a port whose link is up to Armed or Active, without the checks that a Set gets. */
void port_set_state(struct port *port, enum port_state state);

/* Lanes fail without a bounce, and stay so over retraining. 0 heals them. */
void port_limit_lanes(struct port *port, uint8_t lanes);
/* CABLE_PAGE_SIZE bytes to change, which start as the made-up ones. */
uint8_t *port_own_cable_info(struct port *port);

/* Holding the issm device. */
void port_set_is_sm(struct port *port, bool is_sm);

void port_announce(struct port *port, enum port_event event);

struct port_tables *port_own_tables(struct port *port);
struct port_extras *port_extras(struct port *port);
unsigned int port_pkey_count(const struct port *port);

/* Keeps the details of the first error of its kind, for the PMA. Other counters are ignored. */
void port_record_error(struct port *port, enum counter counter, struct error_info info);
void port_clear_counter(struct port *port, enum counter counter);
/* Moves a counter as far as its range allows, and its VLs' with it. A rise is VL0's. */
void port_move_counter(struct port *port, enum counter counter, __int128_t change);
uint64_t port_vl_counter(const struct port *port, enum counter counter, unsigned int vl);
/* As InfiniBand's PMA and sysfs give it: data in words, but in flits where hfi1 answers. */
uint64_t port_ib_counter(const struct port *port, enum counter counter);
uint64_t port_unicast_packets(const struct port *port, bool received);

/* The VL on which a switch port sends what came in by port number `ingress`. */
static inline uint8_t port_vl_from(const struct port *port, uint8_t ingress, uint8_t sc)
{
	return (port->vl_by_ingress ? port->vl_by_ingress[ingress] : port->tables->sc_to_vl)[sc];
}

/* A made-up cable has one. */
static inline uint8_t port_cable_metres(const struct port *port)
{
	return port->cable_info ? port->cable_info[CABLE_METRES_AT] : 1;
}

static inline uint16_t port_violations(const struct port *port, enum violation kind)
{
	return port->extras ? port->extras->violations[kind] : 0;
}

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

static inline void port_count_vl(struct port *port, enum counter counter, unsigned int vl,
				 uint64_t amount)
{
	counters_add(port_counters(port), counter, vl, amount);
}

static inline void port_tally(struct port *port, enum tally tally, uint64_t amount)
{
	counters_rare(port_counters(port))->tally[tally] += amount;
}

static inline uint64_t port_tallied(const struct port *port, enum tally tally)
{
	return port->counters && port->counters->rare ? port->counters->rare->tally[tally] : 0;
}

static inline uint64_t port_counter(const struct port *port, enum counter counter)
{
	return port->counters ? port->counters->value[counter] : 0;
}

static inline bool port_has_lid(const struct port *port, uint32_t lid)
{
	return port->lid && lid >> port->lmc == port->lid >> port->lmc;
}

/* MTU codes are the same in both dialects, but InfiniBand's end at 4096 bytes. */
#define MTU_CODE_IB_MAX 5
#define MTU_CODE_MAX 7
unsigned int mtu_code(unsigned int bytes);
unsigned int mtu_bytes(unsigned int code);

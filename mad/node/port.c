// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/node/port.h"
#include "mad/core/agent.h"
#include "mad/core/pkey.h"
#include "mad/node/node.h"
#include "mad/node/rate.h"
#include "mad/sma/trap.h"

#define IDENTITY_8(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define IDENTITY_32 IDENTITY_8(0), IDENTITY_8(8), IDENTITY_8(16), IDENTITY_8(24)
#define DEFAULT_SC_TO_VL IDENTITY_8(0), [SC_MANAGEMENT] = VL_MANAGEMENT

/* Automatic path migration, connection management, and notice of capability changes. */
#define DEFAULT_CAPABILITIES 0x00410020

/* Where hfi1 keeps the full management key while its link is up. */
#define FULL_KEY_INDEX 2

/* Each data VL has room for the largest packet, and they share what is left. */
#define PACKET_CREDITS (MTU_MAX / BUFFER_UNIT + 2)
#define VL15_CREDITS 0x110
#define SHARED_CREDITS (BUFFER_SPACE - VL15_CREDITS - DATA_VLS * PACKET_CREDITS)

/* Values that let traffic flow where a manager writes nothing. */
const struct port_tables port_default_tables = {
	.pkeys = { PKEY_DEFAULT, PKEY_MANAGEMENT_LIMITED, PKEY_MANAGEMENT_FULL },
	.sl_to_sc = { IDENTITY_32 },
	.sc_to_sl = { IDENTITY_32 },
	.sc_to_vl = { DEFAULT_SC_TO_VL },
	.vl_mtu = { [0 ... DATA_VLS - 1] = MTU_MAX, [VL_MANAGEMENT] = MTU_MANAGEMENT },
	.widths_disabled = WIDTHS_BELOW_4X,
	.operational_vls = DATA_VLS,
	.sc_to_neighbor_vl = { DEFAULT_SC_TO_VL },
	.sc_to_received_vl = { DEFAULT_SC_TO_VL },
	.vl_arbitration = { { { 0, 1 },
			      { 1, 1 },
			      { 2, 1 },
			      { 3, 1 },
			      { 4, 1 },
			      { 5, 1 },
			      { 6, 1 },
			      { 7, 1 } } },
	.buffers = { SHARED_CREDITS,
		     { [0 ... DATA_VLS - 1] = { PACKET_CREDITS, SHARED_CREDITS },
		       [DATA_VLS] = { VL15_CREDITS } } },
	.sa_qpn = 1,
};

static enum port_state first_state(const struct port *port)
{
	if (port->number)
		return PORT_DOWN;
	return port->node->enhanced_port0 ? PORT_INIT : PORT_ACTIVE;
}

void port_init(struct port *port, struct node *node, uint8_t number)
{
	*port = (struct port){
		.node = node,
		.number = number,
		.tables = &port_default_tables,
		.phys_state = number ? PHYS_POLLING : PHYS_LINK_UP,
		.link_quality = LINK_QUALITY_BEST,
		.init_reason = INIT_LINK_UP,
		.capabilities = node_is_switch(node) ? 0 : DEFAULT_CAPABILITIES,
		.gid_prefix = GID_DEFAULT_PREFIX,
		.supported = { 25000, 4 },
	};
	port->state = first_state(port);
}

static void free_managed_state(struct port *port)
{
	if (port->tables != &port_default_tables)
		free((void *)port->tables);
	if (port->extras) {
		trap_discard_all(port);
		free(port->extras->congestion);
		free(port->extras);
	}
	if (port->counters)
		free(port->counters->rare);
	free(port->counters);
	free(port->sc_to_sc);
	free(port->vl_by_ingress);
}

void port_destroy(struct port *port)
{
	mad_port_destroy(port);
	free_managed_state(port);
	free(port->cable_info);
}

void port_reset(struct port *port)
{
	const struct port old = *port;

	free_managed_state(port);
	port_init(port, old.node, old.number);
	port->end = old.end;
	port->agents = old.agents;
	port->capabilities = old.capabilities;
	port->guid = old.guid;
	port->supported = old.supported;
	port->phys_state = old.phys_state;
	port->cable_info = old.cable_info;
	port->cable_serial = old.cable_serial;
	port->link_quality = old.link_quality;
	port->lane_limit = old.lane_limit;
	port->management_denied = old.management_denied;
}

struct port_tables *port_own_tables(struct port *port)
{
	if (port->tables == &port_default_tables)
		port->tables =
			memcpy(xmalloc(sizeof(*port->tables)), port->tables, sizeof(*port->tables));
	return (struct port_tables *)port->tables;
}

struct port_extras *port_extras(struct port *port)
{
	if (!port->extras)
		port->extras = xcalloc(1, sizeof(*port->extras));
	return port->extras;
}

unsigned int port_pkey_count(const struct port *port)
{
	return node_is_switch(port->node) ? PKEYS_SWITCH : PKEYS_ADAPTER;
}

static void notify_all(struct port_listeners *listeners, struct port *port, enum port_event event)
{
	for (struct port_listener *next, *one = LIST_FIRST(listeners); one; one = next) {
		next = LIST_NEXT(one, link);
		one->notify(one, port, event);
	}
}

void port_announce(struct port *port, enum port_event event)
{
	notify_all(&port->node->model->listeners, port, event);
	notify_all(&port->node->listeners, port, event);
}

/* A manager's own key in that place, which only InfiniBand's form allows, is left alone. */
static bool swap_full_key(struct port *port, uint16_t from, uint16_t to)
{
	if (node_is_switch(port->node) || port->tables->pkeys[FULL_KEY_INDEX] != from)
		return false;
	port_own_tables(port)->pkeys[FULL_KEY_INDEX] = to;
	return true;
}

static void report_link_change(struct port *port)
{
	if (!node_is_switch(port->node))
		return;
	port->node->sw->port_state_change = true;
	trap_link_change(end_port(port));
}

/* Omni-Path starts these afresh with each link. */
static void apply_link_up_defaults(struct port *port)
{
	static const enum counter cleared[] = { COUNTER_rcv_errors, COUNTER_link_error_recovery,
						COUNTER_local_link_integrity_errors,
						COUNTER_excessive_buffer_overruns };

	for (size_t i = 0; i < ARRAY_SIZE(cleared); i++)
		port_clear_counter(port, cleared[i]);
	if (port->extras)
		port->extras->errors[ERROR_RCV].latched = false;
	if (port->init_reason >= INIT_BY_MANAGER)
		port->init_reason = INIT_LINK_UP;
	if (port->tables == &port_default_tables)
		return;

	struct port_tables *tables = port_own_tables(port);

	tables->trap_qpn = port_default_tables.trap_qpn;
	tables->sa_qpn = port_default_tables.sa_qpn;
	tables->buffers = port_default_tables.buffers;
	tables->crc_trained = tables->crc_enabled;
	tables->downgrades_disabled = 0;
	tables->error_action = 0;
}

/* Both ends of a cable arrive at the same number. */
static uint32_t cable_serial(const struct port *port)
{
	const uint64_t mixer = 0x9e3779b97f4a7c15;
	uint64_t near = port->node->guid * mixer + port->number;
	uint64_t far = port->neighbor.node_guid * mixer + port->neighbor.port;

	return (MIN(near, far) * mixer + MAX(near, far)) * mixer >> 32 | 1;
}

static void count_working_lanes(struct port *port)
{
	port->active.lanes = MIN(port->trained_lanes, port->lane_limit ?: UINT8_MAX);
}

void port_limit_lanes(struct port *port, uint8_t lanes)
{
	port->lane_limit = lanes;
	count_working_lanes(port);
	port_announce(port, PORT_EVENT_OTHER);
	if (port->state != PORT_DOWN)
		report_link_change(port);
}

void port_link_up(struct port *port, const struct neighbor *neighbor, struct link_rate rate)
{
	port->neighbor = *neighbor;
	port->active = rate;
	port->trained_lanes = rate.lanes;
	count_working_lanes(port);
	port->cable_serial = cable_serial(port);
	port->link_ups++;
	port->credits_given = false;
	port->state = PORT_INIT;
	port->phys_state = PHYS_LINK_UP;
	apply_link_up_defaults(port);
	if (!port->management_denied && pkey_find(port, PKEY_MANAGEMENT_FULL) < 0 &&
	    swap_full_key(port, 0, PKEY_MANAGEMENT_FULL))
		port_announce(port, PORT_EVENT_PKEYS);
	report_link_change(port);
	port_announce(port, PORT_EVENT_LINK_UP);
}

static void record_down_reasons(struct port *port, uint8_t own, uint8_t neighbors)
{
	if (port->down_reason || port->neighbor_down_reason)
		return;
	port->down_reason = own;
	port->neighbor_down_reason = neighbors;
}

void port_link_down(struct port *port, enum link_loss why)
{
	if (why == LOSS_NEIGHBOR_REQUEST)
		record_down_reasons(port, 0, DOWN_FM_BOUNCE);
	else
		record_down_reasons(port,
				    why == LOSS_CABLE ? DOWN_NEIGHBOR_UNKNOWN : DOWN_FM_BOUNCE, 0);
	port->neighbor = (struct neighbor){ 0 };
	port->neighbor_normal = false;
	port->config_started = false;
	port->state = PORT_DOWN;
	if (node_is_switch(port->node))
		port->lid = port->lmc = 0; /* they were the neighbour's */
	port_count(port, COUNTER_link_downed, 1);
	trap_discard_all(port);

	bool lost_key = swap_full_key(port, PKEY_MANAGEMENT_FULL, 0);

	report_link_change(port);
	port_announce(port, PORT_EVENT_DOWN);
	if (lost_key)
		port_announce(port, PORT_EVENT_PKEYS);
}

void port_take_down(struct port *port, enum link_request request, enum link_down_reason reason)
{
	if (port->state != PORT_DOWN)
		record_down_reasons(port, reason, 0);
	port->node->ops->link_request(port, request);
}

void port_neighbor_normal(struct port *port)
{
	port->neighbor_normal = true;
}

void port_neighbor_active(struct port *port)
{
	port_neighbor_normal(port);
	if (port->state == PORT_ARMED && port->tables->active_optimize)
		port_set_state(port, PORT_ACTIVE);
}

void port_set_state(struct port *port, enum port_state state)
{
	port->state = state;
	if (port->number)
		port->node->ops->link_request(port, LINK_NORMAL);
	port_announce(port, state == PORT_ACTIVE ? PORT_EVENT_ACTIVE : PORT_EVENT_ARMED);
}

void port_set_is_sm(struct port *port, bool is_sm)
{
	if (is_sm == !!(port->capabilities & PORT_CAP_IS_SM))
		return;
	port->capabilities ^= PORT_CAP_IS_SM;
	port_announce(port, PORT_EVENT_OTHER);
	trap_capability_change(port);
}

unsigned int mtu_bytes(unsigned int code)
{
	if (code >= MTU_CODE_MAX)
		return MTU_MAX;
	return code ? 128 << code : 0;
}

unsigned int mtu_code(unsigned int bytes)
{
	unsigned int code = MTU_CODE_MAX;

	while (mtu_bytes(code) > bytes)
		code--;
	return code;
}

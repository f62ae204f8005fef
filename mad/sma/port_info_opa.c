// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* PortInfo and PortStateInfo in Omni-Path's form, after hfi1's getter and setter. */
#include <infiniband/umad_sm.h>

#include "mad/sma/layouts.h"
#include "mad/sma/port_info.h"

#define ATTRIBUTE_PORT_STATE_INFO 0x87

WIRE_LAYOUT(port_states, 4, PORT_STATES);
WIRE_LAYOUT(state_info, 8, PORT_STATE_INFO);
WIRE_LAYOUT(info, 242, OPA_PORT_INFO);

/* Fields that are kept in port_tables as they are written. */
#define STORED_FIELDS(X, ...)                        \
	X(__VA_ARGS__, vl_high_limit, vl_high_limit) \
	X(__VA_ARGS__, trap_qpn, trap_qpn)           \
	X(__VA_ARGS__, sa_qpn, sa_qpn)               \
	X(__VA_ARGS__, error_action, error_action)   \
	X(__VA_ARGS__, active_optimize, active_optimize)

/* Likewise, but hfi1 ignores them. */
#define SWITCH_FIELDS(X, ...)                                \
	X(__VA_ARGS__, flow_control_mask, flow_control_mask) \
	X(__VA_ARGS__, vl_preempt_limit, vl_preempt_limit)   \
	X(__VA_ARGS__, pkey_8b, pkey_8b)                     \
	X(__VA_ARGS__, pkey_10b, pkey_10b)                   \
	X(__VA_ARGS__, preemption, preemption)               \
	X(__VA_ARGS__, vl15_credit_rate, vl15_credit_rate)

#define CAP3_VLR 0x1
#define CAP3_SHARED_SPACE 0x8
#define CRC_14_AND_48_BITS 0x5
#define CRC_16_BITS 0x2 /* which every port has */
#define FORMATS_9B_AND_16B 0xa
#define PORT_TYPE_STANDARD 4
#define OFFLINE_NO_CABLE 2
#define OFFLINE_SMA_DISABLED 13

uint16_t opa_capabilities3(const struct port *port)
{
	return CAP3_SHARED_SPACE | (node_is_switch(port->node) ? CAP3_VLR : 0);
}

static void get_states(const struct smp *smp, uint8_t *states)
{
	struct port *port = smp->port;

	/* Even a Get can say that configuration has started. */
	if (modifier_bits(smp, START_CONFIG_BIT, 1) && port->state == PORT_INIT && !smp->only_looks)
		port->config_started = true;
	port_states_set_led(states, port->led);
	port_states_set_config_started(states, port->config_started);
	port_states_set_neighbor_normal(states, port->neighbor_normal);
	if (opa_phys_state(port) == PHYS_OFFLINE)
		port_states_set_offline_reason(states, OFFLINE_NO_CABLE);
	if (port->phys_state == PHYS_DISABLED)
		port_states_set_offline_reason(states, OFFLINE_SMA_DISABLED);
	port_states_set_physical(states, opa_phys_state(port));
	port_states_set_logical(states, port->state);
}

static uint16_t set_states(struct smp *smp, const uint8_t *states)
{
	return opa_change_state(smp, port_states_logical(states), port_states_physical(states));
}

/* hfi1's values, which switches are given too. */
static void get_constants(const struct port *port, uint8_t *data)
{
	info_set_vl_cap(data, DATA_VLS);
	info_set_high_arbitration_cap(data, VL_ARBITRATION_ENTRIES);
	info_set_low_arbitration_cap(data, VL_ARBITRATION_ENTRIES);
	info_set_port_type(data, port->number ? PORT_TYPE_STANDARD : 0);
	info_set_link_modes(data, 0x1084); /* Omni-Path is supported, enabled and active */
	info_set_crc_supported(data, CRC_14_AND_48_BITS | CRC_16_BITS);
	info_set_formats_supported(data, FORMATS_9B_AND_16B);
	info_set_interleave(data, 0x1400); /* distance mode 1, no preemption */
	info_set_vl15_initial(data, 0x110);
	info_set_buffer_unit(data, __builtin_ctz(BUFFER_UNIT / FLIT_SIZE));
	info_set_buffer_space(data, BUFFER_SPACE);
	info_set_replay_buffer(data, 0x80);
	info_set_mtu_cap(data, MTU_CODE_MAX);
}

static unsigned int downgrades_enabled(const struct port *port)
{
	return rate_supported(port, OPA_WIDTH) & ~port->tables->downgrades_disabled;
}

static void get_link(const struct port *port, uint8_t *data)
{
	unsigned int widths = rate_supported(port, OPA_WIDTH);
	unsigned int width = rate_active(port, OPA_WIDTH);
	unsigned int crcs = CRC_16_BITS | (port->tables->crc_trained ?: CRC_14_AND_48_BITS);

	info_set_speeds_supported(data, rate_supported(port, OPA_SPEED));
	info_set_speeds_enabled(data, rate_enabled(port, OPA_SPEED));
	info_set_speed_active(data, rate_active(port, OPA_SPEED));
	info_set_widths_supported(data, widths);
	info_set_widths_enabled(data, rate_enabled(port, OPA_WIDTH));
	info_set_width_active(data, rate_trained_width(port));
	info_set_downgrades_supported(data, widths);
	info_set_downgrades_enabled(data, downgrades_enabled(port));
	info_set_tx_width(data, width);
	info_set_rx_width(data, width);
	info_set_crc_enabled(data, crcs);
	info_set_crc_active(data, port->state == PORT_DOWN ? 0 : crcs & -crcs);
	info_set_init_reason(data, port->init_reason);
	info_set_down_reason(data, port->down_reason);
	info_set_neighbor_down_reason(data, port->neighbor_down_reason);
	info_set_neighbor_guid(data, port->neighbor.node_guid);
	info_set_neighbor_port(data, port->neighbor.port);
	info_set_neighbor_is_switch(data, port->neighbor.type == NODE_SWITCH);
	info_set_management_allowed(data, port->state != PORT_DOWN && !port->management_denied);
}

static void get_tables(const struct port_tables *tables, uint8_t *data)
{
	STORED_FIELDS(TO_WIRE, info, data, tables)
	SWITCH_FIELDS(TO_WIRE, info, data, tables)
	info_set_operational_vls(data, tables->operational_vls);
	info_set_formats_enabled(data, tables->formats_enabled ?: FORMATS_9B_AND_16B);
	memcpy(data + info_transmit_queues_at, tables->transmit_queues, SC_COUNT);
	for (unsigned int vl = 0; vl <= VL_MANAGEMENT; vl++)
		if (tables->vl_mtu[vl])
			data[info_mtus_at + vl / 2] |= mtu_code(tables->vl_mtu[vl])
						       << (vl % 2 ? 0 : 4);
}

static void get_end_port(const struct smp *smp, uint8_t *data)
{
	const struct end_port_info info = end_port_info_get(smp);

	END_PORT_FIELDS(TO_WIRE, info, data, &info)
	info_set_lid_masks(data, MULTICAST_LID_MASKS);
	info_set_capabilities(data, smp->port->capabilities);
	info_set_capabilities3(data, opa_capabilities3(smp->port));
	info_set_response_time(data, RESPONSE_TIME);
}

static void get_port_info(const struct smp *smp, uint8_t *data)
{
	const struct port *port = smp->port;

	get_constants(port, data);
	get_link(port, data);
	get_tables(port->tables, data);
	get_states(smp, data + info_states_at);
	/* hfi1 shows how many have credits, whatever was set. */
	if (smp_is_for_hfi1(smp))
		info_set_operational_vls(data, __builtin_popcount(opa_credited_vls(port)));
	if (port_is_external(port)) {
		info_set_lid(data, port->lid);
		info_set_lmc(data, port->lmc);
	} else {
		get_end_port(smp, data);
	}
	info_set_enforce_inbound(data, port->enforce_inbound || !node_is_switch(port->node));
	info_set_enforce_outbound(data, port->enforce_outbound);
	info_set_arrival_port(data, smp->query->arrival->number);
}

static uint16_t set_end_port(struct smp *smp, const uint8_t *data)
{
	struct end_port_info info;

	END_PORT_FIELDS(FROM_WIRE, info, data, &info)
	return end_port_info_set(smp, &info);
}

/* The LID of an external port is its neighbour's. */
static uint16_t set_external_port(struct port *port, const uint8_t *data)
{
	port->lid = info_lid(data);
	port->lmc = info_lmc(data);
	port->enforce_inbound = info_enforce_inbound(data);
	port->enforce_outbound = info_enforce_outbound(data);
	return MAD_OK;
}

static uint16_t set_switch_fields(struct port_tables *tables, const uint8_t *data)
{
	unsigned int formats = info_formats_enabled(data);

	SWITCH_FIELDS(FROM_WIRE, info, data, tables)
	memcpy(tables->transmit_queues, data + info_transmit_queues_at, SC_COUNT);
	if (formats & ~FORMATS_9B_AND_16B)
		return MAD_INVALID;
	tables->formats_enabled = formats ?: tables->formats_enabled;
	return MAD_OK;
}

/* Managers have two ways to say "all that you support". */
static unsigned int widths_meant(const struct port *port, unsigned int codes)
{
	return codes == 0xffff || codes == 0x0fff ? rate_supported(port, OPA_WIDTH) : codes;
}

static uint16_t set_link(struct port *port, const uint8_t *data)
{
	struct port_tables *tables = port_own_tables(port);
	unsigned int widths = widths_meant(port, info_widths_enabled(data));
	unsigned int downgrades = widths_meant(port, info_downgrades_enabled(data));
	unsigned int speeds = info_speeds_enabled(data) & rate_supported(port, OPA_SPEED);
	bool valid = !widths || rate_enable(port, OPA_WIDTH, widths);

	if (info_speeds_enabled(data))
		valid &= speeds && rate_enable(port, OPA_SPEED, speeds);
	if (downgrades & ~rate_supported(port, OPA_WIDTH))
		valid = false;
	else
		tables->downgrades_disabled = ~downgrades;
	if (info_crc_enabled(data))
		tables->crc_enabled = CRC_16_BITS | (info_crc_enabled(data) & CRC_14_AND_48_BITS);
	port->init_reason = info_init_reason(data) ?: port->init_reason;
	if (!info_down_reason(data))
		port->down_reason = 0;
	if (!info_neighbor_down_reason(data))
		port->neighbor_down_reason = 0;
	return status_of(valid);
}

static unsigned int requested_mtu(const uint8_t *data, unsigned int vl)
{
	return wire_get(data + info_mtus_at + vl / 2, vl % 2 * 4, 4);
}

static uint16_t set_vls(struct port *port, const uint8_t *data)
{
	struct port_tables *tables = port_own_tables(port);
	unsigned int operational = info_operational_vls(data);
	unsigned int management = requested_mtu(data, VL_MANAGEMENT);
	bool valid = operational <= DATA_VLS;
	bool changed = false;

	if (valid && operational)
		tables->operational_vls = operational;
	for (unsigned int vl = 0; vl < DATA_VLS; vl++) {
		unsigned int code = requested_mtu(data, vl);

		valid &= code <= MTU_CODE_MAX;
		changed |= tables->vl_mtu[vl] != mtu_bytes(code);
		tables->vl_mtu[vl] = mtu_bytes(code);
	}
	tables->vl_mtu[VL_MANAGEMENT] =
		MAX(management <= MTU_CODE_MAX ? mtu_bytes(management) : 0, MTU_MANAGEMENT);
	if (changed)
		port_announce(port, PORT_EVENT_OTHER);
	return status_of(valid);
}

/* Failed lanes stay failed, so a bounce for their sake would repeat for ever. */
static void apply_downgrade_policy(struct port *port)
{
	unsigned int enabled = downgrades_enabled(port);

	if (port->number && port->state != PORT_DOWN && enabled &&
	    !(enabled & rate_trained_width(port)))
		port_take_down(port, LINK_POLL, DOWN_WIDTH_POLICY);
}

static uint16_t set_port_info(struct smp *smp, const uint8_t *data)
{
	struct port *port = smp->port;

	if ((info_lid(data) | info_sm_lid(data)) >> 24)
		return MAD_INVALID;

	struct port_tables *tables = port_own_tables(port);
	uint16_t status =
		port_is_external(port) ? set_external_port(port, data) : set_end_port(smp, data);

	STORED_FIELDS(FROM_WIRE, info, data, tables)
	if (node_is_switch(port->node))
		status |= set_switch_fields(tables, data);
	else
		tables->vl_high_limit &= 0xff;
	status |= set_link(port, data);
	status |= set_vls(port, data);
	status |= set_states(smp, data + info_states_at);
	apply_downgrade_policy(port);
	return status;
}

SMA_ATTRIBUTE(port_info) = {
	.id = UMAD_SM_ATTR_PORT_INFO,
	.opa = { info_size, select_opa_ports, get_port_info, set_port_info, true },
	.ib = { 64, select_ib_port, ib_get_port_info, ib_set_port_info },
};

static void get_state_info(const struct smp *smp, uint8_t *data)
{
	unsigned int width = rate_active(smp->port, OPA_WIDTH);

	get_states(smp, data);
	if (smp_is_for_hfi1(smp))
		port_states_set_led(data, false); /* it tells of that in PortInfo only */
	state_info_set_tx_width(data, width);
	state_info_set_rx_width(data, width);
}

SMA_ATTRIBUTE(state_info) = {
	.id = ATTRIBUTE_PORT_STATE_INFO,
	.opa = { state_info_size, select_opa_ports, get_state_info, set_states, true },
};

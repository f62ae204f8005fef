// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* PortInfo in InfiniBand's form, and Mellanox's extension of it for FDR10. */
#include <infiniband/umad_sm.h>

#include "mad/sma/layouts.h"
#include "mad/sma/port_info.h"

WIRE_LAYOUT(info, 64, IB_PORT_INFO);

#define STORED_FIELDS(X, ...)                                              \
	X(__VA_ARGS__, vl_high_limit, vl_high_limit)                       \
	X(__VA_ARGS__, physical_error_threshold, physical_error_threshold) \
	X(__VA_ARGS__, overrun_threshold, overrun_threshold)

WIRE_LAYOUT(mellanox, 64, MELLANOX_INFO);

enum {
	CAP_TRAPS = 1 << 3,
	CAP_SL_MAPPING = 1 << 6,
	CAP_LED = 1 << 9,
	CAP_SYSTEM_GUID = 1 << 11,
	CAP_EXTENDED_SPEEDS = 1 << 14,
	CAP_MASK2 = 1 << 15,
	CAP_REREGISTER = 1 << 25,
	CAP_MULTICAST_TOP = 1 << 30,
};

enum {
	CAP2_2X = 1 << 4,
	CAP2_HDR = 1 << 5,
	CAP2_NDR = 1 << 10
};
enum {
	EXTENDED_HDR = 4,
	EXTENDED_NDR = 8,
	EXTENDED_NONE = 30,
	EXTENDED_ALL = 31
};
enum {
	SPEEDS_ALL = 15,
	WIDTHS_ALL = 255
};

/* A switch's port 0 speaks for all its ports. */
static unsigned int extended_speeds(const struct port *end)
{
	struct port fastest = *end;

	if (node_is_switch(end->node))
		for_each_port(end->node, port)
			if (port->supported.lane_mbps > fastest.supported.lane_mbps)
				fastest.supported = port->supported;
	return rate_supported(&fastest, IB_EXTENDED_SPEED);
}

uint32_t ib_capabilities(const struct port *port)
{
	return port->capabilities | CAP_TRAPS | CAP_SL_MAPPING | CAP_LED | CAP_SYSTEM_GUID |
	       CAP_MASK2 | (extended_speeds(port) ? CAP_EXTENDED_SPEEDS : 0) |
	       (node_is_switch(port->node) ? CAP_MULTICAST_TOP : CAP_REREGISTER);
}

uint16_t ib_capabilities2(const struct port *port)
{
	unsigned int speeds = extended_speeds(port);

	return CAP2_2X | (speeds & EXTENDED_HDR ? CAP2_HDR : 0) |
	       (speeds & EXTENDED_NDR ? CAP2_NDR : 0);
}

/* The codes count 1, 2, 4 and 8 VLs from 1. */
static unsigned int vl_code(unsigned int count)
{
	return 32 - __builtin_clz(count);
}

static unsigned int shown_mtu(const struct port *port)
{
	return MAX(MIN(mtu_code(port->tables->vl_mtu[0]), MTU_CODE_IB_MAX), 1);
}

static uint32_t shown_lid(uint32_t lid)
{
	return lid_is_extended(lid) ? 0 : lid;
}

static void get_end_port(const struct smp *smp, uint8_t *data)
{
	struct end_port_info info = end_port_info_get(smp);

	info.lid = shown_lid(info.lid);
	info.sm_lid = shown_lid(info.sm_lid);
	END_PORT_FIELDS(TO_WIRE, info, data, &info)
	info_set_capabilities(data, ib_capabilities(smp->port));
	info_set_capabilities2(data, ib_capabilities2(smp->port));
	info_set_guid_cap(data, 1);
	info_set_response_time(data, RESPONSE_TIME);
}

static void get_link(const struct port *port, uint8_t *data)
{
	unsigned int extended = rate_supported(port, IB_EXTENDED_SPEED);

	info_set_widths_supported(data, rate_supported(port, IB_WIDTH));
	info_set_widths_enabled(data, rate_enabled(port, IB_WIDTH));
	info_set_speeds_supported(data, rate_supported(port, IB_SPEED));
	info_set_speeds_enabled(data, rate_enabled(port, IB_SPEED));
	/* The fields have no code for "none", so a port that is down shows 4X SDR, as switches do. */
	info_set_width_active(data, rate_active(port, IB_WIDTH) ?: 2);
	info_set_speed_active(data, rate_active(port, IB_SPEED) ?: 1);
	if (extended) {
		info_set_extended_supported(data, extended);
		info_set_extended_enabled(data,
					  rate_enabled(port, IB_EXTENDED_SPEED) ?: EXTENDED_NONE);
		info_set_extended_active(data, rate_active(port, IB_EXTENDED_SPEED));
	}
	info_set_state(data, port->state);
	info_set_phys_state(data, port->phys_state);
	info_set_down_default(data, PHYS_POLLING);
}

void ib_get_port_info(const struct smp *smp, uint8_t *data)
{
	const struct port *port = smp->port;
	const struct port_tables *tables = port->tables;

	if (port_is_external(port)) {
		info_set_enforce_inbound(data, port->enforce_inbound);
		info_set_enforce_outbound(data, port->enforce_outbound);
		info_set_transmit_queue(data, tables->transmit_queues[0]);
	} else {
		get_end_port(smp, data);
	}
	get_link(port, data);
	STORED_FIELDS(TO_WIRE, info, data, tables)
	info_set_mtu(data, shown_mtu(port));
	info_set_mtu_cap(data, MTU_CODE_IB_MAX);
	info_set_vl_cap(data, vl_code(DATA_VLS));
	info_set_operational_vls(data, vl_code(tables->operational_vls));
	info_set_high_arbitration_cap(data, VL_ARBITRATION_ENTRIES);
	info_set_low_arbitration_cap(data, VL_ARBITRATION_ENTRIES);
	info_set_arrival_port(data, smp->query->arrival->number);
}

/*
 * Tools write back what they have read. So here and below, a value that this form can only round
 * is kept when it comes back as it was shown.
 */
static uint32_t lid_meant(uint32_t old, uint32_t written)
{
	return written == shown_lid(old) ? old : lid_from_16(written);
}

static uint16_t set_end_port(struct smp *smp, const uint8_t *data)
{
	struct end_port_info info;

	END_PORT_FIELDS(FROM_WIRE, info, data, &info)
	info.lid = lid_meant(smp->port->lid, info.lid);
	info.sm_lid = lid_meant(smp->port->sm_lid, info.sm_lid);
	return end_port_info_set(smp, &info);
}

static uint16_t set_external_port(struct port *port, const uint8_t *data)
{
	struct port_tables *tables = port_own_tables(port);

	port->enforce_inbound = info_enforce_inbound(data);
	port->enforce_outbound = info_enforce_outbound(data);
	if (info_transmit_queue(data) != tables->transmit_queues[0])
		memset(tables->transmit_queues, info_transmit_queue(data), DATA_VLS);
	return MAD_OK;
}

static uint16_t enable(struct port *port, enum rate_field field, unsigned int codes,
		       unsigned int all)
{
	if (codes == all)
		codes = rate_supported(port, field);
	else if (!codes)
		return MAD_OK;
	else if (field == IB_EXTENDED_SPEED && codes == EXTENDED_NONE)
		codes = 0;
	return status_of(rate_enable(port, field, codes));
}

static uint16_t set_vls(struct port *port, const uint8_t *data)
{
	struct port_tables *tables = port_own_tables(port);
	unsigned int operational = info_operational_vls(data);
	unsigned int mtu = info_mtu(data);

	if (!mtu || mtu > MTU_CODE_IB_MAX || operational > vl_code(DATA_VLS))
		return MAD_INVALID;
	if (operational && operational != vl_code(tables->operational_vls))
		tables->operational_vls = BIT(operational - 1);
	if (mtu != shown_mtu(port)) {
		for (unsigned int vl = 0; vl < DATA_VLS; vl++)
			tables->vl_mtu[vl] = mtu_bytes(mtu);
		port_announce(port, PORT_EVENT_OTHER);
	}
	return MAD_OK;
}

uint16_t ib_set_port_info(struct smp *smp, const uint8_t *data)
{
	struct port *port = smp->port;
	uint16_t status =
		port_is_external(port) ? set_external_port(port, data) : set_end_port(smp, data);

	/* A base port 0 has no link, so the rest does not apply to it. */
	if (!port->number && !port->node->enhanced_port0)
		return status;

	struct port_tables *tables = port_own_tables(port);

	STORED_FIELDS(FROM_WIRE, info, data, tables)
	status |= enable(port, IB_WIDTH, info_widths_enabled(data), WIDTHS_ALL);
	status |= enable(port, IB_SPEED, info_speeds_enabled(data), SPEEDS_ALL);
	status |= enable(port, IB_EXTENDED_SPEED, info_extended_enabled(data), EXTENDED_ALL);
	status |= set_vls(port, data);
	status |= status_of(!info_down_default(data) || info_down_default(data) == PHYS_POLLING);
	return status | ib_change_state(port, info_state(data), info_phys_state(data));
}

static bool lacks_mellanox_info(const struct port *port)
{
	return port->node->vendor_id != VENDOR_MELLANOX && !rate_supported(port, MELLANOX_SPEED);
}

static void get_mellanox_info(const struct smp *smp, uint8_t *data)
{
	mellanox_set_supported(data, rate_supported(smp->port, MELLANOX_SPEED));
	mellanox_set_enabled(data, rate_enabled(smp->port, MELLANOX_SPEED));
	mellanox_set_active(data, rate_active(smp->port, MELLANOX_SPEED));
}

static uint16_t set_mellanox_info(struct smp *smp, const uint8_t *data)
{
	return status_of(rate_enable(smp->port, MELLANOX_SPEED, mellanox_enabled(data)));
}

SMA_ATTRIBUTE(mellanox_info) = {
	.id = UMAD_SM_ATTR_MLNX_EXT_PORT_INFO,
	.ib = { mellanox_size, select_ib_port, get_mellanox_info, set_mellanox_info,
		.is_absent = lacks_mellanox_info },
};

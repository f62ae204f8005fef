/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/fabric/digest.h"

#include "hfi/chip/crc.h"
#include "mad/sma/congestion.h"

static uint32_t add(uint32_t digest, const void *table, size_t size)
{
	return table ? crc32_add(digest, table, size) : digest;
}

#define ADD_VALUES(digest, ...) \
	add(digest, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

static uint32_t add_congestion(uint32_t digest, const struct port *port)
{
	if (node_is_switch(port->node)) {
		struct marking marking = congestion_marking(port);

		return ADD_VALUES(digest, marking.threshold, marking.marks_as_victim,
				  marking.least_bytes, marking.rate);
	}
	for (uint8_t sl = 0; sl < SC_COUNT && port->extras && port->extras->congestion; sl++) {
		struct reaction reaction = congestion_reaction(port, sl);

		digest = ADD_VALUES(digest, reaction.increase, reaction.least_index, reaction.timer,
				    congestion_delay(port, reaction.greatest_index, UINT16_MAX));
	}
	return digest;
}

static uint32_t add_port(uint32_t digest, const struct port *port)
{
	size_t maps_size = (size_t)(port->node->port_count + 1) * SC_COUNT;

	digest = ADD_VALUES(digest, (uintptr_t)port->end->peer, port->state, port->lid, port->lmc,
			    port->active.lanes, port->active.lane_mbps, port->enforce_inbound,
			    port->enforce_outbound, port_cable_metres(port));
	if (port->tables != &port_default_tables)
		digest = add(digest, port->tables, offsetof(struct port_tables, operational_vls));
	digest = add(digest, port->sc_to_sc, maps_size);
	digest = add(digest, port->vl_by_ingress, maps_size);
	return add_congestion(digest, port);
}

static uint32_t add_switch(uint32_t digest, const struct switch_state *sw)
{
	digest = ADD_VALUES(digest, sw->lft_top, sw->adaptive_routing, sw->packet_life);
	digest = add(digest, sw->lft, sw->lft_size);
	digest = add(digest, sw->group_by_lid, sw->group_by_lid_size);
	return add(digest, sw->groups, PORT_GROUPS * sizeof(*sw->groups));
}

uint32_t fabric_digest(const struct fabric *fabric)
{
	uint32_t digest = 0;

	for (size_t i = 0; i < fabric->node_count; i++) {
		const struct node *node = fabric->nodes[i];

		if (node->sw)
			digest = add_switch(digest, node->sw);
		for_each_port(node, port)
			if (port->end->peer)
				digest = add_port(digest, port);
	}
	return digest;
}

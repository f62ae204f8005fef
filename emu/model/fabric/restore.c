/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/fabric/restore.h"

#include "emu/common/topo/state.h"

/* Port 0 too. */
#define for_each_port_of(fabric, port)                                \
	for (struct node **node_ = (fabric)->nodes;                   \
	     node_ < (fabric)->nodes + (fabric)->node_count; node_++) \
		for (struct port *port = (*node_)->ports;             \
		     port <= (*node_)->ports + (*node_)->port_count; port++)

static const struct topo_port *plan_of(const struct port *port)
{
	return &node_plan(port->node)->ports[port->number];
}

uint32_t fabric_file_lid(const struct port *port)
{
	return plan_of(port)->lid_is_refused ? 0 : plan_of(port)->lid;
}

static void restore_port(struct port *port, const struct topo_port *plan)
{
	if (port == end_port(port) && fabric_file_lid(port)) {
		port->lid = plan->lid;
		port->lmc = port->number ? plan->lmc : 0;
		port_announce(port, PORT_EVENT_LID);
	}
	if (plan->cable_info && port->number)
		memcpy(port_own_cable_info(port), plan->cable_info, TOPO_CABLE_INFO_SIZE);
	if (!plan->state || !port->end->peer)
		return;
	port->link_quality = plan->state->link_quality;
	if (plan->state->working_lanes)
		port_limit_lanes(port, plan->state->working_lanes);
}

/* Static routing counts on a table never to shrink. */
static void copy_table(void *to, size_t room, const void *from, size_t size, int fill)
{
	if (room)
		memset(to, fill, room);
	if (size)
		memcpy(to, from, size);
}

static void restore_tables(struct switch_state *sw, const struct switch_state *file)
{
	switch_reserve_lft(sw, file->lft_size);
	switch_reserve_mft(sw, file->mft_size);
	switch_reserve_group_by_lid(sw, file->group_by_lid_size);
	copy_table(sw->lft, sw->lft_size, file->lft, file->lft_size, LFT_NO_ROUTE);
	copy_table(sw->mft, sw->mft_size * sizeof(*sw->mft), file->mft,
		   file->mft_size * sizeof(*sw->mft), 0);
	copy_table(sw->group_by_lid, sw->group_by_lid_size, file->group_by_lid,
		   file->group_by_lid_size, LFT_NO_ROUTE);
	free(sw->groups);
	sw->groups = NULL;
	if (file->groups)
		sw->groups = memcpy(xcalloc(PORT_GROUPS, sizeof(*sw->groups)), file->groups,
				    PORT_GROUPS * sizeof(*sw->groups));
	sw->lft_top = file->lft_top;
	sw->mft_top = file->mft_top;
	sw->group_top = file->group_top;
	sw->adaptive_routing = file->adaptive_routing;
}

void fabric_restore_routes(struct fabric *fabric)
{
	for (size_t i = 0; fabric->topology->has_routes && i < fabric->node_count; i++)
		if (fabric->topology->nodes[i].tables)
			restore_tables(fabric->nodes[i]->sw, fabric->topology->nodes[i].tables);
}

void fabric_restore(struct fabric *fabric)
{
	for_each_port_of(fabric, port)
		restore_port(port, plan_of(port));
	fabric_restore_routes(fabric);
}

bool fabric_file_has_counters(const struct fabric *fabric)
{
	static const uint64_t none[COUNTER_COUNT];

	for_each_port_of(fabric, port)
		if (plan_of(port)->state &&
		    memcmp(plan_of(port)->state->counters, none, sizeof(none)) != 0)
			return true;
	return false;
}

void fabric_restore_counters(struct fabric *fabric)
{
	for_each_port_of(fabric, port) {
		const struct topo_port_state *state = plan_of(port)->state;

		for (enum counter counter = 0; state && counter < COUNTER_COUNT; counter++)
			if (state->counters[counter])
				port_move_counter(port, counter, state->counters[counter]);
	}
}

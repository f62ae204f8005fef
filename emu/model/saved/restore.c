/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/saved/saved.h"

#include "emu/model/fabric/changes.h"

static void *copy_of(const void *bytes, size_t size)
{
	return bytes ? memcpy(xmalloc(size), bytes, size) : NULL;
}

/* A link that only a fault kept down gets that hold back with the fault. */
static void restore_link(struct port *port, const struct saved_link *link)
{
	if (link->port.state != PORT_DOWN)
		return;
	link_hold(port, link->disabled ? HOLD_DISABLED : HOLD_UNPLUGGED);
	port->end->holds = link->unplugged * HOLD_UNPLUGGED | link->disabled * HOLD_DISABLED |
			   link->off * HOLD_POWERED_OFF | link->no_driver * HOLD_NO_DRIVER;
}

static void restore_tables(struct port *port, const struct port_tables *saved)
{
	struct port_tables tables;

	memcpy(&tables, port->tables, sizeof(tables));
	fields_copy(saved_settings_fields, &tables, saved);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding was copied too */
	if (memcmp(&tables, port->tables, sizeof(tables)) != 0)
		*port_own_tables(port) = tables;
}

/* What building the fabric has counted goes. */
static void restore_counters(struct port *port, const struct port_counters *saved)
{
	if (port->counters)
		free(port->counters->rare);
	free(port->counters);
	port->counters = copy_of(saved, sizeof(*saved));
	if (saved)
		port->counters->rare = copy_of(saved->rare, sizeof(*saved->rare));
}

static void restore_port(struct port *port, const struct saved_port *saved)
{
	const struct port *file = &saved->link.port;
	size_t maps_size = (size_t)(port->node->port_count + 1) * SC_COUNT;
	struct saved_link merged = { .port = *port };

	fields_copy(saved_link_fields, &merged, &saved->link);
	merged.port.guid = port->guid;
	merged.port.active.lanes = MIN(file->trained_lanes, file->lane_limit ?: UINT8_MAX);
	*port = merged.port;
	port->end->kept_lid = saved->link.kept_lid;
	port->end->kept_lmc = saved->link.kept_lmc;
	port->sc_to_sc = copy_of(file->sc_to_sc, maps_size);
	port->vl_by_ingress = copy_of(file->vl_by_ingress, maps_size);
	restore_tables(port, file->tables);
	restore_counters(port, file->counters);
	if (file->extras) {
		fields_copy(saved_violation_fields, port_extras(port), file->extras);
		memcpy(port->extras->errors, file->extras->errors, sizeof(file->extras->errors));
	}
	if (saved->congestion)
		congestion_put_settings(port, saved->congestion);
	port_announce(port, PORT_EVENT_LID);
	port_announce(port, PORT_EVENT_PKEYS);
	port_announce(port, PORT_EVENT_OTHER);
	if (port->state == PORT_ACTIVE)
		port_announce(port, PORT_EVENT_ACTIVE);
}

/* Links go down first, while no port knows of a manager to send a trap to. */
/* A removed host keeps its number, so that those after it keep their IP addresses. */
static void restore_vacancies(struct fabric *fabric, const struct saved *saved)
{
	char name[32], *error;

	for (size_t made = 0, suffix = 0; made < saved->vacancy_count; free(error)) {
		snprintf(name, sizeof(name), "removed%zu", suffix++);

		struct node *node = fabric_add_node(fabric, false, name, 1, &error);

		if (node) {
			fabric_remove_node(node);
			made++;
		}
	}
	topology_number_last_hosts(fabric->topology, saved->vacancies, saved->vacancy_count);
}

void saved_restore(struct fabric *fabric)
{
	struct saved_port **ports = fabric->topology->saved->ports;

	for (size_t i = 0; i < fabric->node_count; i++)
		for_each_port(fabric->nodes[i], port)
			restore_link(port, &ports[i][port->number].link);
	for (size_t i = 0; i < fabric->node_count; i++) {
		struct node *node = fabric->nodes[i];

		for (int number = !node->sw; number <= node->port_count; number++)
			restore_port(&node->ports[number], &ports[i][number]);
		if (node->sw)
			fields_copy(saved_switch_fields, node->sw,
				    fabric->topology->nodes[i].tables);
	}
	restore_vacancies(fabric, fabric->topology->saved);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A node's block in a saved fabric: its identity, its tables and its ports. */
#include "emu/common/topo/saved/reader.h"

static uint32_t last_node(const struct reader *reader)
{
	return reader->saved->node_count - 1;
}

static struct topo_node *plan_of(const struct reader *reader)
{
	return topo_node(reader->builder, last_node(reader));
}

static bool read_node(struct reader *reader)
{
	struct topo_builder *builder = reader->builder;
	struct saved *saved = reader->saved;
	const char *name = scan_text(&reader->at);
	struct saved_node node;

	if (!name || !*name)
		return topo_fail(builder, "expected the node's name, in quotes");
	if (topo_map_get_name(reader->names, name) >= 0)
		return topo_fail(builder, "a node is called \"%s\" already", name);
	if (!reader_fields(reader, saved_node_fields, &node))
		return false;
	if (!node.guid)
		return topo_fail(builder, "the node has no guid");

	int index = topo_add_node(builder, node.type == SAVED_SWITCH, node.ports,
				  node.description ?: "");

	if (index < 0)
		return false;

	struct topo_node *plan = topo_node(builder, index);

	plan->guid = node.guid;
	plan->system_guid = node.system_guid;
	plan->vendor_id = node.vendor;
	plan->device_id = node.device;
	plan->enhanced_port0 = node.enhanced_port0;
	plan->name = node.label ? xstrdup(node.label) : NULL;
	plan->host = TOPO_NO_HOST;
	if (plan->is_switch)
		topo_tables(&plan->tables);
	else
		plan->role = node.type;
	saved->ports = xgrow(saved->ports, index, sizeof(struct saved_port *));
	saved->ports[saved->node_count++] = xcalloc(node.ports + 1, sizeof(struct saved_port));
	topo_map_put_name(&reader->names, name, index);
	reader->node_names = xgrow(reader->node_names, index, sizeof(char *));
	reader->node_names[index] = name;
	return true;
}

static struct switch_state *tables_of(struct reader *reader)
{
	if (!plan_of(reader)->tables)
		topo_fail(reader->builder, "only a switch has such a line");
	return plan_of(reader)->tables;
}

static bool read_switch(struct reader *reader)
{
	return tables_of(reader) && reader_fields(reader, saved_switch_fields, tables_of(reader));
}

static bool read_by_lid(struct reader *reader, uint8_t **table, uint32_t *size)
{
	uint64_t lid;

	if (!reader_number(reader, "a LID", SAVED_LID_LIMIT - 1, &lid))
		return false;
	if (lid % TOPO_BLOCK)
		return topo_fail(reader->builder, "a row starts at a multiple of %d", TOPO_BLOCK);

	uint8_t *block = topo_lid_block(reader->builder, table, size, lid);

	return block && (scan_list(&reader->at, block, 1, TOPO_BLOCK, UINT8_MAX) == TOPO_BLOCK ||
			 topo_fail(reader->builder, "expected %d numbers up to 255", TOPO_BLOCK));
}

static bool read_lft(struct reader *reader)
{
	struct switch_state *sw = tables_of(reader);

	return sw && read_by_lid(reader, &sw->lft, &sw->lft_size);
}

static bool read_group_by_lid(struct reader *reader)
{
	struct switch_state *sw = tables_of(reader);

	return sw && read_by_lid(reader, &sw->group_by_lid, &sw->group_by_lid_size);
}

/* The bit of port `first_port` is the mask's lowest. */
static bool read_mask(struct reader *reader, enum topo_table table, uint64_t index,
		      unsigned int first_port)
{
	uint16_t ports[MFT_WORDS * 64];
	uint64_t mask[MFT_WORDS] = { 0 };
	size_t count = scan_list(&reader->at, ports, sizeof(*ports), ARRAY_SIZE(ports),
				 ARRAY_SIZE(ports) - 1 + first_port);

	for (size_t i = 0; i < count; i++) {
		if (ports[i] < first_port)
			return topo_fail(reader->builder, "a group cannot hold port 0");
		mask[(ports[i] - first_port) / 64] |= BIT((ports[i] - first_port) % 64);
	}
	if (!count)
		return topo_fail(reader->builder, "expected a list of ports");
	for (unsigned int word = 0; word < MFT_WORDS; word++)
		if (!topo_set_entry(reader->builder, tables_of(reader), table, index, word,
				    mask[word]))
			return false;
	return true;
}

static bool read_mft(struct reader *reader)
{
	uint64_t mlid;

	return tables_of(reader) && reader_number(reader, "a multicast LID", UINT16_MAX, &mlid) &&
	       read_mask(reader, TOPO_MFT, mlid, 0);
}

static bool read_group(struct reader *reader)
{
	uint64_t group;

	return tables_of(reader) && reader_number(reader, "a group", PORT_GROUPS - 1, &group) &&
	       read_mask(reader, TOPO_GROUPS, group, 1);
}

static bool is_speed(uint32_t lane_mbps)
{
	const char *name = topo_speed_name(lane_mbps);

	return lane_mbps && topo_speed_named(name, strlen(name)) == lane_mbps;
}

static bool read_port(struct reader *reader)
{
	struct topo_builder *builder = reader->builder;
	struct topo_node *plan = plan_of(reader);
	uint64_t number;

	if (!reader_number(reader, "a port", plan->port_count, &number) ||
	    (!plan->is_switch && !topo_check_port(builder, last_node(reader), number)))
		return false;
	reader->port = &reader->saved->ports[last_node(reader)][number];
	if (reader->port->line)
		return topo_fail(builder, "line %u has this port already", reader->port->line);
	reader->port->line = builder->at.line;

	struct saved_link *link = &reader->port->link;
	struct port *port = &link->port;

	if (!reader_fields(reader, saved_link_fields, link))
		return false;

	int settings = topo_map_get_guid(reader->settings, link->settings);

	if (settings < 0)
		return topo_fail(builder, "no settings %#x stand above", link->settings);
	if (!topo_width_exists(port->supported.lanes) || !is_speed(port->supported.lane_mbps) ||
	    !port->trained_lanes || port->active.lane_mbps < TOPO_SDR)
		return topo_fail(builder, "no link has such a width or speed");
	port->number = number;
	port->tables = reader->saved->settings[settings];
	plan->ports[number].guid = port->guid;
	plan->ports[number].width = port->supported.lanes;
	plan->ports[number].lane_mbps = port->supported.lane_mbps;
	if (!plan->is_switch || !number) {
		plan->ports[number].lid = port->lid;
		plan->ports[number].lmc = port->lmc;
	}
	return true;
}

static struct port *port_of(const struct reader *reader)
{
	return &reader->port->link.port;
}

static struct port_extras *extras_of(const struct reader *reader)
{
	struct port *port = port_of(reader);

	return port->extras = port->extras ?: xcalloc(1, sizeof(*port->extras));
}

static bool read_counters(struct reader *reader)
{
	return reader_fields(reader, saved_counter_fields, port_counters(port_of(reader)));
}

static bool read_vl(struct reader *reader)
{
	uint64_t vl, values[COUNTER_COUNT];

	if (!reader_number(reader, "a VL", VL_MANAGEMENT, &vl) ||
	    !reader_fields(reader, saved_vl_fields, values))
		return false;
	if (vl >= DATA_VLS && vl != VL_MANAGEMENT)
		return topo_fail(reader->builder, "only VLs 0 to 7 and 15 have counters");
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		if (!values[counter])
			continue;
		if (!counter_is_by_vl(counter))
			return topo_fail(reader->builder, "%s is not counted by VL",
					 saved_vl_fields[counter].key);
		*counter_of_vl(port_counters(port_of(reader)), counter, vl) = values[counter];
	}
	return true;
}

static bool read_driver(struct reader *reader)
{
	return reader_fields(reader, saved_tally_fields,
			     counters_rare(port_counters(port_of(reader)))->tally);
}

static bool read_violations(struct reader *reader)
{
	return reader_fields(reader, saved_violation_fields, extras_of(reader));
}

static bool read_error(struct reader *reader)
{
	const char *kind = scan_text(&reader->at) ?: "";

	for (size_t i = 0; i < ERROR_KINDS; i++)
		if (!strcmp(kind, saved_error_kinds[i]))
			return reader_fields(reader, saved_error_fields,
					     &extras_of(reader)->errors[i]);
	return topo_fail(reader->builder, "expected a kind of error, such as \"rcv\"");
}

static bool read_congestion(struct reader *reader)
{
	struct congestion_settings **settings = &reader->port->congestion;

	*settings = *settings ?: xmalloc(sizeof(**settings));
	return reader_fields(reader, saved_congestion_fields, *settings);
}

static bool read_cable_info(struct reader *reader)
{
	uint8_t **page = &plan_of(reader)->ports[port_of(reader)->number].cable_info;

	*page = *page ?: xmalloc(CABLE_PAGE_SIZE);
	return reader_fields(reader, saved_cable_fields, *page);
}

/* One map for each of a range of the switch's ports. */
static bool read_maps(struct reader *reader, uint8_t (**maps)[SC_COUNT])
{
	unsigned int port_count = plan_of(reader)->port_count;
	uint64_t first, last;
	uint8_t map[SC_COUNT];

	if (!scan_range(&reader->at, port_count, &first, &last) ||
	    scan_list(&reader->at, map, 1, SC_COUNT, SC_COUNT - 1) != SC_COUNT)
		return topo_fail(reader->builder,
				 "expected a range of ports, and %d numbers up to %d", SC_COUNT,
				 SC_COUNT - 1);
	if (!*maps) {
		*maps = xcalloc(port_count + 1, SC_COUNT);
		reader->builder->table_bytes += (port_count + 1) * SC_COUNT;
	}
	while (first <= last)
		memcpy((*maps)[first++], map, SC_COUNT);
	return topo_has_room(reader->builder);
}

static bool read_sc_to_sc(struct reader *reader)
{
	return tables_of(reader) && read_maps(reader, &port_of(reader)->sc_to_sc);
}

static bool read_sc_to_vl(struct reader *reader)
{
	return tables_of(reader) && read_maps(reader, &port_of(reader)->vl_by_ingress);
}

const struct record saved_node_records[] = {
	{ "lft", BLOCK_NODE, read_lft },
	{ "port", BLOCK_NODE, read_port },
	{ "counters", BLOCK_NODE, read_counters, .of_port = true },
	{ "vl", BLOCK_NODE, read_vl, .of_port = true },
	{ "node", BLOCK_NODE, read_node, .opens = true },
	{ "switch", BLOCK_NODE, read_switch },
	{ "mft", BLOCK_NODE, read_mft },
	{ "group_by_lid", BLOCK_NODE, read_group_by_lid },
	{ "group", BLOCK_NODE, read_group },
	{ "driver", BLOCK_NODE, read_driver, .of_port = true },
	{ "violations", BLOCK_NODE, read_violations, .of_port = true },
	{ "error", BLOCK_NODE, read_error, .of_port = true },
	{ "congestion", BLOCK_NODE, read_congestion, .of_port = true },
	{ "cable_info", BLOCK_NODE, read_cable_info, .of_port = true },
	{ "sc_to_sc", BLOCK_NODE, read_sc_to_sc, .of_port = true },
	{ "sc_to_vl", BLOCK_NODE, read_sc_to_vl, .of_port = true },
	{ 0 },
};

static bool is_held(const struct saved_link *link)
{
	return link->unplugged || link->disabled || link->off || link->no_driver;
}

/* Returns NULL, or what is wrong. */
static const char *vet_port(const struct reader *reader, uint32_t node, uint8_t number)
{
	const struct saved_port *ports = reader->saved->ports[node];
	const struct saved_link *link = &ports[number].link;
	const struct topo_end *peer = topology_peer(reader->builder->topology, node, number);

	if (!number)
		return link->port.state == PORT_DOWN || is_held(link) ? "port 0 cannot be down" :
									NULL;
	if (link->off != ports[1].link.off || link->no_driver != ports[1].link.no_driver)
		return "off and no_driver hold for all ports of a node, or for none";
	if (link->port.state == PORT_DOWN)
		return NULL;
	if (is_held(link))
		return "a port that is unplugged, disabled, off or without a driver must be down";
	if (!peer)
		return "the port is up, but has no cable";
	if (reader->saved->ports[peer->node][peer->port].link.port.state == PORT_DOWN)
		return "the port is up, but the other end of its cable is down";
	return NULL;
}

bool reader_finish_ports(struct reader *reader)
{
	struct topo_builder *builder = reader->builder;

	for (uint32_t i = 0; i < reader->saved->node_count; i++) {
		const struct topo_node *plan = topo_node(builder, i);

		for (int number = !plan->is_switch; number <= plan->port_count; number++) {
			builder->at = builder->node_places[i];
			if (!reader->saved->ports[i][number].line)
				return topo_fail(builder, "the node has no line for port %d",
						 number);

			const char *problem = vet_port(reader, i, number);

			builder->at.line = reader->saved->ports[i][number].line;
			if (problem)
				return topo_fail(builder, "%s", problem);
		}
	}
	return true;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Writes a fabric in the format of docs/saving.md. */
#include "emu/common/lines.h"
#include "emu/common/topo/edit.h"
#include "emu/model/routing/routing.h"
#include "emu/model/saved/saved.h"

struct writer {
	const struct fabric *fabric;
	struct page *page;
	size_t block_start;
	uint64_t blocks;
	struct topo_map
		*settings; /* from the values of a port's tables to the name of their block */
	struct topo_map *names; /* that are taken */
};

static void put_number(struct page *page, const char *before, uint64_t number)
{
	page_put(page, before);
	page_number(page, number, FIELD_DECIMAL);
}

static void put_text(struct page *page, const char *before, const char *text)
{
	page_put(page, before);
	page_quote(page, text);
}

static void end_line(struct page *page, const struct field *fields, const void *object)
{
	page_fields(page, fields, object, " ");
	page_put(page, "\n");
}

static void line_if_unusual(struct page *page, const char *keyword, const struct field *fields,
			    const void *object)
{
	if (fields_are_usual(fields, object))
		return;
	page_put(page, keyword);
	end_line(page, fields, object);
}

static void open_block(struct writer *writer, const char *keyword)
{
	page_put(writer->page, "\n");
	writer->block_start = writer->page->size;
	writer->blocks++;
	page_put(writer->page, keyword);
}

static void close_block(struct writer *writer)
{
	struct page *page = writer->page;
	uint32_t check = check_add(CHECK_START, page->text + writer->block_start,
				   page->size - writer->block_start);

	page_put(page, "check ");
	page_number(page, check, FIELD_HEX);
	page_put(page, "\n");
}

#define for_each_node(fabric, node)                                                      \
	for (struct node *const *each_ = (fabric)->nodes, *node;                         \
	     each_ < (fabric)->nodes + (fabric)->node_count && (node = *each_); each_++) \
		if (!node_is_removed(node))

/* With a switch's port 0. */
#define for_all_ports(node, port)                                       \
	for (struct port *port = (node)->ports + !node_is_switch(node); \
	     port <= (node)->ports + (node)->port_count; port++)

/* Where a manager runs, or else where the topology has it. */
static const struct port *manager_port(const struct fabric *fabric)
{
	struct topo_end planned = fabric->topology->manager;
	const struct port *found = NULL;

	for_each_node(fabric, node)
		for_each_port(node, port)
			if (port->capabilities & PORT_CAP_IS_SM &&
			    (!found || port->lid == port->sm_lid))
				found = port;
	if (found || planned.node == TOPO_NO_NODE || node_is_removed(fabric->nodes[planned.node]))
		return found;
	return &fabric->nodes[planned.node]->ports[planned.port];
}

static void write_header(struct writer *writer, bool traffic)
{
	const struct port *manager = manager_port(writer->fabric);
	uint32_t initiator = writer->fabric->topology->initiator;
	struct saved_header header = { manager ? manager->node->name : NULL,
				       manager ? manager->number : 0,
				       routing_is_behind(writer->fabric), traffic };

	if (initiator != TOPO_NO_NODE && !node_is_removed(writer->fabric->nodes[initiator]))
		header.initiator = writer->fabric->nodes[initiator]->name;
	put_number(writer->page, SAVED_MAGIC " ", SAVED_VERSION);
	page_put(writer->page, "\n");
	open_block(writer, "fabric");
	end_line(writer->page, saved_header_fields, &header);
	close_block(writer);
}

/*
 * Gives the name of a port's settings, and writes them if they are new. They are named after their
 * content, so that a change to one port renames no other's.
 */
static uint32_t settings_of(struct writer *writer, const struct port *port)
{
	struct port_tables values;

	memset(&values, 0, sizeof(values));
	fields_copy(saved_settings_fields, &values, port->tables);

	int name = topo_map_get(writer->settings, &values, sizeof(values));

	if (name >= 0)
		return name;

	struct page lines = { 0 };

	page_fields(&lines, saved_settings_fields, &values, "\n\twith ");
	page_put(&lines, "\n");
	name = check_add(CHECK_START, lines.text, lines.size) % INT32_MAX;
	while (topo_map_get_guid(writer->names, name) >= 0)
		name = (name + 1) % INT32_MAX;
	topo_map_put_guid(&writer->names, name, 0);
	topo_map_put(&writer->settings, &values, sizeof(values), name);
	open_block(writer, "settings ");
	page_number(writer->page, name, FIELD_HEX);
	page_put(writer->page, lines.text);
	close_block(writer);
	free(lines.text);
	return name;
}

static void write_by_lid(struct page *page, const char *keyword, const uint8_t *table, size_t size)
{
	uint8_t row[TOPO_BLOCK], empty[TOPO_BLOCK];

	memset(empty, LFT_NO_ROUTE, sizeof(empty));
	for (size_t lid = 0; lid < size; lid += TOPO_BLOCK) {
		memcpy(row, empty, sizeof(row));
		memcpy(row, table + lid, MIN(sizeof(row), size - lid));
		if (!memcmp(row, empty, sizeof(row)))
			continue;
		put_number(page, keyword, lid);
		page_put(page, " ");
		page_list(page, row, 1, sizeof(row), FIELD_DECIMAL);
		page_put(page, "\n");
	}
}

/* The bit of port `first_port` is the mask's lowest. */
static void write_mask(struct page *page, const char *keyword, uint64_t index,
		       enum field_style style, const uint64_t *mask, unsigned int first_port)
{
	uint16_t ports[MFT_WORDS * 64];
	size_t count = 0;

	for (unsigned int word = 0; word < MFT_WORDS; word++)
		for (uint64_t bits = mask[word]; bits; bits &= bits - 1)
			ports[count++] = word * 64 + __builtin_ctzll(bits) + first_port;
	if (!count)
		return;
	page_put(page, keyword);
	page_number(page, index, style);
	page_put(page, " ");
	page_list(page, ports, sizeof(*ports), count, FIELD_DECIMAL);
	page_put(page, "\n");
}

static void write_tables(struct page *page, const struct switch_state *sw)
{
	line_if_unusual(page, "\tswitch", saved_switch_fields, sw);
	write_by_lid(page, "\tlft ", sw->lft, sw->lft_size);
	for (uint32_t i = 0; i < sw->mft_size; i++)
		write_mask(page, "\tmft ", LID16_MULTICAST_BASE + i, FIELD_HEX, sw->mft[i], 0);
	write_by_lid(page, "\tgroup_by_lid ", sw->group_by_lid, sw->group_by_lid_size);
	for (uint32_t i = 0; sw->groups && i < PORT_GROUPS; i++)
		write_mask(page, "\tgroup ", i, FIELD_DECIMAL, sw->groups[i], 1);
}

static void write_maps(struct page *page, const char *keyword, const struct node *node,
		       uint8_t (*maps)[SC_COUNT])
{
	for (unsigned int first = 0, last = 0; maps && first <= node->port_count; first = ++last) {
		while (last < node->port_count && !memcmp(maps[first], maps[last + 1], SC_COUNT))
			last++;
		put_number(page, keyword, first);
		if (last > first)
			put_number(page, "-", last);
		page_put(page, " ");
		page_list(page, maps[first], 1, SC_COUNT, FIELD_DECIMAL);
		page_put(page, "\n");
	}
}

static void write_counters(struct page *page, const struct port *port)
{
	line_if_unusual(page, "\t\tcounters", saved_counter_fields, port->counters);
	for (unsigned int vl = 0; vl < COUNTED_VLS; vl++) {
		uint64_t values[COUNTER_COUNT] = { 0 }, any = 0;

		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
			if (counter_is_by_vl(counter))
				any |= values[counter] = port_vl_counter(port, counter, vl);
		if (!any)
			continue;
		put_number(page, "\t\tvl ", vl < DATA_VLS ? vl : VL_MANAGEMENT);
		end_line(page, saved_vl_fields, values);
	}
	if (port->counters->rare)
		line_if_unusual(page, "\t\tdriver", saved_tally_fields,
				port->counters->rare->tally);
}

static void write_extras(struct page *page, const struct port *port)
{
	struct congestion_settings congestion;

	line_if_unusual(page, "\t\tviolations", saved_violation_fields, port->extras);
	for (enum error_kind kind = 0; kind < ERROR_KINDS; kind++) {
		if (fields_are_usual(saved_error_fields, &port->extras->errors[kind]))
			continue;
		put_text(page, "\t\terror ", saved_error_kinds[kind]);
		end_line(page, saved_error_fields, &port->extras->errors[kind]);
	}
	if (congestion_get_settings(port, &congestion))
		line_if_unusual(page, "\t\tcongestion", saved_congestion_fields, &congestion);
}

static struct saved_link link_of(struct writer *writer, const struct port *port)
{
	const struct link_end *end = port->end;
	struct saved_link link = {
		.port = *port,
		.settings = settings_of(writer, port),
		.kept_lid = port->lid ? 0 : end->kept_lid,
		.kept_lmc = port->lid ? 0 : end->kept_lmc,
		.unplugged = end->holds & HOLD_UNPLUGGED,
		.disabled = end->holds & HOLD_DISABLED,
		.off = end->holds & HOLD_POWERED_OFF,
		.no_driver = end->holds & HOLD_NO_DRIVER,
	};

	if (node_is_switch(port->node) && port->number)
		link.port.guid = 0; /* it is that of port 0 */
	/* Without a link, how it trained means nothing. */
	if (port->state == PORT_DOWN || !port->number) {
		link.port.trained_lanes = 4;
		link.port.active.lane_mbps = TOPO_EDR;
	}
	return link;
}

static void write_port(struct writer *writer, const struct port *port)
{
	struct page *page = writer->page;
	struct saved_link link = link_of(writer, port);

	put_number(page, "\tport ", port->number);
	end_line(page, saved_link_fields, &link);
	write_maps(page, "\t\tsc_to_sc ", port->node, port->sc_to_sc);
	write_maps(page, "\t\tsc_to_vl ", port->node, port->vl_by_ingress);
	if (port->cable_info) {
		page_put(page, "\t\tcable_info");
		end_line(page, saved_cable_fields, port->cable_info);
	}
	if (port->extras)
		write_extras(page, port);
	if (port->counters)
		write_counters(page, port);
}

static void write_node(struct writer *writer, const struct node *node)
{
	const struct topo_node *plan = node_plan(node);
	struct saved_node identity = {
		.description = node->description,
		.label = plan->name,
		.guid = node->guid,
		.system_guid = node->system_guid,
		.vendor = node->vendor_id,
		.device = node->device_id,
		.type = plan->is_switch ? SAVED_SWITCH : plan->role,
		.ports = node->port_count,
		.enhanced_port0 = node->enhanced_port0,
	};

	open_block(writer, "node");
	put_text(writer->page, " ", node->name);
	end_line(writer->page, saved_node_fields, &identity);
	if (node->sw)
		write_tables(writer->page, node->sw);
	for_all_ports(node, port) write_port(writer, port);
	close_block(writer);
}

static void write_hosts(struct writer *writer, const struct save_extras *extras)
{
	const struct topology *topology = writer->fabric->topology;
	struct page *page = writer->page;

	open_block(writer, "hosts\n");
	for (uint32_t i = 0; i < topology->host_count; i++) {
		const struct topo_host *host = &topology->hosts[i];

		if (!topology_has_host(topology, i)) {
			page_put(page, "\tremoved\n");
			continue;
		}
		put_text(page, "\thost ", host->name);
		for (uint32_t unit = 0; unit < host->adapter_count; unit++)
			put_text(page, " ", topology_node_name(topology, host->adapters[unit]));
		page_put(page, "\n");
	}
	for (size_t i = 0; i < extras->key_count; i++) {
		put_text(page, "\tset ", topology_node_name(topology, extras->keys[i].node));
		put_text(page, " ", extras->keys[i].key);
		put_text(page, " ", extras->keys[i].value);
		page_put(page, "\n");
	}
	close_block(writer);
}

static bool comes_first(const struct port *port, const struct port *peer)
{
	return port->node == peer->node ?
		       port->number < peer->number :
		       fabric_node_index(port->node) < fabric_node_index(peer->node);
}

static void write_cables(struct writer *writer)
{
	open_block(writer, "cables\n");
	for_each_node(writer->fabric, node) {
		for_each_port(node, port) {
			const struct port *peer = port->end->peer;

			if (!peer || !comes_first(port, peer))
				continue;
			put_text(writer->page, "\tcable ", node->name);
			put_number(writer->page, " ", port->number);
			put_text(writer->page, " ", peer->node->name);
			put_number(writer->page, " ", peer->number);
			page_put(writer->page, "\n");
		}
	}
	close_block(writer);
}

static void write_fault(struct page *page, const struct fault *fault)
{
	uint64_t now = fault_model(fault)->now;
	bool is_ramp = fault->spec.kind == FAULT_RAMP;
	bool is_due = fault_is_outage(fault) && timer_running(&fault->timer);
	struct saved_fault saved = {
		.kind = fault_kind_name(fault->spec.kind),
		.settings = *fault->text ? fault->text : NULL,
		.port = fault->port ? fault->port->number : 0,
		.is_down = fault->is_down,
		.seen = fault->seen,
		.hits = fault->hits,
		.random = fault->random_state,
		.age = is_ramp && !fault_is_spent(fault) ? now - fault->started : 0,
		.due = is_due ? fault->timer.deadline - MIN(now, fault->timer.deadline) : 0,
	};

	put_number(page, "\tfault ", fault->id);
	put_text(page, " ", fault->node->name);
	end_line(page, saved_fault_fields, &saved);
}

static void write_faults(struct writer *writer, const struct faults *faults)
{
	const struct fault *fault;

	open_block(writer, "faults\n");
	TAILQ_FOREACH(fault, &faults->all, link)
		write_fault(writer->page, fault);
	close_block(writer);
}

static void write_flows(struct writer *writer, const char *flows)
{
	char *copy = xstrdup(flows ?: ""), *rest;

	open_block(writer, "flows\n");
	for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		put_text(writer->page, "\tflow ", line);
		page_put(writer->page, "\n");
	}
	close_block(writer);
	free(copy);
}

void saved_write(struct page *page, const struct faults *faults, const struct save_extras *extras)
{
	struct writer writer = { faults->fabric, page };

	write_header(&writer, extras->traffic);
	for_each_node(writer.fabric, node) {
		for_all_ports(node, port) settings_of(&writer, port);
	}
	for_each_node(writer.fabric, node) {
		if (page->size <= TEXT_MAX_SIZE)
			write_node(&writer, node);
	}
	write_hosts(&writer, extras);
	write_cables(&writer);
	write_faults(&writer, faults);
	write_flows(&writer, extras->flows);
	put_number(page, "\nend ", writer.blocks);
	page_put(page, "\n");
	topo_map_free(writer.settings);
	topo_map_free(writer.names);
}

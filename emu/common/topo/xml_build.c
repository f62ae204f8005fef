/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Turns XML records into a topology. A hand-written file may call a node by its GUID in one place
 * and its description in another, and may mention it only as the end of a link.
 */
#include <inttypes.h>

#include "emu/common/topo/spelling.h"
#include "emu/common/topo/xml.h"

#define MANAGER_MASTER 3
#define MAX_MISSPELLINGS 20 /* that are named one by one */

/* How the file speaks of a node. */
struct mention {
	bool has_port_count; /* it said how many, so no port may add to them */
	unsigned int report; /* one more than the last that listed it, or 0 */
	uint32_t link_ends;
};

struct assembly {
	struct topo_builder *builder;
	struct topo_map *node_guids, *port_guids, *descriptions;
	struct mention *mentions; /* by node */
};

static const char *type_name(bool is_switch)
{
	return is_switch ? "a switch" : "an adapter";
}

static bool names_another(uint64_t known, uint64_t given)
{
	return known && given && known != given;
}

/* Returns a node, -1 or TOPO_AMBIGUOUS. */
static int look_up(const struct assembly *assembly, const struct xml_record *record)
{
	const uint64_t *value = record->value;
	int node = topo_map_get_guid(assembly->node_guids, value[XML_NODE_GUID]);

	if (node < 0 && !value[XML_NODE_GUID])
		node = topo_map_get_guid(assembly->port_guids, value[XML_PORT_GUID]);
	if (node < 0 && !value[XML_NODE_GUID])
		node = topo_map_get_guid(assembly->node_guids, value[XML_PORT_GUID]);
	if (node >= 0 || !record->description)
		return node;
	node = topo_map_get_name(assembly->descriptions, record->description);
	if (node == TOPO_AMBIGUOUS)
		return value[XML_NODE_GUID] ? -1 : node;
	if (node >= 0 &&
	    names_another(topo_node(assembly->builder, node)->guid, value[XML_NODE_GUID]))
		return -1;
	return node;
}

static int add_node(struct assembly *assembly, const struct xml_record *record)
{
	const uint64_t *value = record->value;
	uint64_t type = value[XML_NODE_TYPE];

	if (!type && record->description && strstr(record->description, " hfi1_"))
		type = XML_TYPE_ADAPTER;
	if (!type) {
		topo_fail(assembly->builder,
			  "nothing says whether this node is a switch: check its "
			  "name, or add <NodeType>SW</NodeType> or FI");
		return -1;
	}

	bool is_switch = type == XML_TYPE_SWITCH;
	int node = topo_add_node(assembly->builder, is_switch,
				 value[XML_PORT_COUNT] ?:
					 is_switch     ? TOPO_SWITCH_PORTS :
							 1,
				 "");

	if (node >= 0)
		assembly->mentions[node].has_port_count = value[XML_PORT_COUNT];
	return node;
}

static bool learn_description(struct assembly *assembly, int index, const char *description)
{
	const char *known = topo_node(assembly->builder, index)->description;

	if (*known && strcmp(known, description) != 0)
		return topo_fail(
			assembly->builder,
			"duplicate GUID: it belongs to \"%.64s\" here and to \"%s\" on line %u",
			description, known, assembly->builder->node_places[index].line);
	if (*known)
		return true;

	bool is_taken = topo_map_get_name(assembly->descriptions, description) != -1;

	topo_map_put_name(&assembly->descriptions, description, is_taken ? TOPO_AMBIGUOUS : index);
	return topo_describe(assembly->builder, index, description);
}

/* Adds what a record knows about its node. */
static bool learn(struct assembly *assembly, const struct xml_record *record)
{
	struct topo_node *node = topo_node(assembly->builder, record->node);
	const uint64_t *value = record->value;

	if (value[XML_NODE_TYPE] && (value[XML_NODE_TYPE] == XML_TYPE_SWITCH) != node->is_switch)
		return topo_fail(assembly->builder, "this node is %s here and %s on line %u",
				 type_name(!node->is_switch), type_name(node->is_switch),
				 assembly->builder->node_places[record->node].line);
	if (value[XML_NODE_GUID]) {
		node->guid = value[XML_NODE_GUID];
		topo_map_put_guid(&assembly->node_guids, node->guid, record->node);
	}
	node->system_guid = value[XML_SYSTEM_GUID] ?: node->system_guid;
	node->vendor_id = value[XML_VENDOR] ?: node->vendor_id;
	node->device_id = value[XML_DEVICE] ?: node->device_id;
	return !record->description ||
	       learn_description(assembly, record->node, record->description);
}

static bool identify(struct assembly *assembly, struct xml_record *record)
{
	if (!record->value[XML_NODE_GUID] && !record->value[XML_PORT_GUID] && !record->description)
		return topo_fail(assembly->builder, "a node needs a <NodeGUID> or a <NodeDesc>");
	record->node = look_up(assembly, record);
	if (record->node == TOPO_AMBIGUOUS)
		return topo_fail(assembly->builder,
				 "several nodes are described as \"%s\": add a <NodeGUID>",
				 record->description);
	/* Each report of `opareport -o all` lists the nodes anew. */
	if (record->node >= 0 && record->kind == XML_NODE &&
	    (assembly->mentions[record->node].report == record->report + 1 ||
	     !record->value[XML_NODE_GUID]))
		return topo_fail(assembly->builder, "duplicate %s: the node of line %u has it too",
				 record->value[XML_NODE_GUID] ? "GUID" : "description",
				 assembly->builder->node_places[record->node].line);
	if (record->node < 0)
		record->node = add_node(assembly, record);
	if (record->node < 0)
		return false;
	if (record->kind == XML_NODE)
		assembly->mentions[record->node].report = record->report + 1;
	else
		assembly->mentions[record->node].link_ends++;
	return learn(assembly, record);
}

static uint8_t lanes_of(uint64_t mask)
{
	return 64 - __builtin_clzll(mask);
}

static void learn_lanes(struct topo_builder *builder, struct topo_port *port, const uint64_t *value)
{
	uint64_t sending = value[XML_SENDING_WIDTH_MASK],
		 receiving = value[XML_RECEIVING_WIDTH_MASK];

	if (value[XML_WIDTH_MASK])
		port->width = lanes_of(value[XML_WIDTH_MASK]);
	if (value[XML_SPEED_MASK])
		port->lane_mbps = value[XML_SPEED_MASK] == 1 ? TOPO_OPA_12G : TOPO_EDR;
	if (value[XML_SPEED_MASK] > 2)
		topo_warn(builder, "the speed of code %" PRIu64 " is unknown, and becomes 25 Gb/s",
			  value[XML_SPEED_MASK]);
	if (!sending || !receiving || lanes_of(MIN(sending, receiving)) >= port->width)
		return;
	topo_port_state(&port->state)->working_lanes = lanes_of(MIN(sending, receiving));
	if (sending != receiving)
		topo_warn(
			builder,
			"this port sends on %u lanes and receives on %u; the lower holds for both",
			lanes_of(sending), lanes_of(receiving));
}

/* Adds what a record knows about its port, and leaves the port's number in it. */
static bool learn_port(struct assembly *assembly, struct xml_record *record)
{
	struct topo_builder *builder = assembly->builder;
	struct topo_node *node = topo_node(builder, record->node);
	uint64_t *value = record->value, guid = value[XML_PORT_GUID];
	uint64_t number = value[XML_PORT_NUMBER] = value[XML_PORT_NUMBER] ?: !node->is_switch;

	if (!number && record->kind == XML_LINK_END)
		return topo_fail(builder,
				 "a switch's end of a link needs a <PortNum> of 1 or more");
	if (number && !(assembly->mentions[record->node].has_port_count ?
				topo_check_port :
				topo_grow_ports)(builder, record->node, number))
		return false;

	struct topo_port *port = &node->ports[number],
			 *end_port = node->is_switch ? node->ports : port;

	if (guid) {
		if (names_another(end_port->guid, guid))
			return topo_fail(builder, "this port already has the GUID 0x%016" PRIx64,
					 end_port->guid);
		end_port->guid = guid;
		topo_map_put_guid(&assembly->port_guids, guid, record->node);
	}
	if (record->state) {
		free(port->state);
		port->state = record->state;
		record->state = NULL;
	}
	learn_lanes(builder, port, value);
	if (record->cable_info) {
		free(port->cable_info);
		port->cable_info = record->cable_info;
		record->cable_info = NULL;
	}
	/* A switch's outer port holds the LID of the adapter it faces. */
	return port != end_port || !value[XML_LID] ||
	       topo_set_lid(builder, port, value[XML_LID], value[XML_LMC]);
}

static void learn_routes(struct topo_node *node, struct xml_record *record)
{
	if (!record->has_routes || !node->is_switch || node->tables)
		return;
	node->tables = record->tables;
	record->tables = NULL;
	if (!node->tables->lft_top && node->tables->lft_size)
		node->tables->lft_top = node->tables->lft_size - 1;
}

static bool add_listed_node(struct assembly *assembly, struct xml_record *record)
{
	if (record->kind == XML_NODE && !identify(assembly, record))
		return false;
	if (record->kind == XML_NODE)
		learn_routes(topo_node(assembly->builder, record->node), record);
	if (record->kind != XML_NODE_PORT)
		return true;
	record->node = record[-1].node;
	return learn_port(assembly, record);
}

static bool add_end(struct assembly *assembly, struct xml_record *record)
{
	if (record->kind != XML_LINK_END || record->node >= 0)
		return true;
	return identify(assembly, record) && learn_port(assembly, record);
}

/* Ends that can stand for a new node go first, so that the order of links does not matter. */
static bool add_typed_end(struct assembly *assembly, struct xml_record *record)
{
	return !record->value[XML_NODE_TYPE] || add_end(assembly, record);
}

static bool add_link(struct topo_builder *builder, const struct xml_record *link, size_t following)
{
	const struct topo_static_rate *rate = topo_static_rate_coded(link->value[XML_RATE_CODE]);
	size_t ends = 0;

	while (ends < following && link[1 + ends].kind == XML_LINK_END)
		ends++;
	if (ends != 2)
		return topo_fail(builder, "%sa link needs two ports, and this one has %zu",
				 ends == 1 ? "one-sided link: " : "", ends);
	if (!rate && link->value[XML_RATE_CODE])
		return topo_fail(builder, "unknown <Rate_Int> %" PRIu64,
				 link->value[XML_RATE_CODE]);

	struct topo_end near = { link[1].node, link[1].value[XML_PORT_NUMBER] };
	const struct topo_port *port = topo_port_at(builder, near);

	/* 50g is two lanes of 25, unless the port says that it is four of 12.5. */
	if (rate && rate->rate.width * rate->rate.lane_mbps == port->width * port->lane_mbps)
		rate = NULL;
	return topo_connect(builder, near,
			    (struct topo_end){ link[2].node, link[2].value[XML_PORT_NUMBER] },
			    rate ? rate->rate : (struct topo_rate){ 0 });
}

static bool add_manager(struct assembly *assembly, struct xml_record *record)
{
	if (record->kind != XML_MANAGER)
		return true;

	int node = look_up(assembly, record);

	if (node < 0) {
		topo_warn(assembly->builder,
			  "this <SM> names no single node of the file, and is left out");
		return true;
	}

	const struct topo_node *owner = topo_node(assembly->builder, node);
	struct topo_end end = { node, record->value[XML_PORT_NUMBER] };

	for (int number = owner->port_count; !record->value[XML_PORT_NUMBER] && number; number--)
		if (owner->ports[number].link != TOPO_NO_LINK &&
		    !names_another(owner->ports[number].guid, record->value[XML_PORT_GUID]))
			end.port = number;
	topo_note_manager(assembly->builder, end);
	return true;
}

/* A master goes before the standbys. */
static bool add_master(struct assembly *assembly, struct xml_record *record)
{
	return record->value[XML_MANAGER_STATE] != MANAGER_MASTER || add_manager(assembly, record);
}

/* Only a link speaks of it, and only by its description. */
static bool may_be_misspelt(const struct assembly *assembly, uint32_t index)
{
	const struct topo_node *node = topo_node(assembly->builder, index);

	return !assembly->mentions[index].report && !node->guid &&
	       !node->ports[!node->is_switch].guid;
}

/* A switch that is well attested, or an adapter that is listed and has no cable. */
static bool may_be_meant(const struct assembly *assembly, uint32_t index)
{
	const struct mention *mention = &assembly->mentions[index];

	if (topo_node(assembly->builder, index)->is_switch)
		return mention->report || mention->link_ends > 1;
	return mention->report && !mention->link_ends;
}

static void check_spelling(const struct assembly *assembly, bool of_switches)
{
	struct topo_builder *builder = assembly->builder;
	uint32_t count = builder->topology->node_count, found = 0;
	struct topo_map *dictionary = NULL;
	bool has_doubts = false;

	for (uint32_t i = 0; i < count; i++)
		has_doubts |= may_be_misspelt(assembly, i);
	for (uint32_t i = 0; has_doubts && i < count; i++)
		if (topo_node(builder, i)->is_switch == of_switches && may_be_meant(assembly, i))
			spelling_add(&dictionary, topo_node(builder, i)->description, i);
	for (uint32_t i = 0; dictionary && i < count; i++) {
		const struct topo_node *node = topo_node(builder, i);

		if (node->is_switch != of_switches || !may_be_misspelt(assembly, i))
			continue;

		int meant = spelling_find(dictionary, node->description, i);

		/* swA and swB, each with several cables, are two switches. */
		if (meant < 0 ||
		    (!assembly->mentions[meant].report && assembly->mentions[i].link_ends > 1))
			continue;
		builder->at = builder->node_places[i];
		topo_warn(builder,
			  "\"%s\" becomes a node of its own; did you mean \"%s\" (line %u)?",
			  node->description, topo_node(builder, meant)->description,
			  builder->node_places[meant].line);
		if (++found < MAX_MISSPELLINGS)
			topo_end_warning(builder);
	}
	topo_map_free(dictionary);
}

static bool for_each_record(struct assembly *assembly, const struct xml_records *records,
			    bool (*step)(struct assembly *assembly, struct xml_record *record))
{
	for (size_t i = 0; i < records->count; i++) {
		assembly->builder->at.line = records->all[i].line;
		if (!step(assembly, &records->all[i]))
			return false;
	}
	return true;
}

void topo_build_from_xml(struct topo_builder *builder, const struct xml_records *records)
{
	struct assembly assembly = {
		.builder = builder,
		.mentions = xcalloc(records->count, sizeof(struct mention)),
	};
	bool fine = for_each_record(&assembly, records, add_listed_node) &&
		    for_each_record(&assembly, records, add_typed_end) &&
		    for_each_record(&assembly, records, add_end);

	for (size_t i = 0; fine && i < records->count; i++) {
		builder->at.line = records->all[i].line;
		if (records->all[i].kind == XML_LINK)
			fine = add_link(builder, &records->all[i], records->count - i - 1);
	}
	if (fine) {
		for_each_record(&assembly, records, add_master);
		if (builder->topology->manager.node == TOPO_NO_NODE)
			for_each_record(&assembly, records, add_manager);
		check_spelling(&assembly, true);
		check_spelling(&assembly, false);
	}
	topo_map_free(assembly.node_guids);
	topo_map_free(assembly.port_guids);
	topo_map_free(assembly.descriptions);
	free(assembly.mentions);
}

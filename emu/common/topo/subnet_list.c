/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads the subnet.lst of opensm and ibdiagnet. A line has two ends, in hexadecimal, and a rate:
 *
 *	{ CA Ports:01 SystemGUID:… NodeGUID:… PortGUID:… VenID:0002C9 DevID:1003 Rev:00000000
 *	  {node1 HCA-1} LID:0005 PN:01 } { SW … } PHY=4x LOG=ACT SPD=10
 */
#include "emu/common/topo/cables.h"

struct listed_end {
	struct topo_cable_end cable;
	bool is_router, is_manager;
	uint64_t system_guid, port_guid, vendor, device, lid;
};

static bool take_field(const char **cursor, const char *name, uint64_t *value)
{
	return take_word(cursor, name) && take_char(cursor, ':') && take_number(cursor, 16, value);
}

static bool take_start(const char **cursor, struct listed_end *end)
{
	if (!take_char(cursor, '{'))
		return false;
	end->cable.is_switch = take_word(cursor, "SW");
	end->is_router = !end->cable.is_switch && take_word(cursor, "Rt");
	if (!end->cable.is_switch && !end->is_router && !take_word(cursor, "CA"))
		return false;
	end->is_manager = take_char(cursor, '-') && take_word(cursor, "SM");
	return take_field(cursor, "Ports", &end->cable.port_count);
}

bool topo_is_subnet_list(const char *line)
{
	struct listed_end end;

	return take_start(&line, &end);
}

/* Braces in a description are not escaped. */
static void take_description(const char **cursor, struct topo_cable_end *end)
{
	end->description = "";
	if (!take_char(cursor, '{'))
		return;
	for (const char *brace = *cursor; (brace = strchr(brace, '}')); brace++) {
		const char *next = brace + 1;
		uint64_t lid;

		if (take_field(&next, "LID", &lid)) {
			end->description = *cursor;
			end->description_length = brace - *cursor;
			*cursor = brace + 1;
			return;
		}
	}
}

static bool take_end(const char **cursor, struct listed_end *end)
{
	uint64_t revision;

	if (!take_start(cursor, end) || !take_field(cursor, "SystemGUID", &end->system_guid) ||
	    !take_field(cursor, "NodeGUID", &end->cable.guid) ||
	    !take_field(cursor, "PortGUID", &end->port_guid) ||
	    !take_field(cursor, "VenID", &end->vendor) ||
	    !take_field(cursor, "DevID", &end->device) || !take_field(cursor, "Rev", &revision))
		return false;
	take_description(cursor, &end->cable);
	/* opensm swaps the far end's 16 bits as if they were 32. */
	end->device >>= end->device > UINT16_MAX ? 16 : 0;
	return take_field(cursor, "LID", &end->lid) && take_field(cursor, "PN", &end->cable.port) &&
	       take_char(cursor, '}') && end->device <= UINT16_MAX && end->vendor <= 0xffffff;
}

static bool take_key(const char **cursor, const char *name)
{
	return take_word(cursor, name) && take_char(cursor, '=');
}

static bool take_link(const char *cursor, struct topo_rate *rate, bool *is_down)
{
	if (!take_key(&cursor, "PHY") || !topo_take_width(&cursor, rate) ||
	    !take_key(&cursor, "LOG"))
		return false;
	*is_down = take_word(&cursor, "DWN");
	return (*is_down || take_word(&cursor, "ACT") || take_word(&cursor, "ARM") ||
		take_word(&cursor, "INI")) &&
	       take_key(&cursor, "SPD") && topo_take_gbps(&cursor, rate);
}

static bool meet(struct topo_listing *listing, const struct listed_end *end, struct topo_end *place)
{
	struct topo_builder *builder = listing->builder;

	if (!topo_meet_end(listing, &end->cable, place))
		return false;

	struct topo_node *node = topo_node(builder, place->node);
	struct topo_port *port = &node->ports[node->is_switch ? 0 : place->port];

	node->role = end->is_router ? TOPO_ROUTER : node->role;
	node->system_guid = end->system_guid;
	node->vendor_id = end->vendor;
	node->device_id = end->device;
	port->guid = end->port_guid;
	/* Before a manager has run, every port's LID equals the manager's: 0. */
	if (end->is_manager && end->lid)
		topo_note_manager(builder, *place);
	return topo_set_lid(builder, port, end->lid, 0);
}

/* Returns whether the line tells of a cable that is known already. */
static bool read_line(struct topo_listing *listing, const char *cursor)
{
	struct topo_builder *builder = listing->builder;
	uint32_t known = builder->topology->link_count;
	struct listed_end near = { 0 }, far = { 0 };
	struct topo_rate rate = { 0 };
	struct topo_end a, b;
	bool is_down;

	if (!take_end(&cursor, &near) || !take_end(&cursor, &far) ||
	    !take_link(cursor, &rate, &is_down))
		return topo_fail(builder, "expected two ends in braces, and then PHY=WIDTH "
					  "LOG=STATE SPD=SPEED; is it cut short?");
	return meet(listing, &near, &a) && meet(listing, &far, &b) && !is_down &&
	       topo_connect(builder, a, b, rate) && builder->topology->link_count == known;
}

void topo_read_subnet_list(struct topo_builder *builder, struct text *text)
{
	struct topo_listing listing = { .builder = builder };
	uint32_t repeated = 0;

	builder->topology->format = "subnet.lst";
	for (char *line; !builder->error && (line = text_next_line(text));) {
		builder->at.line = text->line;
		if (*line == '{' || strcasestr(line, "NodeGUID:")) {
			repeated += read_line(&listing, line);
			topo_listing_understood(&listing);
		} else {
			topo_listing_stray(&listing, line);
		}
	}
	/* opensm lists every cable twice, and ibdiagnet once. */
	if (repeated && repeated < builder->topology->link_count)
		topo_warn(builder,
			  "only %u of %u cables are listed from both ends; is it cut short?",
			  repeated, builder->topology->link_count);
	topo_listing_free(&listing);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads ibnetdiscover -p, which has a line for each port:
 *
 *	CA 45 1 0x0011750101000001 4x EDR - SW 2 3 0x0011750102000001 ( 'host0 hfi1_0' - 'sw0' )
 *	SW  2 4 0x0011750102000001 4x SDR                                  'sw0'
 */
#include "emu/common/topo/reader.h"

struct port_line {
	bool is_switch, is_router;
	uint64_t lid, port, guid;
	const char *guid_text;
	size_t guid_length;
};

static bool take_type(const char **cursor, struct port_line *port)
{
	port->is_switch = take_word(cursor, "SW");
	port->is_router = !port->is_switch && take_word(cursor, "RT");
	return port->is_switch || port->is_router || take_word(cursor, "CA");
}

static bool take_port(const char **cursor, struct port_line *port)
{
	if (!take_type(cursor, port) || !take_number(cursor, 10, &port->lid) ||
	    !take_number(cursor, 10, &port->port))
		return false;
	port->guid_text = skip_blanks(*cursor);
	if (!take_number(cursor, 16, &port->guid))
		return false;
	port->guid_length = *cursor - port->guid_text;
	return topo_guid_in_name(port->guid_text, port->guid_length);
}

bool topo_is_ports_report(const char *line)
{
	struct port_line port;

	return take_port(&line, &port);
}

/* Finds the ' - ' between two descriptions. */
static char *find_separator(char *text)
{
	for (char *quote = strchr(text, '\''); quote; quote = strchr(quote + 1, '\'')) {
		const char *cursor = quote + 1;

		if (take_char(&cursor, '-') && take_char(&cursor, '\''))
			return quote;
	}
	return NULL;
}

/* Returns the near end's description, cut out of the rest of the line. */
static const char *cut_description(struct topo_builder *builder, char *rest, bool is_cabled)
{
	const char *cursor = rest;
	bool opens = (!is_cabled || take_char(&cursor, '(')) && take_char(&cursor, '\'');
	char *start = rest + (cursor - rest), *end = opens ? strrchr(start, '\'') : NULL;

	cursor = end ? end + 1 : "";
	if (!end || (is_cabled && !take_char(&cursor, ')')) || *cursor) {
		topo_fail(builder, "expected %s at the end of the line; is it cut short?",
			  is_cabled ? "( 'near' - 'far' )" : "'description'");
		return NULL;
	}
	if (is_cabled) {
		end = find_separator(start);
		if (!end || find_separator(end + 1)) {
			topo_fail(builder, "cannot tell where one description ends and the other "
					   "begins: use ibnetdiscover without -p");
			return NULL;
		}
	}
	*end = '\0';
	return start;
}

static bool read_line(struct topo_listing *listing, char *line)
{
	struct topo_builder *builder = listing->builder;
	struct topo_half half = { .place = builder->at };
	struct port_line near, far = { 0 };
	const char *cursor = line;

	if (!take_port(&cursor, &near) || !topo_take_rate(&cursor, &half.rate) ||
	    (take_char(&cursor, '-') && !take_port(&cursor, &far)))
		return topo_fail(builder,
				 "expected TYPE LID PORT GUID WIDTH SPEED [- TYPE LID PORT GUID]");

	const char *description = cut_description(builder, line + (cursor - line), far.guid);
	int node = description ? topo_listing_node_of_port(listing, near.is_switch, near.guid,
							   near.port, description) :
				 -1;

	if (node < 0 || !topo_grow_ports(builder, node, near.port) ||
	    !topo_listing_name(listing, near.guid_text, near.guid_length, node))
		return false;

	struct topo_port *port = &topo_node(builder, node)->ports[near.is_switch ? 0 : near.port];

	if (near.is_router)
		topo_node(builder, node)->role = TOPO_ROUTER;
	port->guid = near.guid;
	if (far.guid) {
		half.near = (struct topo_end){ node, near.port };
		half.far_name = far.guid_text;
		half.far_name_length = far.guid_length;
		half.far_port = far.port;
		topo_listing_add(listing, &half);
	}
	return topo_set_lid(builder, port, near.lid, 0);
}

/* A line that lacks its start or its end must not pass for the noise around a report. */
static bool looks_like_port(const char *line)
{
	const char *guid = strcasestr(line, "0x");
	struct topo_rate rate;
	uint64_t number;
	struct port_line port;

	if (take_type(&line, &port) && (!*line || take_number(&line, 10, &number)))
		return true;
	return guid && take_number(&guid, 16, &number) && topo_take_rate(&guid, &rate);
}

void topo_read_ports_report(struct topo_builder *builder, struct text *text)
{
	struct topo_listing listing = { .builder = builder };

	builder->topology->format = "ports";
	for (char *line; !builder->error && (line = text_next_line(text));) {
		builder->at.line = text->line;
		if (looks_like_port(line)) {
			read_line(&listing, line);
			topo_listing_understood(&listing);
		} else if (topo_is_ibnetdiscover(line)) {
			topo_fail(builder,
				  "a node in ibnetdiscover's usual form follows a -p report");
		} else {
			topo_listing_stray(&listing, line);
		}
	}
	topo_listing_lay(&listing);
	topo_listing_free(&listing);
}

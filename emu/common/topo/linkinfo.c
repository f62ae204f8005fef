/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads iblinkinfo. It has a heading for each node, or with -l repeats the node on each line:
 *
 *	Switch: 0x0011750102000001 sw0:
 *	      2    1[  ] ==( 4X 25.78125 Gbps Active/  LinkUp)==>    1    1[  ] "host0 hfi1_0" ( )
 *	CA: host0 hfi1_0:
 *	0x0011750101000001 1 1[  ] ==( 4X 25.78125 Gbps Active/  LinkUp)==> 2 1[  ] "sw0" ( )
 *
 * Only -l gives the far end's GUID, and only the other form a node's type.
 */
#include <ctype.h>
#include <inttypes.h>

#include "emu/common/topo/reader.h"

#define MAX_ADAPTER_PORTS 4

struct port_text {
	uint64_t guid, lid, number;
	const char *description;
};

struct heading {
	unsigned int line; /* 0 before the first */
	bool is_switch, is_router;
	uint64_t guid;
	const char *description;
};

struct row {
	struct topo_half half;
	struct heading heading; /* none with -l */
	struct port_text near, far; /* the far description is NULL without a cable */
};

struct reader {
	struct topo_listing listing;
	struct topo_builder *builder;
	struct heading heading;
	struct row *rows;
	size_t count;
	bool lists_adapters;
	struct topo_map *cables; /* to a row: see cable_key() */
	struct topo_map *unlisted; /* adapters known only as far ends, by LID */
};

static const char *trimmed(char *start, char *end)
{
	while (end > start && isblank((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return skip_blanks(start);
}

/* Old versions have no colon after "Switch". */
static bool read_heading(struct reader *reader, char *line)
{
	struct heading heading = { .line = reader->builder->at.line };
	char *end = strchr(line, '\0') - 1;
	const char *cursor = line;

	heading.is_switch = take_word(&cursor, "Switch");
	heading.is_router = !heading.is_switch && take_word(&cursor, "Router");
	if (heading.is_switch) {
		take_char(&cursor, ':');
		if (!topo_take_guid(&cursor, &heading.guid))
			return false;
	} else if ((!heading.is_router && !take_word(&cursor, "CA")) || !take_char(&cursor, ':')) {
		return false;
	}
	if (*end != ':' || end < cursor)
		return false;
	heading.description = trimmed(line + (cursor - line), end);
	reader->heading = heading;
	return true;
}

/* LID PORT[LABEL] */
static bool take_port(const char **cursor, struct port_text *port)
{
	uint64_t label;

	if (!take_number(cursor, 10, &port->lid) || !take_number(cursor, 10, &port->number) ||
	    !take_char(cursor, '['))
		return false;
	take_number(cursor, 10, &label);
	return take_char(cursor, ']');
}

/* Descriptions are not escaped, so one runs to the last quote of its half of the line. */
static const char *cut_description(char *half, const char **cursor)
{
	char *end = take_char(cursor, '"') ? strrchr(*cursor, '"') : NULL;

	if (!end)
		return NULL;

	char *start = half + (*cursor - half);

	*cursor = end + 1;
	return trimmed(start, end);
}

static bool read_near(const struct reader *reader, char *half, struct row *row)
{
	const char *cursor = half;

	topo_take_guid(&cursor, &row->near.guid);
	row->near.description = cut_description(half, &cursor);
	if (!row->near.description) {
		row->heading = reader->heading;
		row->near.description = row->heading.description;
		row->near.guid = row->heading.is_switch ? row->heading.guid : row->near.guid;
	}
	return row->near.description && row->near.guid && take_port(&cursor, &row->near);
}

static bool read_far(struct reader *reader, char *half, struct row *row, bool is_down)
{
	const char *cursor = half;

	if (take_char(&cursor, '[') || take_char(&cursor, '"')) {
		if (!is_down)
			topo_warn(reader->builder,
				  "the far end did not answer, so this cable is left out");
		return true;
	}
	topo_take_guid(&cursor, &row->far.guid);
	return take_port(&cursor, &row->far) &&
	       (row->far.description = cut_description(half, &cursor)) && take_char(&cursor, '(');
}

/* 4X 10.0 Gbps (FDR10) Active/ LinkUp */
static bool read_rate(const char *cursor, struct topo_rate *rate)
{
	if (!topo_take_width(&cursor, rate) || !topo_take_gbps(&cursor, rate))
		return false;
	if (strcasestr(cursor, "(FDR10)"))
		rate->lane_mbps = TOPO_FDR10;
	return true;
}

static bool read_row(struct reader *reader, char *line)
{
	struct row row = { .half.place = reader->builder->at };
	char *link = strstr(line, "==("), *far = link ? strstr(link, ")==>") : NULL;

	if (far)
		*link = *far = '\0';

	bool is_down = far && strcasestr(link + 3, "Down");

	if (!far || !read_near(reader, line, &row) || !read_far(reader, far + 4, &row, is_down))
		return topo_fail(reader->builder,
				 "expected LID PORT[] ==(LINK)==> LID PORT[] \"NAME\" ( ) under a "
				 "node's heading; is it cut short?");
	if (row.far.description && !is_down && !read_rate(link + 3, &row.half.rate))
		return topo_fail(reader->builder, "unknown width or speed in \"%.40s\"",
				 skip_blanks(link + 3));
	APPEND(reader->rows, reader->count, row);
	return true;
}

bool topo_is_linkinfo(const char *line)
{
	return memmem(line, strcspn(line, "\n"), ")==>", 4);
}

/* All ports of a switch have one GUID, and are listed together. */
static bool is_of_switch(const struct reader *reader, const struct row *row)
{
	if (row->heading.line)
		return row->heading.is_switch;
	for (const struct row *other = MAX(row - 1, reader->rows); other <= row + 1; other++)
		if (other < reader->rows + reader->count && other->near.guid == row->near.guid &&
		    other->near.number != row->near.number)
			return true;
	return row->near.number > MAX_ADAPTER_PORTS;
}

/* How both ends see a cable: by GUIDs if the file has them, or else by LIDs and descriptions. */
static char *cable_key(const struct port_text *from, const struct port_text *to, bool by_guid)
{
	if (by_guid)
		return xasprintf("%" PRIx64 " %" PRIu64, from->guid, from->number);
	return xasprintf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %s\n%s", from->lid,
			 from->number, to->lid, to->number, from->description, to->description);
}

static void index_cable(struct reader *reader, const struct row *row)
{
	char *key = cable_key(&row->near, &row->far, row->far.guid);
	int other = topo_map_get_name(reader->cables, key);
	bool is_new =
		other == -1 || (other >= 0 && reader->rows[other].near.guid == row->near.guid);

	topo_map_put_name(&reader->cables, key, is_new ? row - reader->rows : TOPO_AMBIGUOUS);
	free(key);
}

static bool add_port(struct reader *reader, struct row *row)
{
	struct topo_builder *builder = reader->builder;
	const struct port_text *near = &row->near;
	bool is_switch = is_of_switch(reader, row);
	bool continues = row > reader->rows && row->heading.line &&
			 row->heading.line == row[-1].heading.line;
	int index = continues ? (int)row[-1].half.near.node :
				topo_listing_node_of_port(&reader->listing, is_switch, near->guid,
							  near->number, near->description);

	if (index < 0 || !topo_grow_ports(builder, index, near->number))
		return false;

	struct topo_node *node = topo_node(builder, index);
	struct topo_port *port = &node->ports[is_switch ? 0 : near->number];

	reader->lists_adapters |= !is_switch;
	node->role = row->heading.is_router ? TOPO_ROUTER : node->role;
	port->guid = near->guid;
	row->half.near = (struct topo_end){ index, near->number };
	if (row->far.description)
		index_cable(reader, row);
	return topo_set_lid(builder, port, near->lid, 0);
}

/* Old versions, and --switches-only, tell of an adapter only as the far end of a cable. */
static bool add_unlisted_adapter(struct reader *reader, struct row *row)
{
	struct topo_builder *builder = reader->builder;
	const struct port_text *far = &row->far;
	bool is_second_cable = far->lid && topo_map_get_guid(reader->unlisted, far->lid) >= 0;

	if (reader->lists_adapters || is_second_cable || far->number > MAX_ADAPTER_PORTS)
		return topo_fail(builder,
				 "dangling link: the file has no such cable in port %" PRIu64
				 " of \"%.64s\"; is it cut short?",
				 far->number, far->description);

	int node = far->guid ? topo_listing_node_of_port(&reader->listing, false, far->guid,
							 far->number, far->description) :
			       topo_add_node(builder, false, far->number, far->description);

	if (node < 0 || !topo_grow_ports(builder, node, far->number))
		return false;

	struct topo_end end = { node, far->number };

	topo_warn(builder, "\"%s\" is not listed itself, and is taken for an adapter",
		  far->description);
	topo_map_put_guid(&reader->unlisted, far->lid, node);
	topo_port_at(builder, end)->guid = far->guid;
	topo_listing_add_both(&reader->listing, &row->half, end);
	return topo_set_lid(builder, topo_port_at(builder, end), far->lid, 0);
}

static bool add_cable(struct reader *reader, struct row *row)
{
	if (!row->far.description)
		return true;

	char *key = cable_key(&row->far, &row->near, row->far.guid);
	int other = topo_map_get_name(reader->cables, key);

	free(key);
	if (other == TOPO_AMBIGUOUS)
		return topo_fail(reader->builder,
				 "several nodes have the LID and description of \"%.64s\": use "
				 "iblinkinfo -l, or ibnetdiscover",
				 row->far.description);
	if (other < 0)
		return add_unlisted_adapter(reader, row);
	row->half.far_node = reader->rows[other].half.near.node;
	row->half.far_port = row->far.number;
	topo_listing_add(&reader->listing, &row->half);
	return true;
}

static void visit_rows(struct reader *reader, bool (*step)(struct reader *reader, struct row *row))
{
	for (size_t i = 0; !reader->builder->error && i < reader->count; i++) {
		reader->builder->at = reader->rows[i].half.place;
		step(reader, &reader->rows[i]);
	}
}

/* A line that lacks its end must not pass for the noise around a listing. */
static bool looks_like_row(const char *line)
{
	struct port_text port;

	return strstr(line, "==(") || topo_is_linkinfo(line) || topo_take_guid(&line, &port.guid) ||
	       take_port(&line, &port);
}

void topo_read_linkinfo(struct topo_builder *builder, struct text *text)
{
	struct reader reader = { .listing.builder = builder, .builder = builder };

	builder->topology->format = "iblinkinfo";
	for (char *line; !builder->error && (line = text_next_line(text));) {
		builder->at.line = text->line;
		if (looks_like_row(line)) {
			read_row(&reader, line);
		} else if (!read_heading(&reader, line)) {
			topo_listing_stray(&reader.listing, line);
			continue;
		}
		topo_listing_understood(&reader.listing);
	}
	visit_rows(&reader, add_port);
	visit_rows(&reader, add_cable);
	topo_listing_lay(&reader.listing);
	topo_listing_free(&reader.listing);
	topo_map_free(reader.cables);
	topo_map_free(reader.unlisted);
	free(reader.rows);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads the two lists of cables that Omni-Path's tools print. opareport -o links:
 *
 *	100g 0x0011750101000001   1 FI   host0 hfi1_0
 *	<->  0x0011750102000001   1 SW   sw0
 *
 * and opaextractsellinks:
 *
 *	0x0011750101000001;1;FI;host0 hfi1_0;0x0011750102000001;1;SW;sw0
 */
#include "emu/common/topo/cables.h"

#include <ctype.h>
#include <inttypes.h>

/* A spreadsheet saves the list with its own. */
#define SEPARATORS ";,\t"

static int find_or_add(struct topo_listing *listing, const struct topo_cable_end *end,
		       const char *description)
{
	struct topo_builder *builder = listing->builder;
	int index = topo_map_get_guid(listing->names, end->guid);

	if (index < 0) {
		index = topo_add_node(builder, end->is_switch,
				      end->port_count ?: (end->is_switch ? TOPO_SWITCH_PORTS : 1),
				      description);
		if (index >= 0)
			topo_node(builder, index)->guid = end->guid;
		topo_map_put_guid(&listing->names, end->guid, index);
		return index;
	}

	const struct topo_node *node = topo_node(builder, index);

	if (node->is_switch == end->is_switch && !strcmp(node->description, description))
		return index;
	topo_fail(
		builder,
		"duplicate GUID: it belongs to the %s \"%.64s\" here and to the %s \"%s\" on line %u",
		end->is_switch ? "switch" : "adapter", description,
		node->is_switch ? "switch" : "adapter", node->description,
		builder->node_places[index].line);
	return -1;
}

bool topo_meet_end(struct topo_listing *listing, const struct topo_cable_end *end,
		   struct topo_end *place)
{
	char *description = must_have(strndup(end->description, end->description_length));
	int node = find_or_add(listing, end, description);

	free(description);
	*place = (struct topo_end){ node, end->port };
	return node >= 0 && (end->port_count ? topo_check_port : topo_grow_ports)(listing->builder,
										  node, end->port);
}

static bool take_type(const char **cursor, struct topo_cable_end *end)
{
	end->is_switch = take_word(cursor, "SW");
	return end->is_switch || take_word(cursor, "FI");
}

/* The first word, which is a rate or "<->", has been taken. */
static bool take_report_end(const char *cursor, struct topo_cable_end *end)
{
	if (!topo_take_guid(&cursor, &end->guid) || !take_number(&cursor, 10, &end->port) ||
	    !take_type(&cursor, end))
		return false;
	end->description = skip_blanks(cursor);
	end->description_length = strcspn(end->description, "\n");
	return true;
}

static bool take_report_rate(const char **cursor, struct topo_rate *rate)
{
	const char *word = skip_blanks(*cursor);
	size_t length = strcspn(word, " \t\n");
	const struct topo_static_rate *known = topo_static_rate_named(word, length);

	/* In other reports a bare number stands before a GUID. */
	if (known && word[length - 1] != 'g' && word[length - 1] != 'G')
		return false;
	if (!known && strncasecmp(word, "any", length) != 0 && strncmp(word, "???", length) != 0)
		return false;
	*rate = known ? known->rate : (struct topo_rate){ 0 };
	*cursor = word + length;
	return length;
}

bool topo_is_links_report(const char *line)
{
	struct topo_cable_end end;
	struct topo_rate rate;

	return take_report_rate(&line, &rate) && take_report_end(line, &end);
}

struct report {
	struct topo_listing listing;
	struct topo_half open; /* a link whose second end is to come, if it has a place */
	uint64_t stated_links;
	bool is_selection, is_of_errors;
};

static bool refuse_open_link(struct report *report)
{
	if (!report->open.place.line)
		return true;
	report->listing.builder->at = report->open.place;
	return topo_fail(report->listing.builder,
			 "one-sided link: no line with <-> follows; is it cut short?");
}

static bool read_report_end(struct report *report, const char *cursor, struct topo_end *place)
{
	struct topo_cable_end end = { 0 };

	if (!take_report_end(cursor, &end))
		return topo_fail(report->listing.builder,
				 "expected RATE or <->, and then GUID PORT FI|SW NAME");
	return topo_meet_end(&report->listing, &end, place);
}

static void read_heading(struct report *report, const char *line)
{
	uint64_t count;

	if (!take_number(&line, 10, &count))
		return;
	if (take_word(&line, "Links") && take_word(&line, "in"))
		report->stated_links = count;
	report->is_selection |= take_word(&line, "Matching");
	report->is_of_errors |= take_word(&line, "of") && strcasestr(line, "Checked");
}

/* Details of ports and cables stand between the lines that matter. */
static void read_report_line(struct report *report, const char *line)
{
	struct topo_builder *builder = report->listing.builder;
	struct topo_half *open = &report->open;
	const char *cursor = line;
	struct topo_rate rate;
	struct topo_end far = { 0 };

	if (!strncmp(line, "<->", 3)) {
		if (!open->place.line)
			topo_fail(builder, "one-sided link: no line with a rate comes before it");
		else if (read_report_end(report, line + 3, &far))
			topo_connect(builder, open->near, far, open->rate);
		open->place.line = 0;
	} else if (take_report_rate(&cursor, &rate) && take_char(&cursor, '0')) {
		if (refuse_open_link(report)) {
			*open = (struct topo_half){ .place = builder->at, .rate = rate };
			read_report_end(report, cursor - 1, &open->near);
		}
	} else {
		read_heading(report, line);
	}
}

void topo_read_links_report(struct topo_builder *builder, struct text *text)
{
	struct report report = { .listing.builder = builder };

	builder->topology->format = "links";
	for (char *line; !builder->error && (line = text_next_line(text));) {
		builder->at.line = text->line;
		read_report_line(&report, line);
	}
	refuse_open_link(&report);
	if (report.is_of_errors && !report.stated_links)
		topo_fail(builder,
			  "this report has only the links in trouble: use opareport -o links");
	if (builder->topology->link_count < report.stated_links && !report.is_selection)
		topo_fail(builder, "the report has %u of its %" PRIu64 " links; is it cut short?",
			  builder->topology->link_count, report.stated_links);
	topo_listing_free(&report.listing);
}

/* The quote that ends a field, if any, and the separator. */
static bool take_field_end(const char **cursor, char separator)
{
	take_char(cursor, '"');
	while (**cursor == ' ')
		++*cursor;
	if (**cursor != separator)
		return false;
	++*cursor;
	return true;
}

/* A spreadsheet may write 12 as 12.0 or 1.2E+01. */
static bool take_cell_number(const char **cursor, uint64_t *number)
{
	const char *start = skip_blanks(*cursor);
	char *end = NULL;
	double value = isdigit((unsigned char)*start) ? strtod(start, &end) : 0;

	if (!end || value > UINT32_MAX || value != (uint32_t)value)
		return false;
	*number = value;
	*cursor = end;
	return true;
}

/* Takes GUID;PORT;TYPE; and tells the separator. */
static bool take_selected_end(const char **cursor, struct topo_cable_end *end, char *separator)
{
	take_char(cursor, '"');
	if (!topo_take_guid(cursor, &end->guid))
		return false;
	*separator = (*cursor)[strspn(*cursor, "\" ")];
	if (!*separator || !strchr(SEPARATORS, *separator) || !take_field_end(cursor, *separator))
		return false;
	take_char(cursor, '"');
	if (!take_cell_number(cursor, &end->port) || !take_field_end(cursor, *separator))
		return false;
	take_char(cursor, '"');
	return take_type(cursor, end) && take_field_end(cursor, *separator);
}

bool topo_is_selected_links(const char *line)
{
	struct topo_cable_end end;
	char separator;

	line += strspn(line, SEPARATORS " ");
	return take_selected_end(&line, &end, &separator);
}

/* Trims the field, and takes off the quotes that a spreadsheet adds. */
static void describe(struct topo_cable_end *end, char *start, char *stop, char separator)
{
	start += strspn(start, " ");
	while (stop > start && (stop[-1] == ' ' || stop[-1] == separator))
		stop--;
	end->description = start;
	end->description_length = MAX(stop - start, 0);
	if (stop - start < 2 || *start != '"' || stop[-1] != '"')
		return;

	char *out = start;

	for (char *in = start + 1; in < stop - 1; in += 1 + (in[0] == '"' && in[1] == '"'))
		*out++ = *in;
	end->description_length = out - start;
}

/* Descriptions are not quoted and may hold the separator, so the far end is known by its GUID. */
static bool split_selected_link(char *line, struct topo_cable_end ends[2])
{
	const char *cursor = line + strspn(line, SEPARATORS " ");
	char separator, again;

	if (!take_selected_end(&cursor, &ends[0], &separator))
		return false;

	char *first = line + (cursor - line);

	for (char *stop = first; (stop = strchr(stop, separator)); stop++) {
		cursor = stop + 1;
		if (*cursor == separator || !take_selected_end(&cursor, &ends[1], &again))
			continue;
		describe(&ends[1], line + (cursor - line), strchr(stop, '\0'), separator);
		describe(&ends[0], first, stop, separator);
		return true;
	}
	return false;
}

void topo_read_selected_links(struct topo_builder *builder, struct text *text)
{
	struct topo_listing listing = { .builder = builder };

	builder->topology->format = "sellinks";
	for (char *line; !builder->error && (line = text_next_line(text));) {
		struct topo_cable_end ends[2] = { 0 };
		struct topo_end a, b;

		builder->at.line = text->line;
		if (!line[strspn(line, SEPARATORS "\" ")])
			continue;
		if (!strcasestr(line, "0x")) {
			topo_listing_stray(&listing, line);
			continue;
		}
		if (!split_selected_link(line, ends))
			topo_fail(builder, "expected GUID;PORT;FI|SW;NAME for each end of a cable");
		else if (topo_meet_end(&listing, &ends[0], &a) &&
			 topo_meet_end(&listing, &ends[1], &b))
			topo_connect(builder, a, b, (struct topo_rate){ 0 });
		topo_listing_understood(&listing);
	}
	topo_listing_free(&listing);
}

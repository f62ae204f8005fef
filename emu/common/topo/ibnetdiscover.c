/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reads ibnetdiscover's usual output, with or without -g, ibdiagnet's likeness of it, and the files that ibsim takes. */
#include <ctype.h>
#include <libgen.h>
#include <unistd.h>

#include "emu/common/topo/ibsim.h"

#define MAX_INCLUDES 256
#define MAX_INCLUDE_DEPTH 8

/* The lines above a node's own, "vendid=0x1175" and so on. */
enum setting {
	VENDOR,
	DEVICE,
	SYSTEM_GUID,
	ADAPTER_GUID,
	ROUTER_GUID,
	SWITCH_GUID,
	WIDTH,
	SPEED,
	EXTENDED_SPEED,
	UNUSED
};

static const struct {
	const char *name;
	enum setting setting;
	uint64_t most;
} settings[] = {
	{ "vendid", VENDOR, 0xffffff },
	{ "devid", DEVICE, 0xffff },
	{ "sysimgguid", SYSTEM_GUID, UINT64_MAX },
	{ "caguid", ADAPTER_GUID, UINT64_MAX },
	{ "hcaguids", ADAPTER_GUID, UINT64_MAX },
	{ "caguids", ADAPTER_GUID, UINT64_MAX },
	{ "rtguid", ROUTER_GUID, UINT64_MAX },
	{ "rtguids", ROUTER_GUID, UINT64_MAX },
	{ "switchguid", SWITCH_GUID, UINT64_MAX },
	{ "switchguids", SWITCH_GUID, UINT64_MAX },
	{ "width", WIDTH, 31 },
	{ "speed", SPEED, 7 },
	{ "extspeed", EXTENDED_SPEED, 15 },
	{ "pdebug", UNUSED, UINT64_MAX },
};

#define GUID_SETTINGS (BIT(ADAPTER_GUID) | BIT(ROUTER_GUID) | BIT(SWITCH_GUID))
#define UNSAID UINT64_MAX

struct reader {
	struct topo_listing listing;
	struct ibsim ibsim;
	struct topo_builder *builder;
	int node; /* whose ports are being listed */
	uint64_t value[UNUSED + 1];
	uint64_t base[UNUSED + 1]; /* what "hcaguids+0x100" counts from */
	uint64_t fresh; /* settings given since the last node */
	uint64_t switch_port_guid;
	unsigned int depth;
	size_t included_size;
	struct text included[MAX_INCLUDES]; /* halves point into them */
	unsigned int include_count;
};

/* Gives the setting that holds the GUIDs of that type. */
static bool take_node_type(const char **cursor, enum setting *type)
{
	*type = take_word(cursor, "Switch") ? SWITCH_GUID :
		take_word(cursor, "Rt")	    ? ROUTER_GUID :
					      ADAPTER_GUID;
	return *type != ADAPTER_GUID || take_word(cursor, "Ca") || take_word(cursor, "Hca");
}

/* A GUID after the type makes it a heading of iblinkinfo. */
static bool is_node_line(const char *line)
{
	enum setting type;
	uint64_t guid;

	return take_node_type(&line, &type) && !topo_take_guid(&line, &guid) &&
	       (isdigit((unsigned char)*skip_blanks(line)) || *skip_blanks(line) == '"');
}

static bool is_directive(const char *line, const char *word)
{
	return take_word(&line, word) && (take_char(&line, '"') || take_char(&line, '='));
}

bool topo_is_ibnetdiscover(const char *line)
{
	return is_node_line(line) || is_directive(line, "include");
}

/* Finds "lid 5 lmc 0" at the start of a comment or after "port 0". */
static bool read_lid(struct reader *reader, const char *cursor, struct topo_port *port)
{
	uint64_t lid = 0, lmc = 0;

	if (take_word(&cursor, "lid") && take_number(&cursor, 0, &lid) && take_word(&cursor, "lmc"))
		take_number(&cursor, 0, &lmc);
	return topo_set_lid(reader->builder, port, lid, lmc);
}

/* Old versions print the description bare. Returns the end of it. */
static const char *end_of_bare_description(const char *comment)
{
	const char *end = strcasestr(comment, " base port 0");

	return end ?: strcasestr(comment, " enhanced port 0") ?: strchr(comment, '\0');
}

/* Descriptions are not escaped, so one runs to the last quote of the line. */
static bool read_node_comment(struct reader *reader, const char *comment, struct quoted name)
{
	struct topo_node *node = topo_node(reader->builder, reader->node);
	const char *start = name.text, *end = name.text + name.length;

	if (take_char(&comment, '"')) {
		start = comment;
		end = strrchr(comment, '"');
		if (!end)
			return topo_fail(reader->builder, "the description has no closing quote");
		comment = end + 1;
	} else if (*comment && topo_guid_in_name(name.text, name.length)) {
		start = skip_blanks(comment);
		comment = end = end_of_bare_description(start);
	}

	char *description = must_have(strndup(start, end - start));
	bool fits = topo_describe(reader->builder, reader->node, description);

	free(description);
	if (!fits || !node->is_switch)
		return fits;
	node->enhanced_port0 = !take_word(&comment, "base");
	take_word(&comment, "enhanced");
	if (take_word(&comment, "port"))
		take_char(&comment, '0');
	return read_lid(reader, comment, &node->ports[0]);
}

/* In ibsim's files a GUID also starts a series, for the nodes that have none of their own. */
static void apply_settings(struct reader *reader, struct topo_node *node, enum setting type,
			   uint64_t guid_in_name)
{
	uint64_t *value = reader->value;
	enum setting guid = type == ROUTER_GUID && !value[type] ? ADAPTER_GUID : type;
	/* ibdiagnet writes switchguid=CHASSIS(NODE), where ibnetdiscover has NODE(PORT). */
	bool names_chassis =
		node->is_switch && guid_in_name && guid_in_name == reader->switch_port_guid;

	node->role = type == ROUTER_GUID ? TOPO_ROUTER : node->role;
	node->guid = reader->fresh & BIT(guid) && !names_chassis ? value[guid] :
		     guid_in_name				 ?:
								   value[guid];
	if (value[guid])
		value[guid] = node->guid + (node->is_switch ? 1 : node->port_count + 1);
	if (reader->fresh & BIT(VENDOR))
		node->vendor_id = value[VENDOR];
	if (reader->fresh & BIT(DEVICE))
		node->device_id = value[DEVICE];
	if (reader->fresh & BIT(SYSTEM_GUID))
		node->system_guid = value[SYSTEM_GUID];
	if (node->is_switch)
		node->ports[0].guid = reader->switch_port_guid;
	reader->fresh = reader->switch_port_guid = 0;
}

static bool read_node(struct reader *reader, const char *cursor)
{
	struct topo_builder *builder = reader->builder;
	struct quoted name;
	uint64_t ports;
	enum setting type;

	if (!take_node_type(&cursor, &type) || !take_number(&cursor, 10, &ports) ||
	    !take_quoted(&cursor, &name) || (*cursor && !take_char(&cursor, '#')))
		return topo_fail(builder, "expected a node, as in: Switch 48 \"name\"");
	reader->node = topo_add_node(builder, type == SWITCH_GUID, ports, "");
	if (reader->node < 0)
		return false;
	apply_settings(reader, topo_node(builder, reader->node), type,
		       topo_guid_in_name(name.text, name.length));
	name = ibsim_full_name(&reader->ibsim, name);
	return topo_listing_name(&reader->listing, name.text, name.length, reader->node) &&
	       read_node_comment(reader, cursor, name);
}

/* PortInfo's masks of enabled widths and speeds. A link trains to the best of them. */
static struct topo_rate best_of_masks(uint64_t widths, uint64_t speeds, uint64_t extended)
{
	struct topo_rate rate = { 0 };

	if (widths)
		rate.width = widths & 8	 ? 12 :
			     widths & 4	 ? 8 :
			     widths & 2	 ? 4 :
			     widths & 16 ? 2 :
					   1;
	if (extended && extended != UNSAID)
		rate.lane_mbps = extended & 8 ? TOPO_NDR :
				 extended & 4 ? TOPO_HDR :
				 extended & 2 ? TOPO_EDR :
						TOPO_FDR;
	else if (speeds || !extended)
		rate.lane_mbps = speeds & 4 ? TOPO_QDR : speeds & 2 ? TOPO_DDR : TOPO_SDR;
	return rate;
}

static bool take_option(const char **cursor, const char *name, uint64_t *value)
{
	const char *next = *cursor;

	if (!take_word(&next, name) || !take_char(&next, '=') || !take_number(&next, 0, value))
		return false;
	*cursor = next;
	return true;
}

static struct topo_rate take_options(const struct reader *reader, const char **cursor)
{
	uint64_t widths = reader->value[WIDTH], speeds = reader->value[SPEED];
	uint64_t extended = reader->value[EXTENDED_SPEED], unused;

	for (;;) {
		if (take_option(cursor, "s", &speeds))
			speeds = speeds ?: 4; /* to ibsim, 0 means QDR */
		else if (!take_option(cursor, "w", &widths) &&
			 !take_option(cursor, "e", &extended) && !take_option(cursor, "v", &unused))
			return best_of_masks(widths, speeds, extended);
	}
}

/* `lid 3 lmc 0 "far end" lid 268 4xFDR`, of which any part may be missing. */
static bool read_port_comment(struct reader *reader, const char *comment, struct topo_half *half)
{
	struct topo_node *node = topo_node(reader->builder, reader->node);
	const char *quote = strrchr(comment, '"'), *rest = quote ? quote + 1 : comment;
	uint64_t number;

	if (!node->is_switch && !read_lid(reader, comment, &node->ports[half->near.port]))
		return false;
	while ((take_word(&rest, "lid") || take_word(&rest, "lmc")) &&
	       take_number(&rest, 0, &number))
		continue;
	if (topo_take_rate(&rest, &half->rate))
		return true;

	const char *word = skip_blanks(rest);

	if (take_number(&rest, 10, &number) && tolower((unsigned char)*rest) == 'x')
		return topo_fail(reader->builder, "unknown width or speed \"%.*s\"",
				 (int)strcspn(word, " \t"), word);
	return true;
}

/* What may follow a port's number: its label on a chassis, and its GUID. */
static void take_port_details(const char **cursor, uint64_t *guid)
{
	const char *next = *cursor;
	uint64_t label;

	if (take_char(&next, '[') && take_word(&next, "ext") && take_number(&next, 10, &label) &&
	    take_char(&next, ']'))
		*cursor = next;
	take_enclosed(cursor, "()", 16, guid);
}

static bool read_port(struct reader *reader, const char *cursor)
{
	struct topo_builder *builder = reader->builder;
	struct topo_half half = { .place = builder->at, .far_port = 1 };
	uint64_t port = 0, guid = 0;
	bool is_alias = take_char(&cursor, '@');
	struct quoted far;

	if (reader->node < 0)
		return topo_fail(builder, "a port is listed before any node; is the top cut off?");
	take_enclosed(&cursor, "[]", 10, &port);
	take_port_details(&cursor, &guid);
	if (!take_quoted(&cursor, &far))
		return topo_fail(builder, "expected a cable, as in: [1] \"name\"[2]");
	take_enclosed(&cursor, "[]", 10, &half.far_port);
	take_port_details(&cursor, &half.far_port_guid);
	half.rate = take_options(reader, &cursor);
	if (*cursor && !take_char(&cursor, '#'))
		return topo_fail(builder, "unexpected \"%.40s\" after the far end's name",
				 skip_blanks(cursor));
	if (!topo_check_port(builder, reader->node, port))
		return false;
	if (!topo_node(builder, reader->node)->is_switch)
		topo_node(builder, reader->node)->ports[port].guid = guid;
	half.near = (struct topo_end){ reader->node, port };
	if (!read_port_comment(reader, cursor, &half))
		return false;
	if (is_alias)
		return ibsim_add_alias(&reader->ibsim, far, &half);
	far = ibsim_full_name(&reader->ibsim, far);
	half.far_name = far.text;
	half.far_name_length = far.length;
	topo_listing_add(&reader->listing, &half);
	return true;
}

/* Returns false if the line is no setting. */
static bool read_setting(struct reader *reader, const char *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		uint64_t *value = &reader->value[settings[i].setting];
		const char *cursor = line;

		if (!take_word(&cursor, settings[i].name))
			continue;
		if (!take_char(&cursor, '=') && !take_char(&cursor, '+'))
			return false;

		bool is_relative = cursor[-1] == '+';

		if ((is_relative && !(GUID_SETTINGS & BIT(settings[i].setting))) ||
		    !take_number(&cursor, 0, value) || *value > settings[i].most)
			topo_fail(reader->builder, "expected %s=NUMBER, of 0x%jx at most",
				  settings[i].name, (uintmax_t)settings[i].most);
		if (is_relative)
			*value += reader->base[settings[i].setting];
		else
			reader->base[settings[i].setting] = *value;
		if (settings[i].setting == SWITCH_GUID)
			take_enclosed(&cursor, "()", 16, &reader->switch_port_guid);
		if (*cursor && !take_char(&cursor, '#'))
			topo_fail(reader->builder, "unexpected \"%.40s\" after the value of %s",
				  cursor, settings[i].name);
		reader->fresh |= BIT(settings[i].setting);
		return true;
	}
	return false;
}

typedef void line_reader(struct reader *reader, const char *line);

static void read_lines(struct reader *reader, struct text *text, line_reader *read);

/* ibsim looks in the current directory; beside the including file is where people expect it. */
static char *included_path(const char *includer, struct quoted name)
{
	char *path = must_have(strndup(name.text, name.length));

	if (path[0] == '/' || !access(path, F_OK))
		return path;

	char *copy = xstrdup(includer), *beside = xasprintf("%s/%s", dirname(copy), path);

	free(copy);
	free(path);
	return beside;
}

static bool include(struct reader *reader, struct quoted name, line_reader *read)
{
	struct topo_builder *builder = reader->builder;
	struct topo_place includer = builder->at;

	if (!builder->may_include)
		return topo_fail(builder, "only a file can include another");
	if (reader->depth == MAX_INCLUDE_DEPTH || reader->include_count == MAX_INCLUDES)
		return topo_fail(builder, "more than %d includes, or more than %d deep",
				 MAX_INCLUDES, MAX_INCLUDE_DEPTH);

	const char *path = topo_keep(builder, included_path(includer.source, name));
	struct text *text = &reader->included[reader->include_count++];
	const char *problem = text_read(text, path, TEXT_MAX_SIZE - reader->included_size);

	if (problem)
		return topo_fail(builder, "cannot include %s: %s", path, problem);
	reader->included_size += text->size;
	reader->depth++;
	builder->at.source = path;
	read_lines(reader, text, read);
	reader->depth--;
	builder->at = includer;
	return true;
}

static void read_command(struct reader *reader, const char *line)
{
	if (take_char(&line, '!'))
		include(reader, (struct quoted){ skip_blanks(line), strlen(skip_blanks(line)) },
			read_command);
	else
		ibsim_add_command(&reader->ibsim, line);
}

static bool is_port_line(const char *line)
{
	uint64_t port;

	take_char(&line, '@');
	/* A shell's "[1]+ Done" is not. */
	return take_enclosed(&line, "[]", 10, &port) && *line != '+' && *line != '-';
}

/* A misspelt node or port must not pass for the noise around a listing. */
static bool looks_like_fabric(const char *line)
{
	const char *cursor = line + strcspn(line, " \t");
	uint64_t ports;

	return strstr(line, "\"[") || (take_number(&cursor, 10, &ports) && take_char(&cursor, '"'));
}

static void read_line(struct reader *reader, const char *line)
{
	const char *cursor = line;
	struct quoted name;

	if (is_node_line(line)) {
		read_node(reader, line);
	} else if (is_port_line(line)) {
		read_port(reader, line);
	} else if (is_directive(line, "include")) {
		if (take_word(&cursor, "include") && take_quoted(&cursor, &name))
			include(reader, name, read_line);
		else
			topo_fail(reader->builder, "expected include \"FILE\"");
	} else if (is_directive(line, "module")) {
		if (!take_word(&cursor, "module") || !take_char(&cursor, '=') ||
		    !take_quoted(&cursor, &reader->ibsim.module))
			topo_fail(reader->builder, "expected module=\"NAME\"");
	} else if (take_word(&cursor, "do") &&
		   (reader->listing.has_begun || ibsim_is_command(cursor))) {
		read_command(reader, cursor);
	} else if (looks_like_fabric(line)) {
		topo_fail(reader->builder,
			  "expected Switch, Ca or [PORT] at the start of the line");
	} else if (!read_setting(reader, line)) {
		topo_listing_stray(&reader->listing, line);
		return;
	}
	topo_listing_understood(&reader->listing);
}

static void read_lines(struct reader *reader, struct text *text, line_reader *read)
{
	for (char *line; !reader->builder->error && (line = text_next_line(text));) {
		reader->builder->at.line = text->line;
		read(reader, line);
	}
}

/* From the comment "# Initiated from node 0002c9030004e938 port 0002c9030004e939", or 0. */
static uint64_t initiator_of(const struct text *text)
{
	uint64_t guid = 0;

	for (const char *next = text->next; !guid && (next = strchr(next, '#'));)
		if (take_char(&next, '#') && take_word(&next, "Initiated") &&
		    take_word(&next, "from") && take_word(&next, "node"))
			take_number(&next, 16, &guid);
	return guid;
}

void topo_read_ibnetdiscover(struct topo_builder *builder, struct text *text)
{
	struct reader reader = {
		.listing.builder = builder,
		.ibsim.listing = &reader.listing,
		.builder = builder,
		.node = -1,
		.value[EXTENDED_SPEED] = UNSAID,
		/* Where ibsim starts its series. */
		.base = { [ADAPTER_GUID] = 0x100000,
			  [SWITCH_GUID] = 0x200000,
			  [ROUTER_GUID] = 0x300000 },
	};
	uint64_t initiator = initiator_of(text);

	builder->topology->format = "ibnetdiscover";
	read_lines(&reader, text, read_line);
	if (reader.fresh & (BIT(VENDOR) | GUID_SETTINGS))
		topo_fail(builder,
			  "the file ends before the node that these lines begin; is it cut short?");
	for (uint32_t i = 0; initiator && i < builder->topology->node_count; i++)
		if (topo_node(builder, i)->guid == initiator)
			builder->topology->initiator = i;
	ibsim_finish(&reader.ibsim);
	for (unsigned int i = 0; i < reader.include_count; i++)
		text_free(&reader.included[i]);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reads a saved fabric: its version, its blocks with their checks, and its end. */
#include <inttypes.h>

#include "emu/common/topo/saved/reader.h"

bool topo_is_saved(const char *line)
{
	uint64_t check;

	/* The second is for a file that has lost its head. */
	return take_word(&line, SAVED_MAGIC) ||
	       (take_word(&line, "check") && !strncmp(line, " 0x", 3) &&
		take_number(&line, 16, &check) && (!*line || *line == '\n'));
}

static bool fail_with(struct reader *reader, char *error)
{
	bool is_fine = !error || topo_fail(reader->builder, "%s", error);

	free(error);
	return is_fine;
}

bool reader_fields(struct reader *reader, const struct field *fields, void *object)
{
	fields_reset(fields, object);
	return fail_with(reader, scan_fields(&reader->at, fields, object));
}

bool reader_number(struct reader *reader, const char *what, uint64_t max, uint64_t *number)
{
	return scan_number(&reader->at, max, number) ||
	       topo_fail(reader->builder, "expected %s, up to %" PRIu64, what, max);
}

static const char *keep(struct saved *saved, const char *text)
{
	saved->texts = xgrow(saved->texts, saved->text_count, sizeof(char *));
	return saved->texts[saved->text_count++] = xstrdup(text ?: "");
}

static int node_called(struct reader *reader, const char *name)
{
	int node = name ? topo_map_get_name(reader->names, name) : -1;

	if (!name)
		topo_fail(reader->builder, "expected a node's name, in quotes");
	else if (node < 0)
		topo_fail(reader->builder, "no node above is called \"%s\"", name);
	return node;
}

static int read_name(struct reader *reader)
{
	return node_called(reader, scan_text(&reader->at));
}

static bool read_nothing(struct reader *reader)
{
	return true;
}

static bool read_fabric(struct reader *reader)
{
	reader->builder->manager_place = reader->builder->at;
	return reader_fields(reader, saved_header_fields, &reader->saved->header);
}

static bool read_settings(struct reader *reader)
{
	struct saved *saved = reader->saved;
	uint64_t name;

	if (!reader_number(reader, "the number that names them", UINT32_MAX, &name))
		return false;
	if (topo_map_get_guid(reader->settings, name) >= 0)
		return topo_fail(reader->builder, "other settings have this number");
	topo_map_put_guid(&reader->settings, name, saved->settings_count);
	APPEND(saved->settings, saved->settings_count, xcalloc(1, sizeof(struct port_tables)));
	return true;
}

static bool read_setting(struct reader *reader)
{
	struct port_tables *tables = reader->saved->settings[reader->saved->settings_count - 1];

	return fail_with(reader, scan_fields(&reader->at, saved_settings_fields, tables));
}

static bool is_at_end(const struct reader *reader)
{
	return strchr("#", *skip_blanks(reader->at));
}

static bool read_host(struct reader *reader)
{
	struct topology *topology = reader->builder->topology;
	const char *name = scan_text(&reader->at);

	if (!name || !*name)
		return topo_fail(reader->builder, "expected the host's name, in quotes");
	if (topo_map_get_name(topology->index->host_names, name) >= 0)
		return topo_fail(reader->builder, "a host is called \"%s\" already", name);

	uint32_t number = topo_add_host(topology, name);

	do {
		int index = read_name(reader);

		if (index < 0)
			return false;

		struct topo_node *node = &topology->nodes[index];

		if (!topo_is_of_host(node) || node->host != TOPO_NO_HOST)
			return topo_fail(reader->builder, "\"%s\" is no adapter, or has a host",
					 reader->node_names[index]);
		if (topology->hosts[number].adapter_count == TOPO_MAX_ADAPTERS_IN_HOST)
			return topo_fail(reader->builder, "a host has %d adapters at most",
					 TOPO_MAX_ADAPTERS_IN_HOST);
		topo_join_host(topology, index, number);
	} while (!is_at_end(reader));
	return true;
}

static bool read_vacancy(struct reader *reader)
{
	struct saved *saved = reader->saved;
	uint32_t number = reader->builder->topology->host_count + saved->vacancy_count;

	APPEND(saved->vacancies, saved->vacancy_count, number);
	return true;
}

static bool read_key(struct reader *reader)
{
	struct saved *saved = reader->saved;
	int node = read_name(reader);
	const char *key = scan_text(&reader->at), *value = key ? scan_text(&reader->at) : NULL;

	if (node < 0 || !value)
		return topo_fail(reader->builder, "expected a key and a value, in quotes");
	APPEND(saved->keys, saved->key_count,
	       (struct saved_key){ keep(saved, key), keep(saved, value), node,
				   reader->builder->at.line });
	return true;
}

static bool read_end(struct reader *reader, struct topo_end *end)
{
	int node = read_name(reader);
	uint64_t port;

	if (node < 0 || !reader_number(reader, "a port", TOPO_MAX_PORTS, &port))
		return false;
	*end = (struct topo_end){ node, port };
	return topo_check_port(reader->builder, node, port);
}

static bool read_cable(struct reader *reader)
{
	struct topo_end near, far;

	if (!read_end(reader, &near) || !read_end(reader, &far))
		return false;

	const struct topo_port *a = topo_port_at(reader->builder, near);
	const struct topo_port *b = topo_port_at(reader->builder, far);

	return topo_connect(
		reader->builder, near, far,
		(struct topo_rate){ MIN(a->width, b->width), MIN(a->lane_mbps, b->lane_mbps) });
}

static bool read_fault(struct reader *reader)
{
	struct saved *saved = reader->saved;
	struct saved_fault fault = { .line = reader->builder->at.line };
	uint64_t id;
	int node = reader_number(reader, "the fault's number", INT32_MAX, &id) ? read_name(reader) :
										 -1;

	if (node < 0 || !reader_fields(reader, saved_fault_fields, &fault))
		return false;
	if (id <= (saved->fault_count ? saved->faults[saved->fault_count - 1].id : 0))
		return topo_fail(reader->builder, "the numbers of faults must rise, from 1");
	fault.id = id;
	fault.node = node;
	fault.kind = keep(saved, fault.kind);
	fault.settings = keep(saved, fault.settings);
	APPEND(saved->faults, saved->fault_count, fault);
	return true;
}

static bool read_flow(struct reader *reader)
{
	struct saved *saved = reader->saved;
	const char *words = scan_text(&reader->at);

	if (!words)
		return topo_fail(reader->builder, "expected the flow's words, in quotes");
	APPEND(saved->flows, saved->flow_count,
	       (struct saved_flow){ keep(saved, words), reader->builder->at.line });
	return true;
}

static const struct record other_records[] = {
	{ "fabric", BLOCK_FABRIC, read_fabric, .opens = true },
	{ "settings", BLOCK_SETTINGS, read_settings, .opens = true },
	{ "with", BLOCK_SETTINGS, read_setting },
	{ "hosts", BLOCK_HOSTS, read_nothing, .opens = true },
	{ "host", BLOCK_HOSTS, read_host },
	{ "removed", BLOCK_HOSTS, read_vacancy },
	{ "set", BLOCK_HOSTS, read_key },
	{ "cables", BLOCK_CABLES, read_nothing, .opens = true },
	{ "cable", BLOCK_CABLES, read_cable },
	{ "faults", BLOCK_FAULTS, read_nothing, .opens = true },
	{ "fault", BLOCK_FAULTS, read_fault },
	{ "flows", BLOCK_FLOWS, read_nothing, .opens = true },
	{ "flow", BLOCK_FLOWS, read_flow },
	{ 0 },
};

static bool take_keyword(struct reader *reader, const char *keyword)
{
	if (*reader->at != *keyword)
		return false;

	size_t length = strlen(keyword);

	if (strncmp(reader->at, keyword, length) != 0 || !strchr(" \t#", reader->at[length]))
		return false;
	reader->at += length;
	return true;
}

static const struct record *take_record(struct reader *reader, const struct record *record)
{
	while (record->keyword && !take_keyword(reader, record->keyword))
		record++;
	return record->keyword ? record : NULL;
}

static bool finish_line(struct reader *reader)
{
	return is_at_end(reader) ||
	       topo_fail(reader->builder, "'%.40s' does not belong on this line",
			 skip_blanks(reader->at));
}

/* Of the block that is being read. */
struct progress {
	uint32_t check;
	unsigned int first_line;
	uint64_t blocks; /* so far */
};

static bool read_check(struct reader *reader, const struct progress *progress)
{
	uint64_t check = progress->check;

	if (!reader->block)
		return topo_fail(reader->builder, "this check closes no block");
	if (!is_at_end(reader) && !reader_number(reader, "the block's check", UINT32_MAX, &check))
		return false;
	reader->block = BLOCK_NONE;
	return check == progress->check ||
	       topo_fail(reader->builder,
			 "lines %u to %u are damaged: they do not match this check; "
			 "if you changed them, delete the number after 'check'",
			 progress->first_line, reader->builder->at.line - 1);
}

static bool read_line(struct reader *reader, struct progress *progress)
{
	char *line = reader->at;

	if (take_keyword(reader, "check"))
		return read_check(reader, progress);

	const struct record *record =
		take_record(reader, saved_node_records) ?: take_record(reader, other_records);

	if (!record)
		return topo_fail(reader->builder, "a saved fabric has no lines that start '%.*s'",
				 (int)MIN(strcspn(line, " \t"), 40), line);
	if (record->opens && reader->block)
		return topo_fail(reader->builder, "the block from line %u lacks its 'check' line",
				 progress->first_line);
	if (record->opens) {
		*progress = (struct progress){ CHECK_START, reader->builder->at.line,
					       progress->blocks + 1 };
		reader->block = record->block;
		reader->port = NULL;
	}
	if (record->block != reader->block || (record->of_port && !reader->port))
		return topo_fail(reader->builder, "a '%s' line does not belong here",
				 record->keyword);
	progress->check = check_add(progress->check, line, strlen(line));
	return record->read(reader);
}

static bool next_line(struct reader *reader, struct text *text)
{
	reader->at = text_next_line(text);
	reader->builder->at.line = text->line;
	return reader->at;
}

static bool read_version(struct reader *reader, struct text *text)
{
	uint64_t version = 0;

	if (!next_line(reader, text) || !take_keyword(reader, SAVED_MAGIC) ||
	    !scan_number(&reader->at, UINT64_MAX, &version) || !version)
		return topo_fail(reader->builder, "a saved fabric starts with '" SAVED_MAGIC " 1'");
	if (version > SAVED_VERSION)
		return topo_fail(reader->builder,
				 "a newer softhfi saved this fabric, in version %" PRIu64
				 " of the format; this one reads up to version %d",
				 version, SAVED_VERSION);
	return finish_line(reader);
}

static bool read_ending(struct reader *reader, struct text *text, const struct progress *progress)
{
	uint64_t blocks = progress->blocks;

	if (reader->block)
		return topo_fail(reader->builder, "the block from line %u lacks its 'check' line",
				 progress->first_line);
	if (!reader_number(reader, "the number of blocks", UINT32_MAX, &blocks) ||
	    !finish_line(reader))
		return false;
	if (blocks != progress->blocks)
		return topo_fail(
			reader->builder,
			"the file has %" PRIu64 " blocks, not %" PRIu64
			": it is damaged; if you added or removed some, correct this number",
			progress->blocks, blocks);
	return !next_line(reader, text) ||
	       topo_fail(reader->builder, "nothing but comments may follow 'end'");
}

static bool read_blocks(struct reader *reader, struct text *text)
{
	struct progress progress = { 0 };

	while (next_line(reader, text)) {
		if (take_keyword(reader, "end"))
			return read_ending(reader, text, &progress);
		if (!*text->next)
			break;
		if (!read_line(reader, &progress) || !finish_line(reader))
			return false;
	}
	return topo_fail(reader->builder, "the file is cut short: its last line should be 'end'");
}

static bool finish_hosts(struct reader *reader)
{
	struct topo_builder *builder = reader->builder;
	struct saved_header *header = &reader->saved->header;

	if (reader->saved->node_count + reader->saved->vacancy_count > TOPO_MAX_NODES)
		return topo_fail(builder, "with its removed hosts, the fabric has over %d nodes",
				 TOPO_MAX_NODES);
	for (uint32_t i = 0; i < reader->saved->node_count; i++) {
		builder->at = builder->node_places[i];
		if (topo_is_of_host(topo_node(builder, i)) &&
		    topo_node(builder, i)->host == TOPO_NO_HOST)
			return topo_fail(builder, "no 'host' line has this adapter");
	}
	builder->at = builder->manager_place;
	if (header->initiator)
		builder->topology->initiator = node_called(reader, header->initiator);
	header->initiator = NULL;
	if (!header->manager || builder->error)
		return !builder->error;

	int node = node_called(reader, header->manager);

	header->manager = NULL;
	if (node < 0 || !topo_check_port(builder, node, header->manager_port))
		return false;
	builder->topology->manager = (struct topo_end){ node, header->manager_port };
	return topo_is_of_host(topo_node(builder, node)) ||
	       topo_fail(builder, "a manager runs on a host");
}

void topo_read_saved(struct topo_builder *builder, struct text *text)
{
	struct topology *topology = builder->topology;
	struct reader reader = { builder, xcalloc(1, sizeof(struct saved)) };

	topology->format = "saved fabric";
	topology->saved = reader.saved;
	topology->has_routes = true;
	reader.saved->source = xstrdup(builder->at.source);
	if (read_version(&reader, text) && read_blocks(&reader, text) &&
	    reader_finish_ports(&reader) && finish_hosts(&reader)) {
		topology->index->node_names = xcalloc(topology->node_count, sizeof(char *));
		for (uint32_t i = 0; i < topology->node_count; i++)
			topology->index->node_names[i] = xstrdup(reader.node_names[i]);
	}
	topo_map_free(reader.names);
	topo_map_free(reader.settings);
	free(reader.node_names);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Picks records out of opareport's XML, in whatever order and among whatever else it has. */
#include "emu/common/topo/xml.h"

#include <ctype.h>
#include <endian.h>
#include <expat.h>

#define MAX_DEPTH 32
#define MAX_VALUE 255
#define CHUNK (1 << 20)

/* What an open element is to us. */
enum role {
	OTHER,
	NODE_LIST,
	ADAPTER_LIST,
	SWITCH_LIST,
	LINK_LIST,
	RECORD,
	CABLE_INFO,
	MANAGER_LIST,
	PORT_STATUS,
	SWITCH_INFO,
	SWITCH_DATA,
	TABLE
};

static const struct {
	const char *name;
	enum role role;
} lists[] = {
	{ "Nodes", NODE_LIST },
	{ "FIs", ADAPTER_LIST },
	{ "Switches", SWITCH_LIST },
	{ "LinkSummary", LINK_LIST },
	{ "ExternalLinkSummary", LINK_LIST },
	{ "Links", LINK_LIST },
	{ "SMs", MANAGER_LIST },
};

static const struct {
	const char *name;
	enum xml_field field;
	uint64_t most;
} numbers[] = {
	{ "NodeGUID", XML_NODE_GUID, UINT64_MAX },
	{ "PortGUID", XML_PORT_GUID, UINT64_MAX },
	{ "GUID", XML_PORT_GUID, UINT64_MAX },
	{ "SystemImageGUID", XML_SYSTEM_GUID, UINT64_MAX },
	{ "NodeType_Int", XML_NODE_TYPE, XML_TYPE_SWITCH },
	{ "NumPorts", XML_PORT_COUNT, TOPO_MAX_PORTS },
	{ "PortNum", XML_PORT_NUMBER, TOPO_MAX_PORTS },
	{ "VendorID", XML_VENDOR, 0xffffff },
	{ "DeviceID", XML_DEVICE, 0xffff },
	{ "LID", XML_LID, UINT32_MAX },
	{ "LMC", XML_LMC, UINT8_MAX },
	{ "LinkWidthActive_Int", XML_WIDTH_MASK, 15 },
	{ "LinkSpeedActive_Int", XML_SPEED_MASK, UINT16_MAX },
	{ "Rate_Int", XML_RATE_CODE, UINT8_MAX },
	{ "LinkWidthDowngradeTxActive_Int", XML_SENDING_WIDTH_MASK, 15 },
	{ "LinkWidthDowngradeRxActive_Int", XML_RECEIVING_WIDTH_MASK, 15 },
	{ "State_Int", XML_MANAGER_STATE, UINT64_MAX },
	{ "SMState_Int", XML_MANAGER_STATE, UINT64_MAX },
};

struct element {
	enum role role;
	ssize_t record; /* the innermost, or -1 */
};

struct reader {
	struct topo_builder *builder;
	XML_Parser parser;
	unsigned int first_line;
	bool is_utf16;
	struct xml_records records;
	struct element open[MAX_DEPTH + 1]; /* 0 is the document */
	unsigned int depth;
	bool has_ended;
	bool is_snapshot;
	unsigned int report;
	enum topo_table table; /* the open one */
	struct xml_entry entry; /* of that, or of CableInfo */
	char value[MAX_VALUE + 1];
	size_t length, kept; /* of the value, with and without trailing blanks */
	bool is_too_long;
};

static bool same(const char *a, const char *b)
{
	return !strcasecmp(a, b);
}

static void note_line(struct reader *reader)
{
	reader->builder->at.line = reader->first_line + XML_GetCurrentLineNumber(reader->parser);
}

static void stop_on_failure(struct reader *reader)
{
	if (reader->builder->error)
		XML_StopParser(reader->parser, XML_FALSE);
}

static struct element add_record(struct reader *reader, enum xml_kind kind, uint64_t node_type)
{
	struct xml_records *records = &reader->records;

	records->all = xgrow(records->all, records->count, sizeof(*records->all));
	records->all[records->count] = (struct xml_record){
		.kind = kind,
		.line = reader->builder->at.line,
		.report = reader->report,
		.value[XML_NODE_TYPE] = node_type,
		.node = -1,
	};
	return (struct element){ RECORD, records->count++ };
}

static struct element open_in_record(struct reader *reader, struct element parent, const char *name)
{
	struct xml_record *record = &reader->records.all[parent.record];
	enum xml_kind kind = record->kind;

	if (same(name, "Node") || same(name, "Link"))
		topo_fail(reader->builder, "<%s> begins inside the element of line %u", name,
			  record->line);
	if (parent.role == SWITCH_DATA && xml_is_table(name, &reader->table)) {
		topo_tables(&record->tables);
		record->has_routes |= reader->table == TOPO_LFT;
		return (struct element){ TABLE, parent.record };
	}
	if (parent.role != RECORD)
		return (struct element){ OTHER, parent.record };
	if (kind == XML_NODE && (same(name, "Port") || same(name, "PortInfo")))
		return add_record(reader, XML_NODE_PORT, 0);
	if (kind == XML_LINK && (same(name, "Port") || same(name, "From") || same(name, "To")))
		return add_record(reader, XML_LINK_END, 0);
	if (kind == XML_NODE_PORT && same(name, "CableInfo"))
		return (struct element){ CABLE_INFO, parent.record };
	if (reader->is_snapshot && kind == XML_NODE_PORT && same(name, "PortStatus"))
		return (struct element){ PORT_STATUS, parent.record };
	if (reader->is_snapshot && kind == XML_NODE && same(name, "SwitchInfo"))
		return (struct element){ SWITCH_INFO, parent.record };
	if (reader->is_snapshot && kind == XML_NODE && same(name, "SwitchData"))
		return (struct element){ SWITCH_DATA, parent.record };
	return (struct element){ OTHER, parent.record };
}

static struct element open_outside(struct reader *reader, enum role parent, const char *name)
{
	if (same(name, "Node"))
		return add_record(reader, XML_NODE,
				  parent == ADAPTER_LIST ? XML_TYPE_ADAPTER :
				  parent == SWITCH_LIST	 ? XML_TYPE_SWITCH :
							   0);
	if (same(name, "Link"))
		return add_record(reader, XML_LINK, 0);
	if (parent == MANAGER_LIST && same(name, "SM"))
		return add_record(reader, XML_MANAGER, 0);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		if (same(name, lists[i].name))
			return (struct element){ lists[i].role, -1 };
	if (parent != OTHER && parent != MANAGER_LIST && !strcasestr(name, "Count"))
		topo_fail(reader->builder, "expected <%s>, not <%.40s>",
			  parent == LINK_LIST ? "Link" : "Node", name);
	return (struct element){ OTHER, -1 };
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct reader *reader = context;
	struct element parent = reader->open[reader->depth];

	note_line(reader);
	if (!reader->depth) {
		reader->is_snapshot = same(name, "Snapshot");
		reader->builder->topology->format = reader->is_snapshot ? "snapshot" : "xml";
	}
	reader->report += reader->depth == 1;
	if (reader->depth == MAX_DEPTH)
		topo_fail(reader->builder, "elements are nested more than %d deep", MAX_DEPTH);
	else
		reader->open[++reader->depth] = parent.record < 0 ?
							open_outside(reader, parent.role, name) :
							open_in_record(reader, parent, name);
	if (parent.role == CABLE_INFO || parent.role == TABLE)
		reader->entry = xml_entry_of(attributes);
	reader->length = reader->kept = 0;
	reader->is_too_long = false;
	stop_on_failure(reader);
}

/* Blanks around a value are layout, unless written as references, as opareport writes them. */
static void on_text(void *context, const char *text, int length)
{
	struct reader *reader = context;
	int longest_blank = reader->is_utf16 ? 4 : 2; /* "\r\n" */
	bool is_reference = length == 1 && XML_GetCurrentByteCount(reader->parser) > longest_blank;

	for (int i = 0; i < length; i++) {
		bool counts = is_reference || !isspace((unsigned char)text[i]);

		if (reader->length == MAX_VALUE)
			reader->is_too_long |= counts;
		else if (counts || reader->length)
			reader->value[reader->length++] = text[i];
		if (counts)
			reader->kept = reader->length;
	}
}

static bool read_number(struct reader *reader, const char *name, uint64_t most, uint64_t *number)
{
	const char *cursor = reader->value;
	bool is_bare_guid = most == UINT64_MAX && strlen(cursor) == 16;

	if (reader->is_too_long)
		return topo_fail(reader->builder, "<%s> holds more than a number", name);
	return (is_bare_guid && take_number(&cursor, 16, number) && !*cursor) ||
	       xml_read_number(reader->builder, name, reader->value, most, number);
}

/* Later segments hold another page of the cable's memory. */
static void read_cable_segment(struct reader *reader, struct xml_record *record)
{
	uint64_t bytes = 0;

	if (reader->entry.index >= TOPO_CABLE_INFO_SIZE / sizeof(bytes) ||
	    !read_number(reader, "Value", UINT64_MAX, &bytes))
		return;
	record->cable_info = record->cable_info ?: xcalloc(1, TOPO_CABLE_INFO_SIZE);
	bytes = htobe64(bytes);
	memcpy(record->cable_info + reader->entry.index * sizeof(bytes), &bytes, sizeof(bytes));
}

static void read_node_type(struct reader *reader, struct xml_record *record)
{
	if (same(reader->value, "FI") || same(reader->value, "CA") || same(reader->value, "HFI"))
		record->value[XML_NODE_TYPE] = XML_TYPE_ADAPTER;
	else if (same(reader->value, "SW") || same(reader->value, "Switch"))
		record->value[XML_NODE_TYPE] = XML_TYPE_SWITCH;
	else
		topo_fail(reader->builder, "<NodeType> takes FI or SW, not \"%.40s\"",
			  reader->value);
}

static void read_rate(struct reader *reader, struct xml_record *record)
{
	const struct topo_static_rate *rate = topo_static_rate_named(reader->value, reader->kept);

	if (rate)
		record->value[XML_RATE_CODE] = rate->code;
	else if (!same(reader->value, "any"))
		topo_fail(reader->builder,
			  "<Rate> takes 12.5g, 25g, 37.5g, 50g, 75g or 100g, not \"%.40s\"",
			  reader->value);
}

static void read_field(struct reader *reader, struct xml_record *record, const char *name)
{
	if (same(name, "NodeDesc")) {
		free(record->description);
		record->description = xstrdup(reader->value);
	} else if (same(name, "NodeType")) {
		read_node_type(reader, record);
	} else if (same(name, "Rate") && record->kind == XML_LINK) {
		read_rate(reader, record);
	}
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (same(name, numbers[i].name))
			read_number(reader, name, numbers[i].most,
				    &record->value[numbers[i].field]);
}

static void read_entry(struct reader *reader, struct xml_record *record)
{
	uint64_t value;

	if (xml_read_number(reader->builder, "Value", reader->value, UINT64_MAX, &value))
		topo_set_entry(reader->builder, record->tables, reader->table, reader->entry.index,
			       reader->entry.word, value);
}

/* The fabric can do without its state and its manager's place, so a fault there is forgiven. */
static void read_value(struct reader *reader, struct element parent, const char *name)
{
	struct xml_record *record = &reader->records.all[parent.record];

	if (parent.role == RECORD)
		read_field(reader, record, name);
	else if (parent.role == CABLE_INFO)
		read_cable_segment(reader, record);
	else if (parent.role == PORT_STATUS)
		xml_read_port_status(reader->builder, record, name, reader->value);
	else if (parent.role == SWITCH_INFO)
		xml_read_switch_info(reader->builder, record, name, reader->value);
	else if (parent.role == TABLE)
		read_entry(reader, record);
	if (record->kind == XML_MANAGER || (parent.role != RECORD && parent.role != CABLE_INFO))
		topo_forgive(reader->builder, "it is left out");
}

static void on_end(void *context, const char *name)
{
	struct reader *reader = context;

	if (reader->builder->error)
		return;

	struct element parent = reader->open[--reader->depth];

	note_line(reader);
	reader->value[reader->kept] = '\0';
	if (reader->kept && parent.record >= 0)
		read_value(reader, parent, name);
	reader->length = reader->kept = 0;
	reader->has_ended = !reader->depth;
	stop_on_failure(reader);
}

static void on_doctype(void *context, const char *name, const char *system, const char *public,
		       int has_subset)
{
	struct reader *reader = context;

	note_line(reader);
	if (has_subset)
		topo_fail(reader->builder, "entities are not supported: remove the <!DOCTYPE>");
	stop_on_failure(reader);
}

/* A prompt may follow the document, but a second document would be lost. */
static void explain_failure(struct reader *reader, const char *document, const char *end)
{
	enum XML_Error code = XML_GetErrorCode(reader->parser);
	const char *rest = document + MAX(XML_GetCurrentByteIndex(reader->parser), 0);

	note_line(reader);
	if (reader->has_ended &&
	    memmem(rest, end - rest, reader->is_utf16 ? "<\0/" : "</", 2 + reader->is_utf16))
		topo_fail(reader->builder, "more XML follows the end of the document");
	else if (reader->has_ended)
		return;
	else if (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN)
		topo_fail(reader->builder, "the XML ends too soon; is it cut short?");
	else
		topo_fail(reader->builder, "bad XML: %s", XML_ErrorString(code));
}

bool topo_is_xml(const char *line)
{
	return take_char(&line, '<') &&
	       (take_word(&line, "?xml") || take_word(&line, "Report") ||
		take_word(&line, "Topology") || take_word(&line, "Snapshot"));
}

static void parse(struct reader *reader, const char *document, const char *end)
{
	for (const char *next = document; next < end;) {
		size_t size = MIN(end - next, CHUNK);

		if (XML_Parse(reader->parser, next, size, next + size == end) != XML_STATUS_OK) {
			explain_failure(reader, document, end);
			return;
		}
		next += size;
	}
}

/* 0 if the text is not decoded. */
static unsigned int count_lines_above(const struct text *text)
{
	unsigned int count = 0;

	for (const char *line = text->next; line && *line; line += *line == '\n', count++) {
		if (topo_is_xml(line))
			return count;
		line = strchrnul(line, '\n');
	}
	return 0;
}

void topo_read_xml(struct topo_builder *builder, struct text *text)
{
	unsigned int lines_above = count_lines_above(text);
	struct reader reader = { .builder = builder,
				 .first_line = lines_above,
				 .is_utf16 = memchr(text->bytes, '\0', text->size),
				 .open[0] = { OTHER, -1 } };

	/* The mark overrules the declaration, which a redirection to UTF-16 leaves as it was. */
	reader.parser = must_have(XML_ParserCreate(text->encoding));
	XML_SetUserData(reader.parser, &reader);
	XML_SetElementHandler(reader.parser, on_start, on_end);
	XML_SetCharacterDataHandler(reader.parser, on_text);
	XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
	parse(&reader, text->bytes + text_offset(text, lines_above), text->bytes + text->size);
	XML_ParserFree(reader.parser);
	if (!builder->error)
		topo_build_from_xml(builder, &reader.records);
	for (size_t i = 0; i < reader.records.count; i++) {
		free(reader.records.all[i].description);
		free(reader.records.all[i].cable_info);
		free(reader.records.all[i].state);
		switch_state_free(reader.records.all[i].tables);
	}
	free(reader.records.all);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The elements of Omni-Path's topology and snapshot XML that we read. */
#pragma once

#include "emu/common/topo/reader.h"
#include "emu/common/topo/state.h"

enum xml_kind {
	XML_NODE,
	XML_NODE_PORT,
	XML_LINK,
	XML_LINK_END,
	XML_MANAGER
};

enum xml_field {
	XML_NODE_GUID,
	XML_PORT_GUID,
	XML_SYSTEM_GUID,
	XML_NODE_TYPE,
	XML_PORT_COUNT,
	XML_PORT_NUMBER,
	XML_VENDOR,
	XML_DEVICE,
	XML_LID,
	XML_LMC,
	XML_WIDTH_MASK,
	XML_SPEED_MASK,
	XML_RATE_CODE,
	XML_SENDING_WIDTH_MASK,
	XML_RECEIVING_WIDTH_MASK,
	XML_MANAGER_STATE,
	XML_FIELD_COUNT
};

enum {
	XML_TYPE_ADAPTER = 1,
	XML_TYPE_SWITCH = 2
};

struct xml_record {
	enum xml_kind kind;
	unsigned int line;
	unsigned int report; /* which child of the root it is in */
	uint64_t value[XML_FIELD_COUNT]; /* 0 where absent */
	char *description;
	uint8_t *cable_info;
	struct topo_port_state *state;
	struct switch_state *tables;
	bool has_routes;
	int node; /* the one it speaks of, once known */
};

/* In the order of the document, so a node's ports follow it, and a link's ends the link. */
struct xml_records {
	struct xml_record *all;
	size_t count;
};

void topo_build_from_xml(struct topo_builder *builder, const struct xml_records *records);

/* The index of the entry that a <Value> holds, from its attributes. */
struct xml_entry {
	uint64_t index, word;
};

/* What a snapshot adds. Names that these do not know are passed over. */
bool xml_is_table(const char *name, enum topo_table *table);
struct xml_entry xml_entry_of(const char **attributes);
void xml_read_port_status(struct topo_builder *builder, struct xml_record *port, const char *name,
			  const char *value);
void xml_read_switch_info(struct topo_builder *builder, struct xml_record *node, const char *name,
			  const char *value);

bool xml_read_number(struct topo_builder *builder, const char *name, const char *value,
		     uint64_t most, uint64_t *number);

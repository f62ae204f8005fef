/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The elements of Omni-Path's topology and snapshot XML that tell of nodes and cables. */
#pragma once

#include "emu/common/topo/reader.h"

enum xml_kind {
	XML_NODE,
	XML_NODE_PORT,
	XML_LINK,
	XML_LINK_END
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
	XML_FIELD_COUNT
};

enum {
	XML_TYPE_ADAPTER = 1,
	XML_TYPE_SWITCH = 2
};

struct xml_record {
	enum xml_kind kind;
	unsigned int line;
	uint64_t value[XML_FIELD_COUNT]; /* 0 where absent */
	char *description;
	uint8_t *cable_info;
	int node; /* the one it speaks of, once known */
};

/* In the order of the document, so a node's ports follow it, and a link's ends the link. */
struct xml_records {
	struct xml_record *all;
	size_t count;
};

void topo_build_from_xml(struct topo_builder *builder, const struct xml_records *records);

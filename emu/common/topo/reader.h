/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The file formats, and what their readers share. */
#pragma once

#include "emu/common/lines.h"
#include "emu/common/topo/builder.h"

/* Whether the line that starts here, and ends at a line feed, can only be of that format. */
bool topo_is_saved(const char *line);
bool topo_is_ibnetdiscover(const char *line);
bool topo_is_ports_report(const char *line);
bool topo_is_xml(const char *line);
bool topo_is_linkinfo(const char *line);
bool topo_is_links_report(const char *line);
bool topo_is_selected_links(const char *line);
bool topo_is_subnet_list(const char *line);

void topo_read_saved(struct topo_builder *builder, struct text *text);
void topo_read_ibnetdiscover(struct topo_builder *builder, struct text *text);
void topo_read_ports_report(struct topo_builder *builder, struct text *text);
void topo_read_xml(struct topo_builder *builder, struct text *text);
void topo_read_linkinfo(struct topo_builder *builder, struct text *text);
void topo_read_links_report(struct topo_builder *builder, struct text *text);
void topo_read_selected_links(struct topo_builder *builder, struct text *text);
void topo_read_subnet_list(struct topo_builder *builder, struct text *text);

/* ibnetdiscover lists each cable twice. This is one end's account of it. */
struct topo_half {
	struct topo_place place;
	struct topo_end near;
	const char *far_name; /* not terminated; NULL where `far_node` is known */
	size_t far_name_length;
	uint32_t far_node;
	uint64_t far_port;
	uint64_t far_port_guid; /* 0 if not said */
	struct topo_rate rate;
};

struct topo_listing {
	struct topo_builder *builder;
	struct topo_map *names; /* what halves call a node, to its index */
	struct topo_map *owners; /* see topo_listing_node_of_port() */
	struct topo_half *halves;
	size_t count;
	bool has_begun;
	struct topo_place stray; /* the first line not understood since the last that was */
};

void topo_listing_add(struct topo_listing *listing, const struct topo_half *half);
/* For a cable whose far end gives no account of its own. */
void topo_listing_add_both(struct topo_listing *listing, const struct topo_half *half,
			   struct topo_end far);

/*
 * Text that is not part of the listing may stand above and below it, and the tools' own warnings
 * anywhere. Readers report each line as one or the other.
 */
void topo_listing_stray(struct topo_listing *listing, const char *line);
void topo_listing_understood(struct topo_listing *listing);

/* Lays every cable, and checks that both ends agree. */
void topo_listing_lay(struct topo_listing *listing);
void topo_listing_free(struct topo_listing *listing);

/* Enters the node under a name. GUIDs in names match in either letter case. */
bool topo_listing_name(struct topo_listing *listing, const char *name, size_t length, int node);

int topo_listing_find(const struct topo_listing *listing, const char *name, size_t length);

/* For formats without node GUIDs: finds or adds the node that a port belongs to. */
int topo_listing_node_of_port(struct topo_listing *listing, bool is_switch, uint64_t port_guid,
			      uint64_t number, const char *description);

/* The GUID in a name like S-0002c90200001234 or 0x0002c90200001234, or 0. */
uint64_t topo_guid_in_name(const char *name, size_t length);

/* Takes "4xEDR" or "4x EDR", where question marks stand for a port that is down. */
bool topo_take_rate(const char **cursor, struct topo_rate *rate);

/* Take "4x", "25.78125" and "0x" with 16 digits. Question marks leave the rate as it is. */
bool topo_take_width(const char **cursor, struct topo_rate *rate);
bool topo_take_gbps(const char **cursor, struct topo_rate *rate);
bool topo_take_guid(const char **cursor, uint64_t *guid);

bool topo_set_lid(struct topo_builder *builder, struct topo_port *port, uint64_t lid, uint64_t lmc);

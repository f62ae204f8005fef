/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A saved fabric: the records of its file (docs/saving.md), and what reading one leaves in
 * topology.saved for emu/model/saved to carry onto the model.
 *
 * Every release must open every earlier file. So a key never changes its name, unit or usual value:
 * if a member does, convert it in the reader. A new key raises SAVED_VERSION.
 */
#pragma once

#include "emu/common/topo/saved/fields.h"
#include "emu/common/topo/state.h"
#include "mad/sma/congestion.h"

#define SAVED_MAGIC "softhfi-fabric"
#define SAVED_VERSION 1
#define SAVED_LID_LIMIT (1U << 24)

struct saved_header {
	const char *manager; /* a node's name */
	uint8_t manager_port;
	bool reroute; /* static routing had yet to follow a change */
	bool traffic; /* flows are counted */
	const char *initiator; /* the node that made the dump */
};

enum saved_type {
	SAVED_ADAPTER = TOPO_PLAIN,
	SAVED_AGGREGATION_NODE = TOPO_AGGREGATION_NODE,
	SAVED_ROUTER = TOPO_ROUTER,
	SAVED_SWITCH
};

struct saved_node {
	const char *description, *label;
	uint64_t guid, system_guid;
	uint32_t vendor;
	uint16_t device;
	uint8_t type, ports;
	bool enhanced_port0;
};

/* A port's own line. Of `port`, only the members that have keys count. */
struct saved_link {
	struct port port;
	uint32_t settings; /* the name of its block */
	uint32_t kept_lid;
	uint8_t kept_lmc;
	bool unplugged, disabled, off, no_driver;
};

/* `link.port` owns its counters, extras and maps; its tables are one of saved.settings. */
struct saved_port {
	struct saved_link link;
	struct congestion_settings *congestion;
	unsigned int line; /* 0 until read */
};

struct saved_fault {
	const char *kind, *settings;
	uint32_t id, node;
	uint8_t port;
	bool is_down;
	uint64_t seen, hits, random, age, due;
	unsigned int line;
};

/* `softhfi set NODE KEY VALUE` */
struct saved_key {
	const char *key, *value;
	uint32_t node;
	unsigned int line;
};

struct saved_flow {
	const char *words;
	unsigned int line;
};

struct saved {
	char *source; /* for messages */
	struct saved_header header;
	struct saved_port **ports; /* by node and number; NULL once they are on the model */
	uint32_t node_count;
	struct port_tables **settings;
	struct saved_fault *faults;
	struct saved_key *keys;
	struct saved_flow *flows;
	char **texts; /* that those three point to */
	uint32_t *
		vacancies; /* the numbers of removed hosts, rising; the topology has no such hosts */
	size_t settings_count, fault_count, key_count, flow_count, text_count, vacancy_count;
};

extern const struct field saved_header_fields[], saved_node_fields[], saved_link_fields[],
	saved_fault_fields[];
extern const struct field saved_settings_fields[]; /* struct port_tables */
extern const struct field saved_switch_fields[]; /* struct switch_state */
extern const struct field saved_counter_fields[]; /* struct port_counters */
extern const struct field saved_vl_fields[]; /* uint64_t[COUNTER_COUNT] */
extern const struct field saved_tally_fields[]; /* uint64_t[TALLY_COUNT] */
extern const struct field saved_violation_fields[]; /* struct port_extras */
extern const struct field saved_error_fields[]; /* struct error_info */
extern const struct field saved_congestion_fields[]; /* struct congestion_settings */
extern const struct field saved_cable_fields[]; /* uint8_t[CABLE_PAGE_SIZE] */
extern const char *const saved_error_kinds[ERROR_KINDS];

/* Before the topology's nodes are freed. */
void saved_free(struct topology *topology);
/* Frees the bulk of it. */
void saved_free_ports(struct topology *topology);

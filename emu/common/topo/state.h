/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What a file says of a fabric beyond its cables: the state of ports and switches. Readers fill it
 * in, in the model's own units, and emu/model/fabric/restore.c carries it onto the model.
 */
#pragma once

#include "emu/common/topo/builder.h"
#include "mad/node/node.h"

#define TOPO_BLOCK 64 /* tables grow by so many entries */

struct topo_port_state {
	uint64_t counters[COUNTER_COUNT];
	uint8_t working_lanes; /* 0 if none has failed */
	uint8_t link_quality;
	uint8_t drop_percent; /* of arriving packets */
	uint16_t drop_attribute; /* of MADs with this attribute only; 0 for all packets */
};

/* Each makes one at first use: a healthy port that has counted nothing, or empty tables. */
struct topo_port_state *topo_port_state(struct topo_port_state **state);
struct switch_state *topo_tables(struct switch_state **tables);

/* Sets a counter from a number of units, such as flits, as far as its range allows. */
void topo_set_counter(struct topo_port_state **state, enum counter counter, uint64_t units,
		      unsigned int unit_size);

enum topo_table {
	TOPO_LFT, /* by LID: a port */
	TOPO_MFT, /* by MLID and word: a mask of ports */
	TOPO_GROUP_BY_LID,
	TOPO_GROUPS, /* by group and word: a mask of ports */
};

/* Fails for an entry that no switch has room for, and once all tables take too much memory. */
bool topo_set_entry(struct topo_builder *builder, struct switch_state *tables,
		    enum topo_table table, uint64_t index, uint64_t word, uint64_t value);

bool topo_has_room(struct topo_builder *builder); /* the second check alone */

/* The TOPO_BLOCK entries from `lid`, a multiple of that, in a table by LID. May fail likewise. */
uint8_t *topo_lid_block(struct topo_builder *builder, uint8_t **table, uint32_t *size,
			uint32_t lid);

/* The last step of loading a file: warns of all that the model cannot take as it is. */
void topo_vet(struct topo_builder *builder);

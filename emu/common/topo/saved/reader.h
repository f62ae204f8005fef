/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The inside of topo_read_saved(): read.c has the blocks, and read_node.c the lines of a node's. */
#pragma once

#include "emu/common/topo/reader.h"
#include "emu/common/topo/saved/format.h"

enum block {
	BLOCK_NONE,
	BLOCK_FABRIC,
	BLOCK_SETTINGS,
	BLOCK_NODE,
	BLOCK_HOSTS,
	BLOCK_CABLES,
	BLOCK_FAULTS,
	BLOCK_FLOWS,
};

struct reader {
	struct topo_builder *builder;
	struct saved *saved;
	char *at; /* in the line */
	enum block block;
	struct saved_port *port; /* of the block's last `port` line, or NULL */
	struct topo_map *names, *settings; /* to indices */
	const char **node_names; /* in the text */
};

/* A line of `block`, or its first. `read` returns false after topo_fail(). */
struct record {
	const char *keyword;
	enum block block;
	bool (*read)(struct reader *reader);
	bool opens;
	bool of_port;
};

extern const struct record saved_node_records[]; /* up to a NULL keyword */

/* Reads the rest of the line. Members that it leaves out become as usual. */
bool reader_fields(struct reader *reader, const struct field *fields, void *object);
bool reader_number(struct reader *reader, const char *what, uint64_t max, uint64_t *number);

/* Checks the ports against the cables, once all are read. */
bool reader_finish_ports(struct reader *reader);

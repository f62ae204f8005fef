/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Walks the real tables as a packet would, without sending one. Each step reads one node, so that
 * the parts of a distributed fabric can take turns: see emu/model/udp/inquiry.h.
 */
#pragma once

#include <uthash.h>

#include "emu/common/fault/verdict.h"
#include "emu/model/fabric/rules.h"
#include "emu/model/fault/fault.h"

struct path_query {
	struct port *from, *to; /* end ports */
	uint32_t payload_length;
	uint16_t pkey; /* 0 for the first in the source's table */
	uint8_t sl;
	bool retries; /* the sender outlasts a fault that strikes only so many times */
};

struct path_hop {
	struct port *out, *in;
	struct link_rate rate;
	uint8_t vl;
};

struct path_fault {
	struct path_fault_key {
		const struct port *port;
		uint64_t id; /* each part numbers its own */
	} key;
	enum fault_kind kind;
	char *text;
	UT_hash_handle hh;
};

/* What the next step does. */
enum path_phase {
	PATH_READ_DLID,
	PATH_DEPART,
	PATH_EXPLAIN_DLID, /* why the destination has none */
	PATH_ENTER, /* the walk's port, from its cable */
	PATH_ENDED,
};

struct path {
	struct path_query query;
	enum path_phase phase;
	struct walk walk; /* its label has the LIDs and the P_Key */

	struct path_hop *hops;
	size_t hop_count;
	struct path_fault *faults; /* those on the way that may strike the packet, in order */

	/* Unless it arrives: where it stops, and the reason that softhfi:drop would give. */
	enum path_verdict verdict;
	struct port *stop;
	char *reason, *explanation;
};

/* The whole way, in a fabric of one part. */
void path_walk(struct path *path, const struct path_query *query);
void path_destroy(struct path *path);

/* The same in steps. path_finish() follows the one that reaches PATH_ENDED. */
void path_begin(struct path *path, const struct path_query *query);
/* The port whose node the next step reads. */
struct port *path_position(const struct path *path);
void path_step(struct path *path);
void path_finish(struct path *path);

/* For what a step has found. A fault is listed once, however often a loop passes it. */
void path_add_fault(struct path *path, struct path_fault_key key, enum fault_kind kind,
		    const char *text);
/* Returns false, as the packet gets no further. */
PRINTF_LIKE(5, 6)
bool path_stop(struct path *path, struct port *port, enum path_verdict verdict, const char *reason,
	       const char *format, ...);

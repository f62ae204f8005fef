/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Walks the real tables as a packet would, without sending one. */
#pragma once

#include "emu/common/fault/verdict.h"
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
	uint8_t vl;
};

struct path {
	struct path_hop *hops;
	size_t hop_count;
	const struct fault **faults; /* those on the way that may strike the packet */
	size_t fault_count;
	uint32_t slid, dlid;
	uint16_t pkey;

	enum path_verdict verdict;
	struct port
		*stop; /* unless it arrives: where, and the reason that softhfi:drop would give */
	const char *reason;
	char *explanation;
};

void path_walk(struct path *path, const struct faults *faults, const struct path_query *query);
void path_destroy(struct path *path);

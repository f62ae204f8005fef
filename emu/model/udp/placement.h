/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A placement file: which daemon, at which address, serves each node of a topology. */
#pragma once

#include <netinet/in.h>

#include "emu/common/lines.h"
#include "emu/common/topo/topology.h"

#define PLACEMENT_MAX_PARTS 256
#define PLACEMENT_MAX_SIZE (4 << 20)

union udp_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct part {
	char *name;
	char *address_text;
	union udp_address address;
	unsigned int line;
};

struct placement_file {
	struct part parts[PLACEMENT_MAX_PARTS];
	uint32_t part_count;
	uint8_t *part_of; /* by node */
};

/* Returns NULL and sets *error to "NAME:LINE: cause", for the caller to free. */
struct placement_file *placement_parse(const char *name, struct text *text,
				       const struct topology *topology, char **error);
void placement_free(struct placement_file *placement);

/* A part's index, or -1. */
int placement_find(const struct placement_file *placement, const char *name);
int placement_find_address(const struct placement_file *placement,
			   const union udp_address *address);

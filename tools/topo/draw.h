/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A topology as a Graphviz picture. */
#pragma once

#include "emu/common/topo/topology.h"

enum link_health {
	LINK_WELL,
	LINK_SICK,
	LINK_INACTIVE,
	LINK_DOWN
};

/* What a running fabric adds to a link. */
struct link_status {
	enum link_health health;
	const char *note; /* what is wrong, or NULL */
	uint64_t bytes; /* in both directions */
	double load; /* the share of its busier direction that flows fill */
};

/* `status` is by link. With `fold`, the healthy hosts of a switch share one box. */
void draw_dot(FILE *out, const struct topology *topology, const struct link_status *status,
	      bool fold);

/* Turns DOT into "svg", "png" or "pdf" with Graphviz. Returns an enum status, having printed any error. */
int draw_render(FILE *out, const char *format, const char *dot, size_t size);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the topo commands read, and where they write. */
#pragma once

#include "tools/core/client.h"
#include "tools/topo/draw.h"

struct source {
	struct topology *topology;
	struct link_status *status; /* by link; all well for a file */
	struct json_object *ports; /* of the running fabric; the notes point into it */
};

#define NAME_MAP_OPTION                                                                \
	{                                                                              \
		"node-name-map", 0, "FILE",                                            \
			"Name nodes as this map does: a GUID and a name on each line." \
	}

/*
 * Loads the command's first argument: a file or a generator, or else the running fabric, whose
 * pulled cables are left out unless `with_pulled`. Returns an enum status.
 */
int source_open(struct source *source, const struct call *call, bool with_pulled);
void source_close(struct source *source);

/* Text that is gathered in memory, so that a failure leaves no half-written file. */
struct output {
	FILE *stream;
	char *text;
	size_t size;
};

void output_begin(struct output *output);

/* Frees it, after writing it to `path`, or standard output for NULL, unless `status` is a failure. */
int output_end(struct output *output, const char *path, int status);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A scenario's text, split into commands and words much as a shell would. */
#pragma once

#include "emu/common/lines.h"

#define SCENARIO_MAX_SIZE (1 << 20)

struct step {
	unsigned int line;
	char **words; /* without "softhfi"; ends with NULL */
	int count;
	bool must_fail; /* the line starts with ! */
	bool in_background; /* it ends with & */
};

struct scenario {
	struct step *steps; /* their words lie in the text */
	size_t count;
};

/* Returns NULL, or what is wrong with line `text->line`. Free the scenario either way. */
const char *scenario_split(struct scenario *scenario, struct text *text);
void scenario_free(struct scenario *scenario);

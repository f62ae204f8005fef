/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The options of `softhfi up`, `softhfi run` and softhfid. Each is registered in a file among
 * common_sources, so that the command can check, list and forward it and the daemon can read it.
 */
#pragma once

#include "trace/base/util.h"

struct option_spec {
	const char *name; /* --name */
	char letter; /* -l, or 0 */
	const char *argument; /* "FILE", or NULL for a flag */
	const char *choices; /* "static|none": the only values allowed, or NULL */
	const char *help; /* one line; NULL hides the option */
	bool number; /* the value is an unsigned 64-bit number */
	bool repeats;
};

/* UP_OPTION(seed) = { .name = "seed", .argument = "N", .number = true, .help = "..." }; */
#define UP_OPTION(id) REGISTER(up_options, struct option_spec, id)
#define FOR_EACH_UP_OPTION(spec) FOR_EACH_REGISTERED(up_options, struct option_spec, spec)

struct option_value {
	const struct option_spec *spec;
	const char *text; /* borrowed from argv; "" for a flag */
};

/* Starts zeroed. */
struct options {
	struct option_value *values;
	size_t count;
};

/*
 * If argv[0] is a registered option (-t X, -tX, --topology X, --topology=X), records it and
 * returns the number of words used. Returns 0 if it is none of them, or -1 with a message to free
 * in *error. `argv` ends with NULL.
 */
int options_take(struct options *options, char *const *argv, char **error);

/* The value of the index'th use of an option, or NULL. */
const char *options_nth(const struct options *options, const char *name, size_t index);

static inline const char *options_get(const struct options *options, const char *name)
{
	return options_nth(options, name, 0);
}

uint64_t options_number(const struct options *options, const char *name, uint64_t fallback);

/* The word that passes a value on to softhfid, "--name=text", to free. */
char *options_word(const struct option_value *value);

/* Lists the options, for --help. */
void options_print_help(FILE *out);

void options_free(struct options *options);

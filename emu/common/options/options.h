/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The option parser of all programs, and the options that softhfi and softhfid share. */
#pragma once

#include "trace/base/util.h"

struct option_spec {
	const char *name; /* --name */
	char letter; /* -l, or 0 */
	const char *argument; /* "FILE", or NULL for a flag */
	const char *help; /* one line; NULL keeps an option of softhfid from the command */
	const char *choices; /* "static|none": the only values allowed, or NULL */
	bool number; /* the value is an unsigned 64-bit number */
	bool repeats; /* an UP_OPTION may be given twice, as any other may */
};

/*
 * An option of `softhfi up`, `softhfi run` and softhfid. Register it in up.c, so that the command
 * can check, list and forward it and the daemon can read it.
 */
#define UP_OPTION(id) REGISTER(up_options, struct option_spec, id)
#define FOR_EACH_UP_OPTION(spec) FOR_EACH_REGISTERED(up_options, struct option_spec, spec)

bool is_up_option(const struct option_spec *spec);

/* What stands for the value in help, or NULL for a flag. */
static inline const char *option_placeholder(const struct option_spec *spec)
{
	return spec->choices ?: spec->argument;
}

/* Its line of a --help, where name and value take `width` columns. */
void option_print(const struct option_spec *spec, int width);

/* The options that a program or command takes, besides --help. Starts zeroed; free `specs`. */
struct option_list {
	const struct option_spec **specs;
	size_t count;
};

void option_list_add(struct option_list *list, const struct option_spec *spec);

struct option_value {
	const struct option_spec *spec;
	const char *text; /* borrowed from the command line; "" for a flag */
};

/* A command line, parsed. */
struct options {
	struct option_value *values; /* in the order given */
	size_t count;
	char **args; /* the other words; ends with NULL */
	int arg_count;
};

/*
 * Parses the words after words[0], as getopt_long() does. With `args_end_options`, all words from
 * the first argument on are arguments. `program` is for messages: "softhfi up". Returns NULL, or a
 * message to free. Free the options either way.
 */
char *options_parse(struct options *options, const struct option_list *known, const char *program,
		    bool args_end_options, int count, char *const *words);

/* The value of the index'th use of an option, or NULL. */
const char *options_nth(const struct options *options, const char *name, size_t index);

/* The value of its last use, or NULL. */
const char *options_get(const struct options *options, const char *name);

uint64_t options_number(const struct options *options, const char *name, uint64_t fallback);

/* The word that passes a value on to softhfid, "--name=text", to free. */
char *options_word(const struct option_value *value);

void options_free(struct options *options);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finding and describing the registered commands. */
#pragma once

#include "tools/core/command.h"

/* Finds the command that `words` start with, and says how many of them name it. */
const struct command *command_find(int count, char **words, int *used);

/* Whether this is `group` itself or one of its subcommands. NULL holds them all. */
bool command_in_group(const struct command *command, const char *group);

/* Lists a command's own options and those added to it. */
struct option_list command_options(const struct command *command);

/* Returns the commands of a group by name, up to a NULL, in an array to free. */
const struct command **commands_sorted(const char *group);

/* Prints the help of a command or a group, or the overview for NULL. False if there is none. */
bool print_help(FILE *out, const char *name);

/* The text with a capital and a full stop, to free. */
char *sentence(const char *text);

/* "-t, --topology TOPOLOGY" and "softhfi exec [OPTION]... -- COMMAND...", to free. */
char *option_synopsis(const struct option_spec *option);
char *command_synopsis(const struct command *command);

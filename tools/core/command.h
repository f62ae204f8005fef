/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The subcommands of softhfi. Parsing, --help, the man page and completion all derive from these
 * declarations. Commands return an enum status and never exit, since a scenario runs many.
 */
#pragma once

#include <json.h>

#include "emu/common/directory.h"
#include "emu/common/options/options.h"
#include "trace/base/util.h"

/* A command line, parsed. */
struct call {
	const struct command *command;
	char **args; /* what is left after the command's name and options; ends with NULL */
	int count;
	struct options options;
};

#define OPTIONS(...) ((const struct option_spec[]){ __VA_ARGS__, { 0 } })
#define JSON_OPTION                              \
	{                                        \
		"json", 'j', NULL, "Print JSON." \
	}
#define ANY_NUMBER (-1)

/* REGISTER(commands, struct command, trace_save) = { .name = "trace save", ... }; */
struct command {
	const char *name; /* one word, or two for a subcommand */
	const char *usage; /* the arguments, without options: "FILE.dat" */
	const char *summary; /* "Write the trace for trace-cmd and KernelShark" */
	const char *help; /* optional: plain paragraphs; lines that start with a space stay as is */
	const char *example; /* whole command lines, one a line */
	const struct option_spec *options; /* OPTIONS({ "count", 'c', "N", "Stop after N." }) */
	int min_args;
	int max_args; /* or ANY_NUMBER */
	bool starts_fabric; /* it takes the daemon's options: see emu/common/options/options.h */
	bool runs_program; /* a scenario forks for it; any number of arguments end the options */
	bool foreign_options; /* they are another program's: all but a first --help are arguments */
	const char *keys[3]; /* by which request_of() names the arguments */

	/* Optional: checks the arguments without a fabric and without any effect. */
	int (*check)(const struct call *call);
	int (*run)(const struct call *call);
};

/* The option's last value, "" for one that takes none, or NULL if it was not given. */
static inline const char *option(const struct call *call, const char *name)
{
	return options_get(&call->options, name);
}

/* The same for each use of a repeated option, from 0. */
static inline const char *option_nth(const struct call *call, const char *name, int n)
{
	return options_nth(&call->options, name, n);
}

/* Leaves *value alone if the option was not given. Complains and returns false if it is bad. */
bool option_number(const struct call *call, const char *name, uint64_t max, uint64_t *value);

/* For scenarios; `words` is a command line without "softhfi". Checking has no effect. */
int command_check(int count, char **words);
int command_run(int count, char **words);

/* Only parses. The words must name a command. Free `call->options`, whatever the status. */
int command_parse(struct call *call, int count, char **words);

/* Prints "softhfi: MESSAGE" on standard error, and returns `status`. */
PRINTF_LIKE(2, 3) int fail(enum status status, const char *format, ...);
int fail_with(enum status status, char *message); /* frees it; STATUS_OK if it is NULL */
int fail_to_write(const char *name, int error); /* STATUS_OK if the errno is 0 */
PRINTF_LIKE(1, 2) void warning(const char *format, ...);

/* Puts "FILE:LINE: " before such messages, until it is called with NULL. */
void set_error_place(const char *file, unsigned int line);

/*
 * Adds an option to commands declared elsewhere. An option of "up" is also one of "run".
 *
 *	REGISTER(extra_options, struct extra_option, pcap) = { "run", { "pcap", 0, "FILE", "..." } };
 */
struct extra_option {
	const char *command;
	struct option_spec option;
};

/* REGISTER(run_hooks, struct run_hook, pcap) = { ... }; each member is optional. */
struct run_hook {
	int (*check)(const struct call *call); /* before the fabric starts */
	int (*started)(const struct call *call); /* the fabric is usable; the program is next */
	int (*finished)(const struct call *call); /* the program has ended; the fabric still runs */
};

/* Where `exec` or `run` is about to start a program. */
struct placement {
	uint32_t host;
	const char *host_name;
	bool by_rank; /* the rest holds only with --by-rank */
	uint32_t rank;
	uint32_t rank_count; /* 0 if the launcher does not tell */
	uint32_t local_rank; /* among the ranks on this emulated host */
	uint32_t local_count;
};

/* REGISTER(exec_hooks, struct exec_hook, psm) = { set_variables }; it may call setenv(). */
struct exec_hook {
	void (*prepare)(const struct call *call, const struct placement *placement);
};

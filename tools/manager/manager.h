/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The stock fabric managers, and how each is set up to run unprivileged on an emulated host. */
#pragma once

#include "tools/core/command.h"

struct manager_setup {
	const char *own_config; /* the user's file, or NULL */
	const char *config; /* where to write a generated one; files beside it are free too */
	const char *log;
	const char *host_files; /* hosts/N, which holds the host's own /var */
	uint64_t guid; /* of the port to attach to */
	unsigned int unit, port;
	unsigned int end_ports; /* in the fabric */
};

#define MANAGER_MAX_WORDS 16

struct manager {
	const char *name;
	const char *package;
	const char *places[3]; /* where to look for the program */
	/* Writes its files and fills in its arguments, or returns false with errno set. */
	bool (*configure)(const struct manager_setup *setup, const char *words[MANAGER_MAX_WORDS]);
	/* Optional: whether it would go into the background, where nothing could end it. */
	bool (*detaches)(const char *config, char **arguments);
	bool has_pa;
	const char *trouble; /* an extended regular expression for the log lines that explain one */
};

extern const struct manager opafm, opensm;

/* NULL for any other name, such as "static". */
const struct manager *manager_named(const char *name);

/* Checks that the program is installed, and --sm-config and --sm-args. */
int manager_check(const struct manager *manager, const struct call *call);

/* A manager's log in the fabric directory, and where its own lines start there and in syslog. */
struct manager_logs {
	char name[32];
	off_t start, syslog_start;
};

/* From their present ends. `host` is a number, or NULL for the one where `up` starts a manager. */
struct manager_logs manager_logs_now(const struct manager *manager, const char *dir,
				     const char *host);

/* Prints the logs' complaints and counts them. If it `failed` without any, prints their ends. */
int manager_explain(const struct manager *manager, const struct manager_logs *logs, bool failed);

/* Makes `seen`, under the host's own /var, lead to `file`. opafm cuts long or spaced paths short. */
bool manager_link(const struct manager_setup *setup, const char *seen, const char *file);

/* Returns only on failure. */
int manager_exec(char **words);

/* Runs the manager until it ends, or the daemon hangs up on the connection `fabric`. */
int manager_supervise(const struct manager *manager, char **words, const struct manager_logs *logs,
		      int fabric);

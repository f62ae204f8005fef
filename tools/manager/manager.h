/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The stock fabric managers, and how each is set up to run unprivileged on an emulated host. */
#pragma once

#include "tools/core/command.h"

struct manager_setup {
	const char *own_config; /* the user's file, or NULL */
	const char *config; /* where to write a generated one; files beside it are free too */
	const char *log;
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
	const char *trouble; /* an extended regular expression for the log lines that explain one */
};

extern const struct manager opafm, opensm;

/* NULL for any other name, such as "static". */
const struct manager *manager_named(const char *name);

/* Checks that the program is installed, and --sm-config and --sm-args. */
int manager_check(const struct manager *manager, const struct call *call);

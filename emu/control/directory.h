/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric directory, and the other places where the daemon and the command meet. */
#pragma once

#include "trace/util.h"

#define FABRIC_LOCK "lock" /* under flock() while a daemon runs; holds its process id */
#define FABRIC_LOG "log"
#define FABRIC_HOSTS "hosts"
#define FABRIC_PRELOAD_LINK "preload.so"

/* The absolute path of SOFTHFI_DIR or its default, for the caller to free. It need not exist. */
char *fabric_dir_path(void);
char *fabric_dir_default(void);

/* Whether an existing directory is this user's alone. If not, *error is a message to free. */
bool fabric_dir_check(const char *dir, char **error);

/* The same, after making the directory if it is missing. */
bool fabric_dir_prepare(const char *dir, char **error);

/* Removes what a fabric leaves, except its lock and logs. Anything else in `dir` stays. */
void fabric_dir_clean(const char *dir);

/* Removes a file or a tree, without following links. */
void remove_tree(const char *path);

/* Finds a part of softhfi relative to the running program, or gives NULL. The caller frees it. */
char *installed_file(const char *name);

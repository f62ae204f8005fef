/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a fabric keeps in its directory, and how that is told from a user's file of the same name. */
#pragma once

#include <sys/stat.h>

#include "trace/base/util.h"

#define FABRIC_LOCK "lock" /* under flock() while a daemon runs; holds its process id */
#define FABRIC_LOG "log"
#define FABRIC_HOSTS "hosts"
#define FABRIC_GUESTS "guests" /* a folder for each, by its host's number */
#define FABRIC_GUEST_CONSOLE "guest-%u.console" /* likewise */
#define FABRIC_PRELOAD_LINK "preload.so"

/* The sticky bit marks what we make. It comes with the entry, and means nothing on a private one. */
#define MARKED_FILE (S_ISVTX | S_IRUSR | S_IWUSR)
#define MARKED_FOLDER (S_ISVTX | S_IRWXU)

/* The first foreign entry, one that no fabric made, that stands in every fabric's way, or NULL. */
const char *entry_in_the_way(int dir_fd);

/* Leaves a foreign entry alone, and in a folder of ours whatever a user has added. */
void entry_remove(int dir_fd, const char *name);

/* Opens the daemon's or a manager's log to append to. A foreign one gives -1 and EEXIST. */
int entry_open_log(int dir_fd, const char *name);

/* Removes what a fabric leaves, except its lock and logs. */
void entries_clean(int dir_fd);

/* Removes a file or a tree, without following links. */
void remove_tree(const char *path);

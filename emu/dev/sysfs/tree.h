/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A host's tree of files, and what was last written to each. */
#pragma once

#include "emu/dev/sysfs/sysfs.h"

/* Makes the directory `name` under `parent_fd`. Returns NULL and sets errno on failure. */
struct sysfs_tree *tree_new(int parent_fd, const char *name);
void tree_free(struct sysfs_tree *tree);

/* Forgets what was written, for files that have been removed. */
void tree_forget(struct sysfs_tree *tree);

/*
 * From now on, a file that is replaced while a program holds it open gets its later values too.
 * Call this periodically, which writes them. It is for programs that the shim does not reach.
 */
void tree_serve_holders(struct sysfs_tree *tree);

/* The errno of the first write that failed since the last call, or 0. */
int tree_take_error(struct sysfs_tree *tree);

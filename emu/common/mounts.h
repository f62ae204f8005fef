/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Building a private view of the file system. Each function sets errno when it returns false. */
#pragma once

#include "trace/base/util.h"

/* Moves this process into a new mount namespace, and unless it is root a new user namespace. */
bool enter_private_mounts(void);

/* Writes a file in one go, making it with `mode` if it is missing. */
PRINTF_LIKE(3, 4) bool write_text(const char *path, mode_t mode, const char *format, ...);

/* One step of laying the directory `from` over `to`: what to do with an entry of `from`. */
typedef bool entry_step(const char *from, const char *to);

bool for_entries(const char *from, const char *to, entry_step *step);

/* Whether there is something at `to`. */
bool entry_exists(const char *from, const char *to);

/* Shows `from` at `to`, unless something is there. */
bool graft(const char *from, const char *to);

/* Rebuilds a directory in a tmpfs, where it takes new entries. */
bool make_extensible(const char *dir);

/* The same, but `fill` first makes entries that replace the old ones, which it finds in `old`. */
bool rebuild(const char *dir, bool (*fill)(const char *old));

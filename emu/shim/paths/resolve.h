/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the wrappers share: from the path that a program gave to the one that the kernel gets. */
#pragma once

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>

#include "emu/shim/core/scratch.h"
#include "emu/shim/core/shim.h"
#include "emu/shim/paths/paths.h"

/*
 * Gives the `struct path` for a name, or NULL if it is none of our business. It lasts until the
 * function returns, and takes no more of the stack than its two strings need.
 */
#define RESOLVE(dir_fd, name)                                                            \
	({                                                                               \
		struct path found_, *kept_ = NULL;                                       \
		if (path_may_match(dir_fd, name) && path_resolve(&found_, dir_fd, name)) \
			kept_ = path_move(alloca(path_size(&found_)), &found_);          \
		kept_;                                                                   \
	})

bool path_may_match(int dir_fd, const char *name);

/* libc declares most paths non-null, so an inline test would be dropped; yet programs pass NULL. */
bool path_is_empty(const char *name);

/*
 * Keeps errno. `rule` is NULL for a path that has left the view by "..". If it returns true, the
 * strings are scratch buffers, which path_move() gives back.
 */
bool path_resolve(struct path *path, int dir_fd, const char *name);
size_t path_size(const struct path *path);
struct path *path_move(void *room, struct path *path);

/* Gives the absolute, normal form of any name at all, and says whether it could. */
bool path_normalize(char seen[PATH_MAX], int dir_fd, const char *name);

/* Opens a path that is more than a plain file. Returns as the `open` of a rule does. */
int path_open_special(const struct path *path, int flags, mode_t mode);

static inline const char *real_name(const struct path *path, const char *name)
{
	return path ? path->real : name;
}

/* The rule for an absolute, normal path, or NULL. It also says where the path then leads. */
const struct path_rule *path_match(const char *seen, char real[PATH_MAX]);

/* Sends the daemon a request about this host; `reply` is as for shim_control(). */
bool ask_about_host(const char *command, char *reply, size_t reply_size);

/* Has the daemon make the host's tree, unless it is there. */
void need_host_tree(void);

/* Whether some rule is for entries of this directory. */
bool path_has_ruled_entries(const char *seen);

/* Turns a path into the view, in place, into the one that programs know. Says whether it did. */
bool path_unmap(char path[PATH_MAX]);

/* The program has opened something in the view, so a descriptor may now lead into it. */
void path_note_opened(void);
bool path_has_opened(void);

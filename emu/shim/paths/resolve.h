/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the wrappers share: from the path that a program gave to the one that the kernel gets. */
#pragma once

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>

#include "emu/shim/core/shim.h"
#include "emu/shim/paths/paths.h"

/*
 * Gives the `struct path` for a name, or NULL if it is none of our business. Its room is taken
 * from the stack only when a quick look has not ruled that out, which spares signal handlers.
 */
#define RESOLVE(dir_fd, name)                                                                     \
	(path_may_match(dir_fd, name) ? path_resolve(alloca(sizeof(struct path)), dir_fd, name) : \
					NULL)

bool path_may_match(int dir_fd, const char *name);

/* libc declares most paths non-null, so an inline test would be dropped; yet programs pass NULL. */
bool path_is_empty(const char *name);

/* Keeps errno. `rule` is NULL in the result for a path that has left the view by "..". */
struct path *path_resolve(struct path *path, int dir_fd, const char *name);

/* Fills in `seen` for any name at all, and says whether it could. */
bool path_normalize(struct path *path, int dir_fd, const char *name);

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

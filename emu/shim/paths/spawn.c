// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The paths that posix_spawn() is to use in the child, where libc calls none of our wrappers. */
#include <spawn.h>
#include <sys/resource.h>
#include <unistd.h>

#include "emu/shim/paths/resolve.h"

#define MAX_HELD 64

/* Files that only we can open. The parent holds each until its list of actions is destroyed. */
static struct held {
	const posix_spawn_file_actions_t *_Atomic actions;
	int fd;
} held_files[MAX_HELD];

/* Earlier actions are unlikely to name a descriptor this high. */
static int move_out_of_the_way(int fd)
{
	struct rlimit limit;
	int moved = getrlimit(RLIMIT_NOFILE, &limit) ?:
			    fcntl(fd, F_DUPFD_CLOEXEC, (int)MIN(limit.rlim_cur, 1024) / 2);

	close(fd);
	return moved;
}

static int add_opened(posix_spawn_file_actions_t *actions, int fd, int opened)
{
	opened = move_out_of_the_way(opened);
	if (opened < 0)
		return EMFILE;
	for (struct held *held = held_files; held < held_files + MAX_HELD; held++) {
		const posix_spawn_file_actions_t *unused = NULL;

		if (atomic_compare_exchange_strong(&held->actions, &unused, actions)) {
			held->fd = opened;
			return posix_spawn_file_actions_adddup2(actions, opened, fd);
		}
	}
	close(opened);
	return ENOMEM;
}

/* A relative name starts from the child's directory, which we do not know yet. */
#define RESOLVE_ABSOLUTE(name) ((name)[0] == '/' ? RESOLVE(AT_FDCWD, name) : NULL)

SHIM_EXPORT int posix_spawn_file_actions_addopen(posix_spawn_file_actions_t *actions, int fd,
						 const char *name, int flags, mode_t mode)
{
	const struct path *path = RESOLVE_ABSOLUTE(name);
	int saved = errno, opened = path_open_special(path, flags | O_CLOEXEC, mode), error;

	if (opened == PATH_DECLINED)
		error = REAL(posix_spawn_file_actions_addopen)(actions, fd, real_name(path, name),
							       flags, mode);
	else
		error = opened < 0 ? errno : add_opened(actions, fd, opened);
	errno = saved;
	return error;
}

/* Programs look for it by name, so it must be missing where libc's is. */
#if __GLIBC_PREREQ(2, 29)
SHIM_EXPORT int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t *actions,
						     const char *name)
{
	const struct path *path = RESOLVE_ABSOLUTE(name);

	return REAL(posix_spawn_file_actions_addchdir_np)(actions, real_name(path, name));
}
#endif

SHIM_EXPORT int posix_spawn_file_actions_destroy(posix_spawn_file_actions_t *actions)
{
	for (struct held *held = held_files; held < held_files + MAX_HELD; held++)
		if (held->actions == actions) {
			close(held->fd);
			held->actions = NULL;
		}
	return REAL(posix_spawn_file_actions_destroy)(actions);
}

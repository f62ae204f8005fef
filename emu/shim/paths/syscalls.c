// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* syscall() with a path of ours goes the way of libc's function. */
#undef _FORTIFY_SOURCE
#include "emu/shim/core/syscall.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "emu/shim/core/pages.h"
#include "emu/shim/paths/resolve.h"

#define P(index) ((void *)word[index])

/* Programs probe for a system call with a bad pointer, and expect EFAULT. */
static bool is_ours(int dir_fd, const char *name)
{
	mode_t mode;
	dev_t number;

	if (!is_readable(name, 1))
		return false;
	return *name ? RESOLVE(dir_fd, name) != NULL : shim_describe_fd(dir_fd, &mode, &number);
}

#define PATH(index) is_ours(AT_FDCWD, P(index))
#define PATH_AT(index) is_ours(word[index], P((index) + 1))

/* A lookup that must stay under its directory cannot be led into the view. */
static bool is_free_lookup(const struct open_how *how, size_t size)
{
	return size == sizeof(*how) && how && !(how->resolve & (RESOLVE_BENEATH | RESOLVE_IN_ROOT));
}

static int open_as_told(int dir_fd, const char *name, const struct open_how *how)
{
	const struct path *path = RESOLVE(dir_fd, name);
	int fd = path_open_special(path, how->flags, how->mode);

	if (fd != PATH_DECLINED)
		return fd;
	return REAL(syscall)(SYS_openat2, dir_fd, real_name(path, name), how, sizeof(*how));
}

SYSCALL_AS(openat, PATH_AT(0), openat(word[0], P(1), word[2], word[3]));
SYSCALL_AS(openat2, PATH_AT(0) && is_free_lookup(P(2), word[3]), open_as_told(word[0], P(1), P(2)));
SYSCALL_AS(statx, PATH_AT(0), statx(word[0], P(1), word[2], word[3], P(4)));
SYSCALL_AS(newfstatat, PATH_AT(0), fstatat(word[0], P(1), P(2), word[3]));
SYSCALL_AS(faccessat, PATH_AT(0), faccessat(word[0], P(1), word[2], 0));
SYSCALL_AS(faccessat2, PATH_AT(0), faccessat(word[0], P(1), word[2], word[3]));
SYSCALL_AS(readlinkat, PATH_AT(0), readlinkat(word[0], P(1), P(2), word[3]));
SYSCALL_AS(mkdirat, PATH_AT(0), mkdirat(word[0], P(1), word[2]));
SYSCALL_AS(unlinkat, PATH_AT(0), unlinkat(word[0], P(1), word[2]));
SYSCALL_AS(utimensat, PATH_AT(0), utimensat(word[0], P(1), P(2), word[3]));
SYSCALL_AS(fchmodat, PATH_AT(0), fchmodat(word[0], P(1), word[2], 0));
SYSCALL_AS(fchownat, PATH_AT(0), fchownat(word[0], P(1), word[2], word[3], word[4]));
SYSCALL_AS(symlinkat, PATH_AT(1), symlinkat(P(0), word[1], P(2)));
SYSCALL_AS(linkat, PATH_AT(0) || PATH_AT(2), linkat(word[0], P(1), word[2], P(3), word[4]));
SYSCALL_AS(renameat2, PATH_AT(0) || PATH_AT(2), renameat2(word[0], P(1), word[2], P(3), word[4]));
SYSCALL_AS(chdir, PATH(0), chdir(P(0)));
SYSCALL_AS(statfs, PATH(0), statfs(P(0), P(1)));
SYSCALL_AS(truncate, PATH(0), truncate(P(0), word[1]));
SYSCALL_AS(getxattr, PATH(0), getxattr(P(0), P(1), P(2), word[3]));
SYSCALL_AS(lgetxattr, PATH(0), lgetxattr(P(0), P(1), P(2), word[3]));
SYSCALL_AS(listxattr, PATH(0), listxattr(P(0), P(1), word[2]));
SYSCALL_AS(llistxattr, PATH(0), llistxattr(P(0), P(1), word[2]));
SYSCALL_AS(inotify_add_watch, PATH(1), inotify_add_watch(word[0], P(1), word[2]));

/* Newer architectures have only the calls that take a directory. */
#ifdef SYS_open
SYSCALL_AS(open, PATH(0), open(P(0), word[1], word[2]));
SYSCALL_AS(creat, PATH(0), creat(P(0), word[1]));
SYSCALL_AS(stat, PATH(0), stat(P(0), P(1)));
SYSCALL_AS(lstat, PATH(0), lstat(P(0), P(1)));
SYSCALL_AS(access, PATH(0), access(P(0), word[1]));
SYSCALL_AS(readlink, PATH(0), readlink(P(0), P(1), word[2]));
SYSCALL_AS(mkdir, PATH(0), mkdir(P(0), word[1]));
SYSCALL_AS(rmdir, PATH(0), rmdir(P(0)));
SYSCALL_AS(unlink, PATH(0), unlink(P(0)));
SYSCALL_AS(chmod, PATH(0), chmod(P(0), word[1]));
SYSCALL_AS(chown, PATH(0), chown(P(0), word[1], word[2]));
SYSCALL_AS(lchown, PATH(0), lchown(P(0), word[1], word[2]));
SYSCALL_AS(symlink, PATH(1), symlink(P(0), P(1)));
SYSCALL_AS(link, PATH(0) || PATH(1), link(P(0), P(1)));
SYSCALL_AS(rename, PATH(0) || PATH(1), rename(P(0), P(1)));
SYSCALL_AS(renameat, PATH_AT(0) || PATH_AT(2), renameat(word[0], P(1), word[2], P(3)));
#endif

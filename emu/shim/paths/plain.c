// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Calls that need only another path. */
#undef _FORTIFY_SOURCE
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include "emu/shim/core/descriptors.h"
#include "emu/shim/memory/memory.h"
#include "emu/shim/paths/resolve.h"

static bool refuses_change(const struct path *path)
{
	if (!path || !path->rule || !path->rule->read_only)
		return false;
	errno = EPERM;
	return true;
}

/* `call` is the argument list of the function that ours replaces, in terms of `real`. */
#define WRAP(type, function, changes, dir_fd, parameters, call)                    \
	SHIM_EXPORT type function parameters                                       \
	{                                                                          \
		const struct path *path = RESOLVE(dir_fd, name);                   \
		const char *real = real_name(path, name);                          \
                                                                                   \
		return changes && refuses_change(path) ? -1 : REAL(function) call; \
	}

#define LOOKS(type, function, ...) WRAP(type, function, false, AT_FDCWD, __VA_ARGS__)
#define CHANGES(function, ...) WRAP(int, function, true, AT_FDCWD, __VA_ARGS__)
#define CHANGES_AT(function, ...) WRAP(int, function, true, dir_fd, __VA_ARGS__)

// clang-format off
LOOKS(int, access, (const char *name, int how), (real, how))
LOOKS(int, eaccess, (const char *name, int how), (real, how))
LOOKS(int, euidaccess, (const char *name, int how), (real, how))
WRAP(int, faccessat, false, dir_fd, (int dir_fd, const char *name, int how, int flags),
     (dir_fd, real, how, flags))
LOOKS(int, chdir, (const char *name), (real))
LOOKS(long, pathconf, (const char *name, int what), (real, what))
LOOKS(int, statvfs, (const char *name, struct statvfs *out), (real, out))
LOOKS(int, statvfs64, (const char *name, struct statvfs64 *out), (real, out))
LOOKS(ssize_t, getxattr, (const char *name, const char *key, void *out, size_t size),
      (real, key, out, size))
LOOKS(ssize_t, lgetxattr, (const char *name, const char *key, void *out, size_t size),
      (real, key, out, size))
LOOKS(ssize_t, listxattr, (const char *name, char *out, size_t size), (real, out, size))
LOOKS(ssize_t, llistxattr, (const char *name, char *out, size_t size), (real, out, size))
LOOKS(int, inotify_add_watch, (int fd, const char *name, uint32_t mask), (fd, real, mask))

CHANGES(unlink, (const char *name), (real))
CHANGES(remove, (const char *name), (real))
CHANGES(chmod, (const char *name, mode_t mode), (real, mode))
CHANGES(chown, (const char *name, uid_t user, gid_t group), (real, user, group))
CHANGES(lchown, (const char *name, uid_t user, gid_t group), (real, user, group))
CHANGES(mkfifo, (const char *name, mode_t mode), (real, mode))
CHANGES(symlink, (const char *content, const char *name), (content, real))
CHANGES(utime, (const char *name, const struct utimbuf *times), (real, times))
CHANGES(utimes, (const char *name, const struct timeval times[2]), (real, times))
CHANGES(lutimes, (const char *name, const struct timeval times[2]), (real, times))
CHANGES_AT(fchmodat, (int dir_fd, const char *name, mode_t mode, int flags),
	   (dir_fd, real, mode, flags))
CHANGES_AT(fchownat, (int dir_fd, const char *name, uid_t user, gid_t group, int flags),
	   (dir_fd, real, user, group, flags))
CHANGES_AT(symlinkat, (const char *content, int dir_fd, const char *name), (content, dir_fd, real))
CHANGES_AT(utimensat, (int dir_fd, const char *name, const struct timespec times[2], int flags),
	   (dir_fd, real, times, flags))

#define WRAP_TWO(function, from_fd, to_fd, parameters, call)                  \
	SHIM_EXPORT int function parameters                                   \
	{                                                                     \
		const struct path *source = RESOLVE(from_fd, from);           \
		const struct path *target = RESOLVE(to_fd, to);               \
                                                                              \
		if (refuses_change(source) || refuses_change(target))         \
			return -1;                                            \
		from = real_name(source, from);                               \
		to = real_name(target, to);                                   \
		return REAL(function) call;                                   \
	}

WRAP_TWO(rename, AT_FDCWD, AT_FDCWD, (const char *from, const char *to), (from, to))
WRAP_TWO(link, AT_FDCWD, AT_FDCWD, (const char *from, const char *to), (from, to))
WRAP_TWO(renameat, from_fd, to_fd, (int from_fd, const char *from, int to_fd, const char *to),
	 (from_fd, from, to_fd, to))
WRAP_TWO(renameat2, from_fd, to_fd,
	 (int from_fd, const char *from, int to_fd, const char *to, unsigned int flags),
	 (from_fd, from, to_fd, to, flags))
WRAP_TWO(linkat, from_fd, to_fd,
	 (int from_fd, const char *from, int to_fd, const char *to, int flags),
	 (from_fd, from, to_fd, to, flags))
// clang-format on

#define WRAP_TRUNCATE(bits)                                                  \
	SHIM_EXPORT int truncate##bits(const char *name, off##bits##_t size) \
	{                                                                    \
		const struct path *path = RESOLVE(AT_FDCWD, name);           \
		const char *real = real_name(path, name);                    \
                                                                             \
		if (refuses_change(path))                                    \
			return -1;                                           \
		return CUTTING(memory_before_truncate(real, size),           \
			       REAL(truncate##bits)(real, size), -1);        \
	}

WRAP_TRUNCATE()
WRAP_TRUNCATE(64)

SHIM_EXPORT int mkdirat(int dir_fd, const char *name, mode_t mode)
{
	const struct path *path = RESOLVE(dir_fd, name);
	bool is_served = path && path->rule && path->rule->mkdir;
	int result = is_served ? path->rule->mkdir(path, mode) : PATH_DECLINED;

	if (result != PATH_DECLINED)
		return result;
	return refuses_change(path) ? -1 : REAL(mkdirat)(dir_fd, real_name(path, name), mode);
}

SHIM_EXPORT int mkdir(const char *name, mode_t mode)
{
	return RESOLVE(AT_FDCWD, name) ? mkdirat(AT_FDCWD, name, mode) : REAL(mkdir)(name, mode);
}

SHIM_EXPORT int unlinkat(int dir_fd, const char *name, int flags)
{
	const struct path *path = RESOLVE(dir_fd, name);
	bool is_served = path && path->rule && path->rule->rmdir && flags & AT_REMOVEDIR;
	int result = is_served ? path->rule->rmdir(path) : PATH_DECLINED;

	if (result != PATH_DECLINED)
		return result;
	return refuses_change(path) ? -1 : REAL(unlinkat)(dir_fd, real_name(path, name), flags);
}

SHIM_EXPORT int rmdir(const char *name)
{
	return RESOLVE(AT_FDCWD, name) ? unlinkat(AT_FDCWD, name, AT_REMOVEDIR) : REAL(rmdir)(name);
}

/* Copies the letters that were chosen for the real template into the program's. */
static void finish_template(char *template, const struct path *path)
{
	const size_t letters = strlen("XXXXXX");

	if (path && strlen(template) >= letters)
		memcpy(strchr(template, '\0') - letters, strchr(path->real, '\0') - letters,
		       letters);
}

#define WRAP_TEMPLATE(function, parameters, call)                                           \
	SHIM_EXPORT int function parameters                                                 \
	{                                                                                   \
		struct path *path = RESOLVE(AT_FDCWD, template);                            \
		char *real = path ? path->real : template;                                  \
		int fd = refuses_change(path) ? -1 : shim_note_new_fd(REAL(function) call); \
                                                                                            \
		finish_template(template, path);                                            \
		return fd;                                                                  \
	}

WRAP_TEMPLATE(mkstemp, (char *template), (real))
WRAP_TEMPLATE(mkstemp64, (char *template), (real))
WRAP_TEMPLATE(mkostemp, (char *template, int flags), (real, flags))
WRAP_TEMPLATE(mkostemp64, (char *template, int flags), (real, flags))

SHIM_EXPORT char *mkdtemp(char *template)
{
	struct path *path = RESOLVE(AT_FDCWD, template);

	if (refuses_change(path) || !REAL(mkdtemp)(path ? path->real : template))
		return NULL;
	finish_template(template, path);
	return template;
}

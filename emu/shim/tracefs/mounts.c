// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Puts the view where tools look for tracefs, and keeps them from the machine's own tracefs,
 * debugfs and tracing sysctls.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <unistd.h>

#include "emu/shim/core/syscall.h"
#include "emu/shim/paths/resolve.h"
#include "emu/shim/tracefs/view.h"

/* Programs can add events at any time, so listing the events brings the tree up to date. */
static void update_tree(const struct path *path)
{
	static atomic_bool done;

	if (!done || strcmp(strrchr(path->seen, '/'), "/events") == 0)
		done = shim_control("{\"command\":\"" TRACEFS_COMMAND "\"}", NULL, 0);
}

static int refuse_mkdir(const struct path *path, mode_t mode)
{
	return shim_fail(REAL(access)(path->real, F_OK) ? EPERM : EEXIST);
}

static int refuse_rmdir(const struct path *path)
{
	return shim_fail(EPERM);
}

static bool uses_libtracefs(void)
{
	return dlsym(RTLD_DEFAULT, "tracefs_tracing_dir");
}

#define RULE(name, ...) \
	REGISTER(path_rules, struct path_rule, name) = { __VA_ARGS__, .prepare = update_tree }
#define TREE_RULE(name, prefix, target) \
	RULE(name, prefix, target, .mkdir = refuse_mkdir, .rmdir = refuse_rmdir)
#define SYSCTL_RULE(name, value) RULE(name, "/proc/sys/kernel/" #name, TRACEFS_PROC "/" #name);

TREE_RULE(tracefs, TRACEFS_MOUNT, TRACEFS_ROOT);
TREE_RULE(debugfs, DEBUGFS_MOUNT, TRACEFS_DEBUG);
TRACEFS_SYSCTLS(SYSCTL_RULE)
SYSCTL_RULE(stack_tracer_enabled, absent)
/* trace-cmd copies the kernel's symbols into its files. Profilers keep the true ones. */
RULE(kallsyms, "/proc/kallsyms", TRACEFS_PROC "/kallsyms", .applies = uses_libtracefs);

static bool is_tracing_type(const char *type, size_t length)
{
	return length == strlen("tracefs") &&
	       (strncmp(type, "tracefs", length) == 0 || strncmp(type, "debugfs", length) == 0);
}

static bool mounts_tracing(const char *line)
{
	for (int field = 0; field < 2; field++) {
		line += strcspn(line, " ");
		line += strspn(line, " ");
	}
	return is_tracing_type(line, strcspn(line, " "));
}

/* libtracefs takes the first tracefs that it finds here, and mounts one if there is none. */
static int open_mounts(const struct path *path, int flags, mode_t mode)
{
	static const char view[] = "tracefs " TRACEFS_MOUNT " tracefs rw,relatime 0 0\n"
				   "debugfs " DEBUGFS_MOUNT " debugfs rw,relatime 0 0\n";

	if (flags & (O_ACCMODE | O_PATH | O_DIRECTORY | O_NOFOLLOW) ||
	    strcmp(path->real, path->rule->prefix) != 0)
		return PATH_DECLINED;

	FILE *real = REAL(fopen)("/proc/self/mounts", "re");
	int fd = real ? memfd_create("mounts", flags & O_CLOEXEC ? MFD_CLOEXEC : 0) : -1;
	char *line = NULL;
	size_t capacity;

	while (fd >= 0 && getline(&line, &capacity, real) > 0)
		if (!mounts_tracing(line))
			REAL(write)(fd, line, strlen(line));
	if (fd >= 0) {
		REAL(write)(fd, view, strlen(view));
		lseek(fd, 0, SEEK_SET);
	}
	free(line);
	if (real)
		REAL(fclose)(real);
	return fd;
}

REGISTER(path_rules, struct path_rule, mounts) = { "/proc/mounts", .in_place = true,
						   .open = open_mounts };

static bool is_in_view(int dir_fd, const char *name)
{
	const struct path *path = RESOLVE(dir_fd, name);

	return path && path->rule && path->rule->mkdir == refuse_mkdir;
}

static bool is_guarded_type(const char *type)
{
	return shim_dir() && type && is_tracing_type(type, strlen(type));
}

/* The view is mounted already, and nothing else may be. */
SHIM_EXPORT int mount(const char *source, const char *target, const char *type, unsigned long flags,
		      const void *data)
{
	bool is_tracing = is_guarded_type(type);

	if (is_in_view(AT_FDCWD, target))
		return is_tracing || flags & MS_REMOUNT ? 0 : shim_fail(EPERM);
	if (is_tracing || is_in_view(AT_FDCWD, source))
		return shim_fail(EPERM);
	return REAL(mount)(source, target, type, flags, data);
}

SHIM_EXPORT int umount2(const char *target, int flags)
{
	return is_in_view(AT_FDCWD, target) ? shim_fail(EBUSY) : REAL(umount2)(target, flags);
}

SHIM_EXPORT int umount(const char *target)
{
	return umount2(target, 0);
}

SYSCALL_AS(mount, true,
	   mount((char *)word[0], (char *)word[1], (char *)word[2], word[3], (void *)word[4]));
SYSCALL_AS(umount2, true, umount2((char *)word[0], word[1]));

/*
 * Linux's newer calls mount in several steps. Where a first step concerns us it is missing, as on
 * an older kernel, and libmount goes back to mount(). Only from 2.36 on does libc declare them.
 */
#define WRAP_STEP(name, parameters, concerns_us, error, ...)   \
	SYSCALL_AS(name, concerns_us, shim_fail(error));       \
	SHIM_EXPORT int wrap_##name parameters __asm__(#name); \
	int wrap_##name parameters                             \
	{                                                      \
		return syscall(SYS_##name, __VA_ARGS__);       \
	}

#define IN_VIEW(at) is_in_view(word[at], (char *)word[(at) + 1])

/* clang-format off */
WRAP_STEP(fsopen, (const char *type, unsigned int flags), is_guarded_type((char *)word[0]),
	  ENOSYS, type, flags)
WRAP_STEP(fspick, (int dir_fd, const char *name, unsigned int flags), IN_VIEW(0),
	  ENOSYS, dir_fd, name, flags)
WRAP_STEP(open_tree, (int dir_fd, const char *name, unsigned int flags), IN_VIEW(0),
	  ENOSYS, dir_fd, name, flags)
WRAP_STEP(mount_setattr, (int dir_fd, const char *name, unsigned int flags, void *to, size_t size),
	  IN_VIEW(0), ENOSYS, dir_fd, name, flags, to, size)
WRAP_STEP(move_mount, (int from_fd, const char *from, int to_fd, const char *to, unsigned int flags),
	  IN_VIEW(0) || IN_VIEW(2), EPERM, from_fd, from, to_fd, to, flags)
/* clang-format on */

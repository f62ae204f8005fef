// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/mounts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

bool write_text(const char *path, mode_t mode, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	va_list arguments;

	if (fd < 0)
		return false;
	va_start(arguments, format);

	bool written = vdprintf(fd, format, arguments) >= 0;

	va_end(arguments);
	return !close(fd) && written;
}

/* Root needs no user namespace, and would lose its rights over other users' files in one. */
bool enter_private_mounts(void)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWNS) && (unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
				     !write_text("/proc/self/setgroups", 0, "deny") ||
				     !write_text("/proc/self/uid_map", 0, "%u %u 1", uid, uid) ||
				     !write_text("/proc/self/gid_map", 0, "%u %u 1", gid, gid)))
		return false;
	return !mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
}

bool for_entries(const char *from, const char *to, entry_step *step)
{
	DIR *dir = opendir(from);
	const struct dirent *entry;
	bool good = dir;

	while (good && (entry = readdir(dir))) {
		if (entry->d_name[0] == '.')
			continue;

		char *source = xasprintf("%s/%s", from, entry->d_name);
		char *target = xasprintf("%s/%s", to, entry->d_name);

		good = step(source, target);
		free(source);
		free(target);
	}
	if (dir)
		closedir(dir);
	return good;
}

bool entry_exists(const char *from, const char *to)
{
	struct stat status;

	return !lstat(to, &status);
}

bool graft(const char *from, const char *to)
{
	char link[PATH_MAX] = "";
	struct stat status;

	if (entry_exists(from, to))
		return true;
	if (readlink(from, link, sizeof(link) - 1) > 0)
		return !symlink(link, to);
	if (stat(from, &status) ||
	    (S_ISDIR(status.st_mode) ? mkdir(to, 0755) : mknod(to, S_IFREG, 0)))
		return false;
	return !mount(from, to, NULL, MS_BIND | MS_REC, NULL);
}

bool rebuild(const char *dir, bool (*fill)(const char *old))
{
	int real = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *hidden = xasprintf("/proc/self/fd/%d", real);
	bool good = real >= 0 && !mount("softhfi", dir, "tmpfs", 0, "mode=755") &&
		    (!fill || fill(hidden)) && for_entries(hidden, dir, graft);

	free(hidden);
	if (real >= 0)
		close(real);
	return good;
}

bool make_extensible(const char *dir)
{
	return rebuild(dir, NULL);
}

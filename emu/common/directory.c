// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/abi/cluster.h"
#include "emu/common/layout.h"

static const char *nonempty_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

uid_t true_user(void)
{
	return syscall(SYS_geteuid);
}

static int true_status(const char *path, int flags, struct statx *status)
{
	return syscall(SYS_statx, AT_FDCWD, path, flags, STATX_BASIC_STATS, status);
}

/* `su` leaves XDG_RUNTIME_DIR pointing at another user's directory. */
static const char *runtime_dir(void)
{
	const char *dir = nonempty_variable("XDG_RUNTIME_DIR");
	struct statx status;

	return dir && !true_status(dir, 0, &status) && status.stx_uid == true_user() ? dir : NULL;
}

char *absolute_path(const char *path)
{
	char *cwd = path[0] == '/' ? NULL : getcwd(NULL, 0);
	char *absolute = cwd ? xasprintf("%s/%s", cwd, path) : xstrdup(path);

	for (size_t length = strlen(absolute); length > 1 && absolute[length - 1] == '/';)
		absolute[--length] = '\0';
	free(cwd);
	return absolute;
}

char *fabric_dir_default(void)
{
	if (runtime_dir())
		return xasprintf("%s/softhfi", runtime_dir());

	char *parent = absolute_path(nonempty_variable("TMPDIR") ?: "/tmp");
	char *dir = xasprintf("%s/softhfi-%u", parent, true_user());

	free(parent);
	return dir;
}

char *cluster_dir(void)
{
	char text[PATH_MAX] = "";

	if (readlink(CLUSTER_HOST_LINK, text, sizeof(text) - 1) < 0 || cluster_split_link(text) < 0)
		return NULL;
	return xstrdup(text);
}

char *fabric_dir_path(void)
{
	const char *dir = nonempty_variable("SOFTHFI_DIR");

	return dir ? absolute_path(dir) : cluster_dir() ?: fabric_dir_default();
}

char *fabric_path(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *name = xvasprintf(format, arguments), *dir = fabric_dir_path();
	char *path = xasprintf("%s/%s", dir, name);

	va_end(arguments);
	free(dir);
	free(name);
	return path;
}

PRINTF_LIKE(3, 4) static bool unfit(const char *dir, char **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *cause = xvasprintf(format, arguments);
	va_end(arguments);
	*error = xasprintf("cannot use %s as a fabric directory: %s; set SOFTHFI_DIR to another",
			   dir, cause);
	free(cause);
	return false;
}

static bool check_owner(const char *dir, struct statx *status, char **error)
{
	struct statx link;

	if (true_status(dir, AT_SYMLINK_NOFOLLOW, &link) || true_status(dir, 0, status))
		return unfit(dir, error, "%s", strerror(errno));
	if (link.stx_uid != true_user() || status->stx_uid != true_user())
		return unfit(dir, error, "it belongs to another user (uid %u)",
			     link.stx_uid != true_user() ? link.stx_uid : status->stx_uid);
	return S_ISDIR(status->stx_mode) || unfit(dir, error, "%s", strerror(ENOTDIR));
}

bool fabric_dir_check(const char *dir, char **error)
{
	struct statx status = { 0 };

	if (!check_owner(dir, &status, error))
		return false;
	if (status.stx_mode & (S_IRWXG | S_IRWXO))
		return unfit(dir, error, "it is open to other users (mode %o, not 700)",
			     status.stx_mode & ACCESSPERMS);
	return true;
}

static bool is_empty(const char *dir)
{
	DIR *stream = opendir(dir);
	int entries = 0;

	if (!stream)
		return false;
	while (entries < 3 && readdir(stream))
		entries++;
	closedir(stream);
	return entries < 3;
}

char *fabric_dir_taken(const char *dir, const char *name)
{
	return xasprintf("cannot use %s as a fabric directory: it holds '%s', which a fabric would "
			 "replace; move that away, or set SOFTHFI_DIR to another",
			 dir, name);
}

static bool make_private(const char *dir, char **error)
{
	struct statx status;

	if (mkdir(dir, S_IRWXU) && errno != EEXIST)
		return unfit(dir, error, "%s", strerror(errno));
	if (!check_owner(dir, &status, error))
		return false;
	if (is_empty(dir))
		chmod(dir, S_IRWXU);
	return fabric_dir_check(dir, error);
}

int fabric_dir_prepare(const char *dir, char **error)
{
	if (!make_private(dir, error))
		return -1;

	int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0) {
		unfit(dir, error, "%s", strerror(errno));
		return -1;
	}

	const char *taken = entry_in_the_way(fd);

	if (!taken)
		return fd;
	*error = fabric_dir_taken(dir, taken);
	close(fd);
	return -1;
}

void fabric_dir_clean(const char *dir)
{
	int fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		entries_clean(fd);
		close(fd);
	}
}

int fabric_hosts_open(void)
{
	char *path = fabric_path(FABRIC_HOSTS);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(path);
	return fd;
}

bool names_file(int dir_fd, const char *name, int fd)
{
	struct stat named, open;

	return !fstatat(dir_fd, name, &named, 0) && !fstat(fd, &open) &&
	       named.st_dev == open.st_dev && named.st_ino == open.st_ino;
}

char *installed_file(const char *name)
{
	static const char *const folders[] = { ".", SOFTHFI_BIN_TO_LIB };
	char *program = realpath("/proc/self/exe", NULL);
	const char *bin = program ? dirname(program) : NULL;
	char *found = NULL;

	for (size_t i = 0; bin && !found && i < ARRAY_SIZE(folders); i++) {
		char *path = xasprintf("%s/%s/%s", bin, folders[i], name);

		found = realpath(path, NULL);
		free(path);
	}
	free(program);
	return found;
}

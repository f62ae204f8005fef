// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/control/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/control/layout.h"
#include "emu/control/protocol.h"

/* What a running fabric keeps in its directory, beside the lock and the logs. */
static const char *const transient_names[] = {
	CONTROL_SOCKET, "devices", "trace", "tracing", FABRIC_HOSTS, FABRIC_PRELOAD_LINK,
};

static const char *nonempty_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* `su` leaves XDG_RUNTIME_DIR pointing at another user's directory. */
static const char *runtime_dir(void)
{
	const char *dir = nonempty_variable("XDG_RUNTIME_DIR");
	struct stat status;

	return dir && !stat(dir, &status) && status.st_uid == geteuid() ? dir : NULL;
}

/* Puts the working directory before a relative path. The caller frees the result. */
static char *absolute_path(const char *path)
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
	char *dir = xasprintf("%s/softhfi-%u", parent, geteuid());

	free(parent);
	return dir;
}

char *fabric_dir_path(void)
{
	const char *dir = nonempty_variable("SOFTHFI_DIR");

	return dir ? absolute_path(dir) : fabric_dir_default();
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

static bool check_owner(const char *dir, struct stat *status, char **error)
{
	struct stat link;

	if (lstat(dir, &link) || stat(dir, status))
		return unfit(dir, error, "%s", strerror(errno));
	if (link.st_uid != geteuid() || status->st_uid != geteuid())
		return unfit(dir, error, "it belongs to another user (uid %u)",
			     link.st_uid != geteuid() ? link.st_uid : status->st_uid);
	return S_ISDIR(status->st_mode) || unfit(dir, error, "%s", strerror(ENOTDIR));
}

bool fabric_dir_check(const char *dir, char **error)
{
	struct stat status = { 0 };

	if (!check_owner(dir, &status, error))
		return false;
	if (status.st_mode & (S_IRWXG | S_IRWXO))
		return unfit(dir, error, "it is open to other users (mode %o, not 700)",
			     status.st_mode & ACCESSPERMS);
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

static bool holds(const char *dir, const char *name)
{
	char *path = xasprintf("%s/%s", dir, name);
	struct stat status;
	bool found = !lstat(path, &status);

	free(path);
	return found;
}

/* Where no fabric ever ran, a file by one of our names is the user's, and must not be cleaned. */
static bool check_names(const char *dir, char **error)
{
	const char *taken = holds(dir, FABRIC_LOG) ? FABRIC_LOG : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(transient_names); i++)
		if (holds(dir, transient_names[i]))
			taken = transient_names[i];
	if (taken && !holds(dir, FABRIC_LOCK))
		return unfit(dir, error, "it holds '%s', which a fabric would replace", taken);
	return true;
}

bool fabric_dir_prepare(const char *dir, char **error)
{
	struct stat status;

	if (mkdir(dir, S_IRWXU) && errno != EEXIST)
		return unfit(dir, error, "%s", strerror(errno));
	if (!check_owner(dir, &status, error))
		return false;
	if (is_empty(dir))
		chmod(dir, S_IRWXU);
	return fabric_dir_check(dir, error) && check_names(dir, error);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

void remove_tree(const char *path)
{
	nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Programs that crash leave their shared memory behind. */
static void remove_shared_memory(const char *dir)
{
	char mark[FABRIC_MARK_SIZE];
	glob_t found;

	if (!fabric_mark(dir, mark))
		return;

	char *pattern = xasprintf("/dev/shm/*%s", mark);

	if (!glob(pattern, GLOB_NOSORT, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			unlink(found.gl_pathv[i]);
		globfree(&found);
	}
	free(pattern);
}

void fabric_dir_clean(const char *dir)
{
	remove_shared_memory(dir);
	for (size_t i = 0; i < ARRAY_SIZE(transient_names); i++) {
		char *path = xasprintf("%s/%s", dir, transient_names[i]);

		remove_tree(path);
		free(path);
	}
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

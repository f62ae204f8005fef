// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/entries.h"

#include <dirent.h>
#include <fnmatch.h>
#include <ftw.h>
#include <glob.h>

#include "emu/abi/cluster.h"
#include "emu/abi/control.h"
#include "trace/source.h"

#define LOG_HEADING "# softhfi: a manager's log\n"
#define NUMBER "+([0-9])"

/* Patterns are for fnmatch(), with FNM_EXTMATCH. */
static const struct entry {
	const char *name;
	mode_t type;
	/* How a file starts, where a link leads, or the names in a folder. */
	const char *content;
	bool content_suffices; /* no user's file is like that, so it needs no mark */
	bool lasting; /* it stays when the fabric stops */
	bool optional; /* few fabrics make it, and `name` may be a pattern */
} entries[] = {
	{ FABRIC_LOCK, S_IFREG, NUMBER "\n", .lasting = true },
	{ FABRIC_LOG, S_IFREG, "+([-0-9:. ])softhfid * serves " NUMBER " nodes in *",
	  .content_suffices = true, .lasting = true },
	{ FABRIC_SYSLOG, S_IFREG, "*([-0-9: ]) host " NUMBER " *\\[" NUMBER "\\]: *",
	  .content_suffices = true, .lasting = true },
	/* opensm, told not to accumulate its log, writes over the heading. */
	{ "*.log", S_IFREG, "@(" LOG_HEADING "|* -> OpenSM )*", .lasting = true, .optional = true },
	{ CONTROL_SOCKET, S_IFSOCK },
	{ "devices", S_IFSOCK },
	{ CLUSTER_SOCKET, S_IFSOCK, .optional = true },
	{ FABRIC_PRELOAD_LINK, S_IFLNK, "/*/libsofthfi-preload.so", .content_suffices = true },
	{ FABRIC_HOSTS, S_IFDIR, NUMBER },
	{ FABRIC_GUESTS, S_IFDIR, NUMBER, .optional = true },
	{ "guest-" NUMBER ".vfio", S_IFSOCK, .optional = true },
	{ "guest-" NUMBER ".console", S_IFREG, "*", .lasting = true, .optional = true },
	{ TRACE_FOLDER, S_IFDIR,
	  "@(" TRACE_DAEMON_SOURCE "|view|capture-" NUMBER "|@(" TRACE_PROGRAM_SOURCE
	  "|" TRACE_GUEST_SOURCE ")" NUMBER "-" NUMBER ")" },
};

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

static const struct entry *entry_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		if (matches(entries[i].name, name))
			return &entries[i];
	return NULL;
}

static bool content_fits(int dir_fd, const char *name, const struct entry *entry)
{
	char text[PATH_MAX];
	ssize_t size = -1;

	if (entry->type == S_IFLNK) {
		size = readlinkat(dir_fd, name, text, sizeof(text) - 1);
	} else {
		int fd = openat(dir_fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);

		if (fd >= 0) {
			size = read(fd, text, 128);
			close(fd);
		}
	}
	text[MAX(size, 0)] = '\0';
	return matches(entry->content, text);
}

/* A file that has been written over keeps its mark, so its content counts too. */
static bool is_ours(int dir_fd, const char *name, const struct stat *status)
{
	const struct entry *entry = entry_named(name);
	mode_t mode = status->st_mode & ALLPERMS & ~S_ISGID; /* a folder inherits that */
	bool marked = mode == MARKED_FILE || mode == MARKED_FOLDER;

	if (!entry || (status->st_mode & S_IFMT) != entry->type)
		return false;
	if (entry->type == S_IFDIR || entry->type == S_IFSOCK || !status->st_size)
		return marked;
	/* A copy of the directory may have lost the marks, but its log vouches for the lock. */
	if (!strcmp(name, FABRIC_LOCK) && mode == (S_IRUSR | S_IWUSR))
		marked = content_fits(dir_fd, FABRIC_LOG, entry_named(FABRIC_LOG));
	return (marked || entry->content_suffices) && content_fits(dir_fd, name, entry);
}

/* Whether the directory holds something by this name that no fabric made. */
static bool entry_is_foreign(int dir_fd, const char *name)
{
	struct stat status;

	return !fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) &&
	       !is_ours(dir_fd, name, &status);
}

const char *entry_in_the_way(int dir_fd)
{
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		if (!entries[i].optional && entry_is_foreign(dir_fd, entries[i].name))
			return entries[i].name;
	return NULL;
}

static int remove_visited(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

void remove_tree(const char *path)
{
	nftw(path, remove_visited, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void remove_folder(int dir_fd, const struct entry *entry)
{
	char *folder = xasprintf("/proc/self/fd/%d/%s", dir_fd, entry->name);
	DIR *stream = opendir(folder);

	for (const struct dirent *found; stream && (found = readdir(stream));) {
		char *path = xasprintf("%s/%s", folder, found->d_name);

		if (found->d_type != DT_REG && matches(entry->content, found->d_name))
			remove_tree(path);
		free(path);
	}
	if (stream)
		closedir(stream);
	rmdir(folder);
	free(folder);
}

void entry_remove(int dir_fd, const char *name)
{
	const struct entry *entry = entry_named(name);

	if (!entry || entry_is_foreign(dir_fd, name))
		return;
	if (entry->type == S_IFDIR)
		remove_folder(dir_fd, entry);
	else
		unlinkat(dir_fd, name, 0);
}

int entry_open_log(int dir_fd, const char *name)
{
	const int flags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW;
	int fd = openat(dir_fd, name, flags | O_CREAT | O_EXCL, MARKED_FILE);

	if (fd >= 0 && strcmp(name, FABRIC_LOG) != 0)
		dprintf(fd, LOG_HEADING);
	if (fd >= 0 || errno != EEXIST)
		return fd;
	if (!entry_is_foreign(dir_fd, name))
		return openat(dir_fd, name, flags);
	errno = EEXIST;
	return -1;
}

/* Programs that crash leave their shared memory behind. */
static void remove_shared_memory(int dir_fd)
{
	char dir[32], mark[FABRIC_MARK_SIZE];
	glob_t found;

	snprintf(dir, sizeof(dir), "/proc/self/fd/%d", dir_fd);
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

void entries_clean(int dir_fd)
{
	struct dirent **found;
	int count = scandirat(dir_fd, ".", &found, NULL, NULL);

	remove_shared_memory(dir_fd);
	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		for (int j = 0; !entries[i].lasting && j < count; j++)
			if (matches(entries[i].name, found[j]->d_name))
				entry_remove(dir_fd, found[j]->d_name);
	for (int j = 0; j < count; j++)
		free(found[j]);
	if (count >= 0)
		free(found);
}

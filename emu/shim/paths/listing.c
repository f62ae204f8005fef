// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Reading directories. One like /dev or /sys/class is the machine's own, but a rule may cover some
 * of its entries: those are left out, and the host's follow the rest.
 */
#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/shim/paths/resolve.h"

#define MAX_MERGED 16

/* Slots are claimed atomically, so that no lock can be left held across fork(). */
static struct merged {
	DIR *_Atomic machine;
	DIR *host;
	char seen[64];
} merged_dirs[MAX_MERGED];

static struct merged *merged_of(const DIR *dir)
{
	for (struct merged *merged = merged_dirs; merged < merged_dirs + MAX_MERGED; merged++)
		if (dir && merged->machine == dir)
			return merged;
	return NULL;
}

static void start_merging(DIR *dir, const char *seen)
{
	SCRATCH(host_dir);

	if (!host_dir)
		return;
	need_host_tree();
	for (struct merged *merged = merged_dirs; merged < merged_dirs + MAX_MERGED; merged++) {
		DIR *unused = NULL;

		if (!atomic_compare_exchange_strong(&merged->machine, &unused, dir))
			continue;
		snprintf(merged->seen, sizeof(merged->seen), "%.63s", seen);
		snprintf(host_dir, PATH_MAX, "%s/hosts/%u%s", shim_dir(), shim_host(),
			 merged->seen);
		merged->host = REAL(opendir)(host_dir);
		return;
	}
}

/* All entries of /dev/infiniband are the host's, but it is listed so for the sake of their types. */
static bool is_shared_with_host(char *seen, int dir_fd, const char *name)
{
	return seen && shim_dir() && path_normalize(seen, dir_fd, name) &&
	       (path_has_ruled_entries(seen) || !strcmp(seen, "/dev/infiniband"));
}

static DIR *merge_if_needed(DIR *dir)
{
	SCRATCH(seen);
	int saved = errno;

	if (dir && is_shared_with_host(seen, dirfd(dir), "."))
		start_merging(dir, seen);
	errno = saved;
	return dir;
}

SHIM_EXPORT DIR *opendir(const char *name)
{
	const struct path *path = RESOLVE(AT_FDCWD, name);

	if (path)
		path_note_opened();
	return merge_if_needed(REAL(opendir)(real_name(path, name)));
}

SHIM_EXPORT DIR *fdopendir(int fd)
{
	return merge_if_needed(REAL(fdopendir)(fd));
}

SHIM_EXPORT int closedir(DIR *dir)
{
	struct merged *merged = merged_of(dir);

	if (merged) {
		if (merged->host)
			REAL(closedir)(merged->host);
		merged->machine = NULL;
	}
	return REAL(closedir)(dir);
}

SHIM_EXPORT void rewinddir(DIR *dir)
{
	const struct merged *merged = merged_of(dir);

	if (merged && merged->host)
		REAL(rewinddir)(merged->host);
	REAL(rewinddir)(dir);
}

static void join(char *seen, const struct merged *merged, const char *name)
{
	stpcpy(stpcpy(stpcpy(seen, merged->seen), "/"), name);
}

static bool is_hosts_entry(const struct merged *merged, const char *name)
{
	char seen[sizeof(merged->seen) + NAME_MAX + 1];
	SCRATCH(real);
	int saved = errno;

	join(seen, merged, name);

	const struct path_rule *rule = real ? path_match(seen, real) : NULL;

	errno = saved;
	return rule && !rule->target && !rule->in_place;
}

/* A device's placeholder is a regular file. */
static unsigned char type_of(const struct merged *merged, const char *name, unsigned char type)
{
	char seen[sizeof(merged->seen) + NAME_MAX + 1];

	if (!merged || type != DT_REG)
		return type;
	join(seen, merged, name);
	return shim_device_number(seen) ? DT_CHR : type;
}

#define WRAP_READDIR(size)                                                                     \
	SHIM_EXPORT struct dirent##size *readdir##size(DIR *dir)                               \
	{                                                                                      \
		const struct merged *merged = merged_of(dir);                                  \
		struct dirent##size *entry;                                                    \
                                                                                               \
		while ((entry = REAL(readdir##size)(dir)))                                     \
			if (!merged || !is_hosts_entry(merged, entry->d_name))                 \
				return entry;                                                  \
		while (merged && merged->host && (entry = REAL(readdir##size)(merged->host)))  \
			if (is_hosts_entry(merged, entry->d_name)) {                           \
				entry->d_type = type_of(merged, entry->d_name, entry->d_type); \
				return entry;                                                  \
			}                                                                      \
		return NULL;                                                                   \
	}

WRAP_READDIR()
WRAP_READDIR(64)

_Static_assert(sizeof(struct dirent) == sizeof(struct dirent64), "the twins are taken to be one");

static bool add_entry(struct dirent ***list, size_t count, const struct dirent *entry)
{
	bool is_full = !(count & (count - 1));
	struct dirent **grown =
		is_full ? reallocarray(*list, 2 * count + 1, sizeof(void *)) : *list;

	if (!grown)
		return false;
	*list = grown;
	grown[count] = malloc(entry->d_reclen);
	return grown[count] && memcpy(grown[count], entry, entry->d_reclen);
}

/* libc's scandir() does not come through our readdir(). Closes `dir`. */
static int scan(DIR *dir, struct dirent ***result, int (*wanted)(const struct dirent *),
		int (*order)(const void *, const void *))
{
	struct dirent **list = NULL, *entry;
	int count = 0;

	if (!dir)
		return -1;
	while ((entry = readdir(dir))) {
		if (wanted && !wanted(entry))
			continue;
		if (!add_entry(&list, count, entry))
			break;
		count++;
	}
	closedir(dir);
	if (entry) {
		while (count)
			free(list[--count]);
		free(list);
		return shim_fail(ENOMEM);
	}
	if (order && count)
		qsort(list, count, sizeof(void *), order);
	*result = list;
	return count;
}

#define SCAN_PARAMETERS(size)                                                                      \
	const char *name, struct dirent##size ***list, int (*wanted)(const struct dirent##size *), \
		int (*order)(const struct dirent##size **, const struct dirent##size **)

#define WRAP_SCANDIR(size)                                                                        \
	SHIM_EXPORT int scandirat##size(int dir_fd, SCAN_PARAMETERS(size))                        \
	{                                                                                         \
		const struct path *path = RESOLVE(dir_fd, name);                                  \
		SCRATCH(seen);                                                                    \
                                                                                                  \
		if (!path_is_empty(name) && is_shared_with_host(seen, dir_fd, name))              \
			return scan(opendir(seen), (void *)list, (void *)wanted, (void *)order);  \
		return REAL(scandirat##size)(dir_fd, real_name(path, name), list, wanted, order); \
	}                                                                                         \
                                                                                                  \
	SHIM_EXPORT int scandir##size(SCAN_PARAMETERS(size))                                      \
	{                                                                                         \
		return scandirat##size(AT_FDCWD, name, list, wanted, order);                      \
	}

WRAP_SCANDIR()
WRAP_SCANDIR(64)

/* libc's glob() does not come through our wrappers, unless it is told to. */
#define WRAP_GLOB(size)                                                                           \
	SHIM_EXPORT int glob##size(const char *pattern, int flags,                                \
				   int (*on_error)(const char *, int), glob##size##_t *found)     \
	{                                                                                         \
		if (flags & GLOB_ALTDIRFUNC || !shim_dir())                                       \
			return REAL(glob##size)(pattern, flags, on_error, found);                 \
		found->gl_opendir = (__typeof__(found->gl_opendir))opendir;                       \
		found->gl_readdir = (__typeof__(found->gl_readdir))readdir##size;                 \
		found->gl_closedir = close_for_glob;                                              \
		found->gl_stat = stat##size;                                                      \
		found->gl_lstat = lstat##size;                                                    \
                                                                                                  \
		int result = REAL(glob##size)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found); \
                                                                                                  \
		found->gl_flags &= ~GLOB_ALTDIRFUNC;                                              \
		return result;                                                                    \
	}

static void close_for_glob(void *dir)
{
	closedir(dir);
}

WRAP_GLOB()
WRAP_GLOB(64)

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/sysfs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uthash.h>

#include "emu/dev/sysfs/held.h"

#define SCRATCH_NAME ".new"
#define FILE_SIZE_MAX 4096
#define PATH_SIZE 256

struct entry {
	UT_hash_handle hh;
	char *content;
	size_t size;
	char path[];
};

struct sysfs_tree {
	int parent_fd;
	char name[32];
	struct entry *entries;
	int error;
	bool serves_holders;
	struct held_file *held;
};

struct sysfs_tree *tree_new(int parent_fd, const char *name)
{
	if (mkdirat(parent_fd, name, 0755) && errno != EEXIST)
		return NULL;

	struct sysfs_tree *tree = xcalloc(1, sizeof(*tree));

	tree->parent_fd = parent_fd;
	snprintf(tree->name, sizeof(tree->name), "%s", name);
	return tree;
}

static void forget(struct sysfs_tree *tree, struct entry *entry)
{
	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): only the last entry takes the table along */
	HASH_DEL(tree->entries, entry);
	free(entry->content);
	free(entry);
}

void tree_forget(struct sysfs_tree *tree)
{
	struct entry *entry, *next;

	HASH_ITER(hh, tree->entries, entry, next)
		forget(tree, entry);
}

void tree_free(struct sysfs_tree *tree)
{
	tree_forget(tree);
	held_free(tree->held);
	free(tree);
}

static const void *content_of(void *context, const char *path, size_t *size)
{
	struct sysfs_tree *tree = context;
	struct entry *entry;

	HASH_FIND_STR(tree->entries, path, entry);
	*size = entry ? entry->size : 0;
	return entry ? entry->content : "";
}

void tree_serve_holders(struct sysfs_tree *tree)
{
	tree->serves_holders = true;
	held_update(&tree->held, content_of, tree);
}

int tree_take_error(struct sysfs_tree *tree)
{
	int error = tree->error;

	tree->error = 0;
	return error;
}

struct sysfs_dir sysfs_subdir(const struct sysfs_dir *dir, const char *format, ...)
{
	struct sysfs_dir subdir = *dir;
	size_t used = strlen(subdir.path);
	va_list arguments;

	if (used < sizeof(subdir.path) - 1)
		subdir.path[used++] = '/';
	va_start(arguments, format);
	vsnprintf(subdir.path + used, sizeof(subdir.path) - used, format, arguments);
	va_end(arguments);
	return subdir;
}

static bool make_parents(int fd, char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash)
		return false;
	*slash = '\0';

	bool made = !mkdirat(fd, path, 0755) ||
		    (errno == ENOENT && make_parents(fd, path) && !mkdirat(fd, path, 0755));

	*slash = '/';
	return made;
}

/* The ways to bring an entry into being. Each returns 0, or -1 with errno set. */
typedef int entry_maker(int fd, const char *path, const void *content, size_t size);

static int make_file(int fd, const char *path, const void *content, size_t size)
{
	int file = openat(fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

	if (file < 0)
		return -1;

	ssize_t written = size ? write(file, content, size) : 0;
	int error = written < 0 ? errno : ENOSPC;

	close(file);
	if (written == (ssize_t)size)
		return 0;
	unlinkat(fd, path, 0);
	errno = error;
	return -1;
}

/* Every user may open these devices, and access() must say so. */
static int make_placeholder(int fd, const char *path, const void *content, size_t size)
{
	return mknodat(fd, path, S_IFREG | 0666, 0);
}

static int make_dir(int fd, const char *path, const void *content, size_t size)
{
	return mkdirat(fd, path, 0755) && errno != EEXIST ? -1 : 0;
}

static int make_link(int fd, const char *path, const void *content, size_t size)
{
	return symlinkat(content, fd, path);
}

/* libibverbs takes a device whose directory has a new mtime for another device. */
static int replace(struct sysfs_tree *tree, entry_maker *make, char *path, const void *content,
		   size_t size)
{
	char scratch[PATH_SIZE], parent[PATH_SIZE];
	int fd = tree->parent_fd;
	struct stat before;

	snprintf(scratch, sizeof(scratch), "%s/" SCRATCH_NAME, tree->name);
	snprintf(parent, sizeof(parent), "%.*s", (int)(strrchr(path, '/') - path), path);
	if (fstatat(fd, parent, &before, 0) || make(fd, scratch, content, size))
		return -1;

	int old = tree->serves_holders && make == make_file ?
			  openat(fd, path, O_RDONLY | O_CLOEXEC) :
			  -1;
	int error = renameat(fd, scratch, fd, path) ? errno : 0;

	if (old >= 0) {
		if (!error)
			held_add(&tree->held, old, path);
		close(old);
	}
	if (error) {
		unlinkat(fd, scratch, 0);
		errno = error;
		return -1;
	}
	return utimensat(fd, parent, (struct timespec[]){ before.st_atim, before.st_mtim }, 0);
}

static void remember(struct sysfs_tree *tree, struct entry *entry, const char *path,
		     const void *content, size_t size)
{
	if (!entry) {
		size_t length = strlen(path);

		entry = xcalloc(1, sizeof(*entry) + length + 1);
		memcpy(entry->path, path, length + 1);
		HASH_ADD_KEYPTR(hh, tree->entries, entry->path, length, entry);
	}
	entry->content = memcpy(xreallocarray(entry->content, size, 1), content, size);
	entry->size = size;
}

static int store(struct sysfs_tree *tree, bool known, entry_maker *make, char *path,
		 const void *content, size_t size)
{
	int failed = known ? replace(tree, make, path, content, size) :
			     make(tree->parent_fd, path, content, size);

	/* It was written before the tree was forgotten. */
	if (failed && errno == EEXIST)
		failed = replace(tree, make, path, content, size);
	if (failed && errno == ENOENT && make_parents(tree->parent_fd, path))
		failed = make(tree->parent_fd, path, content, size);
	return failed;
}

static void put(const struct sysfs_dir *dir, const char *name, entry_maker *make,
		const void *content, size_t size)
{
	struct sysfs_tree *tree = dir->tree;
	struct entry *entry;
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s%s/%s", tree->name, dir->path, name);
	HASH_FIND_STR(tree->entries, path, entry);
	if (entry && entry->size == size && !memcmp(entry->content, content, size))
		return;
	if (store(tree, entry, make, path, content, size))
		tree->error = tree->error ?: errno;
	else
		remember(tree, entry, path, content, size);
}

void sysfs_binary(const struct sysfs_dir *dir, const char *name, const void *data, size_t size)
{
	put(dir, name, make_file, data, size);
}

void sysfs_file(const struct sysfs_dir *dir, const char *name, const char *format, ...)
{
	char text[FILE_SIZE_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	size_t length = strlen(text);

	text[length] = '\n';
	sysfs_binary(dir, name, text, length + 1);
}

void sysfs_mkdir(const struct sysfs_dir *dir, const char *name)
{
	put(dir, name, make_dir, "", 0);
}

/* As in the kernel, a link climbs to what it shares with its target, and names the target last. */
void sysfs_link(const struct sysfs_dir *dir, const char *name, const struct sysfs_dir *target)
{
	struct sysfs_dir link = sysfs_subdir(dir, "%s", name);
	char content[2 * PATH_SIZE];
	char *end = content;
	size_t shared = 0;

	for (size_t i = 0; link.path[i] && link.path[i] == target->path[i]; i++)
		if (link.path[i] == '/')
			shared = i + 1;
	for (const char *at = link.path + shared; *at; at++)
		if (*at == '/')
			end = stpcpy(end, "../");
	end = stpcpy(end, target->path + shared);
	put(dir, name, make_link, content, end - content + 1);
}

void sysfs_link_out(const struct sysfs_dir *dir, const char *name, const char *format, ...)
{
	char target[PATH_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(target, sizeof(target), format, arguments);
	va_end(arguments);
	put(dir, name, make_link, target, strlen(target) + 1);
}

void sysfs_remove(const struct sysfs_dir *dir, const char *name)
{
	struct sysfs_tree *tree = dir->tree;
	struct entry *entry, *next;
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s%s/%s", tree->name, dir->path, name);
	HASH_ITER(hh, tree->entries, entry, next) {
		if (strncmp(entry->path, path, strlen(path)) != 0 ||
		    !strchr("/", entry->path[strlen(path)]))
			continue;
		unlinkat(tree->parent_fd, entry->path, 0);
		forget(tree, entry);
	}
	unlinkat(tree->parent_fd, path, AT_REMOVEDIR);
}

struct sysfs_dir sysfs_class_device(const struct sysfs_dir *parent, const char *class,
				    const char *name)
{
	struct sysfs_dir root = { parent->tree };
	struct sysfs_dir class_dir = sysfs_subdir(&root, "sys/class/%s", class);
	struct sysfs_dir dir = sysfs_subdir(parent, "%s/%s", class, name);

	sysfs_link(&dir, "subsystem", &class_dir);
	if (strcmp(parent->path, "/sys/devices/virtual") != 0)
		sysfs_link(&dir, "device", parent);
	sysfs_link(&class_dir, name, &dir);
	return dir;
}

struct sysfs_dir sysfs_char_device(const struct sysfs_dir *parent, const char *class,
				   const char *node, unsigned int major, unsigned int minor)
{
	const char *slash = strrchr(node, '/');
	struct sysfs_dir dir = sysfs_class_device(parent, class, slash ? slash + 1 : node);
	struct sysfs_dir dev = { parent->tree, "/dev" };

	sysfs_file(&dir, "dev", "%u:%u", major, minor);
	sysfs_file(&dir, "uevent", "MAJOR=%u\nMINOR=%u\nDEVNAME=%s", major, minor, node);
	put(&dev, node, make_placeholder, "", 0);
	return dir;
}

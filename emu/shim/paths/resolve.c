// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/paths/resolve.h"

#include <sys/stat.h>
#include <unistd.h>

static atomic_bool view_opened;

void path_note_opened(void)
{
	view_opened = true;
}

bool path_has_opened(void)
{
	return view_opened;
}

/* How much of `text` a pattern covers, up to the end of a component; 0 if it does not match. */
static size_t covered(const char *pattern, const char *text)
{
	const char *at = text;

	for (; *pattern == '*' || (*pattern && *pattern == *at); pattern++)
		at += *pattern == '*' ? strcspn(at, "/") : 1;
	return !*pattern && (!*at || *at == '/') ? at - text : 0;
}

/* The fabric directory's name is no pattern. */
static bool is_within(const char *dir, const char *path)
{
	size_t length = strlen(dir);

	return !strncmp(dir, path, length) && (!path[length] || path[length] == '/');
}

static const char *last_component(const char *path)
{
	return strrchr(path, '/') + 1;
}

static bool applies(const struct path_rule *rule)
{
	return !rule->applies || rule->applies();
}

static bool append(char path[PATH_MAX], const char *text, size_t length)
{
	size_t used = strlen(path);

	if (used + length >= PATH_MAX)
		return false;
	*(char *)mempcpy(path + used, text, length) = '\0';
	return true;
}

static bool append_string(char path[PATH_MAX], const char *text)
{
	return append(path, text, strlen(text));
}

/* snprintf() needs more stack than all the rest of a lookup. */
static void append_number(char *text, unsigned int number)
{
	char digits[sizeof("4294967295")] = "", *first = digits + sizeof(digits) - 1;

	do
		*--first = '0' + number % 10;
	while (number /= 10);
	append_string(text, first);
}

/* The directory that takes the place of a rule's prefix, or of "/". Returns its length. */
static size_t target_of(const struct path_rule *rule, char path[PATH_MAX])
{
	path[0] = '\0';
	append_string(path, shim_dir());
	if (rule && rule->target) {
		append_string(path, "/");
		append_string(path, rule->target);
	} else {
		append_string(path, "/hosts/");
		append_number(path, shim_host());
	}
	return strlen(path);
}

const struct path_rule *path_match(const char *seen, char real[PATH_MAX])
{
	const struct path_rule *best = NULL;
	size_t length = 0;

	FOR_EACH_REGISTERED(path_rules, struct path_rule, rule) {
		size_t matched = covered(rule->prefix, seen);
		bool is_closer = matched > length || (best && matched == length &&
						      strlen(rule->prefix) > strlen(best->prefix));

		if (is_closer && applies(rule)) {
			best = rule;
			length = matched;
		}
	}
	if (!best)
		return NULL;
	if (best->in_place) {
		real[0] = '\0';
		return append_string(real, seen) ? best : NULL;
	}
	if (!best->target)
		need_host_tree();
	target_of(best, real);
	if (!best->target && !append(real, seen, length))
		return NULL;
	if (best->if_present && REAL(access)(real, F_OK))
		return NULL;
	return append_string(real, seen + length) ? best : NULL;
}

bool path_has_ruled_entries(const char *seen)
{
	size_t length = strlen(seen);

	FOR_EACH_REGISTERED(path_rules, struct path_rule, rule)
		if (!strncmp(rule->prefix, seen, length) &&
		    last_component(rule->prefix) == rule->prefix + length + 1)
			return true;
	return false;
}

static bool replace_start(char path[PATH_MAX], size_t length, const char *start)
{
	size_t rest = strlen(path + length) + 1;

	if (strlen(start) + rest > PATH_MAX)
		return false;
	memmove(path + strlen(start), path + length, rest);
	memcpy(path, start, strlen(start)); // NOLINT(bugprone-not-null-terminated-result)
	return true;
}

bool path_unmap(char path[PATH_MAX])
{
	if (!shim_dir() || !is_within(shim_dir(), path))
		return false;

	SCRATCH(target);

	if (!target)
		return false;

	size_t length = target_of(NULL, target);

	if (is_within(target, path) && path_match(path + length, target))
		return replace_start(path, length, "");
	FOR_EACH_REGISTERED(path_rules, struct path_rule, rule) {
		length = target_of(rule, target);
		if (rule->target && is_within(target, path) && applies(rule))
			return replace_start(path, length, rule->prefix);
	}
	return false;
}

static bool has_ruled_component(const char *name)
{
	for (const char *at = name; *at; at += strcspn(at, "/")) {
		at += strspn(at, "/");
		FOR_EACH_REGISTERED(path_rules, struct path_rule, rule)
			if (covered(last_component(rule->prefix), at))
				return true;
	}
	return false;
}

bool path_is_empty(const char *name)
{
	return !name || !*name;
}

bool path_may_match(int dir_fd, const char *name)
{
	if (path_is_empty(name) || !shim_dir())
		return false;
	return (name[0] != '/' && (dir_fd == AT_FDCWD || view_opened)) || has_ruled_component(name);
}

/* The directory that a relative name starts from, with "" for the root. */
static bool find_base(int dir_fd, char base[PATH_MAX])
{
	char link[32] = "/proc/self/fd/";

	if (dir_fd == AT_FDCWD) {
		if (!REAL(getcwd)(base, PATH_MAX))
			return false;
	} else {
		append_number(link, dir_fd);

		ssize_t length = REAL(readlink)(link, base, PATH_MAX - 1);

		if (length <= 0 || base[0] != '/')
			return false;
		base[length] = '\0';
	}
	if (!base[1])
		base[0] = '\0';
	return true;
}

/* The view is full of symbolic links, so ".." there needs the true place. Says if it was in it. */
static bool go_up(struct path *path)
{
	bool in_view = path_match(path->seen, path->real);

	if (in_view) {
		int fd = REAL(open)(path->real, O_PATH | O_CLOEXEC);

		if (fd >= 0 && find_base(fd, path->real)) {
			memcpy(path->seen, path->real, strlen(path->real) + 1);
			path_unmap(path->seen);
		}
		if (fd >= 0)
			REAL(close)(fd);
	}

	char *slash = strrchr(path->seen, '/');

	if (slash)
		*slash = '\0';
	return in_view;
}

static bool walk(struct path *path, int dir_fd, const char *name)
{
	bool was_in_view = false;

	path->seen[0] = '\0';
	if (name[0] != '/' && !find_base(dir_fd, path->seen))
		return false;
	/* A program that walks the fabric directory by its real name must be able to climb back. */
	if (dir_fd == AT_FDCWD || view_opened)
		path_unmap(path->seen);
	for (const char *at = name + strspn(name, "/"); *at; at += strspn(at, "/")) {
		size_t length = strcspn(at, "/");

		if (covered("..", at))
			was_in_view |= go_up(path);
		else if (!covered(".", at) &&
			 !(append(path->seen, "/", 1) && append(path->seen, at, length)))
			return false;
		at += length;
	}
	path->rule = path_match(path->seen, path->real);
	if (!path->rule) {
		path->real[0] = '\0';
		append_string(path->real, path->seen[0] ? path->seen : "/");
	}
	return path->rule || was_in_view;
}

/* "link/" and "link/." name the directory that the link leads to. */
static bool names_directory(const char *name)
{
	const char *slash = strrchr(name, '/');

	return slash && (!slash[1] || !strcmp(slash, "/."));
}

static void release_strings(struct path *path)
{
	scratch_release(&path->seen);
	scratch_release(&path->real);
}

bool path_resolve(struct path *path, int dir_fd, const char *name)
{
	*path = (struct path){ .seen = scratch_take(), .real = scratch_take() };

	int saved = errno;
	bool ours = path->seen && path->real && walk(path, dir_fd, name) &&
		    (!names_directory(name) || append(path->real, "/", 1));

	if (!ours)
		release_strings(path);
	else if (path->rule && path->rule->prepare)
		path->rule->prepare(path);
	errno = saved;
	return ours;
}

size_t path_size(const struct path *path)
{
	return sizeof(*path) + strlen(path->seen) + 1 + strlen(path->real) + 1;
}

struct path *path_move(void *room, struct path *path)
{
	struct path *moved = room;

	moved->rule = path->rule;
	moved->seen = (char *)(moved + 1);
	moved->real = stpcpy(moved->seen, path->seen) + 1;
	memcpy(moved->real, path->real, strlen(path->real) + 1);
	release_strings(path);
	return moved;
}

bool path_normalize(char seen[PATH_MAX], int dir_fd, const char *name)
{
	SCRATCH(real);
	struct path path = { .seen = seen, .real = real };
	int saved = errno;

	if (!real)
		return false;
	walk(&path, dir_fd, name);
	errno = saved;
	return seen[0];
}

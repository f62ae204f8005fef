// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/shares.h"

#include <libgen.h>

#include "tools/core/client.h"

static bool lies_in(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

bool share_is_possible(const char *path)
{
	return strcmp(path, "/") != 0 && strcmp(path, "/dev") != 0 && !lies_in(path, "/proc") &&
	       !lies_in(path, "/sys") && !lies_in(path, "/softhfi") && !strchr(path, '\n');
}

static void offer(struct shares *shares, const char *folder, bool writable, bool cached)
{
	char *path = folder && *folder == '/' ? realpath(folder, NULL) : NULL;
	struct stat status;

	if (!path || !share_is_possible(path) || stat(path, &status) || !S_ISDIR(status.st_mode) ||
	    access(path, R_OK | X_OK)) {
		free(path);
		return;
	}
	APPEND(shares->list, shares->count, (struct share){ path, writable, cached });
}

static void offer_variable(struct shares *shares, const char *name)
{
	char *list = xstrdup(getenv(name) ?: ""), *rest = list;

	while (rest)
		offer(shares, strsep(&rest, ":"), false, false);
	free(list);
}

static void offer_in(struct shares *shares, const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);

	offer(shares, path, false, true);
	free(path);
}

static int parents_first(const void *a, const void *b)
{
	const struct share *first = a, *second = b;

	return strcmp(first->path, second->path) ?: second->writable - first->writable;
}

/* A folder that shows through another needs no device of its own. */
static void drop_covered(struct shares *shares)
{
	size_t kept = 0;

	qsort(shares->list, shares->count, sizeof(*shares->list), parents_first);
	for (size_t i = 0; i < shares->count; i++) {
		bool covered = false;

		for (size_t j = 0; j < kept && !shares->list[i].writable; j++)
			covered |= lies_in(shares->list[i].path, shares->list[j].path);
		if (covered)
			free(shares->list[i].path);
		else
			shares->list[kept++] = shares->list[i];
	}
	shares->count = kept;
}

struct shares shares_of(const struct guest *guest)
{
	static const char *const system[] = { "usr", "etc", "opt", "bin", "sbin", "lib", "lib64" };
	struct json_object *asked = json_object_object_get(guest->facts, "shares");
	char *cache = guest_cache(), *programs = installed_file(".");
	struct shares shares = { xmalloc(0) };

	offer(&shares, member_text(guest->facts, "directory"), true, false);
	for (size_t i = 0; i < ARRAY_SIZE(system); i++)
		offer_in(&shares, "", system[i]);
	offer_in(&shares, cache, "tools");
	offer_in(&shares, guest->folder, "modules");
	offer(&shares, programs, false, false);
	offer_variable(&shares, "PATH");
	offer_variable(&shares, "LD_LIBRARY_PATH");
	for (size_t i = 0; i < json_object_array_length(asked); i++)
		offer(&shares, json_object_get_string(json_object_array_get_idx(asked, i)), false,
		      false);
	if (guest->spec.module) {
		const char *base =
			*guest->spec.module == '/' ? "" : member_text(guest->facts, "directory");
		char *named = xasprintf("%s/%s", base, guest->spec.module);
		char *module = realpath(named, NULL);

		offer(&shares, module ? dirname(module) : NULL, false, false);
		free(module);
		free(named);
	}
	drop_covered(&shares);
	free(programs);
	free(cache);
	return shares;
}

void shares_free(struct shares *shares)
{
	for (size_t i = 0; i < shares->count; i++)
		free(shares->list[i].path);
	free(shares->list);
}

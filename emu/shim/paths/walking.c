// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* ftw() and nftw() walk the real tree. Their visitors get names that start as the program's did. */
#include <ftw.h>

#include "emu/shim/paths/resolve.h"

struct walk {
	const char *name;
	size_t name_length, real_length;
	__ftw_func_t visit;
	__nftw_func_t visit_with_place;
};

/* libc gives a visitor no argument of ours. */
static __thread const struct walk *current __attribute__((tls_model("initial-exec")));

/* As libc shows the top of a walk. */
static size_t length_without_slashes(const char *name)
{
	size_t length = strlen(name);

	while (length > 1 && name[length - 1] == '/')
		length--;
	return length;
}

static int visit_with_place(const char *real, const struct stat *status, int type,
			    struct FTW *place)
{
	const struct walk *walk = current;
	char *name;
	int result;

	if (asprintf(&name, "%.*s%s", (int)walk->name_length, walk->name,
		     real + walk->real_length) < 0)
		return -1;
	if (place) {
		const char *slash = strrchr(name, '/');

		result = walk->visit_with_place(
			name, status, type,
			&(struct FTW){ slash ? slash + 1 - name : 0, place->level });
	} else {
		result = walk->visit(name, status, type);
	}
	free(name);
	current = walk; /* the visitor may have walked too */
	return result;
}

static int visit(const char *real, const struct stat *status, int type)
{
	return visit_with_place(real, status, type, NULL);
}

static void begin(struct walk *walk, const char *name, const struct path *path)
{
	walk->name = name;
	walk->name_length = length_without_slashes(name);
	walk->real_length = length_without_slashes(path->real);
	current = walk;
}

SHIM_EXPORT int ftw(const char *name, __ftw_func_t visitor, int fds)
{
	const struct path *path = RESOLVE(AT_FDCWD, name);
	struct walk walk = { .visit = visitor };

	if (!path)
		return REAL(ftw)(name, visitor, fds);
	begin(&walk, name, path);
	return REAL(ftw)(path->real, visit, fds);
}

SHIM_EXPORT int nftw(const char *name, __nftw_func_t visitor, int fds, int flags)
{
	const struct path *path = RESOLVE(AT_FDCWD, name);
	struct walk walk = { .visit_with_place = visitor };

	if (!path)
		return REAL(nftw)(name, visitor, fds, flags);
	begin(&walk, name, path);
	return REAL(nftw)(path->real, visit_with_place, fds, flags);
}

SHIM_EXPORT int ftw64(const char *name, __ftw64_func_t visitor, int fds)
{
	return ftw(name, (void *)visitor, fds);
}

SHIM_EXPORT int nftw64(const char *name, __nftw64_func_t visitor, int fds, int flags)
{
	return nftw(name, (void *)visitor, fds, flags);
}

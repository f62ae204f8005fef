// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What the shim knows of the process it is loaded into. */
#include <errno.h>
#include <limits.h>
#include <stdarg.h>

#include "emu/abi/cluster.h"
#include "emu/shim/core/old_libc.h"
#include "emu/shim/core/shim.h"

static char dir[PATH_MAX];
static uint32_t host;
static bool in_cluster;
static atomic_bool known;

/* Functions of which libc keeps an older version that behaves otherwise. */
static const struct {
	const char *name, *version;
} default_versions[] = {
	{ "glob", "GLIBC_2.27" },    { "glob64", "GLIBC_2.27" },  { "nftw", "GLIBC_2.3.3" },
	{ "nftw64", "GLIBC_2.3.3" }, { "realpath", "GLIBC_2.3" },
};

static bool in_same_library(void *one, void *other)
{
	Dl_info first, second;

	return dladdr(one, &first) && dladdr(other, &second) && first.dli_fbase == second.dli_fbase;
}

/*
 * Before glibc 2.36, dlsym(RTLD_NEXT) gives a function's oldest version. dlvsym() alone would pass
 * over a library that is preloaded after us, whose functions have no version.
 */
static void *default_version(const char *name, void *found)
{
	for (size_t i = 0; i < ARRAY_SIZE(default_versions); i++) {
		if (strcmp(name, default_versions[i].name) != 0)
			continue;

		void *wanted = dlvsym(RTLD_NEXT, name, default_versions[i].version);

		if (!wanted)
			dlerror(); /* this architecture is younger than the version */
		else if (wanted != found && in_same_library(wanted, found))
			return wanted;
	}
	return found;
}

void *shim_find_real(const struct real_function *function)
{
	int saved = errno;
	void *address = default_version(function->name, dlsym(RTLD_NEXT, function->name));

	if (!address) {
		dlerror();
		address = old_libc_stand_in(function->name);
	}
	errno = saved;
	*function->address = address;
	return address;
}

/*
 * dlsym() takes the loader's lock. So it must not be left to a signal handler, or to a thread that
 * a constructor waits for inside dlopen().
 */
__attribute__((constructor)) static void find_real_functions(void)
{
	FOR_EACH_REGISTERED(real_functions, struct real_function, function)
		if (!*function->address)
			shim_find_real(function);
}

/*
 * A cluster's host is named by its mounts, since `env -i` drops the variables and srun carries them
 * to other hosts. They count only for a fabric that was started inside the host.
 */
static bool read_cluster_link(void)
{
	const char *named = getenv(ENV_HOST) ? getenv(ENV_DIR) : NULL;
	int saved = errno;
	int64_t number = REAL(readlink)(CLUSTER_HOST_LINK, dir, sizeof(dir) - 1) > 0 ?
				 cluster_split_link(dir) :
				 -1;

	errno = saved;
	host = number;
	return number >= 0 && (!named || !strcmp(named, dir));
}

static void read_variables(void)
{
	const char *text = getenv(ENV_HOST) ?: "";

	for (host = 0; *text >= '0' && *text <= '9'; text++)
		host = host * 10 + (*text - '0');
	text = getenv(ENV_DIR) ?: "";
	if (text[0] != '/' || strlen(text) >= sizeof(dir))
		text = "";
	memcpy(dir, text, strlen(text) + 1);
}

/* A sanitizer's runtime calls us before libc has set `environ`. */
__attribute__((constructor)) static void read_environment(void)
{
	if (likely(known) || !environ)
		return;
	in_cluster = read_cluster_link();
	if (!in_cluster)
		read_variables();
	known = true;
}

const char *shim_dir(void)
{
	read_environment();
	return dir[0] ? dir : NULL;
}

uint32_t shim_host(void)
{
	read_environment();
	return host;
}

bool shim_in_cluster(void)
{
	read_environment();
	return in_cluster;
}

void shim_warn(const char *format, ...)
{
	char text[512];
	struct iovec line[] = { { "softhfi: ", 9 }, { text }, { "\n", 1 } };
	va_list arguments;
	int saved = errno;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	line[1].iov_len = strlen(text);
	REAL(writev)(STDERR_FILENO, line, ARRAY_SIZE(line));
	errno = saved;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi guest prepare, and the use of what it leaves in the cache. */
#include <spawn.h>

#include "tools/core/exec.h"
#include "tools/core/lifecycle.h"
#include "tools/guest/guest.h"

#define QEMU "qemu-system-x86_64"
#define DEFAULT_SUITE "bookworm"
/* 10.1 brought vfio-user-pci. */
#define QEMU_MAJOR 10
#define QEMU_MINOR 1

char *guest_cache(void)
{
	const char *named = getenv("SOFTHFI_GUEST_CACHE"), *caches = getenv("XDG_CACHE_HOME");

	if (named && *named)
		return absolute_path(named);
	if (caches && *caches == '/')
		return xasprintf("%s/softhfi", caches);
	return xasprintf("%s/.cache/softhfi", getenv("HOME") ?: "");
}

static char *machine_qemu(void)
{
	char *program = find_program(QEMU);
	/* NOLINTNEXTLINE(cert-env33-c): the command is constant. */
	FILE *version = program ? popen(QEMU " --version 2>/dev/null", "re") : NULL;
	int major = 0, minor = 0;
	char *path = NULL;

	if (version && fscanf(version, "QEMU emulator version %d.%d", &major, &minor) == 2 &&
	    (major > QEMU_MAJOR || (major == QEMU_MAJOR && minor >= QEMU_MINOR)))
		path = absolute_path(program);
	if (version)
		pclose(version);
	free(program);
	return path;
}

char *guest_qemu(void)
{
	char *cache = guest_cache();
	char *path = machine_qemu() ?: xasprintf("%s/qemu/run/" QEMU, cache);

	free(cache);
	return path;
}

/* Runs one of our scripts, which explains its own failures. */
static int run_script(const char *name, const char **args)
{
	char *script = installed_file(name);
	int status = 0;
	pid_t pid;

	if (!script)
		return fail(STATUS_REFUSED, "cannot find %s; reinstall softhfi", name);
	args[0] = script;
	signal(SIGCHLD, SIG_DFL);
	errno = posix_spawn(&pid, script, NULL, NULL, (char **)args, environ);
	free(script);
	if (errno || waitpid(pid, &status, 0) < 0)
		return fail(STATUS_REFUSED, "cannot run %s: %m", name);
	return status ? STATUS_BAD_INPUT : STATUS_OK;
}

static char *path_from(const char *directory, const char *path)
{
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", directory, path);
}

/* kernel= may also name a suite that has been prepared. */
static char *kernel_folder(const char *kernel, const char *directory, const char *cache)
{
	if (!kernel)
		return xasprintf("%s/linux", cache);

	char *own = path_from(directory, kernel);
	char *prepared = xasprintf("%s/linux-%s", cache, kernel);
	bool is_suite = access(own, F_OK) && !access(prepared, F_OK);

	free(is_suite ? own : prepared);
	return is_suite ? prepared : own;
}

int guest_image(const struct guest_spec *spec, const char *directory, const char *folder, bool pack)
{
	char *cache = guest_cache(), *qemu = guest_qemu();
	char *kernel = kernel_folder(spec->kernel, directory, cache);
	char *module = spec->module ? path_from(directory, spec->module) : xstrdup("");
	int status;

	if (!guest_has(cache, "linux") || access(qemu, X_OK))
		status = fail(STATUS_BAD_INPUT,
			      "a guest needs QEMU and a kernel, which %s lacks; "
			      "run 'softhfi guest prepare'",
			      cache);
	else
		status = run_script("guest-image",
				    (const char *[]){ NULL, cache, kernel, module, folder,
						      pack ? "pack" : NULL, NULL });
	free(module);
	free(kernel);
	free(qemu);
	free(cache);
	return status;
}

static int check_suite(const struct call *call)
{
	const char *suite = option(call, "suite") ?: DEFAULT_SUITE;

	if (*suite && *suite != '-' && !suite[strspn(suite, "abcdefghijklmnopqrstuvwxyz-")])
		return STATUS_OK;
	return fail(STATUS_BAD_INPUT, "--suite takes a suite of Debian, such as trixie, not '%s'",
		    suite);
}

/* The script takes our place, so that a signal reaches it. */
static int prepare(const struct call *call)
{
	char *script = installed_file("guest-prepare"), *cache = guest_cache();
	char *kernel = xasprintf("linux-%s", option(call, "suite") ?: DEFAULT_SUITE);
	char *qemu = machine_qemu();

	if (qemu)
		printf("Guests will run in %s\n", qemu);
	fflush(NULL);
	if (script)
		execl(script, script, cache, "tools", "firmware", qemu ? kernel : "qemu",
		      qemu ? NULL : kernel, NULL);
	free(qemu);
	free(kernel);
	free(cache);
	free(script);
	return fail(STATUS_REFUSED, "cannot run guest-prepare; reinstall softhfi");
}

REGISTER(commands, struct command, guest_prepare) = {
	.name = "guest prepare",
	.summary = "Unpack QEMU and a kernel for guests, once",
	.help = "They come from the Debian mirror that apt uses, need no root, and go into "
		"SOFTHFI_GUEST_CACHE or ~/.cache/softhfi. A QEMU of 10.1 or later on PATH serves "
		"instead of Debian's. Guests boot the kernel that was prepared last, unless "
		"kernel= names another suite or a folder.",
	.example = "softhfi guest prepare\n"
		   "softhfi guest prepare --suite trixie",
	.options = OPTIONS({ "suite", 0, "SUITE",
			     "The suite of Debian whose kernel to take (default: " DEFAULT_SUITE
			     ")." }),
	.runs_program = true,
	.check = check_suite,
	.run = prepare,
};

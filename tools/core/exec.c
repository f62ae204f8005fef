// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/core/exec.h"

#include "emu/common/directory.h"
#include "emu/common/row.h"
#include "emu/common/text.h"
#include "tools/cluster/join.h"
#include "tools/core/client.h"
#include "tools/guest/guest.h"

#define PRELOAD_SEPARATORS ": "

/* Open MPI comes before Slurm, whose rank is that of mpirun itself inside a batch job. */
static const struct launcher {
	const char *rank;
	const char *rank_count;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE" },
	{ "PMI_RANK", "PMI_SIZE" },
	{ "SLURM_PROCID", "SLURM_NTASKS" },
	{ "PMIX_RANK", "PMIX_SIZE" },
};

static int read_rank(struct placement *placement)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		const char *text = getenv(launchers[i].rank);
		uint64_t rank, count = 0;

		if (!text)
			continue;
		if (!number_from_text(text, INT32_MAX, &rank))
			return fail(STATUS_BAD_INPUT, "%s is '%s', which is not a rank",
				    launchers[i].rank, text);
		number_from_text(getenv(launchers[i].rank_count) ?: "", INT32_MAX, &count);
		placement->rank = rank;
		placement->rank_count = count;
		return STATUS_OK;
	}
	return fail(STATUS_BAD_INPUT, "--by-rank found no rank in the environment; run it under "
				      "mpirun or srun, as in 'mpirun -np 2 softhfi exec --by-rank "
				      "-- PROGRAM'");
}

/* Blocks of `block` ranks go to the hosts in turn, starting over after the last. */
static void place_on_host(struct placement *placement, uint64_t block, uint64_t host_count)
{
	uint64_t round = block * host_count;
	uint64_t count = MAX(placement->rank_count, placement->rank + 1);
	uint64_t before = placement->rank / block % host_count * block;
	uint64_t in_last_round = count % round > before ? count % round - before : 0;

	placement->local_rank = placement->rank / round * block + placement->rank % block;
	placement->local_count = placement->rank_count ?
					 count / round * block + MIN(in_last_round, block) :
					 MAX(block, placement->local_rank + 1);
}

static bool is_shim(const char *library)
{
	const char *name = strrchr(library, '/');

	name = name ? name + 1 : library;
	return !strcmp(name, SHIM_LIBRARY) || !strcmp(name, FABRIC_PRELOAD_LINK);
}

static void append_variable(const char *name, const char *text)
{
	const char *old = getenv(name);
	char *value = old && *old ? xasprintf("%s:%s", old, text) : xstrdup(text);

	setenv(name, value, true);
	free(value);
}

static bool is_shim_or_fakeroot(const char *library)
{
	return is_shim(library) ||
	       !strncmp(basename(library), "libfakeroot", strlen("libfakeroot"));
}

static void unload(bool (*is_unwanted)(const char *library))
{
	char *list = xstrdup(getenv("LD_PRELOAD") ?: "");
	char *rest = list;
	const char *library;

	unsetenv("LD_PRELOAD");
	while ((library = strsep(&rest, PRELOAD_SEPARATORS)))
		if (*library && !is_unwanted(library))
			append_variable("LD_PRELOAD", library);
	free(list);
}

void leave_host(void)
{
	/* A daemon outlives fakeroot's server, and must know its true user. */
	unload(is_shim_or_fakeroot);
	unsetenv("SOFTHFI_HOST");
	unsetenv("SOFTHFI_HOSTNAME");
}

/* LD_PRELOAD cannot quote its separators, so a path that has one goes by a link. */
static int load_shim(const char *dir)
{
	char *shim = installed_file(SHIM_LIBRARY);

	if (!shim)
		return fail(STATUS_REFUSED, "cannot find " SHIM_LIBRARY "; reinstall softhfi");

	char *link = xasprintf("%s/" FABRIC_PRELOAD_LINK, dir);
	bool needs_link = strpbrk(shim, PRELOAD_SEPARATORS);
	int status = STATUS_OK;

	if (needs_link &&
	    (strpbrk(link, PRELOAD_SEPARATORS) || (symlink(shim, link) && errno != EEXIST)))
		status = fail(STATUS_REFUSED,
			      "cannot preload %s, whose path has a space or colon; "
			      "set SOFTHFI_DIR to a path without",
			      shim);
	unload(is_shim);
	append_variable("LD_PRELOAD", needs_link ? link : shim);
	/* AddressSanitizer otherwise insists on being the first library. */
	if (!strstr(getenv("ASAN_OPTIONS") ?: "", "verify_asan_link_order"))
		append_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
	/* libuv would open and close files through io_uring, out of the shim's sight. */
	setenv("UV_USE_IO_URING", "0", false);
	free(link);
	free(shim);
	return status;
}

static int set_environment(const struct call *call, const struct placement *placement)
{
	char *named = fabric_dir_path();
	char *dir =
		realpath(named, NULL) ?: xstrdup(named); /* the shim compares it with getcwd() */
	char *number = xasprintf("%u", placement->host);
	int status = load_shim(dir);

	setenv("SOFTHFI_DIR", dir, true);
	setenv("SOFTHFI_HOST", number, true);
	if (option(call, "hostname") || getenv("SOFTHFI_HOSTNAME"))
		setenv("SOFTHFI_HOSTNAME", placement->host_name, true);
	FOR_EACH_REGISTERED(exec_hooks, struct exec_hook, hook)
		hook->prepare(call, placement);
	free(number);
	free(dir);
	free(named);
	return status;
}

/* A guest cannot be entered. For one, this changes nothing, and gives its name and folder. */
static int enter_unless_guest(const struct call *call, char **guest_name, char **folder)
{
	struct placement placement = { .by_rank = option(call, "by-rank") };
	struct json_object *request, *host;
	uint64_t block = 1;
	int status = placement.by_rank ? read_rank(&placement) : STATUS_OK;

	if (status)
		return status;
	option_number(call, "ranks-per-host", INT32_MAX, &block);
	request = request_new("host", "name", option(call, "node"), NULL);
	row_number(request, "turn", placement.rank / block);
	row_bool(request, "live", option(call, "mount"));
	status = request_send(request, &host);
	if (status)
		return status;
	placement.host = member_number(host, "number");
	placement.host_name = member_text(host, "name");
	if (placement.by_rank)
		place_on_host(&placement, block, member_number(host, "host_count"));
	*folder = guest_folder(placement.host);
	if (*folder)
		*guest_name = xstrdup(placement.host_name);
	else
		status = join_host(&placement) ?: set_environment(call, &placement);
	if (!status && !*folder && option(call, "mount"))
		status = mount_view(member_text(host, "tree"));
	json_object_put(host);
	return status;
}

int enter_host(const struct call *call)
{
	char *guest = NULL, *folder = NULL;
	int status = enter_unless_guest(call, &guest, &folder);

	if (guest)
		status = fail(STATUS_REFUSED,
			      "%s is a guest, where only 'softhfi exec' runs programs; "
			      "choose another host with -n",
			      guest);
	free(folder);
	free(guest);
	return status;
}

static void add_to_path(const char *folder)
{
	if (!getenv("PATH"))
		setenv("PATH", "/usr/bin:/bin", true);

	char *folders = xasprintf(":%s:", getenv("PATH"));
	char *entry = xasprintf(":%s:", folder);

	if (!strstr(folders, entry) && !strchr(folder, ':'))
		append_variable("PATH", folder);
	free(entry);
	free(folders);
}

/* Debian puts most fabric tools outside a user's PATH, and softhfi may not be installed at all. */
static void extend_path(void)
{
	char *own_folder = installed_file(".");

	add_to_path("/usr/sbin");
	if (own_folder)
		add_to_path(own_folder);
	free(own_folder);
}

int exec_as_host(const struct call *call)
{
	char *guest = NULL, *folder = NULL;
	int status = enter_unless_guest(call, &guest, &folder);

	if (status)
		return status;
	extend_path();
	if (guest) {
		status = guest_exec(guest, folder, call->args);
		free(folder);
		free(guest);
		return status;
	}
	if (!option(call, "mount"))
		warn_if_unreachable(call->args[0]);
	fflush(NULL);
	execvp(call->args[0], call->args);
	/* The statuses that shells and env(1) give. */
	status = errno == ENOENT ? 127 : 126;
	fail(STATUS_BAD_INPUT, "cannot run %s: %s", call->args[0], strerror(errno));
	return status;
}

static int check_exec(const struct call *call)
{
	uint64_t block = 1;

	if (option(call, "by-rank") && option(call, "node"))
		return fail(STATUS_BAD_INPUT, "-n and --by-rank both choose the host; give one");
	if (option(call, "ranks-per-host") && !option(call, "by-rank"))
		return fail(STATUS_BAD_INPUT, "--ranks-per-host needs --by-rank");
	if (!option_number(call, "ranks-per-host", INT32_MAX, &block))
		return STATUS_BAD_INPUT;
	return block ? STATUS_OK : fail(STATUS_BAD_INPUT, "--ranks-per-host must be at least 1");
}

REGISTER(commands, struct command, exec) = {
	.name = "exec",
	.usage = "-- COMMAND...",
	.summary = "Run a program as one of the fabric's hosts",
	.help = "The program replaces softhfi. It and its children see the host's adapters in /sys "
		"and /dev, and no others. Its PATH also gets softhfi and /usr/sbin, where "
		"most fabric tools are. On a guest, it runs inside, as the guest's root.",
	.example = "softhfi exec -n host2 -- ibstat\n"
		   "mpirun -np 4 softhfi exec --by-rank -- ./a.out",
	.options =
		OPTIONS(NODE_OPTION,
			{ "by-rank", 0, NULL,
			  "Choose the host by the MPI or Slurm rank: rank 0 runs on the first, and "
			  "ranks start over after the last." },
			{ "ranks-per-host", 0, "N",
			  "With --by-rank, put N consecutive ranks on each host." },
			HOSTNAME_OPTION, MOUNT_OPTION),
	.min_args = 1,
	.max_args = ANY_NUMBER,
	.runs_program = true,
	.check = check_exec,
	.run = exec_as_host,
};

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi mpirun: the installed launcher, which logs in to the hosts as it would on a cluster. */
#include <sys/mman.h>

#include "tools/cluster/join.h"
#include "tools/core/client.h"
#include "tools/core/exec.h"
#include "tools/guest/guest.h"
#include "tools/mpi/job.h"
#include "tools/mpi/settings.h"

#define LOGIN "ssh -o SendEnv=*"

/* The launcher of Open MPI 5 reads the names that start with PRTE. */
static const struct setting open_mpi_settings[] = {
	{ "SHELL", "/bin/sh" },
	{ "OMPI_MCA_plm_rsh_agent", "softhfi " LOGIN },
	{ "PRTE_MCA_plm_ssh_agent", "softhfi " LOGIN },
	{ "OMPI_MCA_plm_rsh_no_tree_spawn", "1" },
	{ "PRTE_MCA_plm_ssh_no_tree_spawn", "1" },
	{ "OMPI_MCA_orte_keep_fqdn_hostnames", "1" },
	{ "PRTE_MCA_prte_keep_fqdn_hostnames", "1" },
	{ "OMPI_MCA_rmaps_base_oversubscribe", "1" },
	{ "PRTE_MCA_rmaps_default_mapping_policy", "slot:oversubscribe" },
	/* A batch job around us has machines to offer, and not these hosts. */
	{ "OMPI_MCA_plm", "rsh" },
	{ "PRTE_MCA_plm", "ssh" },
	{ "OMPI_MCA_ras", "^slurm,tm,lsf,gridengine" },
	{ "PRTE_MCA_ras", "^slurm,pbs,lsf,gridengine" },
	/* Open MPI 5 will not use lo, and takes ib0 or an interface of the machine. */
	{ "OMPI_MCA_oob_tcp_if_include", "lo", ON_ONE_NETWORK },
	{ "OMPI_MCA_if_base_do_not_resolve", "1", ON_ONE_NETWORK },
	{ "PRTE_MCA_prte_do_not_resolve", "1", ON_ONE_NETWORK },
	{ 0 },
};

static const struct setting mpich_settings[] = {
	{ "HYDRA_LAUNCHER", "rsh" },
	/* Hydra would wait for ever for a host where its login failed. */
	{ "HYDRA_LAUNCHER_EXTRA_ARGS", LOGIN " -o EndParentOnFailure=yes" },
	/* The login carries the environment. Hydra would overwrite the name of the host in it. */
	{ "HYDRA_ENV", "none" },
	{ "HYDRA_RMK", "user" },
	{ "HYDRA_IFACE", "lo", ON_ONE_NETWORK },
	{ 0 },
};

#define OPEN_MPI_FILES "OMPI_MCA_orte_default_hostfile", "PRTE_MCA_prte_default_hostfile"

static const struct launcher {
	const char *sign; /* in what --version prints */
	const struct setting *settings[2]; /* the second is optional */
	const char *agent_variable; /* optional: for the path of softhfi */
	const char *file_variables[2]; /* for the path of a file of hosts */
	const char *before_slots; /* in a line of that file */
} launchers[] = {
	/* The last that matches counts. */
	{ "open-mpi.org", { open_mpi_settings }, NULL, { OPEN_MPI_FILES }, " slots=" },
	{ "(Open MPI) 5.",
	  { open_mpi_settings, open_mpi_5_settings },
	  NULL,
	  { OPEN_MPI_FILES },
	  " slots=" },
	{ "HYDRA",
	  { mpich_settings, mpich_rank_settings },
	  "HYDRA_LAUNCHER_EXEC",
	  { "HYDRA_HOST_FILE" },
	  ":" },
};

static const struct launcher *identify(const char *program)
{
	const struct launcher *found = NULL;
	char text[4096] = "";

	setenv("SOFTHFI_MPIRUN", program, true);

	/* NOLINTNEXTLINE(cert-env33-c): the shell gets the name as a value, and not as code */
	FILE *version = popen("\"$SOFTHFI_MPIRUN\" --version 2>&1", "re");

	if (!version)
		return NULL;
	text[fread(text, 1, sizeof(text) - 1, version)] = '\0';
	pclose(version);
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
		if (strstr(text, launchers[i].sign))
			found = &launchers[i];
	return found;
}

/* Adds the names of the first hosts to an array. A guest has neither MPI nor the user's files. */
static int find_hosts(struct json_object *names, uint64_t wanted)
{
	for (uint64_t turn = 0, count = 1; turn < count && json_object_array_length(names) < wanted;
	     turn++) {
		struct json_object *request = request_new("host", NULL), *host;

		json_object_object_add(request, "turn", json_object_new_uint64(turn));

		int status = request_send(request, &host);

		if (status)
			return status;

		char *guest = guest_folder(member_number(host, "number"));

		if (!guest)
			json_object_array_add(names,
					      json_object_new_string(member_text(host, "name")));
		count = member_number(host, "host_count");
		free(guest);
		json_object_put(host);
	}
	return json_object_array_length(names) ?
		       STATUS_OK :
		       fail(STATUS_REFUSED,
			    "every host is a guest, where mpirun cannot start ranks");
}

static char *name_at(struct json_object *names, size_t index)
{
	return (char *)json_object_get_string(json_object_array_get_idx(names, index));
}

/* Spreads the ranks evenly, in blocks. The launcher inherits the file, which goes when it ends. */
static int offer_hosts(const struct launcher *launcher, struct json_object *names, uint64_t ranks)
{
	size_t count = json_object_array_length(names);
	int fd = memfd_create("hosts", 0);

	if (fd < 0)
		return fail(STATUS_REFUSED, "cannot list the hosts: %m");
	ranks = ranks ?: count;
	for (size_t i = 0; i < count; i++)
		dprintf(fd, "%s%s%ju\n", name_at(names, i), launcher->before_slots,
			(uintmax_t)(ranks / count + (i < ranks % count)));

	char *path = xasprintf("/proc/%d/fd/%d", getpid(), fd);

	for (size_t i = 0; i < ARRAY_SIZE(launcher->file_variables); i++)
		if (launcher->file_variables[i])
			setenv(launcher->file_variables[i], path, false);
	free(path);
	return STATUS_OK;
}

/* A mistyped name is caught before any rank starts. Open MPI has "+n1" and "!^host0" too. */
static int check_hosts(const char *list)
{
	char *copy = xstrdup(list ?: ""), *rest = copy, *item;
	int status = STATUS_OK;

	while (!status && (item = strsep(&rest, ","))) {
		const char *name = strsep(&item, ":");

		if (*name && !strpbrk(name, "+!^[]@") && strcmp(name, "localhost") != 0)
			status = request_send(request_new("login", "name", name, NULL), NULL);
	}
	free(copy);
	return status;
}

/* Runs a command of ours whose last arguments are the call's. */
static int run_with(const struct call *call, char *const *first, int count)
{
	char **words = xcalloc(count + call->count + 1, sizeof(*words));

	memcpy(words, first, count * sizeof(*words));
	memcpy(words + count, call->args, call->count * sizeof(*words));

	int status = command_run(count + call->count, words);

	free(words);
	return status;
}

static void configure(const struct launcher *launcher, const char *self)
{
	bool cluster = fabric_is_cluster();

	for (size_t i = 0; i < ARRAY_SIZE(launcher->settings) && launcher->settings[i]; i++)
		for (const struct setting *setting = launcher->settings[i]; setting->name;
		     setting++)
			if (setting->when == ALWAYS || !cluster)
				setenv(setting->name, setting->value, false);
	if (launcher->agent_variable)
		setenv(launcher->agent_variable, self, false);
}

/*
 * The launcher itself runs on the first host, since it looks for an adapter. It visits every host
 * that it is offered, so it gets no more than there are ranks.
 */
static int launch(const struct call *call, const struct launcher *launcher, char *program,
		  const char *self)
{
	struct job job = job_read(call->args);
	struct json_object *names = json_object_new_array();
	int status = find_hosts(names, job.names_hosts ? 1 : job.ranks ?: UINT64_MAX);

	if (!status)
		status = job.names_hosts ? check_hosts(job.host_list) :
					   offer_hosts(launcher, names, job.ranks);
	if (!status) {
		char *words[] = { "exec", "--hostname", "-n", name_at(names, 0), "--", program };

		configure(launcher, self);
		status = run_with(call, words, ARRAY_SIZE(words));
	}
	json_object_put(names);
	return status;
}

static bool no_fabric_runs(void)
{
	char *dir = fabric_dir_path();
	int fd = control_connect(dir);
	bool none = fd < 0 && (errno == ENOENT || errno == ECONNREFUSED);

	if (fd >= 0)
		close(fd);
	free(dir);
	return none;
}

static int mpirun(const struct call *call)
{
	const char *name = getenv("SOFTHFI_MPIRUN") ?: "mpirun";
	char *program = find_program(name), *self = installed_file("softhfi");
	char *privately[] = { "run", "--", self, "mpirun" };
	const struct launcher *launcher;
	int status;

	if (!program)
		status = fail(STATUS_BAD_INPUT,
			      "%s is not installed; on Debian: apt install openmpi-bin", name);
	else if (!self)
		status = fail(STATUS_REFUSED, "cannot find softhfi itself; reinstall it");
	else if (no_fabric_runs())
		status = run_with(call, privately, ARRAY_SIZE(privately));
	else if ((launcher = identify(program)))
		status = launch(call, launcher, program, self);
	else
		status = fail(STATUS_BAD_INPUT,
			      "'%s --version' names neither Open MPI nor MPICH; run it yourself, "
			      "with 'softhfi exec --by-rank' before the program",
			      program);
	free(program);
	free(self);
	return status;
}

REGISTER(commands, struct command, mpirun) = {
	.name = "mpirun",
	.usage = "[-np N] [MPIRUN-ARGUMENT]... PROGRAM",
	.summary = "Run an MPI job, with each host as a node",
	.help = "Runs the mpirun on your PATH, or the one that SOFTHFI_MPIRUN names, which must be "
		"Open MPI's or MPICH's. It gets all the arguments. Unless they name hosts, the "
		"ranks are spread evenly over the fabric's; without -np, one on each. If no fabric "
		"is running, the job gets a private one, as with 'softhfi run'.",
	.example = "softhfi mpirun -np 4 ./a.out\n"
		   "softhfi mpirun -H host0,host3 ./a.out",
	.min_args = 1,
	.max_args = ANY_NUMBER,
	.runs_program = true,
	.foreign_options = true,
	.run = mpirun,
};

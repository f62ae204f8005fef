// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi doctor: what this machine offers, and what each missing thing costs. */
#include <glob.h>
#include <linux/io_uring.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "emu/common/directory.h"
#include "emu/common/row.h"
#include "tools/cluster/join.h"
#include "tools/core/client.h"
#include "tools/core/exec.h"

/* Each probe gives NULL if all is well, or else what is wrong, to free. */
static char *refusal(bool works)
{
	return works ? NULL : xstrdup(strerror(errno));
}

static char *probe_part(const char *name)
{
	char *path = installed_file(name);
	bool found = path;

	free(path);
	return found ? NULL : xstrdup("not found");
}

static char *probe_directory(const char *unused)
{
	char *dir = fabric_dir_path();
	char *error = NULL;

	if (!access(dir, F_OK)) {
		fabric_dir_check(dir, &error);
	} else {
		strrchr(dir, '/')[1] = '\0';
		if (access(dir, W_OK | X_OK))
			error = xasprintf("%s: %s", dir, strerror(errno));
	}
	free(dir);
	return error;
}

static char *probe_uring(const char *unused)
{
	int fd = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){ 0 });

	return refusal(fd >= 0 && !close(fd));
}

static char *refusal_in_child(bool (*works)(void))
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(works() ? 0 : errno);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return refusal(false);
	errno = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
	return refusal(!errno);
}

static bool reads_parent(void)
{
	char byte = 0;
	struct iovec same = { &byte, 1 };

	return process_vm_readv(getppid(), &same, 1, &same, 1, 0) == 1;
}

/* As with a client and the daemon, the reader is no ancestor, but is within the named ptracer. */
static char *probe_process_vm(const char *unused)
{
	prctl(PR_SET_PTRACER, (long)getpid(), 0L, 0L, 0L);
	return refusal_in_child(reads_parent);
}

static bool unshares_mounts(void)
{
	return !unshare(CLONE_NEWNS) || !unshare(CLONE_NEWUSER | CLONE_NEWNS);
}

static char *probe_namespaces(const char *unused)
{
	return refusal_in_child(unshares_mounts);
}

static char *probe_writable(const char *path)
{
	return refusal(!access(path, W_OK));
}

/* Debian keeps many of these tools where only root's PATH looks. */
static char *probe_program(const char *name)
{
	char *in_sbin = xasprintf("/usr/sbin/%s", name);
	char *path = find_program(name) ?: find_program(in_sbin);
	bool found = path;

	free(path);
	free(in_sbin);
	return found ? NULL : xstrdup("not installed");
}

static char *probe_file(const char *pattern)
{
	glob_t found;

	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return xstrdup("not installed");
	globfree(&found);
	return NULL;
}

#define LIBRARY(name) "/usr/{lib/*,lib64,lib,local/lib}/" name

static const struct need {
	const char *name;
	char *(*probe)(const char *subject);
	const char *subject;
	const char *cost;
	bool essential;
} needs[] = {
	{ "softhfid", probe_part, "softhfid", "no fabric can start; reinstall softhfi", true },
	{ "preload library", probe_part, SHIM_LIBRARY,
	  "no program sees a fabric; reinstall softhfi", true },
	{ "fabric directory", probe_directory, NULL, "no fabric can start; set SOFTHFI_DIR", true },
	{ "io_uring", probe_uring, NULL, "nothing is lost: the daemon uses epoll" },
	{ "process_vm_readv", probe_process_vm, NULL,
	  "large transfers are slower, through /proc/PID/mem" },
	{ "user namespaces", probe_namespaces, NULL, "no 'exec --mount'" },
	{ "cluster hosts", probe_cluster, NULL, "no '--cluster'" },
	{ "/dev/shm", probe_writable, "/dev/shm", "PSM2 cannot start" },
	{ "infiniband-diags", probe_program, "ibnetdiscover",
	  "no ibnetdiscover, smpquery or perfquery" },
	{ "ibverbs-providers", probe_file, "/etc/libibverbs.d/hfi1verbs.driver",
	  "no verbs, and Intel's tools and opafm cannot start" },
	{ "opa-fm", probe_program, "/usr/lib/opa-fm/runtime/sm", "no '--sm opafm'" },
	{ "opensm", probe_program, "opensm", "no '--sm opensm'" },
	{ "opa-basic-tools", probe_program, "opainfo", "no opainfo, opasmaquery or opasaquery" },
	{ "opa-fastfabric", probe_program, "opareport", "no opareport or opatop" },
	{ "libpsm2-2", probe_file, LIBRARY("libpsm2.so.2"), "no MPI over PSM2" },
	{ "openmpi-bin", probe_program, "mpirun", "no mpirun" },
	{ "perftest", probe_program, "ib_write_bw", "no verbs benchmarks" },
	{ "trace-cmd", probe_program, "trace-cmd", "saved traces need another reader" },
	{ "tshark", probe_program, "tshark", "captures need another reader" },
	{ "graphviz", probe_program, "dot", "'topo draw' writes DOT but not SVG" },
};

static int doctor(const struct call *call)
{
	struct json_object *rows = json_object_new_array();
	int status = STATUS_OK;

	for (const struct need *need = needs; need < needs + ARRAY_SIZE(needs); need++) {
		struct json_object *row = row_new(rows);
		char *trouble = need->probe(need->subject);

		row_text(row, "need", "%s", need->name);
		row_text(row, "state", "%s", trouble ?: "ok");
		if (trouble)
			row_text(row, "cost", "%s", need->cost);
		if (trouble && need->essential)
			status = STATUS_REFUSED;
		free(trouble);
	}
	print_rows(call, rows);
	return status;
}

REGISTER(commands, struct command, doctor) = {
	.name = "doctor",
	.summary = "Check for optional programs and kernel features",
	.help = "For each that is missing, it says what that costs. Programs go by the names of their "
		"Debian packages. The status is 2 only if no fabric could run at all.",
	.example = "softhfi doctor",
	.options = OPTIONS(JSON_OPTION),
	.run = doctor,
};

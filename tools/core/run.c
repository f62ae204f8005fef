// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi run: a program on a fabric of its own. */
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "emu/common/directory.h"
#include "tools/core/exec.h"
#include "tools/core/lifecycle.h"

struct run {
	const struct call *call;
	sigset_t held;
	sigset_t mask_before;
	pid_t daemon;
	int terminal_signal; /* one that the user typed, which the program got by itself */
};

static pid_t start_program(const struct run *run)
{
	pid_t pid = fork_dependant(SIGKILL);

	if (pid)
		return pid;
	sigprocmask(SIG_SETMASK, &run->mask_before, NULL);
	_exit(exec_as_host(run->call));
}

/* Signals each child but `spared`, reaps those that have ended, and counts them all. */
static int signal_children(int number, pid_t spared)
{
	FILE *list = fopen("/proc/thread-self/children", "re");
	int count = 0;
	pid_t pid;

	while (list && fscanf(list, "%d", &pid) == 1) {
		if (pid == spared)
			continue;
		count++;
		if (waitpid(pid, NULL, WNOHANG) == 0)
			kill(pid, number);
	}
	if (list)
		fclose(list);
	return count;
}

/* As a subreaper, this process inherits whatever the program left running. */
static void end_strays(const struct run *run)
{
	time_t deadline = time(NULL) + GRACE_SECONDS;

	while (signal_children(time(NULL) < deadline ? SIGTERM : SIGKILL, run->daemon))
		usleep(20000);
}

/* Reaps the orphans that have ended, but not the daemon, whose status fabric_stop() wants. */
static bool has_ended(const struct run *run, pid_t program, int *status)
{
	siginfo_t info = { 0 };

	while (!waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) && info.si_pid &&
	       info.si_pid != program && info.si_pid != run->daemon)
		waitpid(info.si_pid, NULL, 0);
	return waitpid(program, status, WNOHANG) == program;
}

static int await_program(struct run *run, pid_t program)
{
	sigset_t wanted = run->held;
	siginfo_t info;
	int status;

	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SIGALRM);
	sigprocmask(SIG_BLOCK, &wanted, NULL);
	while (!has_ended(run, program, &status)) {
		int number = sigwaitinfo(&wanted, &info);

		if (number == SIGALRM) {
			kill(program, SIGKILL);
		} else if (number > 0 && number != SIGCHLD) {
			if (info.si_code == SI_KERNEL && number != SIGHUP) {
				run->terminal_signal = number;
				continue;
			}
			kill(program, number);
			alarm(GRACE_SECONDS);
		}
	}
	alarm(0);
	return shell_status(status);
}

static int run_program(struct run *run)
{
	int status = STATUS_OK;

	FOR_EACH_REGISTERED(run_hooks, struct run_hook, hook)
		if (!status && hook->started)
			status = hook->started(run->call);
	if (status)
		return status;

	pid_t program = start_program(run);

	if (program < 0)
		return fail(STATUS_REFUSED, "cannot start the program: %s", strerror(errno));
	status = await_program(run, program);
	end_strays(run);
	FOR_EACH_REGISTERED(run_hooks, struct run_hook, hook) {
		int hook_status = hook->finished ? hook->finished(run->call) : STATUS_OK;

		status = status ?: hook_status;
	}
	return status;
}

static int run_on_fabric(struct run *run)
{
	int status = fabric_start(run->call, true, &run->daemon);

	if (status)
		return status;
	status = run_program(run);
	if (!fabric_stop(run->daemon)) {
		fail(STATUS_REFUSED, "the daemon failed while the program ran");
		print_log_from(FABRIC_LOG, 0, ".");
		status = status ?: STATUS_REFUSED;
	}
	return status;
}

static int run_privately(const struct call *call)
{
	struct run run = { .call = call };
	char *usual = fabric_dir_default();
	char *dir = xasprintf("%s-run-XXXXXX", usual);
	int status;

	hold_signals(&run.held, &run.mask_before);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (mkdtemp(dir)) {
		setenv("SOFTHFI_DIR", dir, true);
		status = run_on_fabric(&run);
		run.daemon = 0;
		end_strays(&run);
		fabric_dir_clean(dir);
		remove_tree(dir);
	} else {
		status = fail(STATUS_REFUSED, "cannot make %s: %s; set TMPDIR to another place",
			      dir, strerror(errno));
	}
	free(dir);
	free(usual);

	/* A shell leaves a loop at Ctrl-C only if the command died of it. */
	if (run.terminal_signal == SIGINT && status == 128 + SIGINT) {
		raise(SIGINT);
		sigprocmask(SIG_SETMASK, &run.mask_before, NULL);
	}
	return status;
}

static int check_run(const struct call *call)
{
	int status = check_start_options(call);

	FOR_EACH_REGISTERED(run_hooks, struct run_hook, hook)
		if (!status && hook->check)
			status = hook->check(call);
	return status;
}

REGISTER(commands, struct command, run) = {
	.name = "run",
	.usage = "-- COMMAND...",
	.summary = "Run a program on a private fabric that ends with it",
	.help = "This is up, exec and down in one. SOFTHFI_DIR is exported, so softhfi commands "
		"inside the program act on this fabric. The status is the program's. Nothing is "
		"added to its standard output, and nothing is left behind: processes that it "
		"leaves running are ended too. A signal sent to softhfi is passed on, and the "
		"program then has three seconds to end.",
	.example = "softhfi run -- ibnetdiscover\n"
		   "softhfi run --sm opafm -n host3 -- opainfo",
	.options = OPTIONS(NODE_OPTION, HOSTNAME_OPTION, MOUNT_OPTION),
	.min_args = 1,
	.max_args = ANY_NUMBER,
	.starts_fabric = true,
	.runs_program = true,
	.check = check_run,
	.run = run_privately,
};

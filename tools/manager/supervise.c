// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Stays beside a manager that the daemon did not start, to end it and to explain its failure. */
#include <poll.h>
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "emu/common/directory.h"
#include "tools/core/lifecycle.h"
#include "tools/manager/manager.h"

struct watched {
	pid_t pid;
	bool told_to_end;
	int wait_status;
};

int manager_explain(const struct manager *manager, const struct manager_logs *logs, bool failed)
{
	int complaints = print_log_from(logs->name, logs->start, manager->trouble) +
			 print_log_from(FABRIC_SYSLOG, logs->syslog_start, manager->trouble);

	/* Its last words may be anywhere, so plain lines serve when no complaint is found. */
	if (failed && !complaints) {
		print_log_from(logs->name, logs->start, "^[^#]");
		print_log_from(FABRIC_SYSLOG, logs->syslog_start, ".");
	}
	return complaints;
}

/* SIGHUP and the user's signals tell a manager to sweep, or to read its configuration again. */
static void pass_on(struct watched *child, int number)
{
	if (number == SIGINT || number == SIGQUIT || number == SIGTERM) {
		child->told_to_end = true;
		alarm(GRACE_SECONDS);
	}
	if (number != SIGCHLD)
		kill(child->pid, number == SIGALRM ? SIGKILL : number);
}

/* Returns false if the fabric ended first. */
static bool await_end(struct watched *child, int signals, int fabric)
{
	struct pollfd waits[] = { { signals, POLLIN }, { fabric, POLLIN } };
	struct signalfd_siginfo info;

	while (waitpid(child->pid, &child->wait_status, WNOHANG) != child->pid) {
		poll(waits, ARRAY_SIZE(waits), -1);
		if (waits[1].revents) {
			kill(child->pid, SIGKILL);
			waitpid(child->pid, NULL, 0);
			return false;
		}
		if (read(signals, &info, sizeof(info)) > 0)
			pass_on(child, info.ssi_signo);
	}
	return poll(&waits[1], 1, 0) == 0;
}

/* Both managers exit with status 0 after some fatal errors, so the log decides. */
static int judge(const struct manager *manager, const struct manager_logs *logs, int status)
{
	if (!manager_explain(manager, logs, status) && !status)
		return STATUS_OK;
	if (WIFSIGNALED(status))
		return fail(STATUS_REFUSED, "%s died (%s)", manager->name,
			    strsignal(WTERMSIG(status)));
	return fail(STATUS_REFUSED, "%s failed, and exited with status %d", manager->name,
		    WEXITSTATUS(status));
}

int manager_supervise(const struct manager *manager, char **words, const struct manager_logs *logs,
		      int fabric)
{
	static const int also_held[] = { SIGCHLD, SIGALRM, SIGUSR1, SIGUSR2 };
	sigset_t held, before;

	/* It stays open until this process has ended, which is what `down` waits for. */
	flock(fabric_hosts_open(), LOCK_SH | LOCK_NB);
	signal(SIGCHLD, SIG_DFL);
	hold_signals(&held, &before);
	for (size_t i = 0; i < ARRAY_SIZE(also_held); i++)
		sigaddset(&held, also_held[i]);
	sigprocmask(SIG_BLOCK, &held, NULL);

	int signals = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
	struct watched child = { signals < 0 ? -1 : fork_dependant(SIGKILL) };

	if (child.pid < 0)
		return fail(STATUS_REFUSED, "cannot start %s: %s", manager->name, strerror(errno));
	if (!child.pid) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		_exit(manager_exec(words));
	}
	if (!await_end(&child, signals, fabric))
		return STATUS_OK;
	return child.told_to_end ? shell_status(child.wait_status) :
				   judge(manager, logs, child.wait_status);
}

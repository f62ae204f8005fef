// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/core/lifecycle.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "emu/control/directory.h"
#include "emu/daemon/options.h"
#include "tools/core/client.h"
#include "tools/core/exec.h"

#define READY_FD 3
#define STOP_PATIENCE_MS 20000

void hold_signals(sigset_t *held, sigset_t *before)
{
	sigemptyset(held);
	sigaddset(held, SIGHUP);
	sigaddset(held, SIGINT);
	sigaddset(held, SIGQUIT);
	sigaddset(held, SIGTERM);
	sigprocmask(SIG_BLOCK, held, before);
}

int wait_or_signal(int fd, int ms)
{
	struct signalfd_siginfo info = { 0 };
	sigset_t held;

	hold_signals(&held, NULL);

	struct pollfd waits[] = { { signalfd(-1, &held, SFD_CLOEXEC), POLLIN }, { fd, POLLIN } };
	bool signalled = poll(waits, ARRAY_SIZE(waits), ms) > 0 && waits[0].revents &&
			 read(waits[0].fd, &info, sizeof(info)) > 0;

	close(waits[0].fd);
	return signalled ? info.ssi_signo : 0;
}

/* Stores the daemon's options as "--name=value" words to free, and returns where they end. */
static char **daemon_options(const struct call *call, char **next)
{
	FOR_EACH_UP_OPTION(spec)
	{
		const char *text;

		for (int n = 0; spec->help && (text = option_nth(call, spec->name, n)); n++)
			*next++ = options_word(&(struct option_value){ spec, text });
	}
	return next;
}

static int check_daemon_options(const struct call *call)
{
	char **words = xcalloc(call->option_count + 1, sizeof(*words));
	char **end = daemon_options(call, words);
	struct options options = { 0 };
	char *error = NULL;

	for (char **word = words; word < end && !error; word++)
		options_take(&options, word, &error);
	options_free(&options);
	while (end > words)
		free(*--end);
	free(words);
	return error ? fail_with(STATUS_BAD_INPUT, error) : STATUS_OK;
}

int check_start_options(const struct call *call)
{
	int status = check_daemon_options(call);

	FOR_EACH_REGISTERED(start_hooks, struct start_hook, hook)
		if (!status && hook->check)
			status = hook->check(call);
	return status;
}

static char **daemon_arguments(const struct call *call, char *program, bool temporary)
{
	char **arguments = xcalloc(call->option_count + 4, sizeof(*arguments));
	char **next = arguments;

	*next++ = program;
	*next++ = xasprintf("--ready-fd=%d", READY_FD);
	if (temporary)
		*next++ = xasprintf("--owner=%d", getppid());
	daemon_options(call, next);
	return arguments;
}

/* The daemon keeps only standard error, and that only until it is ready. */
static void detach(int ready_fd)
{
	int null = open("/dev/null", O_RDWR);
	sigset_t none;

	setsid();
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(ready_fd, READY_FD);
	closefrom(READY_FD + 1);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static pid_t spawn_daemon(const struct call *call, char *program, bool temporary, int ready_fd)
{
	pid_t parent = getpid();
	pid_t pid = fork();

	if (pid)
		return pid;
	if (temporary && (prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != parent))
		_exit(STATUS_REFUSED);
	detach(ready_fd);
	leave_host();
	execv(program, daemon_arguments(call, program, temporary));
	_exit(fail(STATUS_REFUSED, "cannot run %s: %s", program, strerror(errno)));
}

/* A daemon that fails has said why on standard error. */
static int await_ready(pid_t daemon, int ready_fd)
{
	int interruption = wait_or_signal(ready_fd, -1);
	int status;
	char byte;

	if (interruption) {
		fabric_stop(daemon);
		return 128 + interruption;
	}
	if (read(ready_fd, &byte, 1) == 1)
		return STATUS_OK;
	waitpid(daemon, &status, 0);
	if (WIFSIGNALED(status))
		return fail(STATUS_REFUSED, "the daemon died: %s", strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status) ?: STATUS_REFUSED;
}

static int start_daemon(const struct call *call, bool temporary, pid_t *daemon)
{
	int ready[2];
	int status;

	*daemon = -1;
	if (pipe(ready))
		return fail(STATUS_REFUSED, "cannot start the daemon: %s", strerror(errno));

	char *program = installed_file("softhfid");

	if (program)
		*daemon = spawn_daemon(call, program, temporary, ready[1]);
	close(ready[1]);
	if (!program)
		status = fail(STATUS_REFUSED, "softhfid is not beside this program; reinstall it");
	else if (*daemon < 0)
		status = fail(STATUS_REFUSED, "cannot start the daemon: %s", strerror(errno));
	else
		status = await_ready(*daemon, ready[0]);
	close(ready[0]);
	free(program);
	return status;
}

int fabric_start(const struct call *call, bool temporary, pid_t *daemon)
{
	signal(SIGCHLD, SIG_DFL);

	int status = start_daemon(call, temporary, daemon);

	if (status)
		return status;
	FOR_EACH_REGISTERED(start_hooks, struct start_hook, hook)
		if (!status && hook->await)
			status = hook->await(call);
	if (status)
		fabric_stop(*daemon);
	return status;
}

/* The lock is the one sign of a daemon's end that a process other than its parent can wait for. */
static bool await_unlocked(int lock, int ms)
{
	for (int waited = 0; flock(lock, LOCK_EX | LOCK_NB); waited++) {
		if (waited >= 4 * ms)
			return false;
		usleep(250);
	}
	return true;
}

static int stop_daemon(pid_t daemon)
{
	char *dir = fabric_dir_path();
	char *path = xasprintf("%s/" FABRIC_LOCK, dir);
	int lock = open(path, O_RDONLY | O_CLOEXEC);
	int status = STATUS_OK;

	kill(daemon, SIGTERM);
	kill(daemon, SIGCONT);
	if (lock >= 0 && !await_unlocked(lock, STOP_PATIENCE_MS)) {
		warning("the daemon did not stop when asked; killing it");
		kill(daemon, SIGKILL);
		if (await_unlocked(lock, STOP_PATIENCE_MS))
			fabric_dir_clean(dir);
		else
			status = fail(STATUS_REFUSED, "the daemon (pid %d) will not end", daemon);
	}
	if (lock >= 0)
		close(lock);
	free(path);
	free(dir);
	return status;
}

bool fabric_stop(pid_t daemon)
{
	int status = 0;

	return !stop_daemon(daemon) && waitpid(daemon, &status, 0) == daemon && status == 0;
}

static const char *plural(uint64_t count, const char *ending)
{
	return count == 1 ? "" : ending;
}

static int print_summary(void)
{
	struct json_object *fabric;
	int status = request_send(request_new("status", NULL), &fabric);

	if (status)
		return status;

	uintmax_t hosts = member_number(fabric, "hosts");
	uintmax_t switches = member_number(fabric, "switches");
	uintmax_t links = member_number(fabric, "links");
	uintmax_t planes = member_number(fabric, "planes");

	printf("%ju host%s, %ju switch%s, %ju link%s (%ju active); manager: %s\n", hosts,
	       plural(hosts, "s"), switches, plural(switches, "es"), links, plural(links, "s"),
	       (uintmax_t)member_number(fabric, "active_links"), member_text(fabric, "sm"));
	if (planes > 1)
		warning("the fabric falls into %ju planes that no cable joins", planes);
	json_object_put(fabric);
	return STATUS_OK;
}

static int up(const struct call *call)
{
	sigset_t held, before;
	pid_t daemon;

	hold_signals(&held, &before);

	int status = fabric_start(call, false, &daemon);

	sigprocmask(SIG_SETMASK, &before, NULL);
	return status ?: print_summary();
}

REGISTER(commands, struct command, up) = {
	.name = "up",
	.summary = "Start a fabric in the background",
	.help = "Returns once the fabric is usable: with a manager, when every port that it can "
		"reach is Active and its SA answers. The fabric lives in the directory that "
		"SOFTHFI_DIR names, so any number can run at once.",
	.example = "softhfi up\n"
		   "softhfi up -t fattree:96 --sm opafm",
	.starts_fabric = true,
	.check = check_start_options,
	.run = up,
};

/* The socket names the daemon even across pid namespaces, which the lock file cannot. */
static int down(const struct call *call)
{
	struct ucred peer = { 0 };
	socklen_t size = sizeof(peer);
	char *error;
	int fd = fabric_connect(&error);

	if (fd < 0)
		return fail_with(STATUS_REFUSED, error);
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	close(fd);
	if (peer.pid <= 0)
		return fail(STATUS_REFUSED, "the daemon runs outside this pid namespace");
	return stop_daemon(peer.pid);
}

REGISTER(commands, struct command, down) = {
	.name = "down",
	.summary = "Stop the fabric and its manager",
	.help = "Programs that still use it see their devices vanish. The logs stay in the fabric "
		"directory.",
	.example = "softhfi down",
	.run = down,
};

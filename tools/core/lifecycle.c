// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/core/lifecycle.h"

#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "emu/common/directory.h"
#include "tools/core/client.h"
#include "tools/core/exec.h"
#include "trace/base/monotonic.h"

#define STOP_PATIENCE (20 * NS_PER_S)

void hold_signals(sigset_t *held, sigset_t *before)
{
	struct sigaction hangup;

	sigemptyset(held);
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN) /* nohup */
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

pid_t fork_dependant(int signal)
{
	fflush(NULL);

	pid_t parent = getpid(), child = fork();

	if (!child && (prctl(PR_SET_PDEATHSIG, signal) || getppid() != parent))
		_exit(STATUS_REFUSED);
	return child;
}

int check_start_options(const struct call *call)
{
	int status = STATUS_OK;

	FOR_EACH_REGISTERED(start_hooks, struct start_hook, hook)
		if (!status && hook->check)
			status = hook->check(call);
	return status;
}

static char **daemon_arguments(const struct call *call, char *program, bool temporary, int ready_fd)
{
	char **arguments = xcalloc(call->options.count + 4, sizeof(*arguments));
	char **next = arguments;

	*next++ = program;
	*next++ = xasprintf("--ready-fd=%d", ready_fd);
	if (temporary)
		*next++ = xasprintf("--owner=%d", getppid());
	for (size_t i = 0; i < call->options.count; i++)
		if (is_up_option(call->options.values[i].spec))
			*next++ = options_word(&call->options.values[i]);
	return arguments;
}

/* The descriptor that a shell's <(...) names, or -1. */
static int descriptor_named(const char *path)
{
	const char *number = strstr(path, "/fd/");

	return number && (!strncmp(path, "/dev/", 5) || !strncmp(path, "/proc/self/", 11)) ?
		       atoi(number + strlen("/fd/")) :
		       -1;
}

/*
 * setsid() would do, but Linux schedules each session as a group of its own, and sched_yield() hands
 * the processor over much sooner within one.
 */
static void leave_terminal(void)
{
	int terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);

	setpgid(0, 0);
	if (terminal >= 0) {
		ioctl(terminal, TIOCNOTTY);
		close(terminal);
	}
}

/* The daemon must not hold our caller's pipes open. It lets go of the standard ones when ready. */
static void detach(const struct call *call, int ready_fd)
{
	fd_set kept;
	int last = ready_fd;
	sigset_t none;

	FD_ZERO(&kept);
	for (size_t i = 0; i < call->options.count; i++) {
		int fd = descriptor_named(call->options.values[i].text);

		if (fd >= 0 && fd < FD_SETSIZE) {
			FD_SET(fd, &kept);
			last = MAX(last, fd);
		}
	}
	for (int fd = STDERR_FILENO + 1; fd < last; fd++)
		if (fd != ready_fd && (fd >= FD_SETSIZE || !FD_ISSET(fd, &kept)))
			close(fd);
	closefrom(last + 1);
	leave_terminal();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static pid_t spawn_daemon(const struct call *call, char *program, bool temporary, int ready_fd)
{
	pid_t pid = temporary ? fork_dependant(SIGTERM) : fork();

	if (pid)
		return pid;
	detach(call, ready_fd);
	leave_host();
	execv(program, daemon_arguments(call, program, temporary, ready_fd));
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

/* A daemon to stop. Only its parent can wait for it; others go by its lock. */
struct stopping {
	pid_t pid;
	int lock; /* -1 for our own child */
	int wait_status;
};

static bool signal_and_wait(struct stopping *daemon, int number)
{
	uint64_t deadline = monotonic_ns() + STOP_PATIENCE;

	kill(daemon->pid, number);
	kill(daemon->pid, SIGCONT);
	while (daemon->lock < 0 ? waitpid(daemon->pid, &daemon->wait_status, WNOHANG) == 0 :
				  flock(daemon->lock, LOCK_EX | LOCK_NB) != 0) {
		if (monotonic_ns() > deadline)
			return false;
		usleep(250);
	}
	return true;
}

static int stop_daemon(struct stopping *daemon)
{
	if (signal_and_wait(daemon, SIGTERM))
		return STATUS_OK;
	warning("the daemon did not stop when asked; killing it");
	if (signal_and_wait(daemon, SIGKILL))
		return STATUS_OK;
	return fail(STATUS_REFUSED, "the daemon (pid %d) will not end", daemon->pid);
}

bool fabric_stop(pid_t pid)
{
	struct stopping daemon = { pid, .lock = -1 };

	return !stop_daemon(&daemon) && daemon.wait_status == 0;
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
	/* With standard output closed, nobody wants the summary. */
	return status || fcntl(STDOUT_FILENO, F_GETFL) & O_PATH ? status : print_summary();
}

REGISTER(commands, struct command, up) = {
	.name = "up",
	.summary = "Start a fabric in the background",
	.help = "Returns once the fabric is usable: with a manager, when every port that it can "
		"reach is Active and its SA answers, and with opafm when its PA has a first "
		"image of the counters. The fabric lives in the directory that "
		"SOFTHFI_DIR names, so any number can run at once.",
	.example = "softhfi up\n"
		   "softhfi up -t fattree:96 --sm opafm",
	.starts_fabric = true,
	.check = check_start_options,
	.run = up,
};

/* Each `softhfi manager` ends when it sees the daemon gone, unless it is suspended. */
static void await_managers(int hosts)
{
	uint64_t deadline = monotonic_ns() + GRACE_SECONDS * NS_PER_S;

	while (flock(hosts, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && monotonic_ns() < deadline)
		usleep(1000);
}

static int stop_by_lock(pid_t pid)
{
	char *dir = fabric_dir_path();
	char *path = xasprintf("%s/" FABRIC_LOCK, dir);
	int hosts = fabric_hosts_open();
	struct stopping daemon = { pid, open(path, O_RDONLY | O_CLOEXEC) };
	int status = daemon.lock < 0 ?
			     fail(STATUS_REFUSED, "cannot open %s: %s", path, strerror(errno)) :
			     stop_daemon(&daemon);

	/* We hold the lock now, and a daemon that was killed has not cleaned up. */
	if (!status) {
		await_managers(hosts);
		if (names_file(AT_FDCWD, path, daemon.lock))
			fabric_dir_clean(dir);
	}
	if (hosts >= 0)
		close(hosts);
	if (daemon.lock >= 0)
		close(daemon.lock);
	free(path);
	free(dir);
	return status;
}

/* The socket names the daemon even across pid namespaces, which the lock file cannot. */
static int down(const struct call *call)
{
	char *error;
	int fd = fabric_connect(&error);

	if (fd < 0)
		return fail_with(STATUS_REFUSED, error);

	pid_t daemon = socket_peer(fd).pid;

	close(fd);
	if (daemon <= 0)
		return fail(STATUS_REFUSED, "the daemon runs outside this pid namespace");
	return stop_by_lock(daemon);
}

REGISTER(commands, struct command, down) = {
	.name = "down",
	.summary = "Stop the fabric and its managers",
	.help = "Programs that still use it see their devices vanish. The logs stay in the fabric "
		"directory.",
	.example = "softhfi down",
	.run = down,
};

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfid: starts the services in order, runs the model, and stops them in reverse. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include "emu/common/directory.h"
#include "emu/daemon/doorbell.h"
#include "emu/daemon/home.h"
#include "emu/daemon/loop.h"
#include "emu/daemon/runner.h"
#include "emu/model/timing/live.h"

#define DEFAULT_SEED 1
#define TIMER_SLACK_NS 5000 /* the default, 50 us, is longer than some protocol timers */

UP_OPTION(ready_fd) = { .name = "ready-fd", .argument = "FD", .number = true };
UP_OPTION(version) = { .name = "version" };

struct process {
	struct daemon daemon;
	struct runner runner;
	struct doorbell_reader doorbell;
	struct watch signals;
	sigset_t stopping;
	pthread_t startup_guard;
	bool guarded;
	const struct daemon_hook **started;
	size_t started_count;
};

static struct process *process_of(struct daemon *daemon)
{
	return container_of(daemon, struct process, daemon);
}

PRINTF_LIKE(1, 2) static void warn_user(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	daemon_fail(0, "warning: %s", text);
	free(text);
}

static int load_topology(struct daemon *daemon)
{
	const char *map = options_get(&daemon->options, "node-name-map");
	char *error;

	daemon->topology = topology_load(options_get(&daemon->options, "topology"), &error);
	if (daemon->topology && map)
		error = topology_load_names(daemon->topology, map);
	if (error) {
		topology_free(daemon->topology);
		return daemon_fail_with(STATUS_BAD_INPUT, error);
	}
	if (!options_get(&daemon->options, "no-warnings"))
		topology_report_warnings(daemon->topology, warn_user);
	return 0;
}

static void free_topology(struct daemon *daemon)
{
	topology_free(daemon->topology);
}

static int open_doorbell(struct daemon *daemon)
{
	errno = -doorbell_open(daemon->doorbell);
	return errno ? daemon_fail(STATUS_REFUSED, "cannot make shared memory: %m") : 0;
}

static void close_doorbell(struct daemon *daemon)
{
	shared_memory_destroy(&daemon->doorbell->shared);
}

static void signalled(struct watch *watch, short revents)
{
	struct daemon *daemon = &container_of(watch, struct process, signals)->daemon;
	struct signalfd_siginfo info;

	if (read(watch->fd, &info, sizeof(info)) < 0)
		return;
	if (info.ssi_signo == SIGIO) {
		if (!home_is_lost(daemon))
			return;
		daemon_log("the fabric directory was removed");
	}
	daemon_stop(daemon);
}

/* Starting may take long, or wait on a pipe for ever. A signal from ourselves says it is over. */
static void *guard_startup(void *argument)
{
	struct process *process = argument;
	siginfo_t info;

	TEMP_FAILURE_RETRY(sigwaitinfo(&process->stopping, &info));
	if (info.si_pid == getpid())
		return NULL;
	home_clean(&process->daemon);
	_exit(128 + info.si_signo);
}

static void end_startup_guard(struct process *process)
{
	if (!process->guarded)
		return;
	pthread_kill(process->startup_guard, SIGHUP);
	pthread_join(process->startup_guard, NULL);
}

/* Before any thread starts, so that each inherits the mask. */
static int block_signals(struct daemon *daemon)
{
	struct process *process = process_of(daemon);
	struct watch *watch = &process->signals;
	sigset_t watched;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&process->stopping);
	sigaddset(&process->stopping, SIGTERM);
	sigaddset(&process->stopping, SIGINT);
	sigaddset(&process->stopping, SIGHUP);
	watched = process->stopping;
	sigaddset(&watched, SIGIO);
	sigprocmask(SIG_BLOCK, &watched, NULL);
	*watch = (struct watch){ signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN,
				 signalled };
	if (watch->fd >= 0) {
		errno = pthread_create(&process->startup_guard, NULL, guard_startup, process);
		process->guarded = !errno;
	}
	return process->guarded ? 0 : daemon_fail(STATUS_REFUSED, "cannot watch for signals: %m");
}

static int build_fabric(struct daemon *daemon)
{
	struct model_options options = {
		.seed = options_number(&daemon->options, "seed", DEFAULT_SEED),
		.strict = options_get(&daemon->options, "strict"),
	};
	uint64_t slowdown = options_number(&daemon->options, "slowdown", 0);

	if (options_get(&daemon->options, "slowdown") && (!slowdown || slowdown > SLOWDOWN_MAX))
		return daemon_fail(STATUS_BAD_INPUT,
				   "--slowdown takes a number from 1 to %d; try 1000",
				   SLOWDOWN_MAX);
	daemon->fabric = fabric_new(daemon->topology, &options, daemon->trace_writer);
	daemon->model = &daemon->fabric->model;
	if (slowdown)
		live_start(daemon->fabric, slowdown);
	return 0;
}

static void free_fabric(struct daemon *daemon)
{
	if (daemon->fabric->model.wire)
		live_stop(daemon->fabric);
	fabric_free(daemon->fabric);
}

DAEMON_HOOK(fabric) = { PHASE_FABRIC, build_fabric, free_fabric };

/* What every hook may rely on. */
static const struct daemon_hook foundations[] = {
	{ .start = block_signals },
	{ .start = load_topology, .stop = free_topology },
	{ .start = home_claim, .stop = home_clean },
	{ .start = open_doorbell, .stop = close_doorbell },
	{ .start = loop_start, .stop = loop_stop },
};

static int start_step(struct process *process, const struct daemon_hook *hook)
{
	int status = hook->start ? hook->start(&process->daemon) : 0;

	if (!status)
		APPEND(process->started, process->started_count, hook);
	return status;
}

static int start_steps(struct process *process)
{
	int status;

	for (size_t i = 0; i < ARRAY_SIZE(foundations); i++)
		if ((status = start_step(process, &foundations[i])))
			return status;
	for (enum daemon_phase phase = 0; phase < PHASE_COUNT; phase++)
		FOR_EACH_REGISTERED(daemon_hooks, struct daemon_hook, hook)
			if (hook->phase == phase && (status = start_step(process, hook)))
				return status;
	return 0;
}

static void stop_steps(struct process *process)
{
	while (process->started_count) {
		const struct daemon_hook *hook = process->started[--process->started_count];

		if (hook->stop)
			hook->stop(&process->daemon);
	}
	free(process->started);
}

/* Lets go of the terminal and of any pipe that the caller of `up` may be reading to its end. */
static int detach(struct daemon *daemon)
{
	entry_remove(daemon->dir_fd, FABRIC_LOG);

	int log = entry_open_log(daemon->dir_fd, FABRIC_LOG);
	int nothing = log < 0 ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (nothing < 0)
		return daemon_fail(STATUS_REFUSED, "cannot open the log in %s: %m", daemon->dir);
	dup2(nothing, STDIN_FILENO);
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	close(nothing);
	close(log);
	return 0;
}

static int serve(struct process *process, int ready_fd)
{
	struct daemon *daemon = &process->daemon;

	if (ready_fd >= 0 && detach(daemon))
		return STATUS_REFUSED;
	daemon_log("softhfid %s serves %u nodes in %s, with %s", SOFTHFI_VERSION,
		   daemon->topology->node_count, daemon->dir,
		   loop_uses_uring(daemon) ? "io_uring" : "epoll");
	if (ready_fd >= 0) {
		/* If `up` was interrupted, nobody knows of this fabric. */
		if (write(ready_fd, "", 1) != 1)
			return daemon_fail(STATUS_REFUSED, "cannot report to `softhfi up`: %m");
		close(ready_fd);
	}
	daemon_watch(daemon, &process->signals);
	prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
	runner_run(daemon);
	daemon_log("stopping");
	return 0;
}

static int print_help(void)
{
	puts("Usage: softhfid [OPTION]...\n"
	     "Run a fabric in the foreground, in the directory SOFTHFI_DIR.\n");
	FOR_EACH_UP_OPTION(spec)
	{
		if (spec->help)
			option_print(spec, 28);
	}
	return puts("\nExample: softhfid -t fattree:96") < 0;
}

/* Returns -1 to go on, or else the exit status. */
static int parse_arguments(struct options *options, int argc, char **argv)
{
	struct option_list known = { 0 };

	FOR_EACH_UP_OPTION(spec)
	option_list_add(&known, spec);

	char *error = options_parse(options, &known, "softhfid", false, argc, argv);

	free(known.specs);
	if (error)
		return daemon_fail_with(STATUS_BAD_INPUT, error);
	if (options_get(options, "version"))
		return puts("softhfid " SOFTHFI_VERSION) < 0;
	if (options_get(options, "help"))
		return print_help();
	if (options->arg_count)
		return daemon_fail(STATUS_BAD_INPUT, "softhfid does not take '%s'; try --help",
				   options->args[0]);
	return -1;
}

/* Or else the lock might become standard error. */
static void fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR);
}

int main(int argc, char **argv)
{
	struct process process = { .daemon = { .runner = &process.runner,
					       .doorbell = &process.doorbell } };
	struct daemon *daemon = &process.daemon;
	int status = parse_arguments(&daemon->options, argc, argv);

	if (status < 0) {
		int ready_fd = options_number(&daemon->options, "ready-fd", -1);

		fill_standard_streams();
		descriptors_raise_limit();
		fcntl(ready_fd, F_SETFD, FD_CLOEXEC);
		daemon->dir = fabric_dir_path();
		status = start_steps(&process);
		end_startup_guard(&process);
		status = status ?: serve(&process, ready_fd);
		stop_steps(&process);
	}
	free(daemon->dir);
	options_free(&daemon->options);
	return status;
}

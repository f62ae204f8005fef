// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi guest boot: runs a guest's QEMU, relays commands to it and reports its fate. */
#include <sys/file.h>

#include "tools/core/client.h"
#include "tools/core/lifecycle.h"
#include "tools/guest/console.h"
#include "tools/guest/ftrace/mirror.h"
#include "tools/guest/relay.h"
#include "trace/base/monotonic.h"
#include "trace/base/replace.h"

/* How long a kernel may take to finish what it has to say about a panic. */
#define PANIC_PATIENCE (10 * NS_PER_S)
#define STILL_RUNNING (-1)

struct machine {
	struct guest guest;
	int folder, listener, fabric, serial, log;
	pid_t qemu, mirror;
	struct relay relay;
	uint32_t last_session;
	struct console console;
	bool ready;
	uint64_t panicked_at;
	char *unheard; /* a report that no client has got yet */
};

static void set_ready(struct machine *machine, bool ready)
{
	machine->ready = ready;
	if (ready)
		close(openat(machine->folder, GUEST_READY, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	else
		unlinkat(machine->folder, GUEST_READY, 0);
}

/* Says whether there is any client but the mirror. */
static bool tell_clients(struct machine *machine, const char *text)
{
	bool heard = false;

	for (size_t i = 0; i < machine->relay.count; i++) {
		int fd = machine->relay.sessions[i].fd;

		if (socket_peer(fd).pid != machine->mirror)
			heard |= message_send(fd, MESSAGE_NOTICE, text,
					      MIN(strlen(text), MESSAGE_DATA_MAX));
	}
	return heard;
}

/* Tells our own log, the clients, and whoever comes later. */
static void report(struct machine *machine, const char *what)
{
	char *path = xasprintf("%s/" GUEST_REPORT, machine->guest.folder), *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	fprintf(out, "softhfi: the guest %s %s%s\n", machine->guest.name, what,
		machine->console.count ? "; its console ends:" : "");
	console_print_end(&machine->console, out);
	fclose(out);
	fputs(text, stderr);
	file_replace(path, text, size);
	free(machine->unheard);
	machine->unheard = tell_clients(machine, text) ? NULL : xstrdup(text);
	free(text);
	free(path);
}

static void note_reboot(struct machine *machine)
{
	char *text = xasprintf("softhfi: the guest %s has rebooted\n", machine->guest.name);

	tell_clients(machine, text);
	relay_reset(&machine->relay);
	set_ready(machine, false);
	free(text);
}

static void greeted(struct relay *relay, const struct frame *frame)
{
	struct machine *machine = container_of(relay, struct machine, relay);

	if (frame->session != RELAY_GREETING)
		return;
	note_reboot(machine);
	relay_welcome(relay, frame);
	set_ready(machine, true);
}

static void accept_client(struct machine *machine)
{
	int client = accept4(machine->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (client < 0)
		return;
	relay_add(&machine->relay, ++machine->last_session, client);
	if (machine->unheard && tell_clients(machine, machine->unheard)) {
		free(machine->unheard);
		machine->unheard = NULL;
	}
}

/* Gives the news in what the console has said since the last call. */
static unsigned int read_console(struct machine *machine)
{
	char bytes[1 << 16];
	ssize_t size = recv(machine->serial, bytes, sizeof(bytes), MSG_DONTWAIT);
	size_t kept = 0;

	for (ssize_t i = 0; i < size; i++)
		if (bytes[i] != '\r')
			bytes[kept++] = bytes[i];
	file_write_all(machine->log, bytes, kept);
	return console_take(&machine->console, bytes, kept);
}

static void stop_child(pid_t pid)
{
	if (pid > 0) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
}

static int end_with(struct machine *machine, const char *what)
{
	report(machine, what);
	return STATUS_REFUSED;
}

/* QEMU closes its devices a moment before it exits. */
static int explain_end(struct machine *machine)
{
	uint64_t deadline = monotonic_ns() + GRACE_SECONDS * NS_PER_S;
	siginfo_t end = { 0 };

	while (!waitid(P_PID, machine->qemu, &end, WEXITED | WNOHANG | WNOWAIT) && !end.si_pid &&
	       monotonic_ns() < deadline)
		usleep(1000);
	read_console(machine);
	if (!end.si_pid)
		return end_with(machine, "broke the protocol of its port, and was stopped");
	if (end.si_code != CLD_EXITED)
		return end_with(machine, "lost its QEMU, which was killed");
	if (end.si_status)
		return end_with(machine, "lost its QEMU, which failed");
	if (!machine->ready)
		return end_with(machine, "did not boot");
	machine->console.count = 0; /* nothing there needs explaining */
	report(machine, "has powered off");
	return STATUS_OK;
}

static int act_on_console(struct machine *machine)
{
	unsigned int news = read_console(machine);

	if (news & CONSOLE_PANIC_BEGINS && !machine->panicked_at)
		machine->panicked_at = monotonic_ns();
	if (news & CONSOLE_PANIC_ENDS ||
	    (machine->panicked_at && monotonic_ns() - machine->panicked_at > PANIC_PATIENCE))
		return end_with(machine, "panicked");
	if (news & CONSOLE_OOPS && !machine->ready)
		return end_with(machine, "had an oops while it booted");
	if (news & CONSOLE_OOPS) {
		report(machine, "had an oops");
		machine->console.trouble_from = 0;
	}
	if (news & CONSOLE_REBOOT)
		note_reboot(machine);
	return STILL_RUNNING;
}

/* The console comes first, so that a client hears of an oops before its command's end. */
static int serve(struct machine *machine)
{
	struct pollfd waits[] = { { machine->fabric, POLLIN },
				  { machine->ready ? machine->listener : -1, POLLIN },
				  { machine->serial, POLLIN } };

	relay_wait(&machine->relay, waits, ARRAY_SIZE(waits), machine->panicked_at ? 1000 : -1);
	if (waits[0].revents)
		return STATUS_OK;
	if (waits[1].revents)
		accept_client(machine);

	int status = act_on_console(machine);

	if (status == STILL_RUNNING && !relay_serve(&machine->relay))
		return explain_end(machine);
	return status;
}

/* The child ends with us, and `down` waits for all who hold its lock. */
static pid_t fork_helper(void)
{
	pid_t pid = fork_dependant(SIGKILL);

	if (!pid)
		flock(dup(fabric_hosts_open()), LOCK_SH | LOCK_NB);
	return pid;
}

static int start_mirror(struct machine *machine)
{
	int listener = guest_listen(machine->guest.folder, GUEST_MIRROR);

	machine->mirror = listener < 0 ? -1 : fork_helper();
	if (machine->mirror < 0)
		return fail(STATUS_REFUSED, "cannot follow the trace of %s: %m",
			    machine->guest.name);
	if (!machine->mirror) {
		close(machine->listener);
		mirror_run(&machine->guest, listener);
	}
	close(listener);
	return STATUS_OK;
}

static void become_qemu(char **words, int serial, int port)
{
	char *dir = fabric_dir_path();

	if (chdir(dir))
		_exit(STATUS_REFUSED);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(serial, STDOUT_FILENO);
	dup2(serial, STDERR_FILENO);
	fcntl(serial, F_SETFD, 0);
	fcntl(port, F_SETFD, 0);
	execv(words[0], words);
	_exit(fail(STATUS_REFUSED, "cannot run %s: %m", words[0]));
}

static int start_qemu(struct machine *machine)
{
	int serial[2], port[2], status;
	char **words = NULL;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, serial) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, port))
		return fail(STATUS_REFUSED, "cannot make sockets for QEMU: %m");
	machine->serial = serial[0];
	machine->relay.port = port[0];
	status = guest_command_line(&machine->guest, serial[1], port[1], &words);
	if (!status && !(machine->qemu = fork_helper()))
		become_qemu(words, serial[1], port[1]);
	if (machine->qemu < 0)
		status = fail(STATUS_REFUSED, "cannot start QEMU: %m");
	words_free(words);
	close(serial[1]);
	close(port[1]);
	return status;
}

static int open_files(struct machine *machine)
{
	const struct guest *guest = &machine->guest;
	char *error;

	machine->fabric = fabric_connect(&error);
	if (machine->fabric < 0)
		return fail_with(STATUS_REFUSED, error);
	machine->folder = open(guest->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (flock(machine->folder, LOCK_EX | LOCK_NB))
		return fail(STATUS_REFUSED, "the guest %s is running already", guest->name);
	unlinkat(machine->folder, GUEST_REPORT, 0);
	set_ready(machine, false);
	machine->log = open(guest->console, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
	machine->listener = guest_listen(guest->folder, GUEST_SOCKET);
	if (machine->log < 0 || machine->listener < 0)
		return fail(STATUS_REFUSED, "cannot make the files of the guest %s: %m",
			    guest->name);
	return STATUS_OK;
}

/* It runs in a process of its own, even in a scenario, so its descriptors go with that. */
static int boot(const struct call *call)
{
	static struct machine machine = { .relay.stray = greeted };
	int status = guest_open(&machine.guest, call->args[0]);

	if (status)
		return status;
	signal(SIGPIPE, SIG_IGN);
	status = open_files(&machine) ?: start_mirror(&machine) ?: start_qemu(&machine);
	if (!status) {
		while ((status = serve(&machine)) == STILL_RUNNING)
			;
		set_ready(&machine, false);
	}
	stop_child(machine.qemu);
	stop_child(machine.mirror);
	return status;
}

REGISTER(commands, struct command, guest_boot) = {
	.name = "guest boot",
	.usage = "HOST",
	.summary = "Run a guest that is not running, in the foreground",
	.help = "This is what 'up --guest' runs. Use it after a guest has panicked or powered off, "
		"or to boot one that has boot=no. It ends with the guest or the fabric.",
	.example = "softhfi guest boot host1 &",
	.min_args = 1,
	.max_args = 1,
	.runs_program = true,
	.run = boot,
};

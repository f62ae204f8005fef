// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* One command in the guest: its start, its streams, its signals and its end. */
#include "tools/guest/inside/session.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/guest/protocol.h"

/* What a command can have left in its pipes. Whatever follows is from its background jobs. */
#define LAST_OUTPUT_MAX (2 << 20)

struct session {
	int client;
	struct launch launch;
	pid_t pid;
	int terminal; /* the master, or -1 */
	int streams[3]; /* our ends of the command's; -1 once closed */
	uint8_t input[WINDOW][MESSAGE_DATA_MAX];
	size_t input_sizes[WINDOW];
	size_t inputs_received, inputs_written, input_offset;
	bool input_ended;
	unsigned int untaken; /* messages of output */
	int last_signal;
	bool ended;
	int wait_status;
	size_t output_since_end;
};

static struct message message;

static void receive_exactly(struct session *session, void *bytes, size_t wanted)
{
	for (size_t done = 0; done < wanted;) {
		ssize_t size = message_receive(session->client, &message);

		if (size < 0 || message.type != MESSAGE_INPUT || done + size > wanted)
			_exit(1);
		memcpy((char *)bytes + done, message.data, size);
		done += size;
		message_send(session->client, MESSAGE_TAKEN, NULL, 0);
	}
}

static _Noreturn void become_command(const struct launch *launch, char *strings, const int ends[3])
{
	char **args = xcalloc(launch->arg_count + 1, sizeof(*args));
	char *next = strings + strlen(strings) + 1;
	sigset_t none;

	setsid();
	for (int fd = 0; fd < 3; fd++) {
		dup2(ends[fd], fd);
		if (launch->on_terminal[fd])
			ioctl(fd, TIOCSCTTY, 0);
	}
	for (uint32_t i = 0; i < launch->arg_count; i++, next += strlen(next) + 1)
		args[i] = next;
	clearenv();
	for (; next < strings + launch->strings_size; next += strlen(next) + 1)
		putenv(next);
	if (getenv("TMPDIR") && access(getenv("TMPDIR"), W_OK))
		unsetenv("TMPDIR");
	/* Where the guest lacks the caller's directory, ours will do: the shared one. */
	if (*strings && chdir(strings))
		unsetenv("PWD");
	umask(launch->mask);
	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (args[0])
		execvp(args[0], args);

	int error = errno;

	fprintf(stderr, "softhfi: cannot run %s in the guest: %s\n", args[0] ?: "",
		strerror(error));
	_exit(error == ENOENT ? 127 : 126);
}

/* Gives the command's end of a stream. What it writes to the terminal is read only once. */
static int open_stream(struct session *session, int fd, int slave)
{
	const bool *on_terminal = session->launch.on_terminal;
	int ends[2];

	if (on_terminal[fd]) {
		session->streams[fd] = fd == STDERR_FILENO && on_terminal[STDOUT_FILENO] ?
					       -1 :
					       fcntl(session->terminal, F_DUPFD_CLOEXEC, 0);
		return fcntl(slave, F_DUPFD_CLOEXEC, 0);
	}
	if (pipe2(ends, O_CLOEXEC))
		err(1, "pipe");
	session->streams[fd] = ends[fd == STDIN_FILENO];
	return ends[fd != STDIN_FILENO];
}

static void start_command(struct session *session)
{
	struct launch *launch = &session->launch;
	int slave = -1, ends[3];

	receive_exactly(session, launch, sizeof(*launch));

	char *strings = xmalloc(launch->strings_size);

	receive_exactly(session, strings, launch->strings_size);
	if (memchr(launch->on_terminal, true, sizeof(launch->on_terminal))) {
		if (openpty(&session->terminal, &slave, NULL, &launch->modes, &launch->window))
			err(1, "openpty");
		fcntl(session->terminal, F_SETFD, FD_CLOEXEC);
		fcntl(slave, F_SETFD, FD_CLOEXEC);
	}
	for (int fd = 0; fd < 3; fd++)
		ends[fd] = open_stream(session, fd, slave);
	session->pid = fork();
	if (session->pid < 0)
		err(1, "fork");
	if (!session->pid)
		become_command(launch, strings, ends);
	for (int fd = 0; fd < 3; fd++) {
		close(ends[fd]);
		fcntl(session->streams[fd], F_SETFL, O_NONBLOCK);
	}
	close(slave);
	free(strings);
	message_send(session->client, MESSAGE_STARTED, NULL, 0);
}

static void close_stream(struct session *session, int fd)
{
	close(session->streams[fd]);
	session->streams[fd] = -1;
}

static bool has_input(const struct session *session)
{
	return session->inputs_written < session->inputs_received;
}

static void write_input(struct session *session)
{
	while (has_input(session) && session->streams[STDIN_FILENO] >= 0) {
		size_t slot = session->inputs_written % WINDOW;
		ssize_t size = write(session->streams[STDIN_FILENO],
				     session->input[slot] + session->input_offset,
				     session->input_sizes[slot] - session->input_offset);

		if (size < 0) {
			if (errno != EAGAIN)
				close_stream(session, STDIN_FILENO);
			return;
		}
		session->input_offset += size;
		if (session->input_offset < session->input_sizes[slot])
			return;
		session->input_offset = 0;
		session->inputs_written++;
		message_send(session->client, MESSAGE_TAKEN, NULL, 0);
	}
	if (session->input_ended && session->streams[STDIN_FILENO] >= 0)
		close_stream(session, STDIN_FILENO);
}

/* Returns whether there may be more at once. */
static bool read_output(struct session *session, int fd)
{
	if (session->streams[fd] < 0)
		return false;
	if (session->untaken == WINDOW)
		return true;

	ssize_t size = read(session->streams[fd], message.data, sizeof(message.data));

	if (size <= 0) {
		if (!size || errno != EAGAIN)
			close_stream(session, fd);
		return false;
	}
	message_send(session->client, fd == STDOUT_FILENO ? MESSAGE_OUTPUT : MESSAGE_ERROR_OUTPUT,
		     message.data, size);
	session->untaken++;
	session->output_since_end += session->ended ? size : 0;
	return true;
}

/* The command has no process group of its own until it has called setsid(). */
static void send_signal(const struct session *session, int number)
{
	if (!session->ended && (number > 0 || killpg(session->pid, -number)))
		kill(session->pid, abs(number));
}

static void obey(struct session *session)
{
	ssize_t size = message_receive(session->client, &message);
	int number;

	if (size < 0) {
		send_signal(session, -SIGKILL);
		_exit(0);
	}
	switch (message.type) {
	case MESSAGE_INPUT:
		memcpy(session->input[session->inputs_received % WINDOW], message.data, size);
		session->input_sizes[session->inputs_received++ % WINDOW] = size;
		break;
	case MESSAGE_INPUT_END:
		session->input_ended = true;
		break;
	case MESSAGE_SIGNAL:
		memcpy(&number, message.data, sizeof(number));
		send_signal(session, number);
		session->last_signal = number;
		message_send(session->client, MESSAGE_SIGNALLED, NULL, 0);
		break;
	case MESSAGE_RESIZE:
		ioctl(session->terminal, TIOCSWINSZ, message.data);
		break;
	case MESSAGE_TAKEN:
		session->untaken--;
		break;
	}
}

/* timeout(1) and its like signal a whole group, of which only the client hears. */
static void notice_end(struct session *session, int children)
{
	struct signalfd_siginfo info;

	if (read(children, &info, sizeof(info)) < 0 ||
	    waitpid(session->pid, &session->wait_status, WNOHANG) != session->pid)
		return;
	session->ended = true;
	if (WIFSIGNALED(session->wait_status) &&
	    WTERMSIG(session->wait_status) == session->last_signal)
		killpg(session->pid, session->last_signal);
}

static void attend(struct session *session, int children)
{
	for (;;) {
		bool more = read_output(session, STDOUT_FILENO);

		more |= read_output(session, STDERR_FILENO);
		if (session->ended && (!more || session->output_since_end > LAST_OUTPUT_MAX))
			return;
		write_input(session);

		bool may_send = session->untaken < WINDOW;
		struct pollfd waits[] = {
			{ session->client, POLLIN },
			{ children, POLLIN },
			{ has_input(session) ? session->streams[STDIN_FILENO] : -1, POLLOUT },
			{ may_send ? session->streams[STDOUT_FILENO] : -1, POLLIN },
			{ may_send ? session->streams[STDERR_FILENO] : -1, POLLIN },
		};

		poll(waits, ARRAY_SIZE(waits), session->ended && may_send ? 0 : -1);
		if (waits[0].revents)
			obey(session);
		if (waits[1].revents)
			notice_end(session, children);
	}
}

/* Jobs that the command left in the background would die of SIGPIPE at their next word. */
static void discard_output(struct session *session)
{
	while (session->streams[STDOUT_FILENO] >= 0 || session->streams[STDERR_FILENO] >= 0) {
		struct pollfd waits[] = { { session->streams[STDOUT_FILENO], POLLIN },
					  { session->streams[STDERR_FILENO], POLLIN } };

		poll(waits, ARRAY_SIZE(waits), -1);
		session->untaken = 0;
		read_output(session, STDOUT_FILENO);
		read_output(session, STDERR_FILENO);
	}
}

void session_serve(int client)
{
	static struct session session = { .terminal = -1 };
	sigset_t child;

	session.client = client;
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	start_command(&session);
	attend(&session, signalfd(-1, &child, SFD_CLOEXEC));
	message_send(client, MESSAGE_EXIT, &session.wait_status, sizeof(session.wait_status));
	close_stream(&session, STDIN_FILENO);
	/* The client hangs up first, or the relay might see a reset before our last messages. */
	while (message_receive(client, &message) >= 0)
		;
	close(client);
	session.client = -1;
	discard_output(&session);
	_exit(0);
}

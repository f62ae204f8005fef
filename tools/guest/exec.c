// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The client's end of a command in a guest: see protocol.h. */
#include <poll.h>
#include <sys/resource.h>

#include "emu/common/words.h"
#include "tools/core/lifecycle.h"
#include "tools/guest/guest.h"
#include "tools/guest/protocol.h"
#include "trace/base/replace.h"

/* How long a guest has to pass on a signal that asks for an end, and to answer our own scripts. */
#define SIGNAL_PATIENCE_S 10
#define SCRIPT_PATIENCE_MS 60000
#define BACKGROUND_POLL_MS 200

#define OWN_PROGRAMS "/softhfi/bin"
#define SPARE_PROGRAMS "/softhfi/busybox"

struct client {
	const char *name, *folder;
	bool is_users; /* it has our input, terminal, signals and environment */
	int output;
	int fd;
	char *request; /* a struct launch and its strings */
	size_t request_size, request_sent;
	unsigned int untaken;
	bool started, input_ended, was_told, ended;
	bool wants_raw;
	int wait_status;
};

/* For the signal handlers. */
static int connection;
static volatile sig_atomic_t unanswered, is_raw;
static struct termios usual_modes;

static void restore_terminal(void)
{
	if (is_raw)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &usual_modes);
	is_raw = false;
}

static void die_of(int number)
{
	sigset_t set;

	restore_terminal();
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(number, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(number);
}

static void pass_on(int number, siginfo_t *info, void *context)
{
	int saved = errno;
	int target = info->si_code == SI_KERNEL ? -number : number; /* as a terminal sends them */
	struct winsize window;

	if (number == SIGALRM && unanswered) {
		die_of(unanswered);
	} else if (number != SIGWINCH) {
		message_send(connection, MESSAGE_SIGNAL, &target, sizeof(target));
		if (!unanswered && number != SIGUSR1 && number != SIGUSR2) {
			unanswered = number;
			alarm(SIGNAL_PATIENCE_S);
		}
	} else if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &window)) {
		message_send(connection, MESSAGE_RESIZE, &window, sizeof(window));
	}
	errno = saved;
}

static void catch_signals(const struct client *client)
{
	static const int passed[] = { SIGHUP,  SIGINT,	SIGQUIT, SIGTERM,
				      SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH };
	struct sigaction action = { .sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction before;

	connection = client->fd;
	for (size_t i = 0; i < ARRAY_SIZE(passed); i++)
		if (!sigaction(passed[i], NULL, &before) && before.sa_handler != SIG_IGN)
			sigaction(passed[i], &action, NULL);
}

/* Reading the terminal from the background would stop us, though the command may never read. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void make_raw(void)
{
	struct termios raw = usual_modes;

	cfmakeraw(&raw);
	is_raw = !tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

/* The guest's terminal edits and echoes if it has both keyboard and screen; if not, ours does. */
static void describe_terminal(struct client *client, struct launch *launch)
{
	client->wants_raw = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !is_in_background();
	for (int fd = 0; fd < 3; fd++) {
		launch->on_terminal[fd] = fd == STDIN_FILENO ? client->wants_raw : isatty(fd);
		if (launch->on_terminal[fd]) {
			ioctl(fd, TIOCGWINSZ, &launch->window);
			tcgetattr(fd, &usual_modes);
		}
	}
	launch->modes = usual_modes;
	if (!client->wants_raw)
		launch->modes.c_oflag &= ~OPOST;
}

static bool is_passed(const char *variable)
{
	static const char *const left_out[] = {
		"PATH=", "HOME=", "USER=", "LOGNAME=", "LD_PRELOAD=", "SOFTHFI_", "XDG_RUNTIME_DIR="
	};

	for (size_t i = 0; i < ARRAY_SIZE(left_out); i++)
		if (!strncmp(variable, left_out[i], strlen(left_out[i])))
			return false;
	return true;
}

static void write_request(struct client *client, char *const *args)
{
	FILE *out = must_have(open_memstream(&client->request, &client->request_size));
	char *directory = client->is_users ? getcwd(NULL, 0) : NULL;
	struct launch launch = { .mask = umask(0) };

	umask(launch.mask);
	if (client->is_users)
		describe_terminal(client, &launch);
	fwrite(&launch, sizeof(launch), 1, out);
	fprintf(out, "%s%c", directory ?: "", 0);
	for (; args[launch.arg_count]; launch.arg_count++)
		fprintf(out, "%s%c", args[launch.arg_count], 0);
	for (char **variable = environ; client->is_users && *variable; variable++)
		if (is_passed(*variable))
			fprintf(out, "%s%c", *variable, 0);
	if (client->is_users)
		fprintf(out, "PATH=" OWN_PROGRAMS ":%s:" SPARE_PROGRAMS "%c", getenv("PATH"), 0);
	else
		fprintf(out, "PATH=" SPARE_PROGRAMS "%c", 0);
	fprintf(out, "HOME=/root%cUSER=root%cLOGNAME=root%c", 0, 0, 0);
	fclose(out);
	launch.strings_size = client->request_size - sizeof(launch);
	memcpy(client->request, &launch, sizeof(launch));
	free(directory);
}

static void send_request(struct client *client)
{
	while (client->request_sent < client->request_size && client->untaken < WINDOW) {
		size_t left = client->request_size - client->request_sent;
		size_t size =
			client->request_sent ? MIN(left, MESSAGE_DATA_MAX) : sizeof(struct launch);

		message_send(client->fd, MESSAGE_INPUT, client->request + client->request_sent,
			     size);
		client->request_sent += size;
		client->untaken++;
	}
}

static void send_input(struct client *client)
{
	char bytes[MESSAGE_DATA_MAX];
	ssize_t size = client->is_users ? read(STDIN_FILENO, bytes, sizeof(bytes)) : 0;

	if (size < 0 && (errno == EINTR || errno == EAGAIN))
		return;
	client->input_ended = size <= 0;
	client->untaken += !client->input_ended;
	message_send(client->fd, client->input_ended ? MESSAGE_INPUT_END : MESSAGE_INPUT, bytes,
		     MAX(size, 0));
}

static void begin(struct client *client)
{
	client->started = true;
	if (client->is_users)
		catch_signals(client);
	else
		send_input(client);
	if (client->wants_raw)
		make_raw();
}

/* A stream that we share with others may be non-blocking. */
static bool write_out(int fd, const uint8_t *bytes, size_t size)
{
	for (ssize_t done; size; bytes += done, size -= done) {
		done = write(fd, bytes, size);
		if (done < 0 && errno != EAGAIN && errno != EINTR)
			return false;
		if (done < 0)
			poll(&(struct pollfd){ fd, POLLOUT }, 1, -1);
		done = MAX(done, 0);
	}
	return true;
}

static void show_notice(struct client *client, const uint8_t *text, size_t size)
{
	bool was_raw = is_raw;

	restore_terminal();
	write_out(STDERR_FILENO, text, size);
	if (was_raw)
		make_raw();
	client->was_told = true;
}

static int explain_loss(const struct client *client)
{
	restore_terminal();
	if (client->was_told || (!client->started && guest_print_report(client->folder)))
		return STATUS_REFUSED;
	if (client->started)
		return fail(STATUS_REFUSED, "the guest %s is gone", client->name);
	return fail(STATUS_REFUSED,
		    "softhfi is not running the guest %s; 'softhfi guest boot' would, unless a "
		    "virtual machine of your own has its adapter",
		    client->name);
}

static int receive(struct client *client)
{
	struct message message;
	ssize_t size = message_receive(client->fd, &message);

	if (size < 0)
		return explain_loss(client);
	switch (message.type) {
	case MESSAGE_STARTED:
		begin(client);
		break;
	case MESSAGE_OUTPUT:
		if (!write_out(client->output, message.data, size))
			return fail(STATUS_BAD_INPUT, "cannot write the output: %m");
		message_send(client->fd, MESSAGE_TAKEN, NULL, 0);
		break;
	case MESSAGE_ERROR_OUTPUT:
		write_out(STDERR_FILENO, message.data, size);
		message_send(client->fd, MESSAGE_TAKEN, NULL, 0);
		break;
	case MESSAGE_TAKEN:
		client->untaken--;
		break;
	case MESSAGE_SIGNALLED:
		alarm(0);
		unanswered = 0;
		break;
	case MESSAGE_NOTICE:
		show_notice(client, message.data, size);
		break;
	case MESSAGE_EXIT:
		memcpy(&client->wait_status, message.data, MIN((size_t)size, sizeof(int)));
		client->ended = true;
		break;
	}
	return STATUS_OK;
}

static int take_turn(struct client *client)
{
	send_request(client);

	bool wants_input = client->started && !client->input_ended && client->untaken < WINDOW;
	bool must_wait = wants_input && is_in_background();
	struct pollfd waits[] = { { client->fd, POLLIN },
				  { wants_input && !must_wait ? STDIN_FILENO : -1, POLLIN } };
	int ms = !client->is_users ? SCRIPT_PATIENCE_MS : must_wait ? BACKGROUND_POLL_MS : -1;

	if (!poll(waits, ARRAY_SIZE(waits), ms) && !client->is_users)
		return fail(STATUS_REFUSED,
			    "the guest %s does not answer; see 'softhfi guest console'",
			    client->name);
	if (waits[1].revents)
		send_input(client);
	return waits[0].revents ? receive(client) : STATUS_OK;
}

static int run_client(struct client *client, char *const *args)
{
	int status = STATUS_OK;

	client->fd = guest_connect(client->folder, GUEST_SOCKET);
	if (client->fd < 0)
		return explain_loss(client);
	write_request(client, args);
	message_send(client->fd, MESSAGE_OPEN, NULL, 0);
	while (!status && !client->ended)
		status = take_turn(client);
	restore_terminal();
	close(client->fd);
	free(client->request);
	return status;
}

int guest_exec(const char *name, const char *folder, char **args)
{
	struct client client = { name, folder, .is_users = true, .output = STDOUT_FILENO };
	int status = run_client(&client, args);

	if (!status && WIFSIGNALED(client.wait_status))
		die_of(WTERMSIG(client.wait_status));
	return status ?: shell_status(client.wait_status);
}

int guest_script(const char *name, const char *folder, const char *script, char *const *args,
		 int output)
{
	struct client client = { name, folder, .output = output };
	const char *shell[] = { "sh", "-c", script, name };
	size_t count = args ? words_count(args) : 0;
	char **words = xcalloc(ARRAY_SIZE(shell) + count + 1, sizeof(*words));

	memcpy(words, shell, sizeof(shell));
	for (size_t i = 0; i < count; i++)
		words[ARRAY_SIZE(shell) + i] = args[i];

	int status = run_client(&client, words);

	free(words);
	return status ?: client.wait_status ? STATUS_REFUSED : STATUS_OK;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi ssh, which is also the ssh of a cluster's hosts. It takes OpenSSH's command line. */
#include <arpa/inet.h>
#include <fnmatch.h>
#include <getopt.h>
#include <pwd.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "emu/common/words.h"
#include "tools/cluster/join.h"
#include "tools/core/client.h"
#include "tools/core/exec.h"
#include "tools/guest/guest.h"
#include "trace/base/monotonic.h"

#define SSH_FAILED 255
#define SSH_PORT 22
#define CONNECT_SECONDS 10
#define READER_PATIENCE_NS (10 * NS_PER_S)

/* -P is a flag, as before OpenSSH 9.4, since FastFabric passes it so. */
#define IGNORED "1246aACgkKPqtTvxXyYb:B:c:e:E:F:i:I:m:p:S:"
#define REFUSED "fGMNVD:J:L:O:Q:R:w:W:"

/* What a login would set anew, and what leads to the fabric. */
#define ALWAYS_SENT "HOME LANG LC_* LOGNAME PATH SHELL SOFTHFI_DIR TERM TMPDIR USER"

struct login {
	const char *host;
	const char *user; /* or NULL */
	char **words; /* of the command */
	char *sent; /* patterns of the variables to keep, between spaces */
	bool subsystem;
	bool no_input;
	bool ends_parent; /* if it fails, for a launcher that would not notice */
	int patience; /* in seconds */
};

static const char *setting_value(const char *setting, const char *key)
{
	size_t length = strcspn(setting, "= \t");

	if (length != strlen(key) || strncasecmp(setting, key, length) != 0)
		return NULL;
	return setting + length + strspn(setting + length, "= \t");
}

static void read_setting(struct login *login, const char *setting)
{
	const char *value;

	if ((value = setting_value(setting, "SendEnv"))) {
		char *more = xasprintf("%s %s", login->sent, value);

		free(login->sent);
		login->sent = more;
	} else if ((value = setting_value(setting, "ConnectTimeout"))) {
		login->patience = atoi(value);
	} else if ((value = setting_value(setting, "User"))) {
		login->user = value;
	} else if ((value = setting_value(setting, "EndParentOnFailure"))) {
		login->ends_parent = !strcmp(value, "yes");
	}
}

/* Reads the options that follow words[0]. Returns the first word after them, or NULL. */
static char **read_options(struct login *login, char **words)
{
	int count = words_count(words), letter;

	optind = 0;
	while ((letter = getopt(count, words, "+:l:no:s" IGNORED REFUSED)) != -1) {
		if (letter == 'l')
			login->user = optarg;
		else if (letter == 'o')
			read_setting(login, optarg);
		else if (letter == 'n')
			login->no_input = true;
		else if (letter == 's')
			login->subsystem = true;
		else if (letter == ':' || !strchr(IGNORED, letter))
			break;
	}
	if (letter == -1)
		return words + optind;
	if (letter == ':')
		fail(STATUS_BAD_INPUT, "ssh -%c needs a value", optopt);
	else
		fail(STATUS_BAD_INPUT, "this ssh only runs commands, and has no -%c",
		     letter == '?' ? optopt : letter);
	return NULL;
}

/* Options may stand on both sides of the host. */
static bool read_login(struct login *login, char **words)
{
	char **host = read_options(login, words);

	if (!host)
		return false;
	if (!*host) {
		fail(STATUS_BAD_INPUT, "ssh needs a host; see 'softhfi ssh --help'");
		return false;
	}
	login->words = strcmp(host[-1], "--") ? read_options(login, host) : host + 1;
	login->host = *host;

	char *at = strrchr(*host, '@');

	if (at) {
		*at = '\0';
		login->user = *host;
		login->host = at + 1;
	}
	return login->words;
}

static bool may_log_in(const struct login *login)
{
	const struct passwd *entry = login->user ? getpwnam(login->user) : NULL;

	return !login->user || (entry && entry->pw_uid == getuid()) ||
	       !fail(STATUS_REFUSED, "%s@%s: Permission denied; the hosts have only your own user",
		     login->user, login->host);
}

/* A login by an IPoIB address needs the fabric. A refusal is an answer from the other host too. */
static bool answers(const struct login *login, const char *address)
{
	struct sockaddr_in peer = { AF_INET, htons(SSH_PORT), { inet_addr(address) } };
	struct timeval patience = { login->patience };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));

	bool answered =
		!connect(fd, (struct sockaddr *)&peer, sizeof(peer)) || errno == ECONNREFUSED;

	if (!answered)
		fail(STATUS_REFUSED, "connect to host %s port %d: %s", login->host, SSH_PORT,
		     strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
	close(fd);
	return answered;
}

/* The name that `exec` takes, to free, or NULL. */
static char *find_host(const struct login *login)
{
	char own[HOST_NAME_MAX + 1] = "";
	bool local = !strcmp(login->host, "localhost") && !gethostname(own, sizeof(own) - 1);
	struct json_object *host;

	if (request_send(request_new("login", "name", local ? own : login->host, NULL), &host))
		return NULL;

	const char *address = member_text(host, "ipoib");
	char *name = !address || !is_on_cluster() || answers(login, address) ?
			     xstrdup(member_text(host, "name")) :
			     NULL;

	json_object_put(host);
	return name;
}

static bool is_sent(const struct login *login, const char *variable)
{
	char *name = must_have(strndup(variable, strcspn(variable, "=")));
	char *patterns = xstrdup(login->sent), *rest = patterns;
	bool sent = false;

	for (const char *pattern; !sent && (pattern = strsep(&rest, " "));)
		sent = !fnmatch(pattern, name, 0);
	free(patterns);
	free(name);
	return sent;
}

static void start_afresh(const struct login *login)
{
	char *dir = fabric_dir_path();
	char **kept = environ;

	for (char **variable = environ; *variable; variable++)
		if (is_sent(login, *variable))
			*kept++ = *variable;
	*kept = NULL;
	setenv("SOFTHFI_DIR", dir, true);
	free(dir);

	const struct passwd *entry = getpwuid(getuid());

	if (entry)
		setenv("HOME", entry->pw_dir, false);
	if (chdir(getenv("HOME") ?: "/") && chdir("/"))
		warning("cannot enter a home directory: %m");
	if (login->no_input && !freopen("/dev/null", "r", stdin))
		warning("cannot close the input: %m");
}

/* scp and sftp ask for this one. */
static char *subsystem_command(const char *name)
{
	char *server = NULL;

	if (name && !strcmp(name, "sftp"))
		server = find_program("/usr/lib/openssh/sftp-server") ?:
				 find_program("/usr/libexec/openssh/sftp-server");
	if (!server)
		fail(STATUS_REFUSED,
		     "the only subsystem is sftp, which needs OpenSSH's sftp-server");
	return server;
}

/* False, after saying why, for a host that is off or another part's. */
static bool takes_programs(const char *name, bool *is_guest)
{
	struct json_object *host;

	if (request_send(request_new("host", "name", name, NULL), &host))
		return false;

	char *folder = guest_folder(member_number(host, "number"));

	*is_guest = folder;
	free(folder);
	json_object_put(host);
	return true;
}

/* Returns only on failure, or with the status of a command on a guest. */
static int log_in(const struct login *login)
{
	char *host = find_host(login), *command = NULL;
	bool is_guest = false;
	int status = SSH_FAILED;

	if (host && takes_programs(host, &is_guest))
		command = login->subsystem ? subsystem_command(login->words[0]) :
					     words_join(words_count(login->words),
							(const char *const *)login->words);

	if (command) {
		char *shell = find_program(getenv("SHELL") ?: "/bin/sh") ?: xstrdup("/bin/sh");
		char *words[] = { "exec", "--hostname", "-n", host, "--", shell, "-c", command };

		start_afresh(login);
		status = command_run(ARRAY_SIZE(words) - (*command ? 0 : 2), words);
		free(shell);
	}
	free(command);
	free(host);
	return is_guest ? status : SSH_FAILED;
}

/* Hydra passes our errors on from a pipe, and drops what it has not read when the signal comes. */
static void await_reader_of_errors(void)
{
	uint64_t deadline = monotonic_ns() + READER_PATIENCE_NS;
	struct stat status;
	int unread;

	if (fstat(STDERR_FILENO, &status) || !S_ISFIFO(status.st_mode))
		return;
	while (!ioctl(STDERR_FILENO, FIONREAD, &unread) && unread && monotonic_ns() < deadline)
		usleep(1000);
}

static int ssh(const struct call *call)
{
	struct login login = { .sent = xstrdup(ALWAYS_SENT), .patience = CONNECT_SECONDS };
	char **words = xcalloc(call->count + 2, sizeof(*words));
	pid_t parent = getppid();

	words[0] = "ssh";
	memcpy(words + 1, call->args, call->count * sizeof(*words));

	int status = read_login(&login, words) && may_log_in(&login) ? log_in(&login) : SSH_FAILED;

	if (status && login.ends_parent) {
		await_reader_of_errors();
		if (getppid() == parent)
			kill(parent, SIGTERM);
	}
	free(words);
	free(login.sent);
	return status;
}

REGISTER(commands, struct command, ssh) = {
	.name = "ssh",
	.usage = "[SSH-OPTION]... HOST [COMMAND]...",
	.summary = "Log in to a host",
	.help = "Runs a shell there, or has a shell run COMMAND, in your home directory and with a "
		"fresh environment; -o SendEnv=PATTERN keeps more of yours. It needs no keys and "
		"no server, and ignores OpenSSH's options about those. The status is the "
		"command's, or 255 if there was no login. Under --cluster it is also each host's "
		"ssh.",
	.example = "softhfi ssh host3\n"
		   "softhfi ssh host3 'hostname; ibstat -p'",
	.min_args = 1,
	.max_args = ANY_NUMBER,
	.runs_program = true,
	.foreign_options = true,
	.run = ssh,
};

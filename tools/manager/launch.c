// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi manager: runs a stock manager on a host. The daemon runs it for --sm. */
#include <wordexp.h>

#include "emu/common/directory.h"
#include "tools/core/client.h"
#include "tools/core/exec.h"
#include "tools/manager/manager.h"

const struct manager *manager_named(const char *name)
{
	if (name && !strcmp(name, opafm.name))
		return &opafm;
	return name && !strcmp(name, opensm.name) ? &opensm : NULL;
}

/* The program's path, to free, or NULL. */
static char *manager_program(const struct manager *manager)
{
	char *path = NULL;

	for (const char *const *place = manager->places; *place && !path; place++)
		path = find_program(*place);
	return path;
}

static int split_arguments(const struct call *call, wordexp_t *words)
{
	const char *text = option(call, "sm-args") ?: "";

	if (wordexp(text, words, WRDE_NOCMD))
		return fail(STATUS_BAD_INPUT, "--sm-args is not a list of shell words: %s", text);
	return STATUS_OK;
}

int manager_check(const struct manager *manager, const struct call *call)
{
	const char *config = option(call, "sm-config");
	char *program = manager_program(manager);
	wordexp_t words;

	if (!program)
		return fail(STATUS_BAD_INPUT, "%s is not installed; on Debian: apt install %s",
			    manager->name, manager->package);
	free(program);
	if (config && *config && access(config, R_OK))
		return fail(STATUS_BAD_INPUT, "cannot read %s: %s", config, strerror(errno));
	if (split_arguments(call, &words))
		return STATUS_BAD_INPUT;

	bool detaches = manager->detaches && manager->detaches(config, words.we_wordv);

	wordfree(&words);
	if (detaches)
		return fail(STATUS_BAD_INPUT,
			    "as a daemon, %s would outlive the fabric; leave that option out",
			    manager->name);
	return STATUS_OK;
}

int manager_exec(char **words)
{
	execv(words[0], words);
	return fail(STATUS_REFUSED, "cannot run %s: %s", words[0], strerror(errno));
}

/* The daemon watches its own child, and gives its process id as the manager's. */
static int run_manager(const struct manager *manager, char **words, const struct manager_logs *logs)
{
	char *error;
	int fabric = fabric_connect(&error);

	if (fabric < 0)
		return fail_with(STATUS_REFUSED, error);
	if (getppid() && socket_peer(fabric).pid == getppid())
		return manager_exec(words);
	return manager_supervise(manager, words, logs, fabric);
}

static int start_manager(const struct manager *manager, const struct call *call,
			 const struct manager_setup *setup, const struct manager_logs *logs)
{
	const char *own[MANAGER_MAX_WORDS] = { 0 };
	wordexp_t extra;

	if (!manager->configure(setup, own))
		return fail(STATUS_REFUSED, "cannot write %s: %s", setup->config, strerror(errno));
	if (split_arguments(call, &extra))
		return STATUS_BAD_INPUT;

	char **words = xcalloc(MANAGER_MAX_WORDS + extra.we_wordc + 2, sizeof(*words));
	char **next = words;

	*next++ = manager_program(manager);
	for (const char **word = own; *word; word++)
		*next++ = (char *)*word;
	memcpy(next, extra.we_wordv, extra.we_wordc * sizeof(*next));

	int status = run_manager(manager, words, logs);

	free(words[0]);
	free(words);
	wordfree(&extra);
	return status;
}

static off_t size_of(int dir_fd, const char *name)
{
	struct stat status;

	return fstatat(dir_fd, name, &status, 0) ? 0 : status.st_size;
}

struct manager_logs manager_logs_now(const struct manager *manager, const char *dir,
				     const char *host)
{
	int dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct manager_logs logs;

	snprintf(logs.name, sizeof(logs.name), "%s%s%s.log", manager->name, host ? "." : "",
		 host ?: "");
	logs.start = size_of(dir_fd, logs.name);
	logs.syslog_start = size_of(dir_fd, FABRIC_SYSLOG);
	close(dir_fd);
	return logs;
}

static int prepare_logs(const struct manager *manager, const char *dir, const char *host,
			struct manager_logs *logs)
{
	int dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int status = STATUS_OK;

	*logs = manager_logs_now(manager, dir, host);

	int log = entry_open_log(dir_fd, logs->name);

	if (log >= 0)
		close(log);
	else if (errno == EEXIST)
		status = fail_with(STATUS_REFUSED, fabric_dir_taken(dir, logs->name));
	else
		status = fail(STATUS_REFUSED, "cannot write %s/%s: %m", dir, logs->name);
	close(dir_fd);
	return status;
}

bool manager_link(const struct manager_setup *setup, const char *seen, const char *file)
{
	char *link = xasprintf("%s%s", setup->host_files, seen);

	unlink(link);

	bool linked = !symlink(file, link);

	free(link);
	return linked;
}

static int launch(const struct call *call)
{
	const struct manager *manager = manager_named(call->args[0]);
	struct manager_logs logs;
	struct json_object *port;
	int status = enter_host(call);
	const char *dir = getenv("SOFTHFI_DIR"), *host = getenv("SOFTHFI_HOST");

	if (status || !dir || !host)
		return status;
	status = request_send(request_new("files", "host", host, NULL), NULL) ?:
			 request_send(request_new("manager-port", "host", host, NULL), &port);
	if (status)
		return status;
	status = prepare_logs(manager, dir, member_number(port, "is_usual") ? NULL : host, &logs);
	if (status) {
		json_object_put(port);
		return status;
	}

	char *host_files = xasprintf("%s/" FABRIC_HOSTS "/%s", dir, host);
	char *config = xasprintf("%s/%s.conf", host_files, manager->name);
	char *log = xasprintf("/var/log/%s.log", manager->name);
	char *lasting_log = xasprintf("%s/%s", dir, logs.name);
	const char *own_config = option(call, "sm-config");
	struct manager_setup setup = {
		.own_config = own_config && *own_config ? own_config : NULL,
		.config = config,
		.log = log,
		.host_files = host_files,
		.guid = member_number(port, "guid"),
		.unit = member_number(port, "unit"),
		.port = member_number(port, "port"),
		.end_ports = member_number(port, "end_ports"),
	};

	json_object_put(port);
	if (!manager_link(&setup, log, lasting_log))
		warning("the log stays in %s%s: %s", host_files, log, strerror(errno));
	status = start_manager(manager, call, &setup, &logs);
	free(lasting_log);
	free(host_files);
	free(config);
	free(log);
	return status;
}

static int check(const struct call *call)
{
	const struct manager *manager = manager_named(call->args[0]);

	return manager ? manager_check(manager, call) :
			 fail(STATUS_BAD_INPUT, "the managers are opafm and opensm, not '%s'",
			      call->args[0]);
}

REGISTER(commands, struct command, manager) = {
	.name = "manager",
	.usage = "opafm|opensm",
	.summary = "Run a stock manager on a host, in the foreground",
	.help = "It gets the same configuration as with 'up --sm'. Use it for a standby, or on a "
		"fabric started with --sm none. Its log is NAME.log in the fabric directory, or "
		"NAME.N.log on host number N. It ends with the fabric.",
	.example = "softhfi manager opafm -n host3",
	.options = OPTIONS(NODE_OPTION, HOSTNAME_OPTION,
			   { "sm-config", 0, "FILE", "Your own opafm.xml or opensm.conf." },
			   { "sm-args", 0, "ARGUMENTS", "More arguments for the manager." }),
	.min_args = 1,
	.max_args = 1,
	.runs_program = true,
	.check = check,
	.run = launch,
};

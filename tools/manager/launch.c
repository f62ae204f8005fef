// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi manager: becomes a stock manager on a host. The daemon runs it for --sm. */
#include <wordexp.h>

#include "emu/control/directory.h"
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
	if (config && access(config, R_OK))
		return fail(STATUS_BAD_INPUT, "cannot read %s: %s", config, strerror(errno));
	if (split_arguments(call, &words))
		return STATUS_BAD_INPUT;
	wordfree(&words);
	return STATUS_OK;
}

static int exec_manager(const struct manager *manager, const struct call *call,
			const struct manager_setup *setup)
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
	execv(words[0], words);
	fail(STATUS_REFUSED, "cannot run %s: %s", words[0], strerror(errno));
	free(words[0]);
	free(words);
	wordfree(&extra);
	return STATUS_REFUSED;
}

/*
 * The manager logs to its usual place, which on this host leads to a file that outlasts the fabric.
 * opafm would silently cut that file's own path short. Returns the usual place, to free.
 */
static char *link_log(const struct manager *manager, const char *dir, const char *host)
{
	bool is_first = !strcmp(host, "0");
	char *usual = xasprintf("/var/log/%s.log", manager->name);
	char *link = xasprintf("%s/" FABRIC_HOSTS "/%s%s", dir, host, usual);
	char *file = xasprintf("%s/%s%s%s.log", dir, manager->name, is_first ? "" : ".",
			       is_first ? "" : host);

	unlink(link);
	if (symlink(file, link))
		warning("the log stays in %s: %s", link, strerror(errno));
	free(file);
	free(link);
	return usual;
}

static int launch(const struct call *call)
{
	const struct manager *manager = manager_named(call->args[0]);
	struct json_object *port;
	int status = enter_host(call);
	const char *dir = getenv("SOFTHFI_DIR"), *host = getenv("SOFTHFI_HOST");

	if (status || !dir || !host)
		return status;
	status = request_send(request_new("files", "host", host, NULL), NULL);
	if (!status)
		status = request_send(request_new("manager-port", "host", host, NULL), &port);
	if (status)
		return status;

	char *config = xasprintf("%s/" FABRIC_HOSTS "/%s/%s.conf", dir, host, manager->name);
	char *log = link_log(manager, dir, host);
	struct manager_setup setup = {
		.own_config = option(call, "sm-config"),
		.config = config,
		.log = log,
		.guid = member_number(port, "guid"),
		.unit = member_number(port, "unit"),
		.port = member_number(port, "port"),
		.end_ports = member_number(port, "end_ports"),
	};

	json_object_put(port);
	status = exec_manager(manager, call, &setup);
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
		"NAME.N.log on host number N.",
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

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* `up --sm opafm|opensm` and `manager restart`: waits for the first sweep, and explains one that fails. */
#include "emu/common/directory.h"
#include "tools/core/client.h"
#include "tools/core/lifecycle.h"
#include "tools/manager/manager.h"
#include "trace/base/monotonic.h"

#define POLL_MS 20
#define DEFAULT_PATIENCE_S 120
/* How long ports may stay behind once the SA answers, before they count as left out. */
#define SETTLE_NS (5 * NS_PER_S)
#define STILL_WAITING (-1)

struct sweep {
	const struct manager *manager;
	struct manager_logs logs;
	uint64_t patience;
	uint64_t changed_at;
	char line[128]; /* the progress last seen */
	bool on_terminal;
	bool shown; /* progress goes to standard error */
};

/* Whether to wait for the PA. A user's configuration may start no PM, or one that seldom sweeps. */
static bool awaits_image(const struct sweep *sweep, struct json_object *progress)
{
	uint64_t seconds = member_number(progress, "pa_sweep_seconds");

	if (!sweep->manager->has_pa || member_number(progress, "pa_has_image"))
		return false;
	if (!member_number(progress, "pa_expected"))
		return monotonic_ns() - sweep->changed_at < SETTLE_NS;
	return seconds < sweep->patience; /* 0 until the PA has answered */
}

static const char *stage_of(const struct sweep *sweep, struct json_object *progress)
{
	uint64_t active = member_number(progress, "active");

	if (!member_number(progress, "addressed"))
		return "discovering";
	if (!active)
		return "programming";
	if (!member_number(progress, "sa_answers"))
		return active < member_number(progress, "ports") ? "activating" :
								   "waiting for the SA";
	return sweep->manager->has_pa ? "waiting for the PA" : "sweep done";
}

static void note_progress(struct sweep *sweep, struct json_object *progress)
{
	uintmax_t ports = member_number(progress, "ports");
	uintmax_t addressed = member_number(progress, "addressed");
	uintmax_t active = member_number(progress, "active");
	const char *stage = stage_of(sweep, progress);
	char line[sizeof(sweep->line)];

	snprintf(line, sizeof(line), "%s: %s; of %ju ports, %ju have a LID and %ju are Active",
		 sweep->manager->name, stage, ports, addressed, active);
	if (!strcmp(line, sweep->line))
		return;
	/* A log gets a line for each stage. */
	if (sweep->on_terminal)
		fprintf(stderr, "\r%s\033[K", line);
	else if (sweep->shown && !strstr(sweep->line, stage))
		fprintf(stderr, "%s\n", line);
	memcpy(sweep->line, line, sizeof(line));
	sweep->changed_at = monotonic_ns();
}

static void end_progress(const struct sweep *sweep)
{
	if (sweep->on_terminal)
		fputs("\r\033[K", stderr);
}

static int judge(struct sweep *sweep, struct json_object *progress)
{
	const char *name = sweep->manager->name;
	const char *ending = member_text(progress, "ending");
	const char *laggard = member_text(progress, "laggard");
	bool sa_answers = member_number(progress, "sa_answers");
	uint64_t idle = monotonic_ns() - sweep->changed_at;
	bool usable = sa_answers && !awaits_image(sweep, progress);
	int status = STATUS_OK;

	if (!ending && (usable ? laggard && idle < SETTLE_NS : idle < sweep->patience * NS_PER_S))
		return STILL_WAITING;
	end_progress(sweep);
	if (ending)
		status = fail(STATUS_REFUSED, "%s %s before the fabric was up", name, ending);
	else if (!usable)
		status = fail(STATUS_REFUSED,
			      "gave up after %ju s without progress (%s); "
			      "--sm-timeout allows more",
			      (uintmax_t)sweep->patience, sweep->line);
	else if (laggard)
		warning("%s left %ju of %ju ports out of the fabric, such as %s", name,
			(uintmax_t)(member_number(progress, "ports") -
				    member_number(progress, "active")),
			(uintmax_t)member_number(progress, "ports"), laggard);
	if (!status && member_number(progress, "pa_sweep_seconds") &&
	    !member_number(progress, "pa_has_image"))
		warning("the PA has no data for another %s s, which is beyond --sm-timeout",
			member_text(progress, "pa_sweep_seconds"));
	if (status || laggard)
		manager_explain(sweep->manager, &sweep->logs, true);
	return status;
}

static int poll_sweep(struct sweep *sweep)
{
	struct json_object *progress;
	int status = request_send(request_new("manager-progress", NULL), &progress);

	/* Without a link, as in a part whose neighbours start later, there is nothing to wait for. */
	if (!status && member_number(progress, "ports")) {
		note_progress(sweep, progress);
		status = judge(sweep, progress);
	}
	json_object_put(progress);
	return status;
}

static int await_sweep(const struct call *call, const struct manager *manager,
		       struct manager_logs logs)
{
	struct sweep sweep = { .manager = manager,
			       .logs = logs,
			       .patience = DEFAULT_PATIENCE_S,
			       .on_terminal = isatty(STDERR_FILENO),
			       .shown = !call->command->runs_program };
	int status;

	option_number(call, "sm-timeout", UINT32_MAX, &sweep.patience);
	while ((status = poll_sweep(&sweep)) == STILL_WAITING) {
		int interruption = wait_or_signal(-1, POLL_MS);

		if (interruption) {
			end_progress(&sweep);
			return 128 + interruption;
		}
	}
	return status;
}

static int await(const struct call *call)
{
	const struct manager *manager = manager_named(option(call, "sm"));
	struct manager_logs logs = { 0 };

	if (!manager)
		return STATUS_OK;
	snprintf(logs.name, sizeof(logs.name), "%s.log", manager->name);
	return await_sweep(call, manager, logs);
}

static int check(const struct call *call)
{
	static const char *const needing_one[] = { "sm-config", "sm-args", "sm-timeout" };
	const struct manager *manager = manager_named(option(call, "sm"));
	uint64_t seconds;

	for (size_t i = 0; !manager && i < ARRAY_SIZE(needing_one); i++)
		if (option(call, needing_one[i]))
			return fail(STATUS_BAD_INPUT, "--%s needs --sm opafm or --sm opensm",
				    needing_one[i]);
	if (!option_number(call, "sm-timeout", UINT32_MAX, &seconds))
		return STATUS_BAD_INPUT;
	return manager ? manager_check(manager, call) : STATUS_OK;
}

REGISTER(start_hooks, struct start_hook, manager) = { .check = check, .await = await };

#define TIMEOUT_OPTION                                                                            \
	{                                                                                         \
		"sm-timeout", 0, "SECONDS",                                                       \
			"Give up on a manager that makes no progress for so long (default: 120)." \
	}

REGISTER(extra_options, struct extra_option, sm_timeout) = { "up", TIMEOUT_OPTION };

static int find_manager(const struct manager **manager)
{
	struct json_object *fabric;
	int status = request_send(request_new("status", NULL), &fabric);

	if (status)
		return status;
	*manager = manager_named(member_text(fabric, "sm"));
	json_object_put(fabric);
	return *manager ? STATUS_OK :
			  fail(STATUS_REFUSED, "the fabric was not started with --sm opafm or --sm "
					       "opensm; 'softhfi manager opensm' runs one");
}

static int ask_to_restart(const struct call *call)
{
	const char *given = option(call, "sm-config"), *arguments = option(call, "sm-args");
	char *config = given && *given ? absolute_path(given) : NULL;
	char *here = arguments ? getcwd(NULL, 0) : NULL;
	int status = request_send(request_new("manager restart", "sm-config", config ?: given,
					      "sm-args", arguments, "directory", here, NULL),
				  NULL);

	free(config);
	free(here);
	return status;
}

static int restart(const struct call *call)
{
	const struct manager *manager;
	int status = find_manager(&manager) ?: manager_check(manager, call);

	if (status)
		return status;

	char *dir = fabric_dir_path();
	struct manager_logs logs = manager_logs_now(manager, dir, NULL);

	free(dir);
	return ask_to_restart(call) ?: await_sweep(call, manager, logs);
}

static int check_restart(const struct call *call)
{
	uint64_t seconds;

	return option_number(call, "sm-timeout", UINT32_MAX, &seconds) ? STATUS_OK :
									 STATUS_BAD_INPUT;
}

REGISTER(commands, struct command, manager_restart) = {
	.name = "manager restart",
	.summary = "Restart the manager of --sm, and wait for its sweep",
	.help = "The fabric keeps what the last one programmed, so traffic goes on. An option that is "
		"left out keeps its value, and an empty one returns to the default.",
	.example = "softhfi manager restart --sm-args '-R updn'\n"
		   "softhfi manager restart --sm-config opafm.xml",
	.options = OPTIONS({ "sm-config", 0, "FILE", "Your own opafm.xml or opensm.conf." },
			   { "sm-args", 0, "ARGUMENTS", "More arguments for the manager." },
			   TIMEOUT_OPTION),
	.check = check_restart,
	.run = restart,
};

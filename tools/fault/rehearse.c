/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Only a daemon knows which nodes, ports, keys and values exist. So a scenario's changes are first
 * made to a scratch fabric with the same cables, where a mistake in line 40 harms nothing.
 */
#include <sys/mman.h>

#include "emu/common/directory.h"
#include "emu/common/traffic/syntax.h"
#include "tools/core/client.h"
#include "tools/core/lifecycle.h"
#include "tools/fault/steps.h"

/* How a step is tried. */
static const struct trial {
	const char *first, *second;
	bool only_names; /* what it finds depends on the fabric's state, so only bad input counts */
	const char *extra; /* a word to add */
} trials[] = {
	{ "node" },
	{ "link" },
	{ "set" },
	{ "fault", "add" },
	{ "traffic", "add" },
	{ "traffic", "clear" },
	{ "show", NULL, true },
	{ "path", NULL, true },
	{ "wait", "link", true, "--timeout=0" },
	{ "wait", "path", true, "--timeout=0" },
	{ "wait", "counter", true, "--timeout=0" },
	{ "trace", "enable", true },
	{ "trace", "disable", true },
	{ "trace", "filter", true },
	{ "exec", NULL, true },
};

/* The steps that meet one fabric. */
struct act {
	const char *file;
	const struct step *first, *end;
	const char *topology; /* NULL for that of the running fabric */
	const char *name_map; /* or NULL */
};

/* An earlier step may write the file, and standard input can be read only once. */
static bool reads_flows_to_come(const struct step *step)
{
	return step_is(step, "traffic", "add") &&
	       flow_words_name_file(step->count - 2, step->words + 2) &&
	       access(step->words[2], F_OK);
}

static const struct trial *trial_of(const struct step *step)
{
	if (reads_flows_to_come(step))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(trials) && !step->must_fail; i++)
		if (step_is(step, trials[i].first, trials[i].second))
			return &trials[i];
	return NULL;
}

/* Of `exec`, only the host is tried. Returns the number of words, or 0 to try nothing. */
static int words_to_try(const struct step *step, const struct trial *trial, char **words)
{
	int count = 0;

	if (!step_is(step, "exec", NULL)) {
		for (; count < step->count; count++)
			words[count] = step->words[count];
		words[count] = (char *)trial->extra;
		return count + !!trial->extra;
	}
	if (step->count < 4 ||
	    (strcmp(step->words[1], "-n") != 0 && strcmp(step->words[1], "--node") != 0))
		return 0;
	memcpy(words, (char *[]){ "exec", "-n", step->words[2], "true" }, 4 * sizeof(*words));
	return 4;
}

static void copy_to_stderr(int fd)
{
	char text[BUFSIZ];
	ssize_t size = pread(fd, text, sizeof(text), 0);

	fwrite(text, 1, MAX(size, 0), stderr);
}

static int try_step(const struct step *step, const struct trial *trial)
{
	char **words = xcalloc(step->count + 2, sizeof(*words));
	int count = words_to_try(step, trial, words);
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC),
	    errors = memfd_create("errors", MFD_CLOEXEC);
	int status = count ? step_await(step_spawn(count, words, null, errors)) : STATUS_OK;

	if (trial->only_names && status != STATUS_BAD_INPUT)
		status = STATUS_OK;
	if (status)
		copy_to_stderr(errors);
	close(null);
	close(errors);
	free(words);
	return status;
}

static int try_steps(const struct act *act)
{
	int status = STATUS_OK;

	for (const struct step *step = act->first; step < act->end && !status; step++) {
		set_error_place(act->file, step->line);
		if (trial_of(step))
			status = try_step(step, trial_of(step));
	}
	return status;
}

/* A node keeps its name when its description changes, which a topology file cannot say. */
static int copy_names(struct json_object *names)
{
	int status = STATUS_OK;

	for (size_t i = 0; names && i < json_object_array_length(names) && !status; i++) {
		struct json_object *row = json_object_array_get_idx(names, i);

		status = request_send(request_new("fix-name", "node", member_text(row, "node"),
						  "name", member_text(row, "name"), NULL),
				      NULL);
	}
	return status;
}

static int rehearse_in(const struct act *act, const char *dir, char *copy)
{
	char *words[] = { "up",
			  "--sm=none",
			  "--no-warnings",
			  "--topology",
			  (char *)act->topology ?: copy,
			  "--node-name-map",
			  (char *)act->name_map };
	struct call up;
	int status = command_parse(&up, ARRAY_SIZE(words) - (act->name_map ? 0 : 2), words);
	struct json_object *names = NULL;
	pid_t daemon;

	if (!status && !act->topology)
		status =
			command_run(5, (char *[]){ "topo", "convert", "--pulled", "live", copy }) ?:
				request_send(request_new("fixed-names", NULL), &names);
	setenv("SOFTHFI_DIR", dir, true);
	status = status ?: fabric_start(&up, true, &daemon);
	options_free(&up.options);
	if (status)
		return fail(status, "the fabric for the lines from here on cannot start");
	status = copy_names(names) ?: try_steps(act);
	json_object_put(names);
	fabric_stop(daemon);
	return status;
}

/* Runs in a child, since it changes the environment. */
static int rehearse_privately(const struct act *act)
{
	char *usual = fabric_dir_default(), *dir = xasprintf("%s-check-XXXXXX", usual);
	sigset_t held, before;

	hold_signals(&held, &before);
	if (!mkdtemp(dir))
		return fail(STATUS_REFUSED, "cannot make %s: %s; set TMPDIR to another place", dir,
			    strerror(errno));

	int status = rehearse_in(act, dir, xasprintf("%s/copy.topo", dir));

	fabric_dir_clean(dir);
	remove_tree(dir);
	return status;
}

static bool is_fabric_running(void)
{
	char *error = NULL;
	int fd = fabric_connect(&error);

	free(error);
	return fd >= 0 && !close(fd);
}

static int rehearse(const struct act *act)
{
	const struct step *step = act->first;

	while (step < act->end && !trial_of(step))
		step++;
	if (step == act->end && !act->topology)
		return STATUS_OK;
	set_error_place(act->file, (act->topology ? act->first : step)->line);
	fflush(NULL);

	pid_t child = fork();

	if (!child)
		_exit(rehearse_privately(act));
	return step_await(child);
}

static const char *option_of(const struct step *up, const char *name)
{
	struct call call;

	command_parse(&call, up->count, up->words);

	const char *value = option(&call, name);

	options_free(&call.options);
	return value;
}

/* A file that an earlier step names may be that step's output. */
static bool is_made_earlier(const struct scenario *scenario, const struct act *act)
{
	for (const struct step *step = scenario->steps; step < act->first; step++)
		for (int i = 1; i < step->count && !step_is(step, "up", NULL); i++)
			if (strstr(step->words[i], act->topology) ||
			    (act->name_map && strstr(step->words[i], act->name_map)))
				return true;
	return false;
}

int scenario_rehearse(const struct scenario *scenario, const char *file)
{
	struct act act = { .file = file, .end = scenario->steps };
	const struct step *last = scenario->steps + scenario->count;
	int status = STATUS_OK;

	while (act.end != last && !status) {
		act.first = act.end++;
		while (act.end < last && !step_is(act.end, "up", NULL))
			act.end++;

		bool is_up = step_is(act.first, "up", NULL);

		act.topology = is_up ? option_of(act.first, "topology") ?: "default" : NULL;
		act.name_map = is_up ? option_of(act.first, "node-name-map") : NULL;
		if (act.topology ? !is_made_earlier(scenario, &act) : is_fabric_running())
			status = rehearse(&act);
	}
	return status;
}

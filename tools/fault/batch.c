/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* softhfi -b: runs a scenario. */
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "tools/core/lifecycle.h"
#include "tools/fault/steps.h"

#define RETRY_INTERVAL_US 200000
#define RETRY_SECONDS 60

struct batch_run {
	const struct scenario *scenario;
	const char *file;
	pid_t *jobs; /* by step; 0 unless it runs in the background */
};

bool step_is(const struct step *step, const char *first, const char *second)
{
	return !strcmp(step->words[0], first) &&
	       (!second || (step->count > 1 && !strcmp(step->words[1], second)));
}

pid_t step_spawn(int count, char **words, int out, int err)
{
	pid_t child = fork_dependant(SIGTERM);

	if (child)
		return child;
	dup2(out, STDOUT_FILENO);
	dup2(err, STDERR_FILENO);

	int status = command_run(count, words);

	_exit(fflush(stdout) ? status ?: STATUS_BAD_INPUT : status);
}

int step_await(pid_t child)
{
	int status;

	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return fail(STATUS_REFUSED, "cannot run the command: %s", strerror(errno));
	return shell_status(status);
}

static int check_step(const struct step *step)
{
	bool is_own = step_is(step, "echo", NULL) || step_is(step, "wait", "jobs") ||
		      step_is(step, "wait", "until");

	if (step_is(step, "-b", NULL))
		return fail(STATUS_BAD_INPUT, "a scenario cannot run another");
	if (is_own && (step->must_fail || step->in_background))
		return fail(STATUS_BAD_INPUT, "this line takes neither ! nor &");
	if (step_is(step, "wait", "jobs") && step->count > 2)
		return fail(STATUS_BAD_INPUT, "'wait jobs' takes no arguments");
	if (step_is(step, "wait", "until"))
		return step->count > 2 ? command_check(step->count - 2, step->words + 2) :
					 fail(STATUS_BAD_INPUT, "'wait until' needs a command");
	return is_own ? STATUS_OK : command_check(step->count, step->words);
}

static int judge(const struct batch_run *run, const struct step *step, int status)
{
	set_error_place(run->file, step->line);
	if (step->must_fail)
		return status ? STATUS_OK :
				fail(STATUS_REFUSED, "this should have failed, and did not");
	return status ? fail(status, "the scenario stops here, with status %d", status) : STATUS_OK;
}

static int await_jobs(struct batch_run *run)
{
	int status = STATUS_OK;

	for (size_t i = 0; i < run->scenario->count && !status; i++) {
		if (run->jobs[i])
			status = judge(run, &run->scenario->steps[i], step_await(run->jobs[i]));
		run->jobs[i] = 0;
	}
	return status;
}

static void end_jobs(const struct batch_run *run)
{
	for (size_t i = 0; i < run->scenario->count; i++) {
		if (run->jobs[i] > 0) {
			kill(run->jobs[i], SIGTERM);
			step_await(run->jobs[i]);
		}
	}
}

/* Only the last try may speak, so that a failure says why. */
static int retry(const struct step *step)
{
	int null = open("/dev/null", O_WRONLY | O_CLOEXEC), status;
	time_t deadline = time(NULL) + RETRY_SECONDS;

	while ((status = step_await(step_spawn(step->count - 2, step->words + 2, null, null))) &&
	       time(NULL) < deadline)
		usleep(RETRY_INTERVAL_US);
	close(null);
	if (!status)
		return STATUS_OK;
	return step_await(
		step_spawn(step->count - 2, step->words + 2, STDOUT_FILENO, STDERR_FILENO));
}

static int run_step(struct batch_run *run, size_t index)
{
	const struct step *step = &run->scenario->steps[index];

	set_error_place(run->file, step->line);
	if (step_is(step, "echo", NULL)) {
		for (int i = 1; i < step->count; i++)
			printf("%s%s", i > 1 ? " " : "", step->words[i]);
		putchar('\n');
		return STATUS_OK;
	}
	if (step_is(step, "wait", "jobs"))
		return await_jobs(run);
	if (step_is(step, "wait", "until"))
		return judge(run, step, retry(step));

	pid_t child = step_spawn(step->count, step->words, STDOUT_FILENO, STDERR_FILENO);

	if (!step->in_background || child < 0)
		return judge(run, step, step_await(child));
	run->jobs[index] = child;
	return STATUS_OK;
}

static int run_steps(const struct scenario *scenario, const char *file)
{
	struct batch_run run = { scenario, file, xcalloc(scenario->count, sizeof(pid_t)) };
	int status = STATUS_OK;

	for (size_t i = 0; i < scenario->count && !status; i++)
		status = run_step(&run, i);
	status = status ?: await_jobs(&run);
	end_jobs(&run);
	free(run.jobs);
	return status;
}

static int check_steps(const struct scenario *scenario, const char *file)
{
	int status = STATUS_OK;

	for (size_t i = 0; i < scenario->count; i++) {
		set_error_place(file, scenario->steps[i].line);
		status = check_step(&scenario->steps[i]) ?: status;
	}
	return status ?: scenario_rehearse(scenario, file);
}

static int run_text(const struct call *call, struct text *text)
{
	const char *file = call->args[0];
	struct scenario scenario;
	const char *problem = scenario_split(&scenario, text);
	int status;

	set_error_place(file, text->line);
	signal(SIGCHLD, SIG_DFL);
	status = problem ? fail(STATUS_BAD_INPUT, "%s", problem) : check_steps(&scenario, file);
	if (!status && !option(call, "check"))
		status = run_steps(&scenario, file);
	set_error_place(NULL, 0);
	scenario_free(&scenario);
	return status;
}

static int run_file(const struct call *call)
{
	struct text text;
	const char *problem = text_read(&text, call->args[0], SCENARIO_MAX_SIZE);
	int status = problem ? fail(STATUS_BAD_INPUT, "%s: %s", call->args[0], problem) :
			       run_text(call, &text);

	text_free(&text);
	return status;
}

REGISTER(commands, struct command, batch) = {
	.name = "-b",
	.usage = "FILE",
	.summary = "Run a scenario: these commands, one a line",
	.help = "The whole file is checked before anything runs, and the first command that fails "
		"ends it. Words are quoted as in a shell. A scenario can also say:\n\n"
		"  # COMMENT\n"
		"  ! COMMAND           the command must fail\n"
		"  COMMAND &           go on while it runs\n"
		"  wait jobs           wait for those commands\n"
		"  wait until COMMAND  repeat it until it succeeds, for up to a minute\n"
		"  echo TEXT",
	.example = "softhfi -b cable-pull.scenario\n"
		   "softhfi run --sm opafm -- softhfi -b cable-pull.scenario",
	.options = OPTIONS({ "check", 0, NULL, "Only check the file." }),
	.min_args = 1,
	.max_args = 1,
	.run = run_file,
};

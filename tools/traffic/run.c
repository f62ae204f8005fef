/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* softhfi traffic run */
#include <poll.h>
#include <signal.h>

#include "emu/common/row.h"
#include "emu/common/traffic/syntax.h"
#include "tools/traffic/report.h"
#include "trace/base/monotonic.h"

#define POLL_MS 250
/* Progress that goes to a file takes a line each time. */
#define LOG_INTERVAL (5 * NS_PER_S)

struct wait {
	uint64_t token, time_ns;
	uint64_t began, last_shown;
	bool is_terminal;
};

static volatile sig_atomic_t is_interrupted;

static void interrupt(int number)
{
	is_interrupted = true;
}

static void show_progress(struct wait *wait, uint64_t done_ns)
{
	uint64_t now = monotonic_ns();
	double share = (double)done_ns / (double)wait->time_ns;

	if (!done_ns || (!wait->is_terminal && now - wait->last_shown < LOG_INTERVAL))
		return;
	wait->last_shown = now;
	fprintf(stderr, "simulated %s of %s (%.0f%%), about %.0f s to go%s",
		time_text((double)done_ns).text, time_text((double)wait->time_ns).text, 100 * share,
		(double)(now - wait->began) / NS_PER_S * (1 / share - 1),
		wait->is_terminal ? "\e[K\r" : "\n");
}

/* A failure here is left for the run's own reply to tell. */
static void ask_progress(struct wait *wait)
{
	struct json_object *request = request_new("traffic progress", NULL), *result;

	row_number(request, "token", wait->token);
	row_bool(request, "stop", is_interrupted);
	request_quietly(request, &result);
	show_progress(wait, member_number(result, "simulated_ns"));
	json_object_put(result);
}

/* The first SIGINT ends the simulation early, and a second one ends us. */
static void await_reply(int fd, void *context)
{
	struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESETHAND }, before;
	struct pollfd reply = { fd, POLLIN };
	struct wait *wait = context;

	sigaction(SIGINT, NULL, &before);
	if (before.sa_handler != SIG_IGN)
		sigaction(SIGINT, &action, NULL);
	while (poll(&reply, 1, POLL_MS) <= 0)
		ask_progress(wait);
	sigaction(SIGINT, &before, NULL);
	if (wait->is_terminal && wait->last_shown != wait->began)
		fputs("\r\e[K", stderr);
}

/* The first row is the report, and each other belongs in one of its lists. */
static struct json_object *assemble(struct json_object *rows)
{
	struct json_object *report = json_object_get(json_object_array_get_idx(rows, 0));

	json_object_object_del(report, "part");
	row_bool(report, "interrupted", is_interrupted);
	row_array(report, "flows");
	row_array(report, "ports");
	row_array(report, "deadlock");
	for (size_t i = 1; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_get(json_object_array_get_idx(rows, i));

		json_object_array_add(json_object_object_get(report, member_text(row, "part")),
				      row);
		json_object_object_del(row, "part");
	}
	return report;
}

static int check(const struct call *call)
{
	uint64_t number;
	char *error = simulation_time_from_text(call->args[0], &number);

	if (error)
		return fail_with(STATUS_BAD_INPUT, error);
	return option_number(call, "seed", UINT64_MAX, &number) ? STATUS_OK : STATUS_BAD_INPUT;
}

static int run(const struct call *call)
{
	struct json_object *rows, *request = request_new("traffic run", "time", call->args[0],
							 "seed", option(call, "seed"), NULL);
	struct wait wait = { .began = monotonic_ns(), .is_terminal = isatty(STDERR_FILENO) };
	char *error;

	wait.last_shown = wait.began;
	wait.token = wait.began ^ (uint64_t)getpid() << 40;
	free(simulation_time_from_text(call->args[0], &wait.time_ns));
	row_number(request, "token", wait.token);

	int status = request_try_slow(request, await_reply, &wait, &rows, &error);

	if (status)
		return fail_with(status, error);

	struct json_object *report = assemble(rows);

	if (member_number(report, "changed"))
		warning("the fabric or the flows changed during the run, so it may not repeat");
	if (is_interrupted)
		warning("interrupted after %s",
			time_text((double)member_number(report, "simulated_ns")).text);
	if (option(call, "json"))
		print_json(report);
	else
		report_print(report, option(call, "all"));
	json_object_put(report);
	json_object_put(rows);
	return is_interrupted ? 128 + SIGINT : STATUS_OK;
}

REGISTER(commands, struct command, traffic_run) = {
	.name = "traffic run",
	.usage = "TIME",
	.summary = "Simulate the flows, and report rates, hot ports and deadlock",
	.help = "TIME is the fabric's, as in 500us or 2ms, and at most 10s. Buffers start empty, and "
		"the same tables, flows and seed give the same report. The ports' counters rise by "
		"what was simulated. Ctrl-C stops early, and reports on the time until then.",
	.example = "softhfi traffic run 2ms\n"
		   "softhfi traffic run 500us --seed 7 -j",
	.options = OPTIONS({ "all", 'a', NULL, "List every flow and port, not only the worst." },
			   { "seed", 0, "N", "Use this seed instead of the fabric's." },
			   JSON_OPTION),
	.min_args = 1,
	.max_args = 1,
	.check = check,
	.run = run,
};

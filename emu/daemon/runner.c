// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/runner.h"

#include "emu/daemon/courtesy.h"
#include "emu/daemon/doorbell.h"
#include "emu/daemon/files.h"
#include "emu/daemon/loop.h"
#include "emu/model/udp/inquiry.h"

#define WORK_PER_PASS 256

void daemon_stop(struct daemon *daemon)
{
	daemon->runner->stopping = true;
}

void daemon_pause(struct daemon *daemon, bool paused)
{
	struct runner *runner = daemon->runner;

	if (runner->paused && !paused) {
		runner->origin = monotonic_ns() - daemon->model->now;
		files_resume(daemon);
	}
	runner->paused = paused;
	if (daemon_cables(daemon))
		inquiries_pause(daemon_cables(daemon), paused);
}

bool daemon_is_paused(const struct daemon *daemon)
{
	return daemon->runner->paused;
}

static uint64_t next_deadline(const struct daemon *daemon)
{
	uint64_t deadline = model_next_deadline(daemon->model), origin = daemon->runner->origin;

	return daemon->runner->paused || deadline > TIME_NEVER - origin ? TIME_NEVER :
									  deadline + origin;
}

static enum sources_state run_pass(struct daemon *daemon, uint64_t now)
{
	struct runner *runner = daemon->runner;
	uint32_t ids[DOORBELL_SLOTS];
	enum sources_state state;
	bool had_events, may_linger;

	sources_heard(daemon, ids, doorbell_read(daemon->doorbell, now, ids));
	if (!runner->paused && now > runner->origin)
		model_set_time(daemon->model, now - runner->origin);
	had_events = loop_dispatch(daemon);
	if (runner->paused)
		return had_events ? SOURCES_BUSY : SOURCES_QUIET;

	may_linger = spin_pays(&runner->spinner, now);
	state = sources_serve(daemon, may_linger);
	if (runner->poll_network) {
		enum sources_state network = runner->poll_network(daemon, may_linger);

		state = MAX(state, network);
	}
	if (!model_has_work(daemon->model))
		return had_events ? SOURCES_BUSY : state;
	/* The work may have woken a source, so we cannot sleep; but its result may be awaited. */
	return model_run(daemon->model, WORK_PER_PASS) || state == SOURCES_QUIET ? SOURCES_BUSY :
										   state;
}

void runner_run(struct daemon *daemon)
{
	struct runner *runner = daemon->runner;
	uint64_t now = monotonic_ns();

	runner->origin = now - daemon->model->now;
	while (!runner->stopping) {
		enum sources_state state = run_pass(daemon, now);

		if (state == SOURCES_QUIET)
			doorbell_sleep(daemon->doorbell, now, next_deadline(daemon));
		if (state == SOURCES_BUSY)
			courtesy_note(HANDOVER_UNKNOWN);
		if (state == SOURCES_LINGERING && !courtesy_keeps_cpu(now))
			now = spin_once(&runner->spinner, monotonic_ns());
		else
			now = monotonic_ns();
	}
}

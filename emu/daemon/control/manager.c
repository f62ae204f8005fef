// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The manager that --sm names: a child of the daemon, which lives exactly as long. */
#include <sys/wait.h>

#include "emu/common/directory.h"
#include "emu/daemon/child.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/control/pa_probe.h"
#include "emu/daemon/control/survey.h"
#include "emu/model/fabric/restore.h"
#include "mad/sa/query.h"

#define PROBE_TIMEOUT_MS 500
#define POLL_NS (NS_PER_S / 10)
#define POLLS_WITHOUT_PA 40 /* after which the configuration is taken to have no PM */

struct manager {
	struct daemon *daemon;
	const char *name;
	int log;
	char *config, *arguments; /* or NULL */
	char *directory; /* where `arguments` were given, if not to the daemon */
	struct port *port;
	struct work launch;
	struct child child;
	char *ending; /* how it ended */
	struct sa_query probe;
	bool sa_answers;
	struct pa_probe pa;
	bool owes_counters; /* of the file: see offer_counters() */
	unsigned int polls_without_pa;
	struct timer counter_timer;
};

pid_t manager_pid(const struct daemon *daemon)
{
	return daemon->manager ? daemon->manager->child.pid : 0;
}

static uint32_t own_host(const struct manager *manager)
{
	return node_plan(manager->port->node)->host;
}

bool manager_runs_on(const struct daemon *daemon, uint32_t host)
{
	return daemon->manager && own_host(daemon->manager) == host;
}

static void probe_done(struct sa_query *query, int error, const uint8_t *record)
{
	container_of(query, struct manager, probe)->sa_answers = !error;
}

/* Neither manager's SA answers before the end of its first sweep. */
static void probe_sa(struct manager *manager)
{
	const struct sa_question question = { .method = UMAD_METHOD_GET,
					      .attribute = UMAD_ATTR_CLASS_PORT_INFO,
					      .timeout_ms = PROBE_TIMEOUT_MS };

	if (!manager->sa_answers && !manager->probe.port && manager->port->state == PORT_ACTIVE)
		sa_ask(&manager->probe, manager->port, &question);
}

/* The generated configuration has a PM, however late it starts. A user's may have none. */
static bool expects_pa(const struct manager *manager)
{
	return (!manager->config && !manager->arguments) || pa_is_registered(manager->port);
}

static void report_pa(struct request *request, struct manager *manager)
{
	pa_probe_advance(&manager->pa, manager->port);
	result_bool(request, "pa_expected", expects_pa(manager));
	result_bool(request, "pa_has_image", manager->pa.has_image && !manager->owes_counters);
	if (manager->pa.answers)
		result_number(request, "pa_sweep_seconds", manager->pa.sweep_seconds);
}

/* opafm's PA reports only what was counted after its first sweep, so the file's counts wait. */
static void offer_counters(struct timer *timer)
{
	struct manager *manager = container_of(timer, struct manager, counter_timer);

	probe_sa(manager);
	if (manager->sa_answers) {
		pa_probe_advance(&manager->pa, manager->port);
		manager->polls_without_pa += !expects_pa(manager);
	}
	if (!manager->pa.has_image && !manager->ending &&
	    manager->polls_without_pa < POLLS_WITHOUT_PA) {
		timer_start(manager->daemon->model, timer, POLL_NS);
		return;
	}
	fabric_restore_counters(manager->daemon->fabric);
	pa_probe_renew(&manager->pa);
	manager->owes_counters = false;
}

static void handle_progress(struct request *request)
{
	struct manager *manager = request->daemon->manager;

	if (!manager)
		return;

	struct survey survey = survey_plane(request->daemon, manager->port);

	probe_sa(manager);
	result_number(request, "ports", survey.ports);
	result_number(request, "addressed", survey.addressed);
	result_number(request, "active", survey.active);
	result_bool(request, "sa_answers", manager->sa_answers);
	if (manager->sa_answers)
		report_pa(request, manager);
	if (survey.laggard)
		row_port(request->result, "laggard", survey.laggard);
	if (manager->ending)
		result_text(request, "ending", "%s", manager->ending);
}

REGISTER(control_commands, struct control_command, progress) = { "manager-progress",
								 handle_progress };

static void ended(struct child *child, int status)
{
	struct manager *manager = container_of(child, struct manager, child);

	manager->ending = WIFSIGNALED(status) ?
				  xasprintf("died (%s)", strsignal(WTERMSIG(status))) :
				  xasprintf("exited with status %d", WEXITSTATUS(status));
	daemon_log("%s %s", manager->name, manager->ending);
}

static void launch(struct work *work)
{
	struct manager *manager = container_of(work, struct manager, launch);
	char *node = xasprintf("0x%016jx", (uintmax_t)manager->port->node->guid);
	char *words[] = { "manager",	 (char *)manager->name,
			  "--node",	 node,
			  "--sm-config", manager->config ?: "",
			  "--sm-args",	 manager->arguments ?: "",
			  NULL };

	if (!child_start(&manager->child, manager->daemon, words, manager->directory, manager->log))
		manager->ending = xasprintf("could not start (%s)", strerror(errno));
	else
		daemon_log("started %s as process %d", manager->name, manager->child.pid);
	free(node);
}

static void end_manager(struct manager *manager)
{
	model_cancel(manager->daemon->model, &manager->launch);
	sa_cancel(&manager->probe);
	pa_probe_stop(&manager->pa);
	manager->pa = (struct pa_probe){ 0 };
	manager->sa_answers = false;
	/* At once: its state goes with the fabric, and a graceful opensm takes seconds. */
	child_stop(&manager->child);
	free(manager->ending);
	manager->ending = NULL;
}

static char *copy_unless_empty(const char *text)
{
	return text && *text ? xstrdup(text) : NULL;
}

static void take_setting(struct request *request, const char *key, char **setting)
{
	if (!request_has(request, key))
		return;
	free(*setting);
	*setting = copy_unless_empty(request_string(request, key));
}

static void handle_restart(struct request *request)
{
	struct manager *manager = request->daemon->manager;
	struct port *port = manager ? manager_port(request->daemon, own_host(manager)) : NULL;

	if (!manager) {
		request_refuse(request, "the manager runs in another part; restart it there");
	} else if (daemon_is_paused(request->daemon)) {
		request_refuse(request, "the fabric is paused; 'softhfi resume' lets it go on");
	} else if (!port || adapter_is_absent(port)) {
		request_refuse(request, "the manager needs %s, which is absent or has no cable",
			       manager->port->node->name);
	} else {
		end_manager(manager);
		take_setting(request, "sm-config", &manager->config);
		take_setting(request, "sm-args", &manager->arguments);
		take_setting(request, "directory", &manager->directory);
		manager->port = port;
		launch(&manager->launch);
	}
}

REGISTER(control_commands, struct control_command, restart) = { "manager restart", handle_restart };

/* Gives a fresh log, or -1 after saying why not. */
static int open_log(struct daemon *daemon, const char *manager)
{
	char *name = xasprintf("%s.log", manager);

	entry_remove(daemon->dir_fd, name);

	int log = entry_open_log(daemon->dir_fd, name);

	if (log < 0)
		daemon_cannot_make(daemon, name);
	free(name);
	return log;
}

static int start_manager(struct daemon *daemon)
{
	const char *name = options_get(&daemon->options, "sm") ?: "";

	if (strcmp(name, "opafm") != 0 && strcmp(name, "opensm") != 0)
		return 0;

	uint32_t host = topology_manager_host(daemon->topology);
	struct port *port = daemon->topology->host_count ? manager_port(daemon, host) : NULL;

	if (!port)
		return daemon_fail(STATUS_BAD_INPUT,
				   "%s runs on the first host, which needs a cable", name);
	if (daemon_foreign_host(daemon, host)) {
		fprintf(stderr, "softhfi: %s runs in part %s, which has %s\n", name,
			daemon_foreign_host(daemon, host),
			host ? daemon->topology->hosts[host].name : "the first host");
		return 0;
	}
	if (!strcmp(name, "opafm") && check_guids_for_opafm(daemon, port))
		return STATUS_BAD_INPUT;

	int log = open_log(daemon, name);

	if (log < 0)
		return STATUS_REFUSED;
	daemon->manager = xmalloc(sizeof(*daemon->manager));
	*daemon->manager = (struct manager){ .daemon = daemon,
					     .name = name,
					     .log = log,
					     .port = port,
					     .launch.run = launch,
					     .child.ended = ended,
					     .probe.done = probe_done };

	const char *config = options_get(&daemon->options, "sm-config");

	daemon->manager->config = config ? absolute_path(config) : NULL;
	daemon->manager->arguments = copy_unless_empty(options_get(&daemon->options, "sm-args"));
	model_defer(daemon->model, &daemon->manager->launch);
	return 0;
}

static int start(struct daemon *daemon)
{
	int status = start_manager(daemon);
	struct manager *manager = daemon->manager;

	if (status || !fabric_file_has_counters(daemon->fabric))
		return status;
	if (!manager || strcmp(manager->name, "opafm") != 0) {
		fabric_restore_counters(daemon->fabric);
		return 0;
	}
	manager->owes_counters = true;
	manager->counter_timer.fire = offer_counters;
	offer_counters(&manager->counter_timer);
	return 0;
}

static void stop(struct daemon *daemon)
{
	struct manager *manager = daemon->manager;

	if (!manager)
		return;
	end_manager(manager);
	timer_stop(daemon->model, &manager->counter_timer);
	close(manager->log);
	free(manager->config);
	free(manager->arguments);
	free(manager->directory);
	free(manager);
	daemon->manager = NULL;
}

DAEMON_HOOK(manager) = { PHASE_DEVICES, start, stop };

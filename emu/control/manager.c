// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The manager that --sm names: a child of the daemon, which lives exactly as long. */
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "emu/control/control.h"
#include "emu/control/directory.h"
#include "emu/daemon/daemon.h"
#include "emu/fabric/fabric.h"

#include "mad/sa/query.h"

#define PROBE_TIMEOUT_MS 500
/* Omni-Path puts the port's number, less one, in these bits of a port GUID. */
#define GUID_PORT_BITS (UINT64_C(3) << 30)

struct manager {
	struct daemon *daemon;
	const char *name;
	struct port *port;
	struct work launch;
	pid_t pid; /* 0 before it starts and after it ends */
	struct watch alive; /* a pipe that only the manager holds open */
	char *ending; /* how it ended */
	struct sa_query probe;
	bool sa_answers;
};

pid_t manager_pid(const struct daemon *daemon)
{
	return daemon->manager ? daemon->manager->pid : 0;
}

static bool has_cable(const struct port *port)
{
	return port->end->peer;
}

/* Where a manager on this host attaches: its first port with a cable. */
static struct port *manager_port(const struct daemon *daemon, uint32_t number)
{
	const struct topo_host *host = &daemon->topology->hosts[number];

	for (uint32_t unit = 0; unit < host->adapter_count; unit++)
		for_each_port(daemon->fabric->nodes[host->adapters[unit]], port)
			if (has_cable(port))
				return port;
	return NULL;
}

static void handle_manager_port(struct request *request)
{
	const struct daemon *daemon = request->daemon;
	int host = request_host_number(request);
	struct port *port = host < 0 ? NULL : manager_port(daemon, host);
	uint64_t ports = 0;

	if (!port) {
		request_refuse(request, "a manager needs a host that has a cable");
		return;
	}
	for (size_t i = 0; i < daemon->fabric->node_count; i++)
		ports += node_is_switch(daemon->fabric->nodes[i]) ?
				 1 :
				 daemon->fabric->nodes[i]->port_count;
	result_number(request, "unit", port->node->unit);
	result_number(request, "port", port->number);
	result_number(request, "guid", port->guid);
	result_number(request, "end_ports", ports);
}

REGISTER(control_commands, struct control_command, manager_port) = { "manager-port",
								     handle_manager_port };

/* A manager on another part of a distributed fabric shows only by what it has programmed. */
static void handle_has_manager(struct request *request)
{
	const struct daemon *daemon = request->daemon;
	bool found = false;

	for (size_t i = 0; !found && i < daemon->fabric->node_count; i++) {
		found = daemon_foreign_node(daemon, i);
		for_each_port(daemon->fabric->nodes[i], port)
			found |= port->capabilities & PORT_CAP_IS_SM;
	}
	request->result = json_object_new_boolean(found);
}

REGISTER(control_commands, struct control_command, has_manager) = { "has-manager",
								    handle_has_manager };

struct survey {
	uint64_t ports, active, addressed;
	const struct port *laggard;
};

static void survey_port(struct survey *survey, const struct daemon *daemon, struct port *port)
{
	if (daemon_foreign_node(daemon, fabric_node_index(port->node)))
		return;
	survey->ports++;
	survey->addressed += end_port(port)->lid != 0;
	if (port->state == PORT_ACTIVE)
		survey->active++;
	else if (!survey->laggard || node_is_switch(survey->laggard->node))
		survey->laggard = port;
}

/* Visits both ends of each link that is up and that switches lead to from `start`. */
static struct survey survey_plane(const struct daemon *daemon, struct port *start)
{
	size_t node_count = daemon->fabric->node_count, count = 0;
	struct node **switches = xcalloc(node_count, sizeof(*switches));
	bool *seen = xcalloc(node_count, sizeof(*seen));
	struct port *first = start->state == PORT_DOWN ? NULL : start->end->peer;
	struct survey survey = { 0 };

	if (first && node_is_switch(first->node)) {
		switches[count++] = first->node;
		seen[fabric_node_index(first->node)] = true;
	} else if (first) {
		survey_port(&survey, daemon, start);
		survey_port(&survey, daemon, first);
	}
	for (size_t i = 0; i < count; i++) {
		for_each_port(switches[i], port) {
			struct port *peer = port->end->peer;

			if (!peer || port->state == PORT_DOWN)
				continue;
			survey_port(&survey, daemon, port);
			if (!node_is_switch(peer->node)) {
				survey_port(&survey, daemon, peer);
			} else if (!seen[fabric_node_index(peer->node)]) {
				seen[fabric_node_index(peer->node)] = true;
				switches[count++] = peer->node;
			}
		}
	}
	free(switches);
	free(seen);
	return survey;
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
	if (survey.laggard)
		result_text(request, "laggard", "%s/%u", survey.laggard->node->name,
			    survey.laggard->number);
	if (manager->ending)
		result_text(request, "ending", "%s", manager->ending);
}

REGISTER(control_commands, struct control_command, progress) = { "manager-progress",
								 handle_progress };

static char **launcher_words(const struct manager *manager, char *program)
{
	const struct options *options = &manager->daemon->options;
	char **words = xcalloc(options->count + 4, sizeof(*words));
	char **next = words;

	*next++ = program;
	*next++ = xstrdup("manager");
	*next++ = xstrdup(manager->name);
	for (size_t i = 0; i < options->count; i++) {
		const char *name = options->values[i].spec->name;

		if (!strcmp(name, "sm-config") || !strcmp(name, "sm-args"))
			*next++ = options_word(&options->values[i]);
	}
	return words;
}

/* In the child of a threaded process, so only system calls. */
static void become_manager(char **words, pid_t daemon, int log, int alive)
{
	sigset_t none;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != daemon)
		return;
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	fcntl(alive, F_SETFD, 0);
	execv(words[0], words);
}

/* Ends it at once: its state goes with the fabric, and a graceful opensm takes seconds. */
static int reap(struct manager *manager)
{
	int status = 0;

	kill(manager->pid, SIGKILL);
	waitpid(manager->pid, &status, 0);
	manager->pid = 0;
	daemon_unwatch(manager->daemon, &manager->alive);
	close(manager->alive.fd);
	return status;
}

static void ended(struct watch *watch, short revents)
{
	struct manager *manager = container_of(watch, struct manager, alive);
	int status = reap(manager);

	manager->ending = WIFSIGNALED(status) ?
				  xasprintf("died (%s)", strsignal(WTERMSIG(status))) :
				  xasprintf("exited with status %d", WEXITSTATUS(status));
	daemon_log("%s %s", manager->name, manager->ending);
}

static bool spawn(struct manager *manager, char **words, int log)
{
	pid_t daemon = getpid();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;

	pid_t pid = fork();

	if (!pid) {
		become_manager(words, daemon, log, ends[1]);
		_exit(127);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return false;
	}
	manager->pid = pid;
	manager->alive = (struct watch){ ends[0], POLLIN, ended };
	daemon_watch(manager->daemon, &manager->alive);
	return true;
}

static void launch(struct work *work)
{
	struct manager *manager = container_of(work, struct manager, launch);
	char *log_name = xasprintf("%s.log", manager->name);
	int log = openat(manager->daemon->dir_fd, log_name,
			 O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
	char **words = launcher_words(manager, installed_file("softhfi") ?: xstrdup("softhfi"));

	if (log < 0 || !spawn(manager, words, log))
		manager->ending = xasprintf("could not start (%s)", strerror(errno));
	else
		daemon_log("started %s as process %d", manager->name, manager->pid);
	if (log >= 0)
		close(log);
	for (char **word = words; *word; word++)
		free(*word);
	free(words);
	free(log_name);
}

/* opafm will not even read the NodeInfo of such an adapter. */
static bool lacks_company_id(const struct port *port)
{
	return !(port->guid >> 32) || !(port->node->guid >> 32);
}

static int check_guids_for_opafm(const struct daemon *daemon, const struct port *own)
{
	static const char cure[] = "'softhfi topo convert --renumber' gives GUIDs that it accepts";
	const struct port *example = NULL;
	size_t count = 0;

	if (lacks_company_id(own))
		return daemon_fail(
			EXIT_BAD_INPUT,
			"opafm cannot run on %s, whose GUID starts with 32 zero bits; %s",
			own->node->name, cure);
	for (size_t i = 0; i < daemon->fabric->node_count; i++) {
		for_each_port(daemon->fabric->nodes[i], port) {
			if (!has_cable(port) || node_is_switch(port->node) ||
			    ((port->guid & ~GUID_PORT_BITS) == port->node->guid &&
			     !lacks_company_id(port)))
				continue;
			example = example ?: port;
			count++;
		}
	}
	if (example)
		fprintf(stderr,
			"softhfi: warning: opafm will quarantine or ignore adapters whose port GUID is not "
			"their node GUID, or starts with 32 zero bits: %zu here, such as %s (port "
			"0x%016jx, node 0x%016jx); %s\n",
			count, example->node->name, (uintmax_t)example->guid,
			(uintmax_t)example->node->guid, cure);
	return 0;
}

static int start(struct daemon *daemon)
{
	const char *name = options_get(&daemon->options, "sm") ?: "";

	unlinkat(daemon->dir_fd, FABRIC_SYSLOG, 0);
	if (strcmp(name, "opafm") != 0 && strcmp(name, "opensm") != 0)
		return 0;

	struct port *port = daemon->topology->host_count ? manager_port(daemon, 0) : NULL;

	if (!port)
		return daemon_fail(EXIT_BAD_INPUT, "%s runs on the first host, which needs a cable",
				   name);
	if (daemon_foreign_host(daemon, 0)) {
		fprintf(stderr, "softhfi: %s runs in part %s, which has the first host\n", name,
			daemon_foreign_host(daemon, 0));
		return 0;
	}
	if (!strcmp(name, "opafm") && check_guids_for_opafm(daemon, port))
		return EXIT_BAD_INPUT;
	daemon->manager = xmalloc(sizeof(*daemon->manager));
	*daemon->manager = (struct manager){ .daemon = daemon,
					     .name = name,
					     .port = port,
					     .launch.run = launch,
					     .probe.done = probe_done };
	model_defer(daemon->model, &daemon->manager->launch);
	return 0;
}

static void stop(struct daemon *daemon)
{
	struct manager *manager = daemon->manager;

	if (!manager)
		return;
	model_cancel(daemon->model, &manager->launch);
	sa_cancel(&manager->probe);
	if (manager->pid)
		reap(manager);
	free(manager->ending);
	free(manager);
	daemon->manager = NULL;
}

DAEMON_HOOK(manager) = { PHASE_DEVICES, start, stop };

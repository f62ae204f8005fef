// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* --guest: runs `softhfi guest boot` for each guest, and tells the commands what they need of it. */
#include <arpa/inet.h>

#include "emu/abi/cluster.h"
#include "emu/common/directory.h"
#include "emu/common/guest.h"
#include "emu/daemon/child.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/control/survey.h"

#define DEFAULT_MEMORY_MB 1024
#define MIN_MEMORY_MB 256
#define MAX_MEMORY_MB (1 << 20)
#define MAX_CPUS 64

struct guest {
	struct daemon *daemon;
	const char *spec;
	uint32_t node, host;
	struct work launch;
	struct child boot;
	bool ended;
	LIST_ENTRY(guest) link;
};

static LIST_HEAD(, guest) guests;
static char *directory; /* the working directory, which guests share */

static void ended(struct child *child, int status)
{
	container_of(child, struct guest, boot)->ended = true;
}

static void launch(struct work *work)
{
	struct guest *guest = container_of(work, struct guest, launch);
	char *name = guest->daemon->topology->hosts[guest->host].name;

	if (child_start(&guest->boot, guest->daemon,
			(char *[]){ "guest", "boot", "--", name, NULL }, NULL, STDERR_FILENO))
		return;
	daemon_log("cannot start the guest %s: %m", name);
	guest->ended = true;
}

static void describe_settings(struct request *request)
{
	const struct options *options = &request->daemon->options;
	const char *share;

	result_text(request, "directory", "%s", directory);
	result_number(request, "memory",
		      options_number(options, "guest-memory", DEFAULT_MEMORY_MB));
	result_number(request, "cpus", options_number(options, "guest-cpus", 1));
	result_bool(request, "tid_rdma", options_get(options, "tid-rdma"));

	struct json_object *shares = row_array(request->result, "shares");

	for (size_t i = 0; (share = options_nth(options, "guest-share", i)); i++) {
		char *path = absolute_path(share);

		json_object_array_add(shares, json_object_new_string(path));
		free(path);
	}
}

static void describe(struct request *request, const struct guest *guest)
{
	const struct daemon *daemon = request->daemon;
	const struct topology *topology = daemon->topology;
	struct in_addr address = { htonl(cluster_ipoib_address(guest->host, 0)) };

	result_text(request, "spec", "%s", guest->spec);
	result_text(request, "name", "%s", topology->hosts[guest->host].name);
	result_text(request, "description", "%s", topology->nodes[guest->node].description);
	result_text(request, "address", "%s/%d", inet_ntoa(address), CLUSTER_PREFIX_BITS);
	result_number(request, "host", guest->host);
	result_number(request, "node", guest->node);
	result_number(request, "task", daemon->fabric->nodes[guest->node]->task.pid);
	result_bool(request, "ended", guest->ended);
	result_bool(request, "managed", manager_pid(daemon));
	result_bool(request, "cabled", topology_peer(topology, guest->node, 1));
	for_each_port(daemon->fabric->nodes[guest->node], port)
		result_text(request, "port", "%s", port_state_name(port));
	describe_settings(request);
}

static void handle_guest(struct request *request)
{
	const char *name = request_string(request, "name");
	const struct guest *guest;
	char *error = NULL;
	int host = name ? topology_find_host(request->daemon->topology, name, &error) : -1;
	const char *part = host < 0 ? NULL : daemon_foreign_host(request->daemon, host);

	LIST_FOREACH(guest, &guests, link)
		if ((int)guest->host == host)
			break;
	if (guest)
		describe(request, guest);
	else if (error)
		request_invalid(request, "%s", error);
	else if (part)
		request_refuse(request, "%s belongs to part %s; ask there", name, part);
	else if (name)
		request_refuse(request, "%s is no guest here; start the fabric with --guest %s",
			       name, name);
	free(error);
}

REGISTER(control_commands, struct control_command, guest) = { "guest", handle_guest };

static int make_files(const struct daemon *daemon, uint32_t host)
{
	char name[64];

	snprintf(name, sizeof(name), FABRIC_GUESTS "/%u", host);
	if (mkdirat(daemon->dir_fd, name, S_IRWXU))
		return daemon_cannot_make(daemon, name);
	snprintf(name, sizeof(name), FABRIC_GUEST_CONSOLE, host);
	entry_remove(daemon->dir_fd, name);

	int console = openat(daemon->dir_fd, name, O_WRONLY | O_CREAT | O_EXCL, MARKED_FILE);

	return console < 0 ? daemon_cannot_make(daemon, name) : close(console);
}

/* The hook that offers the adapters has checked the text. */
static int add_guest(struct daemon *daemon, const char *text)
{
	struct guest *guest = xmalloc(sizeof(*guest));
	struct guest_spec spec;
	char *error;

	guest_spec_parse(text, &spec, &error);
	*guest = (struct guest){ .daemon = daemon,
				 .spec = text,
				 .node = topology_find_node(daemon->topology, spec.host, NULL),
				 .launch.run = launch,
				 .boot.ended = ended };
	guest->host = daemon->topology->nodes[guest->node].host;
	LIST_INSERT_HEAD(&guests, guest, link);
	if (spec.boot)
		model_defer(daemon->model, &guest->launch);
	guest_spec_free(&spec);
	return make_files(daemon, guest->host);
}

static int check_options(const struct options *options)
{
	static const char *const needing_one[] = { "guest-memory", "guest-cpus", "guest-share" };
	uint64_t memory = options_number(options, "guest-memory", DEFAULT_MEMORY_MB);
	uint64_t cpus = options_number(options, "guest-cpus", 1);
	const char *share;
	struct stat status;

	for (size_t i = 0; !options_get(options, "guest") && i < ARRAY_SIZE(needing_one); i++)
		if (options_get(options, needing_one[i]))
			return daemon_fail(STATUS_BAD_INPUT, "--%s needs --guest", needing_one[i]);
	if (options_get(options, "guest") && !strcmp(options_get(options, "sm"), "opensm"))
		return daemon_fail(STATUS_BAD_INPUT,
				   "opensm cannot bring up a guest, since Linux's hfi1 answers no "
				   "InfiniBand SMP but NodeInfo: leave out --sm opensm");
	if (memory < MIN_MEMORY_MB || memory > MAX_MEMORY_MB)
		return daemon_fail(STATUS_BAD_INPUT, "--guest-memory takes %d to %d megabytes",
				   MIN_MEMORY_MB, MAX_MEMORY_MB);
	if (!cpus || cpus > MAX_CPUS)
		return daemon_fail(STATUS_BAD_INPUT, "--guest-cpus takes 1 to %d", MAX_CPUS);
	for (size_t i = 0; (share = options_nth(options, "guest-share", i)); i++)
		if (stat(share, &status) || !S_ISDIR(status.st_mode) || access(share, R_OK | X_OK))
			return daemon_fail(STATUS_BAD_INPUT,
					   "--guest-share: %s is no folder that can be read",
					   share);
	return 0;
}

static bool is_guest(uint32_t host)
{
	const struct guest *guest;

	LIST_FOREACH(guest, &guests, link)
		if (guest->host == host)
			return true;
	return false;
}

/* A manager of ours needs an imitated adapter. */
static int make_room_for_manager(struct daemon *daemon)
{
	struct topology *topology = daemon->topology;
	const char *name = options_get(&daemon->options, "sm");

	if (!strcmp(name, "none") || !is_guest(topology_manager_host(topology)))
		return 0;
	for (uint32_t host = 0; host < topology->host_count; host++) {
		const struct port *port = manager_port(daemon, host);

		if (port && !is_guest(host) && !daemon_foreign_host(daemon, host)) {
			topology->manager =
				(struct topo_end){ fabric_node_index(port->node), port->number };
			return 0;
		}
	}
	return daemon_fail(
		STATUS_BAD_INPUT,
		"%s needs a host with a cable that is no guest; add one, or give --sm none "
		"and run a manager inside a guest",
		name);
}

static void stop(struct daemon *daemon)
{
	for (struct guest *guest; (guest = LIST_FIRST(&guests));) {
		LIST_REMOVE(guest, link);
		model_cancel(daemon->model, &guest->launch);
		child_stop(&guest->boot);
		free(guest);
	}
	free(directory);
	directory = NULL;
}

static int start(struct daemon *daemon)
{
	int status = check_options(&daemon->options);
	const char *text;

	if (status || !options_get(&daemon->options, "guest"))
		return status;
	if (mkdirat(daemon->dir_fd, FABRIC_GUESTS, MARKED_FOLDER))
		return daemon_cannot_make(daemon, FABRIC_GUESTS);
	directory = getcwd(NULL, 0) ?: xstrdup("/");
	for (size_t i = 0; !status && (text = options_nth(&daemon->options, "guest", i)); i++)
		status = add_guest(daemon, text);
	status = status ?: make_room_for_manager(daemon);
	if (status)
		stop(daemon);
	return status;
}

DAEMON_HOOK(guests) = { PHASE_SERVICES, start, stop };

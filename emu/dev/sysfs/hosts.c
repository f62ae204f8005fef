// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Which hosts have a tree, and when their files are written. */
#include <ftw.h>

#include "emu/common/directory.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/changes.h"

#include "emu/dev/sysfs/tree.h"

#define LIVE_PERIOD (250 * NS_PER_MS)
#define DEVICES "sys/devices/platform/softhfi"
#define MOUNTED_DEPTH 3 /* that of DEVICES below sys */

struct view {
	struct sysfs_host host;
	bool has_counters; /* they are most of the files, so they wait until someone looks */
	struct timer timer; /* runs while either of these holds */
	bool live; /* the tree is read past the shim, which cannot ask for counters */
	bool stale; /* a write has failed */
};

struct sysfs {
	struct daemon *daemon;
	struct view **views; /* by host; NULL until used */
	struct port_listener listener;
	struct node_listener node_listener;
};

enum part {
	PART_STATE = 1,
	PART_COUNTERS = 2,
	PART_IDLE_COUNTERS = 4,
};

static void write_adapter(const struct view *view, struct node *node, enum part parts)
{
	struct sysfs_adapter adapter = {
		.host = &view->host, .node = node, .unit = node->unit, .name = hfi_of(node)->name
	};

	if (adapter_is_absent(&node->ports[1]))
		return;
	/* Each is alone on a root bus, below a name that no real machine has. */
	adapter.pci = sysfs_subdir(&view->host.root, DEVICES "/pci%.7s/%s", hfi_of(node)->pci_name,
				   hfi_of(node)->pci_name);
	adapter.device = sysfs_class_device(&adapter.pci, "infiniband", adapter.name);
	FOR_EACH_REGISTERED(sysfs_contributors, struct sysfs_contributor, contributor) {
		if (parts & PART_STATE && contributor->adapter)
			contributor->adapter(&adapter);
		if (parts & PART_COUNTERS && contributor->counters)
			contributor->counters(&adapter);
		if (parts & PART_IDLE_COUNTERS && contributor->idle_counters)
			contributor->idle_counters(&adapter);
	}
}

static void write_adapters(const struct view *view, enum part parts)
{
	const struct daemon *daemon = view->host.daemon;
	const struct topo_host *host = &daemon->topology->hosts[view->host.number];

	for (uint32_t unit = 0; unit < host->adapter_count; unit++)
		write_adapter(view, daemon->fabric->nodes[host->adapters[unit]], parts);
}

static void write_host(const struct view *view)
{
	sysfs_mkdir(&view->host.root, DEVICES);
	FOR_EACH_REGISTERED(sysfs_contributors, struct sysfs_contributor, contributor)
		if (contributor->host)
			contributor->host(&view->host);
	write_adapters(view,
		       PART_STATE | (view->has_counters ? PART_COUNTERS | PART_IDLE_COUNTERS : 0));
}

static void write_counters(struct view *view)
{
	write_adapters(view, PART_COUNTERS | (view->has_counters ? 0 : PART_IDLE_COUNTERS));
	view->has_counters = true;
}

static void schedule(struct view *view)
{
	timer_start(&view->host.daemon->fabric->model, &view->timer, LIVE_PERIOD);
}

/* Returns the errno of a write that has failed, which is then tried again until it succeeds. */
static int check_writes(struct view *view)
{
	int error = tree_take_error(view->host.root.tree);

	if (error && !view->stale) {
		daemon_log("the sysfs of host %u is out of date: %s", view->host.number,
			   strerror(error));
		view->stale = true;
		schedule(view);
	}
	return error;
}

/* Programs go by a mark that comes last. Writing again repairs a tree that a full disk cut short. */
static int complete(struct view *view)
{
	write_host(view);

	int error = check_writes(view);

	if (!error) {
		sysfs_binary(&view->host.root, TREE_COMPLETE, "", 0);
		view->stale = false;
	}
	return error ?: check_writes(view);
}

static struct view *view_of(const struct daemon *daemon, const struct node *node)
{
	if (!daemon->sysfs || !topo_is_of_host(node_plan(node)))
		return NULL;
	return daemon->sysfs->views[node_plan(node)->host];
}

void sysfs_refresh(struct daemon *daemon, struct node *node)
{
	struct view *view = view_of(daemon, node);

	if (view) {
		write_adapter(view, node, PART_STATE);
		check_writes(view);
	}
}

static void port_changed(struct port_listener *listener, struct port *port, enum port_event event)
{
	sysfs_refresh(container_of(listener, struct sysfs, listener)->daemon, port->node);
}

static void catch_up(struct timer *timer)
{
	struct view *view = container_of(timer, struct view, timer);

	if (view->stale)
		complete(view);
	if (view->live) {
		write_counters(view);
		tree_serve_holders(view->host.root.tree);
		check_writes(view);
	}
	if (view->stale || view->live)
		schedule(view);
}

static struct view *view_new(struct daemon *daemon, uint32_t number)
{
	char name[32];

	snprintf(name, sizeof(name), FABRIC_HOSTS "/%u", number);

	struct sysfs_dir root = { tree_new(daemon->dir_fd, name) };

	if (!root.tree)
		return NULL;

	struct view *view = xcalloc(1, sizeof(*view));

	view->host = (struct sysfs_host){ daemon, number, root,
					  sysfs_subdir(&root, "sys/module/hfi1/parameters") };
	view->timer.fire = catch_up;
	return view;
}

static struct view *provide_view(struct request *request, uint32_t number)
{
	struct daemon *daemon = request->daemon;
	struct view *view = daemon->sysfs->views[number] ?: view_new(daemon, number);
	int error = errno;

	if (view) {
		daemon->sysfs->views[number] = view;
		error = complete(view);
	}
	if (view && !error)
		return view;
	request_refuse(request, "cannot write the host's files under %s: %s", daemon->dir,
		       strerror(error));
	return NULL;
}

static void handle_host(struct request *request)
{
	int number = request_choose_host(request);

	if (number < 0)
		return;

	struct view *view = request_flag(request, "live") ? provide_view(request, number) : NULL;

	if (view) {
		view->live = true;
		catch_up(&view->timer);
	}
	result_text(request, "tree", "%s/" FABRIC_HOSTS "/%d", request->daemon->dir, number);
}

REGISTER(control_commands, struct control_command, host) = { "host", handle_host };

static void handle_files(struct request *request)
{
	int number = request_host_number(request);

	if (number >= 0)
		provide_view(request, number);
}

REGISTER(control_commands, struct control_command, files) = { "files", handle_files };

static void handle_counters(struct request *request)
{
	int number = request_host_number(request);
	struct view *view = number < 0 ? NULL : request->daemon->sysfs->views[number];

	if (view) {
		write_counters(view);
		check_writes(view);
	}
}

REGISTER(control_commands, struct control_command, counters) = { "counters", handle_counters };

/* The directories near the top stay, since `exec --mount` has bound them. */
static int remove_deep_entry(const char *path, const struct stat *status, int type,
			     struct FTW *walk)
{
	if (type != FTW_DP || walk->level > MOUNTED_DEPTH)
		remove(path);
	return 0;
}

/* For files that must vanish. The managers' state under var/ stays. */
static void rewrite_host(struct daemon *daemon, const struct node *node)
{
	static const char *const folders[] = { "dev", "sys" };
	struct view *view = view_of(daemon, node);

	if (!view)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		char *path = xasprintf("%s/" FABRIC_HOSTS "/%u/%s", daemon->dir, view->host.number,
				       folders[i]);

		nftw(path, remove_deep_entry, 16, FTW_DEPTH | FTW_PHYS);
		free(path);
	}
	tree_forget(view->host.root.tree);
	write_host(view);
	check_writes(view);
}

static void hear_node(struct node_listener *listener, struct node *node, enum node_event event)
{
	struct sysfs *sysfs = container_of(listener, struct sysfs, node_listener);
	uint32_t host_count = sysfs->daemon->topology->host_count;

	if (node_is_switch(node))
		return;
	if (event == NODE_ADDED) {
		sysfs->views = xreallocarray(sysfs->views, host_count, sizeof(struct view *));
		sysfs->views[host_count - 1] = NULL;
	} else if (adapter_is_absent(&node->ports[1])) {
		rewrite_host(sysfs->daemon, node);
	} else if (view_of(sysfs->daemon, node)) {
		complete(view_of(sysfs->daemon, node));
	}
}

static bool is_name_taken(const struct daemon *daemon, struct node *node, const char *name)
{
	const struct topo_node *plan = node_plan(node);
	const struct topo_host *host =
		topo_is_of_host(plan) ? &daemon->topology->hosts[plan->host] : NULL;

	for (uint32_t unit = 0; host && unit < host->adapter_count; unit++)
		if (unit != node->unit &&
		    !strcmp(hfi_of(daemon->fabric->nodes[host->adapters[unit]])->name, name))
			return true;
	return false;
}

static void set_name(const struct setting *setting)
{
	static const char letters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
	struct daemon *daemon = setting->request->daemon;
	size_t length = strlen(setting->value);
	struct hfi *hfi = hfi_of(setting->node);

	if (!length || length >= sizeof(hfi->name) || strspn(setting->value, letters) != length) {
		request_invalid(setting->request,
				"a device name has 1 to %zu letters, digits, '_' or '-'",
				sizeof(hfi->name) - 1);
	} else if (is_name_taken(daemon, setting->node, setting->value)) {
		request_refuse(setting->request, "the host has a device named %s already",
			       setting->value);
	} else {
		memcpy(hfi->name, setting->value, length + 1);
		rewrite_host(daemon, setting->node);
	}
}

REGISTER(control_keys, struct control_key, name) = {
	.name = "name",
	.values = "NAME",
	.help = "the adapter's name in sysfs, such as udev's opap129s0",
	.set = set_name,
	.of_adapter = true,
};

static void set_present(const struct setting *setting)
{
	bool present;

	if (setting_bool(setting, &present))
		fabric_set_driver(setting->node, present);
}

REGISTER(control_keys, struct control_key, present) = {
	.name = "present",
	.values = "yes|no",
	.help = "whether the adapter's driver is loaded: without it, no devices and no link",
	.set = set_present,
	.of_adapter = true,
};

static int start(struct daemon *daemon)
{
	struct sysfs *sysfs = xcalloc(1, sizeof(*sysfs));

	sysfs->daemon = daemon;
	sysfs->views = xcalloc(daemon->topology->host_count, sizeof(*sysfs->views));
	sysfs->node_listener.notify = hear_node;
	LIST_INSERT_HEAD(&daemon->fabric->node_listeners, &sysfs->node_listener, link);
	sysfs->listener.notify = port_changed;
	LIST_INSERT_HEAD(&daemon->fabric->model.listeners, &sysfs->listener, link);
	daemon->sysfs = sysfs;
	return 0;
}

static void stop(struct daemon *daemon)
{
	struct sysfs *sysfs = daemon->sysfs;

	LIST_REMOVE(&sysfs->listener, link);
	LIST_REMOVE(&sysfs->node_listener, link);
	for (uint32_t i = 0; i < daemon->topology->host_count; i++) {
		if (!sysfs->views[i])
			continue;
		timer_stop(&daemon->fabric->model, &sysfs->views[i]->timer);
		tree_free(sysfs->views[i]->host.root.tree);
		free(sysfs->views[i]);
	}
	free(sysfs->views);
	free(sysfs);
	daemon->sysfs = NULL;
}

DAEMON_HOOK(sysfs) = { PHASE_SERVICES, start, stop };

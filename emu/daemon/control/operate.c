// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Requests that change the fabric, and its status. */
#include "emu/common/text.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/changes.h"
#include "emu/model/fabric/counters.h"

bool setting_number(const struct setting *setting, uint64_t max, uint64_t *value)
{
	return number_from_text(setting->value, max, value) ||
	       request_invalid(setting->request, "%s takes a number up to %ju, not '%s'",
			       setting->key, (uintmax_t)max, setting->value);
}

bool setting_bool(const struct setting *setting, bool *value)
{
	static const char *const words[] = { "no", "yes", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcmp(setting->value, words[i])) {
			*value = i % 2;
			return true;
		}
	}
	return request_invalid(setting->request, "%s takes yes or no, not '%s'", setting->key,
			       setting->value);
}

static const struct control_key *find_key(struct request *request, const char *name)
{
	FOR_EACH_REGISTERED(control_keys, struct control_key, key)
		if (key->matches ? key->matches(name) : !strcmp(key->name, name))
			return key;
	request_invalid(request, "there is no key '%s'; 'softhfi show keys' lists them", name);
	return NULL;
}

static void handle_set(struct request *request)
{
	struct setting setting = { .request = request,
				   .key = request_string(request, "key"),
				   .value = request_string(request, "value") };
	const struct control_key *key = request->error ? NULL : find_key(request, setting.key);

	if (!key)
		return;
	if (key->of_port) {
		setting.port =
			(key->of_end_port ? request_end_port : request_port)(request, "target");
		setting.node = setting.port ? setting.port->node : NULL;
	} else {
		setting.node = request_node(request, "target");
	}
	if (setting.node && key->of_adapter && node_is_switch(setting.node))
		request_invalid(request, "%s is a switch, and only adapters have '%s'",
				setting.node->name, setting.key);
	else if (setting.node && ((key->of_port && !key->of_end_port) ||
				  request_needs_imitation(request, setting.node)))
		key->set(&setting);
}

REGISTER(control_commands, struct control_command, set) = { "set", handle_set };

static enum counter counter_named(const char *name)
{
	enum counter counter = 0;

	while (counter < COUNTER_COUNT && strcmp(counter_names[counter], name) != 0)
		counter++;
	return counter;
}

static bool is_counter(const char *name)
{
	return counter_named(name) < COUNTER_COUNT;
}

static void set_counter(const struct setting *setting)
{
	enum counter counter = counter_named(setting->key);
	uint64_t value;

	if (setting_number(setting, UINT64_MAX, &value))
		link_move_counter(setting->port, counter,
				  (__int128_t)value - port_counter(setting->port, counter));
}

REGISTER(control_keys, struct control_key, counter) = {
	.name = "COUNTER",
	.values = "N",
	.help = "any counter of 'show counters -j', such as link_downed; data is in bytes",
	.of_port = true,
	.matches = is_counter,
	.set = set_counter,
};

bool request_needs_cable(struct request *request, const struct port *port)
{
	return (port->number && port->end->peer) ||
	       request_refuse(request, "%s/%u has no cable; 'softhfi show links' lists them",
			      port->node->name, port->number);
}

static void set_management_allowed(const struct setting *setting)
{
	struct port *port = setting->port;
	bool allowed;

	if (!setting_bool(setting, &allowed) || !request_needs_cable(setting->request, port))
		return;
	port->management_denied = port->end->peer->management_denied = !allowed;
	link_request(port, LINK_POLL);
}

REGISTER(control_keys, struct control_key, mgmt_allowed) = {
	.name = "mgmt_allowed",
	.values = "yes|no",
	.help = "whether the switch lets the adapter hold the full management key; bounces the link",
	.of_port = true,
	.set = set_management_allowed,
};

static struct port *cabled_port(struct request *request)
{
	struct port *port = request_port(request, "port");

	return port && request_needs_cable(request, port) ? port : NULL;
}

static void handle_link_down(struct request *request)
{
	struct port *port = cabled_port(request);

	if (port)
		link_hold(port, HOLD_UNPLUGGED);
}

REGISTER(control_commands, struct control_command, link_down) = { "link down", handle_link_down };

/* It is one cable, whichever end was named when it was pulled. */
static void handle_link_up(struct request *request)
{
	struct port *port = cabled_port(request);

	if (port) {
		link_release(port->end->peer, HOLD_UNPLUGGED);
		link_release(port, HOLD_UNPLUGGED);
	}
}

REGISTER(control_commands, struct control_command, link_up) = { "link up", handle_link_up };

static void handle_pause(struct request *request)
{
	daemon_pause(request->daemon, true);
}

REGISTER(control_commands, struct control_command, pause) = { "pause", handle_pause };

static void handle_resume(struct request *request)
{
	daemon_pause(request->daemon, false);
}

REGISTER(control_commands, struct control_command, resume) = { "resume", handle_resume };

static void handle_status(struct request *request)
{
	const struct daemon *daemon = request->daemon;
	uint64_t hosts = 0, switches = 0, ends = 0, active_ends = 0;

	for (uint32_t i = 0; i < daemon->topology->host_count; i++)
		hosts += topology_has_host(daemon->topology, i);
	for (size_t i = 0; i < daemon->fabric->node_count; i++) {
		switches += node_is_switch(daemon->fabric->nodes[i]) &&
			    !node_is_removed(daemon->fabric->nodes[i]);
		for_each_port(daemon->fabric->nodes[i], port) {
			const struct port *peer = port->end->peer;

			ends += peer != NULL;
			active_ends +=
				peer && port->state == PORT_ACTIVE && peer->state == PORT_ACTIVE;
		}
	}
	result_text(request, "directory", "%s", daemon->dir);
	result_number(request, "pid", getpid());
	result_text(request, "sm", "%s", options_get(&daemon->options, "sm") ?: "static");
	if (manager_pid(daemon))
		result_number(request, "manager_pid", manager_pid(daemon));
	result_number(request, "hosts", hosts);
	result_number(request, "switches", switches);
	result_number(request, "links", ends / 2);
	result_number(request, "active_links", active_ends / 2);
	result_number(request, "planes", fabric_plane_count(daemon->fabric));
	result_bool(request, "paused", daemon_is_paused(daemon));
}

REGISTER(control_commands, struct control_command, status) = { "status", handle_status };

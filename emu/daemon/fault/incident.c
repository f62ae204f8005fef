/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The trouble that a topology file brings with it: ibsim's error rates, and a snapshot's routes. */
#include "emu/common/topo/state.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/restore.h"
#include "emu/model/fault/fault.h"

static int add_drops(struct daemon *daemon, const struct port *port,
		     const struct topo_port_state *state)
{
	char target[32], percent[8], attribute[8], *error;
	const char *words[] = { "drop",	       target,	"direction", "in",
				"probability", percent, "attribute", attribute };

	snprintf(target, sizeof(target), "0x%016jx/%u", (uintmax_t)port->node->guid, port->number);
	snprintf(percent, sizeof(percent), "%u%%", state->drop_percent);
	snprintf(attribute, sizeof(attribute), "%u", state->drop_attribute);
	if (fault_add(daemon->fabric->faults, ARRAY_SIZE(words) - (state->drop_attribute ? 0 : 2),
		      words, &error))
		return 0;
	daemon_fail(STATUS_BAD_INPUT, "the file's Error for %s/%u: %s", port->node->name,
		    port->number, error);
	free(error);
	return STATUS_BAD_INPUT;
}

static int add_faults_of_file(struct daemon *daemon)
{
	for (size_t i = 0; i < daemon->fabric->node_count; i++) {
		for_each_port(daemon->fabric->nodes[i], port) {
			const struct topo_port_state *state =
				daemon->topology->nodes[i].ports[port->number].state;

			if (state && state->drop_percent && port->end->peer &&
			    !daemon_foreign_node(daemon, i) && add_drops(daemon, port, state))
				return STATUS_BAD_INPUT;
		}
	}
	return 0;
}

DAEMON_HOOK(faults_of_file) = { PHASE_DEVICES, add_faults_of_file };

static void handle_replay(struct request *request)
{
	struct fabric *fabric = request->daemon->fabric;

	if (!fabric->topology->has_routes)
		request_refuse(request, "the fabric's file has no routes; "
					"'opareport -o snapshot -r' writes one that does");
	else if (request->daemon->udp)
		request_refuse(request, "the parts of a distributed fabric cannot all change their "
					"routes at once; start it whole");
	for (size_t i = 0; i < fabric->node_count && !request->error; i++)
		for_each_end_port(fabric->nodes[i], port)
			if (!request->error && port->lid && fabric_file_lid(port) &&
			    port->lid != fabric_file_lid(port))
				request_refuse(
					request,
					"%s has LID %u now, and the file's routes are for %u",
					port->node->name, port->lid, fabric_file_lid(port));
	if (!request->error)
		fabric_restore_routes(fabric);
}

REGISTER(control_commands, struct control_command, topo_replay) = { "topo replay", handle_replay };

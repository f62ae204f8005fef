/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/routing/routing.h"
#include "emu/daemon/daemon.h"

static int start(struct daemon *daemon)
{
	const char *manager = options_get(&daemon->options, "sm") ?: "static";
	bool extended = options_get(&daemon->options, "extended-lids");

	if (strcmp(manager, "static") != 0)
		return extended ?
			       daemon_fail(STATUS_BAD_INPUT, "--extended-lids needs --sm static") :
			       0;

	const char *problem = routing_install(daemon->fabric, extended);

	return problem ? daemon_fail(STATUS_BAD_INPUT, "%s", problem) : 0;
}

DAEMON_HOOK(routing) = { PHASE_ROUTING, start };

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "tools/core/client.h"

REGISTER(commands, struct command, topo_replay) = {
	.name = "topo replay",
	.summary = "Put a snapshot's routes back on the switches",
	.help = "A manager replaces the routes of the snapshot that the fabric started from. This "
		"writes them again, behind its back, until it next routes. Its SA still tells of "
		"its own; 'opareport -m' reads the switches.",
	.example = "softhfi topo replay",
	.run = request_forward,
};

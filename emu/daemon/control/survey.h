/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric as a manager will find it, and how far the manager has come. */
#pragma once

#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"

struct survey {
	uint64_t ports, active, addressed;
	const struct port *laggard; /* one that is not Active, preferably an adapter's */
};

/* Where a manager on this host attaches: where the file says, or at its first cable. */
struct port *manager_port(const struct daemon *daemon, uint32_t number);

/* Visits both ends of each link that is up and that switches lead to from `start`. */
struct survey survey_plane(const struct daemon *daemon, struct port *start);

/* Warns of GUIDs that opafm will refuse, or gives daemon_fail() if it could not run on `own`. */
int check_guids_for_opafm(const struct daemon *daemon, const struct port *own);

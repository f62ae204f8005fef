/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finds out whether opafm's performance administrator has an image of the counters. */
#pragma once

#include "mad/sa/query.h"

/* Embed it zeroed. */
struct pa_probe {
	struct sa_query service;
	bool announced; /* the SA has its service record, by which tools find it */
	struct mad_agent *agent;
	bool asking;
	uint64_t asked_at;
	bool answers;
	uint32_t sweep_seconds; /* once it answers */
	uint64_t image; /* the newest seen */
	unsigned int stale_images; /* new ones that do not count yet */
	bool has_image;
};

/* Whether a program on this port takes the PA's requests. */
bool pa_is_registered(const struct port *port);

/* Asks the next question, if there is one and it is time. `port` is the manager's own. */
void pa_probe_advance(struct pa_probe *probe, struct port *port);
/* Takes `has_image` back until the PA has one whose sweep began after now. */
void pa_probe_renew(struct pa_probe *probe);
void pa_probe_stop(struct pa_probe *probe);

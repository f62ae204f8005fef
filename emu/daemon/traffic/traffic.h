/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The service behind `softhfi traffic`. */
#pragma once

#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/traffic/load.h"

/* The flows as the lines of a flow file. */
void traffic_write(const struct daemon *daemon, FILE *out);
/*
 * Adds all of such lines or none. Returns NULL, or a message to free. `source` may be NULL. Saved
 * flows are taken even if their cables have gone or slowed since they were added.
 */
char *traffic_read(struct daemon *daemon, const char *source, const char *lines, bool is_saved);

/* As `traffic start`. */
bool traffic_is_on(const struct daemon *daemon);
void traffic_turn_on(struct daemon *daemon);

/* The rest is for this folder. */

#define TOO_MANY_PACKETS \
	"more than the limit of %d packets are on their way at once; use a larger size or a lower rate"

struct traffic {
	struct daemon *daemon;

	/* list.c */
	struct flow_spec *specs;
	uint32_t *ids; /* of the specs; they rise */
	size_t count;
	uint32_t last_id;
	uint32_t edits;
	struct node_listener listener;

	/* run.c */
	LIST_HEAD(, run) runs;
	struct load last_run;
	uint64_t last_run_state; /* see traffic_state() */

	/* steady.c */
	bool is_on, has_overflowed;
	struct timer tick, work;
	struct sampler *sampler; /* while rates are being worked out */
	uint64_t state; /* for which they are */
	struct load steady;
	uint64_t steady_since, counted_until;
	uint64_t samples; /* finished so far */
	struct flows *live; /* instead of all that, under --slowdown */
};

/* Changes with whatever a simulation's result depends on, but for its seed. */
uint64_t traffic_state(const struct traffic *traffic);

/* Refuses the request, and returns false, where flows cannot run or there are none. */
bool traffic_needs_flows(struct request *request);

/* What to call a flow's end: the host, or NODE/PORT where that does not tell. To free. */
char *traffic_end_name(const struct port *port);

void steady_follow_flows(struct traffic *traffic); /* after the list has changed */
/* Holds the reply back until the rates are known. */
void steady_await(struct request *request);
void steady_stop(struct traffic *traffic);

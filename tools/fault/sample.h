/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What `softhfi top` shows: the links' rates between two looks, and the latest drops. */
#pragma once

#include "tools/core/client.h"
#include "trace/reader.h"

#define LATEST_DROPS 32

struct port_sample {
	const char *name, *peer, *state, *trouble;
	uint64_t place, peer_place; /* they rise with node and port */
	bool is_first_end; /* as `show links` lists its link */
	uint64_t xmit_data, rcv_data, packets, wait, errors;
	double xmit_rate, rcv_rate, packet_rate, wait_rate, error_rate; /* a second */
};

/* Both ends of a cable. "Out" is from `name` to `peer`. */
struct link_sample {
	const char *name, *peer;
	const struct port_sample *sicker; /* end */
	double out_rate, in_rate, packet_rate, total;
	double out_wait_rate, in_wait_rate;
	double errors, error_rate;
};

/* A run of like drops is one line. */
struct drop_sample {
	uint64_t time, count;
	char where[96], reason[40];
	uint32_t slid, dlid;
};

struct sample {
	struct json_object *status, *reply;
	struct port_sample *ports; /* by place; their strings lie in the reply */
	size_t port_count;
	struct link_sample *links;
	size_t link_count;
	uint64_t time;

	struct trace_reader *reader;
	struct drop_sample drops[LATEST_DROPS]; /* the latest first */
	size_t drop_count;
};

/* Looks again. Returns an enum status, and with a failure an error to free. */
int sample_take(struct sample *sample, char **error);
void sample_destroy(struct sample *sample);

/* What the busiest links can be sorted by, from 0 up to the first NULL. */
const char *sample_order_name(size_t order);

/*
 * Each returns the links that have something to show and `filter` in a name, worst first, up to a
 * NULL, to free.
 */
const struct link_sample **sample_busiest(const struct sample *sample, const char *filter,
					  size_t order);
const struct link_sample **sample_sickest(const struct sample *sample, const char *filter);

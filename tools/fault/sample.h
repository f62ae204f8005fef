/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What `softhfi top` shows: the ports' rates between two looks, and the latest drops. */
#pragma once

#include "tools/core/client.h"
#include "trace/reader.h"

#define LATEST_DROPS 32

struct port_sample {
	const char *name, *peer, *state, *trouble;
	uint64_t place; /* rises with node and port */
	uint64_t xmit_data, rcv_data, packets, errors;
	double xmit_rate, rcv_rate, packet_rate, error_rate; /* a second */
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
	uint64_t time;

	struct trace_reader *reader;
	struct drop_sample drops[LATEST_DROPS]; /* the latest first */
	size_t drop_count;
};

/* Looks again. Returns an enum status, and with a failure an error to free. */
int sample_take(struct sample *sample, char **error);
void sample_destroy(struct sample *sample);

/* Each returns the ports that have something to show, worst first, up to a NULL, to free. */
const struct port_sample **sample_busiest(const struct sample *sample);
const struct port_sample **sample_sickest(const struct sample *sample);

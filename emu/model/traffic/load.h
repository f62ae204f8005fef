/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a simulation counted in a stretch of its time, and how that reaches the real counters. */
#pragma once

#include "emu/model/traffic/simulation.h"

#define LOAD_NO_VL UINT8_MAX

/* Only what is not 0, in the order of nodes, ports, counters and VLs. It may start zeroed. */
struct load {
	uint64_t duration_ns;
	size_t count;
	struct load_entry {
		struct port *port;
		uint64_t amount;
		uint8_t counter; /* enum counter */
		uint8_t vl;
	} * entries;
};

/* Since the simulation began. */
struct load load_measure(struct fabric *fabric, struct simulation *simulation);
void load_free(struct load *load); /* and leaves it empty */

/* Adds what the load comes to between two times, if it went on for ever. No remainder is lost. */
void load_count(const struct load *load, uint64_t from_ns, uint64_t to_ns);

/* The share of its link that a port's entries, from `*index` on, fill. Moves to the next port's. */
double load_take_utilization(const struct load *load, size_t *index);

/* Finds the load at which flows settle: that of the second half of a simulation. */
struct sampler *sampler_new(struct fabric *fabric, const struct flow_spec *specs, size_t count,
			    uint64_t seed);
void sampler_free(struct sampler *sampler);
bool sampler_has_overflowed(const struct sampler *sampler); /* see flows_have_overflowed() */
/* Works for about a millisecond. At the end it replaces `load`, and returns true. */
bool sampler_step(struct sampler *sampler, struct load *load);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Flows on a wire and a clock of their own. A simulation reads the fabric's tables and links as it
 * goes, and starts with empty buffers. While those stay the same, its results depend on the specs
 * and the seed alone, however it is sliced. Several may exist at once.
 *
 * It counts in counters of its own. In the fabric it only fills the congestion logs, and fires
 * `softhfi:drop` for each flow's first drop. All cables must be in this part.
 */
#pragma once

#include "emu/model/timing/wire.h"
#include "emu/model/traffic/flows.h"

struct simulation *simulation_new(struct fabric *fabric, const struct flow_spec *specs,
				  size_t count, uint64_t seed);
/* Must come before fabric_free(). */
void simulation_free(struct simulation *simulation);

/*
 * Runs at most `events` events, of which 10,000 take about a millisecond. True once the clock has
 * reached `until_ns`. Results can be read between any two calls, and a later call may go further.
 */
bool simulation_run(struct simulation *simulation, uint64_t until_ns, unsigned int events);
uint64_t simulation_now_ns(const struct simulation *simulation);

/* For flows_count(), flows_result() and flows_using(). */
const struct flows *simulation_flows(const struct simulation *simulation);
/* Packets that have reached their flow's sink. */
uint64_t simulation_delivered(const struct simulation *simulation);

struct port_load {
	double utilization; /* the share of the time in which it sent */
	double waiting; /* the share in which it had packets, and no credit for any */
	/* What it has counted, by VL too (`rare` may be NULL). NULL if nothing came near it. */
	const struct port_counters *counters;
};

struct port_load simulation_port(struct simulation *simulation, const struct port *port);

/* The first cycle that formed, even if lifetime discards have broken it since. */
const struct deadlock *simulation_deadlock(struct simulation *simulation);

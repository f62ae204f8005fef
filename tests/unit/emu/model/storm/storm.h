/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The actors of the simulation in storm.c. Each checks what it can see from its own place. */
#pragma once

#include "emu/model/fault/fault.h"
#include "tests/unit/rig.h"

/* Of the default fabric, where host N has LID N + 1. */
#define STORM_LIDS 5
/* Where packets take time on the wire. */
#define STORM_SLOWDOWN 100

/* The packets from one LID to another, at their two adapters. */
struct pair_tally {
	uint64_t left, dropped_leaving;
	uint64_t arrived, dropped_arriving;
	uint64_t others_left, others_arrived; /* of those, what was no IP datagram */
};

struct storm {
	struct rig *rig;
	struct storm_verbs *verbs;
	struct storm_psm *psm;
	struct storm_ipoib *ip;
	struct console *manager;
	bool manager_is_alone; /* or else static routing too activates links and rewrites tables */
	struct station *visitor;
	struct flows *flows;
	struct simulation *simulation;
	uint64_t flow_packets; /* delivered */

	struct faults *faults;
	struct fabric_tap tap;
	uint64_t sent, copied, arrived, lost; /* packets, in the whole fabric */
	struct pair_tally pairs[STORM_LIDS][STORM_LIDS];
};

static inline uint64_t draw(struct storm *storm, uint64_t limit)
{
	return model_random(&storm->rig->fabric->model) % limit;
}

/* Lets what is on the wire arrive. */
static inline void storm_settle(struct storm *storm)
{
	fabric_advance(storm->rig->fabric, storm->rig->fabric->model.wire ? 50 * NS_PER_MS : 0);
}

/* Counts packets as they pass ports, and drops as the trace reports them. */
void tally_start(struct storm *storm);
void tally_drops(struct storm *storm);
/* Takes in what a switch has sent and received itself, before its counters are lost. */
void tally_switch(struct storm *storm, struct node *node);
void tally_check(struct storm *storm);

/* RC from host0 into a window of host2's memory, and UD from host1 to host3. */
void verbs_start(struct storm *storm);
void verbs_write(struct storm *storm);
void verbs_send_datagram(struct storm *storm);
void verbs_replace_clients(struct storm *storm);
void verbs_collect(struct storm *storm);
void verbs_expect_service(struct storm *storm);
void verbs_end(struct storm *storm);

/* Two ranks, on host1 and host2, that use their contexts as libpsm2 does. The end frees the rig. */
void psm_start(struct storm *storm);
void psm_send_pio(struct storm *storm);
void psm_send_eager(struct storm *storm);
void psm_send_expected(struct storm *storm);
void psm_change_buffer(struct storm *storm);
void psm_progress(struct storm *storm);
void psm_replace_rank(struct storm *storm);
void psm_expect_service(struct storm *storm);
void psm_finish(struct storm *storm);
void psm_end(struct storm *storm);

/* IPoIB from host0 to host3. */
void ip_start(struct storm *storm);
void ip_send(struct storm *storm);
void ip_replace_interface(struct storm *storm);
void ip_expect_service(struct storm *storm);
void ip_finish(struct storm *storm);
void ip_end(struct storm *storm);

/* Flows from and to host3. */
void traffic_start_or_stop(struct storm *storm);
void traffic_go_on(struct storm *storm);
void traffic_expect_service(struct storm *storm);
void traffic_finish(struct storm *storm);
bool traffic_is_between(uint32_t slid, uint32_t dlid);

/* Live changes. */
void change_pull_or_plug(struct storm *storm);
void change_cable(struct storm *storm);
void change_width(struct storm *storm);
void change_power(struct storm *storm);
void change_visitor(struct storm *storm);

/* A manager on host0. Its SMPs cross the fabric, and faults strike them too. */
void manager_start(struct storm *storm);
void manager_misroute(struct storm *storm);
void manager_repartition(struct storm *storm);
void manager_take_link_down(struct storm *storm);
void manager_sweep(struct storm *storm);
void manager_resign(struct storm *storm);
void manager_end(struct storm *storm);

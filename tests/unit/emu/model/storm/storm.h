/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The actors of the simulation in storm.c. Each checks what it can see from its own place. */
#pragma once

#include "emu/model/fault/fault.h"
#include "tests/unit/rig.h"

/* Of the default fabric, where host N has LID N + 1. */
#define STORM_LIDS 5

/* The packets from one LID to another, at their two adapters. */
struct flow_tally {
	uint64_t left, dropped_leaving;
	uint64_t arrived, dropped_arriving;
};

struct storm {
	struct rig *rig;
	struct storm_verbs *verbs;
	struct storm_psm *psm;
	struct console *manager;

	struct faults *faults;
	struct fabric_tap tap;
	uint64_t sent, copied, arrived, lost; /* packets, in the whole fabric */
	struct flow_tally flows[STORM_LIDS][STORM_LIDS];
};

static inline uint64_t draw(struct storm *storm, uint64_t limit)
{
	return model_random(&storm->rig->fabric->model) % limit;
}

/* Counts packets as they pass ports, and drops as the trace reports them. */
void tally_start(struct storm *storm);
void tally_drops(struct storm *storm);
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

/* A manager on host0. Its SMPs cross the fabric, and faults strike them too. */
void manager_start(struct storm *storm, bool alone);
void manager_misroute(struct storm *storm);
void manager_repartition(struct storm *storm);
void manager_take_link_down(struct storm *storm);
void manager_sweep(struct storm *storm);
void manager_end(struct storm *storm);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Traps from an end port to its manager, in the manager's dialect. One is sent per subnet timeout,
 * the most urgent first, until it is repressed. A port that is not Active, or that no manager has
 * configured, sends none.
 */
#pragma once

#include "mad/node/port.h"

/* A packet that a queue pair refused for its P_Key or Q_Key. */
struct bad_key {
	uint32_t key;
	uint32_t slid;
	uint32_t dlid;
	uint32_t source_qpn;
	uint32_t destination_qpn;
	uint8_t sl;
};

/* Counts a VIOLATION_PKEY or VIOLATION_QKEY in PortInfo, and raises trap 257 or 258. */
void trap_bad_key(struct port *port, enum violation kind, const struct bad_key *packet);
/* Counts the violation, and raises trap 256. */
void trap_bad_mkey(struct port *port, const uint8_t *smp);
/* Trap 128. */
void trap_link_change(struct port *port);
/* Trap 144. */
void trap_capability_change(struct port *port);
void trap_description_change(struct port *port);

void trap_repress(struct port *port, const uint8_t *smp);
void trap_discard_all(struct port *port);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An agent that remembers what reached it. */
#pragma once

#include "mad/core/agent.h"
#include "tests/unit/rig.h"

#define INDEX_LIMITED 1 /* where a port's default table has its management keys */
#define INDEX_FULL 2

struct client {
	struct mad_agent *agent;
	unsigned int received;
	unsigned int failed;
	int error;
	struct mad_message last; /* received */
};

/* On port 1 of the host. Fills in the callbacks and the QP. */
struct client *client_new(struct rig *rig, const char *host, struct mad_agent_params params);
void client_free(struct client *client);

/* Starts a zeroed request of the client's class, with a fresh TID. */
void client_request(struct client *client, uint8_t *mad, uint8_t base_version, uint8_t method);
struct mad_address address_of(struct rig *rig, const char *host, uint32_t qpn);

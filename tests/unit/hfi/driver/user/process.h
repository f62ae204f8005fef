/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Processes that hold /dev/hfi1_0 on a rig, with the daemon and the shim reduced to calls. */
#pragma once

#include "hfi/driver/user/context.h"
#include "tests/e2e/clients/psm/endpoint.h"
#include "tests/unit/rig.h"

#define PROCESS_HEAP (12 << 20)

struct process {
	struct endpoint endpoint;
	struct user_file file;
	struct client_memory memory;
	uint8_t *heap; /* zeroed, and all that can be registered; the page after it is a hole */
	bool confined; /* the driver can reach nothing but the heap */
	bool stages; /* writev() copies into the stage, as the shim does while there is room */
	unsigned int interrupts, wakes, writes;
	LIST_ENTRY(process) link;
};

struct cluster {
	struct rig *rig;
	struct user_driver driver;
	LIST_HEAD(, process) processes;
	struct endpoint *a, *b; /* with contexts on host0 and host2, two switches apart */
};

struct cluster *cluster_new(void);
/* With no process yet. Takes over the rig. */
struct cluster *cluster_on(struct rig *rig);
void cluster_free(struct cluster *cluster);

/* Serves every process until none has anything left to do. */
void cluster_serve(struct cluster *cluster);
struct user_adapter *cluster_adapter(struct cluster *cluster, const char *host);

/* It has opened the device, and has no context yet. */
struct endpoint *cluster_spawn(struct cluster *cluster, const char *host);

static inline struct process *process_of(struct endpoint *endpoint)
{
	return container_of(endpoint, struct process, endpoint);
}

static inline const struct user_storage *user_storage_of(const struct user_file *file)
{
	return &file->context->storage;
}

static inline uint8_t *heap_of(struct endpoint *endpoint)
{
	return process_of(endpoint)->heap;
}

/* How often packets were dropped for this reason. */
unsigned int cluster_drops(struct cluster *cluster, const char *reason);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * --cluster: each host has namespaces of its own, made on first use. daemon->cluster is set from
 * PHASE_NODES on, and only then may these be called.
 */
#pragma once

#include "emu/abi/cluster.h"
#include "emu/daemon/daemon.h"

/* REGISTER(cluster_hooks, struct cluster_hook, ipoib) = { ... }; */
struct cluster_hook {
	/* The host has its namespaces, and no program yet. Returns 0 or a negative errno. */
	int (*made)(struct daemon *daemon, uint32_t host);
	/* Optional. Comes for each `made`, also for one that failed. */
	void (*ending)(struct daemon *daemon, uint32_t host);
};

/*
 * Makes a host unless it is made, which takes some milliseconds. Returns 0, -ENOENT if this daemon
 * has no such host, or another negative errno after logging the cause. One that has failed is left
 * alone for some seconds, unless a program is to run there.
 */
int cluster_provide(struct daemon *daemon, uint32_t host);

bool cluster_is_made(const struct daemon *daemon, uint32_t host);

/* Lets go of a host's namespaces, if it has any. Programs there live on, with no network. */
void cluster_release(struct daemon *daemon, uint32_t host);

/* Rewrites /etc/hosts; call it when the topology's hosts change. Returns 0 or a negative errno. */
int cluster_write_names(struct daemon *daemon);

/* The rest is for hosts that are made, and returns a negative errno on failure. */

/* Calls `work` inside the host. It shares the daemon's memory and descriptors. */
int cluster_run(struct daemon *daemon, uint32_t host, int (*work)(void *argument), void *argument);

/* A socket in the host's network, closed on exec. */
int cluster_socket(struct daemon *daemon, uint32_t host, int domain, int type, int protocol);

/* A new InfiniBand interface: see tun_open(). To delete it, clear TUNSETPERSIST and close it. */
int cluster_open_interface(struct daemon *daemon, uint32_t host, const char *name);

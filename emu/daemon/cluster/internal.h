/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the files of the cluster service share. */
#pragma once

#include "emu/common/cluster/spaces.h"
#include "emu/daemon/cluster/cluster.h"
#include "emu/daemon/listener.h"

struct cluster_host {
	struct daemon *daemon;
	uint32_t number;
	struct spaces spaces;
	struct watch management; /* the daemon's end of eth0 */
	uint64_t relayed, dropped; /* of the packets that the host sent there */
};

struct cluster {
	struct cluster_base base;
	struct cluster_host **hosts; /* by number; NULL until used */
	uint64_t *retry_at; /* by number: until then, no packet makes a host that has failed */
	uint32_t room; /* in both */
	struct listener listener;
	TAILQ_HEAD(, visitor) visitors;
};

/* The host, made if need be; or NULL, and in *error a message to free. */
struct cluster_host *host_provide(struct daemon *daemon, uint32_t number, char **error);

/* The host's name in the form that resolvers take, to free. */
char *host_dns_name(const struct daemon *daemon, uint32_t number);

/* Brings up lo and eth0. Returns 0 or a negative errno. */
int management_start(struct cluster_host *host);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Flows: sources and sinks of packets without payload. They run on a wire (timing/wire.h): that of
 * a simulation, or the fabric's own under --slowdown, where they compete with real packets.
 */
#pragma once

#include "emu/common/traffic/syntax.h"
#include "emu/model/fabric/fabric.h"

#define FLOW_PACKETS_MAX 3000000 /* on their way at once; each takes 192 bytes */

struct wire;

struct flow_spec {
	enum flow_pattern pattern;
	struct port *from, *to; /* of adapters */
	uint32_t shift;
	uint64_t rate; /* bits of payload a second, for each flow; 0 for as fast as it may */
	uint32_t size; /* bytes of payload; 0 for the path's MTU, up to 8192 */
	uint16_t pkey; /* 0 for the first in the source's table */
	uint8_t sl;
};

/* Why the spec cannot run on this fabric, as a message to free, or NULL. */
char *flow_spec_problem(const struct fabric *fabric, const struct flow_spec *spec);
/* How many flows it stands for. */
size_t flow_spec_count(const struct fabric *fabric, const struct flow_spec *spec);

/* Why a flow gets less than it asks for, and what `holder` then is. */
enum flow_limit {
	LIMIT_NONE,
	LIMIT_LINK, /* a port whose link is full. It is off a victim's own path. */
	LIMIT_CREDITS, /* a port that waits for credits, though no link beyond it is full */
	LIMIT_THROTTLED, /* the port whose FECNs made the source slow down */
	LIMIT_DEADLOCK, /* a port of the cycle */
	LIMIT_DROPPED, /* where most of its packets are dropped */
};

struct flow_result {
	size_t spec; /* index of the spec that it came from */
	struct port *from, *to; /* `to` is NULL for alltoall */
	uint32_t size;
	uint64_t sent, delivered, dropped; /* packets */
	uint64_t fecns; /* delivered packets that a switch had marked */
	double gbps; /* payload delivered */
	double wanted_gbps; /* its rate, or what its own link can carry */
	/* From the first bit leaving the source to the last arriving. p99 is within 7%. */
	uint64_t latency_ns, latency_p99_ns, latency_max_ns;
	enum flow_limit limit; /* LIMIT_NONE from 95% of `wanted_gbps` */
	struct port *holder; /* a sending port, but for LIMIT_DROPPED; or NULL */
	const struct drop_reason *drop_reason; /* of the last drop, or NULL */
	struct port *drop_port;
};

/*
 * Starts flows. A spec that has a problem, other than its rate, gives none. The same specs and
 * seed give the same permutations. The specs need not outlive the call.
 */
struct flows *flows_start(struct wire *wire, const struct flow_spec *specs, size_t count,
			  uint64_t seed);
/* Their packets vanish, and `flows` is freed. Flows also end with their wire. */
void flows_stop(struct flows *flows);

size_t flows_count(const struct flows *flows);
/* Tiny packets on a large fabric have reached FLOW_PACKETS_MAX, so the rates are too low. */
bool flows_have_overflowed(const struct flows *flows);
/* Since they started, in the wire's time. Flows are in the order of specs, and then of hosts. */
struct flow_result flows_result(const struct flows *flows, size_t index);

#define PORT_USERS_MAX 64

struct port_users {
	uint32_t flows[PORT_USERS_MAX]; /* indices, in order of appearance */
	uint32_t count;
	bool more; /* than are listed */
};

/* The flows that were seen to leave by a port. Never NULL. */
const struct port_users *flows_using(const struct flows *flows, const struct port *port);

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What became of a flow, and which port is to blame. */
#include "emu/model/traffic/flow.h"

/* Latencies go into 16 buckets for each power of two, up to a minute. */
#define STEP_BITS 4
#define STEPS (1 << STEP_BITS)
#define BUCKETS (33 * STEPS)

/* Shares of the time, or of what a flow wants. */
#define SATISFIED 0.95
#define NOTICEABLE 0.03
#define FULL 0.9

static size_t bucket_of(uint64_t ns)
{
	unsigned int shift = 63 - __builtin_clzll(ns | STEPS) - STEP_BITS;

	return MIN((uint64_t)shift * STEPS + (ns >> shift), BUCKETS - 1);
}

static uint64_t bucket_end(size_t bucket)
{
	size_t shift = MAX(bucket / STEPS, 1) - 1;

	return ((bucket - shift * STEPS + 1) << shift) - 1;
}

void flow_note_latency(struct flow *flow, uint64_t ns)
{
	if (!flow->latencies)
		flow->latencies = xcalloc(BUCKETS, sizeof(*flow->latencies));
	if (unlikely(++flow->latencies[bucket_of(ns)] == UINT32_MAX))
		for (size_t i = 0; i < BUCKETS; i++)
			flow->latencies[i] /= 2;
	flow->latency_sum_ns += ns;
	flow->latency_max_ns = MAX(flow->latency_max_ns, ns);
}

static uint64_t latency_p99(const struct flow *flow)
{
	uint64_t total = 0, above = 0;
	size_t bucket = BUCKETS - 1;

	for (size_t i = 0; i < BUCKETS; i++)
		total += flow->latencies[i];
	while (bucket && (above += flow->latencies[bucket]) <= total / 100)
		bucket--;
	return MIN(bucket_end(bucket), flow->latency_max_ns);
}

void flow_note_port(struct flow *flow, const struct port *port)
{
	struct flows *flows = flow->flows;
	uint32_t index = flow - flows->all;
	struct used_port *used;

	HASH_FIND_PTR(flows->used_ports, &port, used);
	if (!used) {
		used = xcalloc(1, sizeof(*used));
		used->port = port;
		HASH_ADD_PTR(flows->used_ports, port, used);
	}

	struct port_users *users = &used->users;

	for (size_t i = 0; i < users->count; i++)
		if (users->flows[i] == index)
			return;
	if (users->count < PORT_USERS_MAX)
		users->flows[users->count++] = index;
	else
		users->more = true;
}

const struct port_users *flows_using(const struct flows *flows, const struct port *port)
{
	static const struct port_users none;
	struct used_port *used;

	HASH_FIND_PTR(flows->used_ports, &port, used);
	return used ? &used->users : &none;
}

static double share_of_time(const struct wire *wire, uint64_t time)
{
	return (double)time / (double)MAX(agenda_time(&wire->agenda) - wire->times_since, 1);
}

static bool is_starved(const struct wire *wire, const struct lane *lane)
{
	uint64_t present = lane->is_starved ? agenda_time(&wire->agenda) - lane->starved_since : 0;

	return share_of_time(wire, lane->starved_time + present) > NOTICEABLE;
}

/* A lane that lacks credits passes the blame on, to where the packets that hold them wait. */
static struct lane *next_to_blame(const struct wire *wire, const struct lane *lane)
{
	if (!lane || !is_starved(wire, lane))
		return NULL;

	struct lane *next = lane_stuck_behind(wire, lane) ?: lane->awaited.leader;

	if (next && !is_starved(wire, next) && share_of_time(wire, next->port->sending_time) < FULL)
		return NULL;
	return next;
}

/* Gives the end of the chain of blame, or a lane of the cycle that it runs into. */
static struct lane *follow_blame(const struct wire *wire, struct lane *lane, bool *is_cycle)
{
	struct lane *scout = lane;

	for (struct lane *next; !*is_cycle && (next = next_to_blame(wire, lane));) {
		lane = next;
		scout = next_to_blame(wire, next_to_blame(wire, scout));
		*is_cycle = scout == lane;
	}
	return lane;
}

static void find_limit(const struct flow *flow, struct flow_result *result)
{
	struct wire *wire = flow->flows->wire;
	struct lane *source = flow->source;
	bool is_cycle = false;
	struct lane *holder = source ? follow_blame(wire, source, &is_cycle) : NULL;

	result->holder = holder ? holder->port->port : NULL;
	if (is_cycle && lane_is_deadlocked(wire, holder)) {
		result->limit = LIMIT_DEADLOCK;
	} else if ((double)flow->dropped > NOTICEABLE * (double)flow->sent) {
		result->limit = LIMIT_DROPPED;
		result->holder = flow->dropper.leader;
	} else if (holder && share_of_time(wire, source->port->pausing_time) > NOTICEABLE &&
		   flow->fecns) {
		result->limit = LIMIT_THROTTLED;
		result->holder = flow->marker.leader;
	} else if (holder && is_starved(wire, holder)) {
		result->limit = LIMIT_CREDITS;
	} else if (holder && share_of_time(wire, holder->port->sending_time +
							 holder->port->pausing_time) >= FULL) {
		result->limit = LIMIT_LINK;
	} else {
		result->holder = NULL; /* the run was too short for its packets to arrive */
	}
}

static double wanted_gbps(const struct flow *flow)
{
	uint32_t length = flow_label(flow, flow->from, flow->to, flow->size).wire_length;
	uint64_t least = wire_time(ROUND_UP(length, FLIT_SIZE), port_data_mbps(flow->from));

	return 8e3 * flow->size / (double)MAX(least, flow->interval);
}

struct flow_result flows_result(const struct flows *flows, size_t index)
{
	const struct flow *flow = &flows->all[index];
	uint64_t elapsed = MAX(agenda_time(&flows->wire->agenda) - flows->started, 1);
	struct flow_result result = {
		.spec = flow->spec,
		.from = flow->from,
		.to = flow->goes_round ? NULL : flow->to,
		.size = flow->size,
		.sent = flow->sent,
		.delivered = flow->delivered,
		.dropped = flow->dropped,
		.fecns = flow->fecns,
		.gbps = 8e3 * flow->size * (double)flow->delivered / (double)elapsed,
		.wanted_gbps = wanted_gbps(flow),
		.drop_reason = flow->drop_reason,
		.drop_port = flow->drop_port,
	};

	if (flow->delivered) {
		result.latency_ns = flow->latency_sum_ns / flow->delivered;
		result.latency_p99_ns = latency_p99(flow);
		result.latency_max_ns = flow->latency_max_ns;
	}
	if (result.gbps < SATISFIED * result.wanted_gbps)
		find_limit(flow, &result);
	return result;
}

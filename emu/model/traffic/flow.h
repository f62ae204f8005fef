/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The inside of flows.h. */
#pragma once

#include <uthash.h>

#include "emu/model/timing/wire.h"
#include "emu/model/traffic/flows.h"

/* A flow keeps one packet waiting at its adapter, and makes the next when that has left. */
struct flow {
	struct event due;
	struct flows *flows;
	struct port *from, *to; /* `to` is the next one's, if the flow goes round all hosts */
	struct sender *sender;
	uint64_t interval; /* between packets at the flow's rate, or 0 */
	uint64_t next_time;
	uint32_t size;
	uint32_t spec;
	uint32_t host, next_host; /* for `goes_round`: places in `hosts` */
	uint16_t pkey;
	uint8_t sl;
	uint8_t notices; /* BECNs on their way back */
	bool goes_round;
	bool is_due; /* `due` is on the agenda */

	uint64_t sent, delivered, dropped, fecns;
	uint64_t latency_sum_ns, latency_max_ns;
	uint32_t *latencies; /* a histogram: see results.c */
	struct vote marker, dropper; /* ports */
	const struct drop_reason *drop_reason;
	struct port *drop_port;
	struct lane *source; /* where it last queued a packet */
};

struct used_port {
	const struct port *port;
	struct port_users users;
	UT_hash_handle hh;
};

struct flows {
	struct wire *wire;
	struct wire_user user;
	struct flow *all;
	size_t count;
	struct port **hosts; /* those that have a cable */
	uint32_t host_count;
	uint64_t started;
	uint64_t random_state;
	uint64_t delivered;
	struct pool packets;
	size_t packet_count;
	struct used_port *used_ports;
	bool is_stopped, has_overflowed;
	struct event reap;
};

/* patterns.c: fills in `hosts`, and `all` as far as the specs tell. */
void flows_lay_out(struct flows *flows, const struct flow_spec *specs, size_t count);

/* packets.c */
struct packet_label flow_label(const struct flow *flow, const struct port *from,
			       const struct port *to, uint32_t size);
/* Queues the flow's next packet. False if it was dropped instead. */
bool flow_send(struct flow *flow);

/* results.c */
void flow_note_latency(struct flow *flow, uint64_t ns);
void flow_note_port(struct flow *flow, const struct port *port);

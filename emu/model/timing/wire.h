/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Time on the wire. A wire is a fabric's buffers and links on one clock: the fabric's own under
 * --slowdown (live.h), or a simulation's. It holds no tables, and finds no ways: whoever owns a
 * packet walks it (rules.h) up to the next port to leave by, and queues it here.
 *
 * A lane is a VL of a port to leave by. It has a queue for each input that has packets for it, and
 * these take turns. It sends while it has credits for the buffer beyond its cable, and a packet
 * holds those until it has left the next switch.
 */
#pragma once

#include "emu/model/fabric/fabric.h"
#include "emu/model/fabric/rules.h"
#include "emu/model/timing/agenda.h"
#include "emu/model/timing/arbiter.h"
#include "emu/model/timing/pool.h"
#include "hfi/chip/queue.h"

struct wire;
struct flight;

struct flight_ops {
	/* Its first bit leaves `walk.port`. May be NULL. */
	void (*depart)(struct wire *wire, struct flight *flight);
	/* It has crossed the cable. Walk on, to wire_queue() or wire_release(). */
	void (*arrive)(struct wire *wire, struct flight *flight);
	/* Count it, and free it. Its credits have been released. */
	void (*drop)(struct wire *wire, struct flight *flight, const struct drop_reason *reason);
};

/* The room that a packet takes in the buffer beyond a cable. */
struct loan {
	struct timed_port *lender; /* NULL if there is none */
	uint16_t units;
	uint8_t lane;
	uint8_t metres;
};

/* A packet on a wire. Embed it, zeroed but for `ops`, `walk` and the entry's size. */
struct flight {
	struct event event;
	const struct flight_ops *ops;
	struct walk walk;
	struct queued entry; /* `time` is when it was queued */
	struct loan loan;
	struct timed_port *out;
	uint64_t tail; /* when its last bit is through the switch; 0 at its source */
	uint32_t seat; /* of its input */
	uint8_t lane;
	bool is_marked; /* by `walk.port`, on this cable */
};

/* Finds what weighs more than all else together, if anything does (Boyer and Moore). */
struct vote {
	void *leader;
	uint64_t lead;
};

static inline void vote_for(struct vote *vote, void *candidate, uint64_t weight)
{
	if (candidate == vote->leader)
		vote->lead += weight;
	else if (weight < vote->lead)
		vote->lead -= weight;
	else
		*vote = (struct vote){ candidate, weight - vote->lead };
}

/*
 * Turns go round in the order of seats. A switch's inputs are its ports' VLs. An adapter's are its
 * driver, in its port's seat, and from here on senders that each have one packet waiting.
 */
#define FIRST_SENDER_SEAT ((UINT8_MAX + 1) * LANES)

static inline uint32_t seat_of(const struct port *port, unsigned int lane)
{
	return port->number * LANES + lane;
}

/* It exists only while it holds packets. */
struct input {
	struct input *next_in_line;
	struct queue queue;
	uint64_t head_since; /* when its first packet became the first */
	uint32_t seat;
};

/* Here and in struct timed_port, what every packet needs comes first: see foresee.c. */
struct lane {
	_Alignas(CACHE_LINE) struct input *first; /* in line */
	struct input *last;
	struct input *favoured; /* goes next, out of turn; or NULL */
	struct timed_port *port;
	uint32_t next_seat; /* whose turn it is */
	uint32_t phase; /* decides when one is favoured */
	uint32_t bytes; /* in its inputs */
	uint32_t units_out; /* credits in use */
	struct vote awaited; /* the lane beyond the cable at which its packets spend their time */
	uint64_t starved_since, starved_time; /* with a packet, and no credit for it */
	uint64_t congested_since; /* or 0 */
	uint64_t stalled_until;
	uint16_t unmarked; /* packets since the last FECN */
	uint8_t expiries; /* in a row */
	bool is_starved, was_starved; /* now, and since it last sent */
};

struct timed_port {
	struct event done; /* with sending */
	struct port *port;
	uint64_t sent_until, free_at; /* between them, it pauses for congestion control */
	uint64_t next_check; /* of lifetimes */
	uint16_t lanes_in_line; /* bits */
	uint16_t lanes_waiting; /* those that were in line when it last found nothing to send */
	uint16_t lanes_in_debt; /* those with credits in use */
	bool is_busy, is_watched;
	struct arbiter arbiter;
	uint64_t waiting_since, waiting_time, sending_time, pausing_time;
	struct throttle *throttle; /* see congestion.c */
	struct lane lanes[LANES];
	struct port_counters counters; /* unless the wire is live */
	struct event watch;
	uint64_t next_move; /* see adaptive.c */
};

struct timed_node {
	struct timed_port *ports; /* by number; NULL until used */
	uint8_t *moved; /* by LID: the port that adaptive routing chose, or 0 */
	uint32_t moved_size;
};

struct deadlock {
	struct deadlock_step {
		struct port *port; /* waits for credits that the next one's packets hold */
		uint8_t vl;
	} * steps;
	size_t length; /* 0 if there has been none */
	uint64_t since_ns;
};

/* Whatever has flights or events on a wire, and so ends with it. */
struct wire_user {
	void (*destroy)(struct wire_user *user); /* leaves the list */
	LIST_ENTRY(wire_user) link;
};

struct wire {
	struct fabric *fabric;
	/* Only a live wire has this. It brings the clock up to date, and has the events run. */
	void (*rouse)(struct wire *wire);
	struct timed_node *nodes; /* by index */
	size_t node_count;
	struct pool inputs, returns;
	uint64_t random_state;
	uint64_t times_since; /* see wire_reset_times() */
	struct deadlock deadlock;
	bool has_broken_deadlock;
	LIST_HEAD(, wire_user) users;
	struct agenda agenda;
};

void wire_init(struct wire *wire, struct fabric *fabric, uint64_t seed);
void wire_destroy(struct wire *wire);

static inline struct wire *wire_of(struct agenda *agenda)
{
	return container_of(agenda, struct wire, agenda);
}

static inline bool wire_is_live(const struct wire *wire)
{
	return wire->rouse;
}

/* Call it before queuing or adding anything, other than from an event. */
static inline void wire_rouse(struct wire *wire)
{
	if (wire_is_live(wire))
		wire->rouse(wire);
}

/* NULL if nothing has come near it. */
static inline struct timed_port *wire_find_port(const struct wire *wire, const struct port *port)
{
	size_t index = fabric_node_index(port->node);

	return index < wire->node_count && wire->nodes[index].ports ?
		       &wire->nodes[index].ports[port->number] :
		       NULL;
}

struct timed_port *wire_add_port(struct wire *wire, const struct port *port);

static inline struct timed_port *wire_port(struct wire *wire, const struct port *port)
{
	return wire_find_port(wire, port) ?: wire_add_port(wire, port);
}

static inline struct port_counters *wire_counters(const struct wire *wire, struct timed_port *port)
{
	return wire_is_live(wire) ? port_counters(port->port) : &port->counters;
}

static inline struct flight *input_first(const struct input *input)
{
	return container_of(input->queue.first, struct flight, entry);
}

static inline unsigned int lane_index(const struct lane *lane)
{
	return lane - lane->port->lanes;
}

static inline uint8_t lane_vl(const struct lane *lane)
{
	return lane_index(lane) == LANE_MANAGEMENT ? VL_MANAGEMENT : lane_index(lane);
}

static inline unsigned int walk_lane(const struct walk *walk)
{
	return lane_of(walk->label.sc, walk_vl(walk));
}

/* Where all of a lane's credits have lain for a while: the lane of the oldest packet, or NULL. */
struct lane *lane_stuck_behind(const struct wire *wire, const struct lane *lane);

/* What a port's link carries, after encoding. */
uint32_t port_data_mbps(const struct port *port);

/* `bytes` are whole flits. */
static inline uint64_t wire_time(uint64_t bytes, uint32_t mbps)
{
	return bytes * 8 * PS_PER_US / mbps;
}

/* As walk_step(), and a switch may adapt the route. */
const struct drop_reason *wire_step(struct wire *wire, struct walk *walk);

/* Takes a flight whose walk is about to cross a cable. It holds the entry's sender meanwhile. */
void wire_queue(struct wire *wire, uint32_t seat, struct flight *flight);
/* The packet has left its buffer: the credits, if any, go back over the cable. */
void wire_release(struct wire *wire, struct loan *loan);

/* An adapter has received a BECN. The rest is for its congestion log. */
void wire_slow_down(struct wire *wire, struct port *port, uint8_t sc, uint32_t remote_lid);

/* For a lane on a cycle of waits: whether it stands still, or discards have broken a deadlock. */
bool lane_is_deadlocked(const struct wire *wire, struct lane *lane);

/* Starts the ports' times of sending, pausing and lacking credits afresh. */
void wire_reset_times(struct wire *wire);
/* Brings the port's times and counters up to the present. */
void wire_settle(struct wire *wire, struct timed_port *port);
/* The first cycle that a lifetime discard broke, or else one that stands now. */
const struct deadlock *wire_deadlock(struct wire *wire);

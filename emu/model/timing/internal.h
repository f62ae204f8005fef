/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the parts of a wire share. */
#pragma once

#include "emu/model/timing/wire.h"

/* Assumed: see docs/timing.md. */
#define SWITCH_DELAY (100 * PS_PER_NS)
#define DELAY_PER_METRE (5 * PS_PER_NS)

/* The whole flit times between two readings of the clock. Remainders add up over many. */
static inline uint64_t flits_between(const struct port *port, uint64_t from, uint64_t to)
{
	uint64_t flit = wire_time(FLIT_SIZE, port_data_mbps(port));

	return to / flit - from / flit;
}

static inline uint32_t units_of(const struct flight *flight)
{
	return DIV_ROUND_UP(flight->entry.size, BUFFER_UNIT);
}

struct credit_return {
	struct event event;
	struct loan loan;
};

/* transmit.c */
void flight_arrives(struct agenda *agenda, struct event *event);
void credits_return(struct agenda *agenda, struct event *event);
void port_send_next(struct wire *wire, struct timed_port *port);
void port_done(struct agenda *agenda, struct event *event);

/* foresee.c */
void wire_foresee(struct agenda *agenda, struct event *const *events, size_t count);

/* lifetimes.c */
extern const struct drop_reason drop_head_of_queue, drop_switch_lifetime, drop_vl_stalled;

/* Sets `next_check`. */
void lifetimes_plan(struct wire *wire, struct timed_port *timed);
/* Has a port that cannot send try again by then. */
void lifetimes_watch(struct wire *wire, struct timed_port *port);
/* Why the first packet of an input that is in line must be discarded now, or NULL. */
const struct drop_reason *lifetimes_verdict(struct wire *wire, struct lane *lane,
					    const struct input *input);

/* congestion.c */
bool congestion_marks(struct wire *wire, struct lane *lane, const struct flight *flight);
/* How long a throttled adapter pauses after a packet that took `duration`. */
uint64_t congestion_gap(struct wire *wire, struct timed_port *port, uint64_t duration);

/* deadlock.c: a discard is about to make room in this lane's line. */
void deadlock_note(struct wire *wire, struct lane *lane);

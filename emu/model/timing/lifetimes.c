// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A switch discards what waits too long (InfiniBand Architecture, volume 1, 18.2.5.4). */
#include "emu/model/timing/internal.h"

#define LIFE_UNIT (4096 * PS_PER_NS) /* times 2 to the power of the code */
#define LONGEST_LIFE_CODE 19
#define FOR_EVER (UINT64_MAX / 16)
#define STALL_LIVES 8

/* Where no manager has written them, opafm's hold: 8 ms, 7 packets and 33 ms. */
#define DEFAULT_TRANSMIT_QUEUE (7 << 5 | 11)
#define DEFAULT_PACKET_LIFE 13

/* A port that cannot send looks this often for new settings, and at its link. */
#define RETRY_PERIOD (1000 * PS_PER_US)

DROP_REASON(head_of_queue, xmit_discards,
	    "The packet has waited at the head of a switch's queue for longer than HoqLife.");
DROP_REASON(switch_lifetime, xmit_discards,
	    "The packet has been in a switch for longer than SwitchLifetime.");
DROP_REASON(vl_stalled, xmit_discards,
	    "VLStallCount packets in a row outlived HoqLife, so the VL discards all for a while.");

static uint64_t life_of(unsigned int code)
{
	return code > LONGEST_LIFE_CODE ? FOR_EVER : LIFE_UNIT << code;
}

/* Stall count and head-of-queue life, as in PortInfo. */
static uint8_t setting_of(const struct lane *lane)
{
	return lane->port->port->tables->transmit_queues[lane_vl(lane)] ?: DEFAULT_TRANSMIT_QUEUE;
}

static uint64_t head_life(const struct lane *lane)
{
	return life_of(setting_of(lane) & 0x1f);
}

static uint64_t switch_life(const struct port *port)
{
	return life_of(port->node->sw->packet_life ?: DEFAULT_PACKET_LIFE);
}

static void count_expiry(struct lane *lane, uint64_t now)
{
	unsigned int stall_count = setting_of(lane) >> 5;

	if (stall_count && ++lane->expiries >= stall_count) {
		lane->expiries = 0;
		lane->stalled_until = now + STALL_LIVES * head_life(lane);
	}
}

const struct drop_reason *lifetimes_verdict(struct wire *wire, struct lane *lane,
					    const struct input *input)
{
	const struct port *port = lane->port->port;
	uint64_t now = wire->agenda.now;

	if (!node_is_switch(port->node))
		return NULL;
	if (now < lane->stalled_until)
		return &drop_vl_stalled;

	bool at_head = now >= input->head_since + head_life(lane);

	if (!at_head && now < input_first(input)->entry.time + switch_life(port))
		return NULL;
	deadlock_note(wire, lane);
	if (!at_head)
		return &drop_switch_lifetime;
	count_expiry(lane, now);
	return &drop_head_of_queue;
}

/* The next check comes before any packet that is here, or yet to come, outlives either life. */
void lifetimes_plan(struct wire *wire, struct timed_port *timed)
{
	const struct port *port = timed->port;
	uint64_t now = agenda_time(&wire->agenda), next = now + RETRY_PERIOD;

	for (size_t i = 0; i < LANES && node_is_switch(port->node); i++) {
		struct lane *lane = &timed->lanes[i];

		next = MIN(next, now + MIN(head_life(lane), switch_life(port)));
		if (now < lane->stalled_until)
			next = now;
		for (struct input *input = lane->first; input; input = input->next_in_line) {
			next = MIN(next, input->head_since + head_life(lane));
			next = MIN(next, input_first(input)->entry.time + switch_life(port));
		}
	}
	timed->next_check = next;
}

static void look_again(struct agenda *agenda, struct event *event)
{
	struct timed_port *port = container_of(event, struct timed_port, watch);

	port->is_watched = false;
	port_send_next(wire_of(agenda), port);
}

void lifetimes_watch(struct wire *wire, struct timed_port *port)
{
	port->is_watched = true;
	port->watch.fire = look_again;
	agenda_add(&wire->agenda, &port->watch,
		   MAX(port->next_check, wire->agenda.now + LIFE_UNIT));
}

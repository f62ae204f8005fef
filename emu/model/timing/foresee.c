// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A large fabric's ports fit no cache, and an event follows a chain of pointers through them. So
 * the chains of a whole bundle are followed first, link by link, and the misses overlap. No result
 * depends on this. The benchmark `simulation` shows what it earns.
 */
#include "emu/model/timing/internal.h"

/* With fewer events, the fabric is too small to gain. */
#define LEAST_EVENTS 4

/* A flight that is about to arrive. */
struct arrival {
	const struct flight *flight;
	const struct port *in; /* NULL once its way is not that through a switch */
	const uint8_t *entry; /* of the forwarding table */
};

struct outlook {
	struct wire *wire;
	struct arrival arrivals[BUNDLE_EVENTS];
	size_t arrival_count;
	const struct timed_port *senders[BUNDLE_EVENTS]; /* that may send now */
	size_t sender_count;
};

#define for_each_arrival(outlook, each)                  \
	for (struct arrival *each = (outlook)->arrivals; \
	     each < (outlook)->arrivals + (outlook)->arrival_count; each++)

static inline __attribute__((always_inline)) void fetch(const void *start, size_t size)
{
	for (size_t at = 0; at < size; at += CACHE_LINE)
		__builtin_prefetch((const char *)start + at);
	if (size % CACHE_LINE > 1) /* it need not start a line */
		__builtin_prefetch((const char *)start + size - 1);
	__asm__ volatile(""); /* or GCC drops functions that only fetch */
}

static void fetch_counters(const struct timed_port *port)
{
	fetch(port->counters.value, 1);
	fetch(port->counters.vl, 1); /* those of VL0, which most packets use */
}

static void add_sender(struct outlook *outlook, const struct timed_port *port, unsigned int lane)
{
	outlook->senders[outlook->sender_count++] = port;
	fetch(port, offsetof(struct timed_port, lanes));
	fetch(&port->lanes[lane], sizeof(struct lane));
}

static void sort_events(struct outlook *outlook, struct event *const *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fetch(events[i], 1);
	for (size_t i = 0; i < count; i++) {
		struct event *event = events[i];

		if (event->fire == flight_arrives) {
			outlook->arrivals[outlook->arrival_count++].flight =
				container_of(event, struct flight, event);
			fetch(event, ROUND_UP(sizeof(struct flight), CACHE_LINE));
		} else if (event->fire == credits_return) {
			struct loan *loan = &container_of(event, struct credit_return, event)->loan;

			add_sender(outlook, loan->lender, loan->lane);
		} else if (event->fire == port_done) {
			add_sender(outlook, container_of(event, struct timed_port, done), 0);
		}
	}
}

static void cross_cables(struct outlook *outlook)
{
	for_each_arrival(outlook, each) {
		fetch(each->flight->walk.port, offsetof(struct port, lid));
		fetch(&each->flight->out->lanes[each->flight->lane], 1);
	}
	for_each_arrival(outlook, each)
		fetch(each->flight->walk.port->end, offsetof(struct link_end, carrier));
	for_each_arrival(outlook, each)
		if ((each->in = each->flight->walk.port->end->peer))
			fetch(each->in, offsetof(struct port, lid));
	for_each_arrival(outlook, each) {
		if (each->in) {
			fetch(&each->in->end->filter, 1);
			fetch(each->in->node, offsetof(struct node, port_count));
		}
	}
}

static void cross_switches(struct outlook *outlook)
{
	for_each_arrival(outlook, each) {
		const struct timed_port *in =
			each->in ? wire_find_port(outlook->wire, each->in) : NULL;
		const struct switch_state *sw = in ? each->in->node->sw : NULL;
		uint32_t dlid = each->flight->walk.label.dlid;

		if (in)
			fetch_counters(in);
		each->entry = sw && dlid < sw->lft_size ? &sw->lft[dlid] : NULL;
		if (each->entry)
			fetch(each->entry, 1);
	}
	for_each_arrival(outlook, each) {
		if (!each->entry || *each->entry > each->in->node->port_count)
			continue;

		const struct timed_port *in = wire_find_port(outlook->wire, each->in);

		add_sender(outlook, in - each->in->number + *each->entry, each->flight->lane);
		fetch(&each->in->node->ports[*each->entry], offsetof(struct port, agents));
	}
}

/* A port that is busy only adds to its line. */
static void look_at_lines(struct outlook *outlook)
{
	const struct input *inputs[BUNDLE_EVENTS];
	size_t count = 0;

	for (size_t i = 0; i < outlook->sender_count; i++) {
		const struct timed_port *port = outlook->senders[i];

		fetch_counters(port);
		if (!port->lanes_in_line)
			continue;

		const struct lane *lane = &port->lanes[__builtin_ctz(port->lanes_in_line)];

		fetch(port->port, offsetof(struct port, agents));
		if (port->lanes_waiting && port->counters.rare)
			fetch(port->counters.rare, 1);
		fetch(lane->last, 1);
		fetch(inputs[count++] = lane->first, 1);
	}
	for (size_t i = 0; i < count; i++)
		fetch(input_first(inputs[i]), ROUND_UP(sizeof(struct flight), CACHE_LINE));
	for (size_t i = 0; i < count; i++) {
		const struct loan *loan = &input_first(inputs[i])->loan;

		if (loan->lender)
			fetch(&loan->lender->lanes[loan->lane], 1);
	}
}

void wire_foresee(struct agenda *agenda, struct event *const *events, size_t count)
{
	struct outlook outlook;

	if (count < LEAST_EVENTS)
		return;
	outlook.wire = wire_of(agenda);
	outlook.arrival_count = outlook.sender_count = 0;
	sort_events(&outlook, events, count);
	cross_cables(&outlook);
	cross_switches(&outlook);
	look_at_lines(&outlook);
}

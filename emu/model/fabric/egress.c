// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/fabric/egress.h"
#include "emu/model/fabric/rules.h"
#include "emu/model/timing/arbiter.h"
#include "hfi/chip/queue.h"

DROP_REASON(cable_full, xmit_discards,
	    "A slowed cable, or one to another part, has run out of credit and of queue.");

struct port_queues {
	struct queue by_vl[LANES];
	unsigned int ready; /* a bit for each queue that holds packets */
	struct arbiter arbiter;
};

static struct port_queues *queues_new(void)
{
	struct port_queues *queues = xcalloc(1, sizeof(*queues));

	for (size_t i = 0; i < ARRAY_SIZE(queues->by_vl); i++)
		queue_init(&queues->by_vl[i], QUEUE_CREDITS);
	return queues;
}

static bool try_cable(struct link_end *end, const struct packet *packet)
{
	if (!end->carrier->has_credit(end->carrier, packet))
		return false;
	end->carrier->carry(end->carrier, packet);
	return true;
}

void egress_offer(struct port *port, uint8_t vl, const struct packet *packet)
{
	unsigned int place = lane_of(packet_sc(packet), vl);
	struct link_end *end = port->end;

	if ((!end->queues || queue_is_empty(&end->queues->by_vl[place])) && try_cable(end, packet))
		return;
	if (!end->queues)
		end->queues = queues_new();
	if (queue_is_overrun(&end->queues->by_vl[place])) {
		packet_drop(port, &drop_cable_full, packet);
		return;
	}
	queue_keep(&end->queues->by_vl[place], packet);
	end->queues->ready |= BIT(place);
}

/* At least one queue holds a packet. A VL without a weight goes last: it would cross at once. */
static unsigned int choose(const struct port *port)
{
	struct port_queues *queues = port->end->queues;
	int lane = arbiter_choose(&queues->arbiter, port->tables, queues->ready);

	return lane == NO_LANE ? __builtin_ctz(queues->ready) : lane;
}

static void release(struct link_end *end, unsigned int place)
{
	struct port_queues *queues = end->queues;

	arbiter_charge(&queues->arbiter, place, packet_length(queue_first(&queues->by_vl[place])));
	queue_release_first(&queues->by_vl[place]);
	if (queue_is_empty(&queues->by_vl[place]))
		queues->ready &= ~BIT(place);
	if (!queues->ready) {
		free(queues);
		end->queues = NULL;
	}
}

bool egress_send_next(struct port *port)
{
	struct link_end *end = port->end;

	if (!end->queues)
		return false;

	unsigned int place = choose(port);

	if (!try_cable(end, queue_first(&end->queues->by_vl[place])))
		return false;
	release(end, place);
	return true;
}

void egress_discard(struct port *port)
{
	while (port->end->queues) {
		unsigned int place = choose(port);

		packet_drop(port, &drop_port_down, queue_first(&port->end->queues->by_vl[place]));
		release(port->end, place);
	}
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Copies of MADs that wait: to be received later, or to be sent by a slow agent. */
#include "mad/core/internal.h"

DROP_REASON(agent_overrun, COUNT,
	    "An SMA or PMA that an injected fault has slowed is 8,192 replies behind.");

struct parcel {
	LIST_ENTRY(parcel) link;
	struct work work;
	struct timer timer;
	struct port *port;
	union {
		struct {
			struct mad_datagram datagram;
			struct global_route global;
		};
		struct {
			struct mad_address address;
			bool to_self;
		};
	};
	size_t length;
	uint8_t data[];
};

static struct parcel *parcel_new(struct port *port, const uint8_t *mad, size_t length)
{
	struct parcel *parcel = xmalloc(sizeof(*parcel) + length);

	parcel->work.queued = false;
	parcel->timer.slot = 0;
	parcel->port = port;
	parcel->length = length;
	memcpy(parcel->data, mad, length);
	LIST_INSERT_HEAD(&mad_port_of(port)->parcels, parcel, link);
	return parcel;
}

static void parcel_free(struct parcel *parcel)
{
	LIST_REMOVE(parcel, link);
	free(parcel);
}

static void open_datagram(struct work *work)
{
	struct parcel *parcel = container_of(work, struct parcel, work);

	mad_receive(parcel->port, &parcel->datagram);
	parcel_free(parcel);
}

void mad_receive_later(struct port *port, const struct mad_datagram *datagram)
{
	struct parcel *parcel = parcel_new(port, datagram->data, datagram->length);

	parcel->datagram = *datagram;
	parcel->datagram.data = parcel->data;
	if (datagram->global) {
		parcel->global = *datagram->global;
		parcel->datagram.global = &parcel->global;
	}
	parcel->work.run = open_datagram;
	model_defer(port->node->model, &parcel->work);
}

static void open_own(struct work *work)
{
	struct parcel *parcel = container_of(work, struct parcel, work);
	uint8_t mad[MAD_SIZE_OPA];

	mad_copy(mad, parcel->data, parcel->length);
	receive_from_self(parcel->port, &parcel->address, mad, parcel->length);
	parcel_free(parcel);
}

void parcel_for_self(struct port *port, const struct mad_address *from, const uint8_t *mad,
		     size_t length)
{
	struct parcel *parcel = parcel_new(port, mad, length);

	parcel->address = *from;
	parcel->work.run = open_own;
	model_defer(port->node->model, &parcel->work);
}

static void open_reply(struct timer *timer)
{
	struct parcel *parcel = container_of(timer, struct parcel, timer);
	uint8_t mad[MAD_SIZE_OPA];

	mad_copy(mad, parcel->data, parcel->length);
	parcel->port->agents->late_replies--;
	send_reply(parcel->port, &parcel->address, mad, parcel->length, parcel->to_self);
	parcel_free(parcel);
}

void parcel_reply_late(struct port *port, const struct mad_address *to, const uint8_t *mad,
		       size_t length, bool to_self)
{
	if (mad_port_of(port)->late_replies == MAD_LATE_REPLIES_MAX) {
		port_drop(port, &drop_agent_overrun, to->lid, port->lid);
		return;
	}

	struct parcel *parcel = parcel_new(port, mad, length);

	port->agents->late_replies++;
	parcel->address = *to;
	parcel->to_self = to_self;
	parcel->timer.fire = open_reply;
	timer_start(port->node->model, &parcel->timer, port->node->agent_fault.delay);
}

void parcels_free_all(struct mad_port *mad_port)
{
	for (struct parcel *next, *parcel = LIST_FIRST(&mad_port->parcels); parcel; parcel = next) {
		struct model *model = parcel->port->node->model;

		next = LIST_NEXT(parcel, link);
		model_cancel(model, &parcel->work);
		timer_stop(model, &parcel->timer);
		free(parcel);
	}
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Link training. It takes no time: a link is up as soon as nothing holds it down. */
#include "emu/model/fabric/link.h"
#include "emu/model/fabric/egress.h"
#include "hfi/driver/kernel.h"
#include "hfi/events/dbg.h"
#include "mad/node/rate.h"

/* A guest's driver writes its own. */
#define hfi_dbg(port, class, ...)                                                     \
	do {                                                                          \
		if (!node_is_switch((port)->node) && kernel_of(hfi_of((port)->node))) \
			hfi1_dbg(&(port)->node->task, class, __VA_ARGS__);            \
	} while (0)

static void signal_far_end(struct port *port, enum link_request request)
{
	if (port->end->carrier)
		port->end->carrier->signal(port->end->carrier, request);
}

static enum phys_state resting_state(const struct port *port)
{
	if (port->end->holds & HOLD_DISABLED)
		return PHYS_DISABLED;
	return port->end->holds & HOLD_OFFLINE ? PHYS_OFFLINE : PHYS_POLLING;
}

static void bring_end_up(struct port *port, struct link_rate rate)
{
	const struct port *peer = port->end->peer;

	hfi_dbg(port, DC8051, "link up: %u lanes of %u Mb/s, neighbor 0x%016llx port %u",
		rate.lanes, rate.lane_mbps, (unsigned long long)peer->node->guid, peer->number);
	port_link_up(port, &(struct neighbor){ peer->node->guid, peer->number, peer->node->type },
		     rate);
}

static void train(struct port *port)
{
	struct port *peer = port->end->peer;

	if (!peer || port->state != PORT_DOWN || port->end->holds || peer->end->holds)
		return;

	struct link_rate ours = port_offer(port), theirs = port_offer(peer);
	struct link_rate rate = { MIN(ours.lane_mbps, theirs.lane_mbps),
				  MIN(ours.lanes, theirs.lanes) };

	bring_end_up(port, rate);
	bring_end_up(peer, rate);
}

static void take_end_down(struct port *port, enum link_loss why)
{
	port->phys_state = resting_state(port);
	if (port->state == PORT_DOWN)
		return;
	hfi_dbg(port, DC8051, "link down: %s", why == LOSS_CABLE ? "signal lost" : "on request");
	egress_discard(port);
	port_link_down(port, why);
}

static void take_down(struct port *port, enum link_loss here, enum link_loss there)
{
	take_end_down(port, here);
	if (port->end->peer)
		take_end_down(port->end->peer, there);
}

void link_connect(struct port *a, struct port *b)
{
	a->end->peer = b;
	b->end->peer = a;
	train(a);
}

void link_disconnect(struct port *port)
{
	take_down(port, LOSS_CABLE, LOSS_CABLE);
	if (port->end->peer)
		port->end->peer->end->peer = NULL;
	port->end->peer = NULL;
}

void link_hold(struct port *port, enum link_hold hold)
{
	port->end->holds |= hold;
	take_down(port, hold == HOLD_DISABLED ? LOSS_LOCAL_REQUEST : LOSS_CABLE, LOSS_CABLE);
	signal_far_end(port, LINK_DISABLE);
}

void link_release(struct port *port, enum link_hold hold)
{
	if (!(port->end->holds & hold))
		return;
	port->end->holds &= ~hold;
	port->phys_state = resting_state(port);
	train(port);
	signal_far_end(port, LINK_POLL);
}

static void tell_neighbor(struct port *peer, bool active)
{
	struct hfi_driver *driver = node_is_switch(peer->node) ? NULL : hfi_of(peer->node)->driver;

	if (active)
		port_neighbor_active(peer);
	else
		port_neighbor_normal(peer);
	if (driver && driver->hear_neighbor)
		driver->hear_neighbor(driver, active);
}

/* A port may ask for this as it hears of a loss, whose cause the far end has yet to be told. */
static void go_offline(struct port *port)
{
	port->end->holds = (port->end->holds & ~HOLD_DISABLED) | HOLD_OFFLINE;
	if (port->state != PORT_DOWN)
		take_down(port, LOSS_LOCAL_REQUEST, LOSS_NEIGHBOR_REQUEST);
	port->phys_state = resting_state(port);
	signal_far_end(port, LINK_DISABLE);
}

void link_request(struct port *port, enum link_request request)
{
	static const char *const names[] = { [LINK_POLL] = "poll",
					     [LINK_DISABLE] = "disable",
					     [LINK_NORMAL] = "report normal",
					     [LINK_OFFLINE] = "go offline" };

	if (!port->number)
		return;
	hfi_dbg(port, LINKVERB, "port %u asks its link to %s", port->number, names[request]);
	switch (request) {
	case LINK_POLL:
		port->end->holds &= ~(HOLD_DISABLED | HOLD_OFFLINE);
		take_down(port, LOSS_LOCAL_REQUEST, LOSS_NEIGHBOR_REQUEST);
		train(port);
		signal_far_end(port, request);
		break;
	case LINK_DISABLE:
		link_hold(port, HOLD_DISABLED);
		break;
	case LINK_NORMAL:
		if (port->state != PORT_DOWN)
			tell_neighbor(port->end->peer, port->state == PORT_ACTIVE);
		signal_far_end(port, request);
		break;
	case LINK_OFFLINE:
		go_offline(port);
		break;
	}
}

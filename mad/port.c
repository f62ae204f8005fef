// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/port.h"
#include "mad/core/agent.h"
#include "mad/node.h"

#define IDENTITY_8(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define IDENTITY_32 IDENTITY_8(0), IDENTITY_8(8), IDENTITY_8(16), IDENTITY_8(24)

/* Values that let traffic flow where a manager writes nothing. */
static const struct port_tables default_tables = {
	.pkeys = { PKEY_DEFAULT, PKEY_MANAGEMENT_LIMITED, PKEY_MANAGEMENT_FULL },
	.sl_to_sc = { IDENTITY_32 },
	.sc_to_sl = { IDENTITY_32 },
	.sc_to_vl = { [SC_MANAGEMENT] = VL_MANAGEMENT },
	.vl_mtu = { [0 ... DATA_VLS - 1] = MTU_MAX, [VL_MANAGEMENT] = 2048 },
};

void port_init(struct port *port, struct node *node, uint8_t number)
{
	*port = (struct port){
		.node = node,
		.number = number,
		.tables = &default_tables,
		.state = number ? PORT_DOWN : PORT_INIT,
		.phys_state = number ? PHYS_POLLING : PHYS_LINK_UP,
		.gid_prefix = GID_DEFAULT_PREFIX,
		.supported = { 25000, 4 },
	};
}

void port_destroy(struct port *port)
{
	mad_port_destroy(port);
	if (port->tables != &default_tables)
		free((void *)port->tables);
	free(port->counters);
	free(port->sc_to_sc);
}

struct port_tables *port_own_tables(struct port *port)
{
	if (port->tables == &default_tables)
		port->tables = memcpy(xmalloc(sizeof(default_tables)), &default_tables,
				      sizeof(default_tables));
	return (struct port_tables *)port->tables;
}

unsigned int port_pkey_count(const struct port *port)
{
	return node_is_switch(port->node) ? PKEYS_SWITCH : PKEYS_ADAPTER;
}

static void notify_all(struct port_listeners *listeners, struct port *port, enum port_event event)
{
	for (struct port_listener *next, *one = LIST_FIRST(listeners); one; one = next) {
		next = LIST_NEXT(one, link);
		one->notify(one, port, event);
	}
}

void port_announce(struct port *port, enum port_event event)
{
	notify_all(&port->node->model->listeners, port, event);
	notify_all(&port->node->listeners, port, event);
}

void port_link_up(struct port *port, const struct neighbor *neighbor, struct link_rate rate)
{
	port->neighbor = *neighbor;
	port->active = rate;
	port->state = PORT_INIT;
	port->phys_state = PHYS_LINK_UP;
	port_announce(port, PORT_EVENT_LINK_UP);
}

void port_link_down(struct port *port, enum link_loss why)
{
	port->neighbor = (struct neighbor){ 0 };
	port->neighbor_normal = false;
	port->state = PORT_DOWN;
	port_count(port, COUNTER_link_downed, 1);
	port_announce(port, PORT_EVENT_DOWN);
}

void port_neighbor_normal(struct port *port)
{
	port->neighbor_normal = true;
}

void port_set_state(struct port *port, enum port_state state)
{
	port->state = state;
	if (port->number)
		port->node->ops->link_request(port, LINK_NORMAL);
	port_announce(port, state == PORT_ACTIVE ? PORT_EVENT_ACTIVE : PORT_EVENT_ARMED);
}

void port_set_is_sm(struct port *port, bool is_sm)
{
	port->capabilities = (port->capabilities & ~PORT_CAP_IS_SM) | (is_sm ? PORT_CAP_IS_SM : 0);
	port_announce(port, PORT_EVENT_OTHER);
}

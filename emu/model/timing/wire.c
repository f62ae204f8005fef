// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A wire's ports, and the rates of their links. */
#include "emu/model/timing/internal.h"

void wire_init(struct wire *wire, struct fabric *fabric, uint64_t seed)
{
	memset(wire, 0, offsetof(struct wire, agenda));
	wire->fabric = fabric;
	wire->random_state = seed;
	agenda_init(&wire->agenda);
	wire->agenda.foresee = wire_foresee;
}

/* Senders get their credits back, so that they can go on without the wire. */
static void timed_port_destroy(struct timed_port *port)
{
	for (size_t i = 0; i < LANES; i++)
		for (struct input *input = port->lanes[i].first; input; input = input->next_in_line)
			for (struct queued *entry; (entry = queue_take(&input->queue));)
				sender_drop(entry->sender);
	free(port->throttle);
	free(port->counters.rare);
}

void wire_destroy(struct wire *wire)
{
	for (size_t i = 0; i < wire->node_count; i++) {
		struct timed_port *ports = wire->nodes[i].ports;

		for (int number = 0; ports && number <= wire->fabric->nodes[i]->port_count;
		     number++)
			timed_port_destroy(&ports[number]);
		free(ports);
		free(wire->nodes[i].moved);
	}
	for (struct wire_user *user; (user = LIST_FIRST(&wire->users));)
		user->destroy(user);
	free(wire->nodes);
	free(wire->deadlock.steps);
	pool_destroy(&wire->inputs);
	pool_destroy(&wire->returns);
	agenda_destroy(&wire->agenda);
}

static void timed_port_init(struct timed_port *timed, struct port *port)
{
	timed->port = port;
	timed->done.fire = port_done;
	for (size_t i = 0; i < LANES; i++)
		timed->lanes[i].port = timed;
}

struct timed_port *wire_add_port(struct wire *wire, const struct port *port)
{
	struct node *node = port->node;
	size_t count = wire->fabric->node_count;
	size_t size = (node->port_count + 1) * sizeof(struct timed_port);
	struct timed_port *ports = memset(must_have(aligned_alloc(CACHE_LINE, size)), 0, size);

	if (wire->node_count < count) {
		wire->nodes = xreallocarray(wire->nodes, count, sizeof(*wire->nodes));
		memset(wire->nodes + wire->node_count, 0,
		       (count - wire->node_count) * sizeof(*wire->nodes));
		wire->node_count = count;
	}
	for (int number = !node_is_switch(node); number <= node->port_count; number++)
		timed_port_init(&ports[number], &node->ports[number]);
	wire->nodes[fabric_node_index(node)].ports = ports;
	return &ports[port->number];
}

static void reset_times(struct timed_port *port, uint64_t now)
{
	port->sending_time = port->pausing_time = port->waiting_time = 0;
	for (size_t i = 0; i < LANES; i++) {
		port->lanes[i].starved_time = 0;
		port->lanes[i].starved_since = now;
		port->lanes[i].awaited = (struct vote){ 0 };
	}
}

void wire_reset_times(struct wire *wire)
{
	wire->times_since = agenda_time(&wire->agenda);
	for (size_t i = 0; i < wire->node_count; i++)
		if (wire->nodes[i].ports)
			for_each_port(wire->fabric->nodes[i], port)
				reset_times(wire_port(wire, port), wire->times_since);
}

/* Up to QDR, a byte takes ten bits. From EDR on, the nominal rate is that of the data. */
static uint32_t lane_data_mbps(uint32_t nominal)
{
	if (nominal <= TOPO_QDR)
		return nominal / 10 * 8;
	if (nominal == TOPO_FDR10)
		return 10000;
	return nominal == TOPO_FDR ? 13636 : nominal;
}

/* A port whose link has never been up has the rate that it supports. */
uint32_t port_data_mbps(const struct port *port)
{
	struct link_rate rate = port->active.lanes ? port->active : port->supported;

	return lane_data_mbps(rate.lane_mbps) * rate.lanes;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/traffic/simulation.h"
#include "emu/model/traffic/flow.h"

struct simulation {
	struct flows *flows;
	uint64_t now_ns;
	struct wire wire;
};

struct simulation *simulation_new(struct fabric *fabric, const struct flow_spec *specs,
				  size_t count, uint64_t seed)
{
	struct simulation *simulation = xmalloc(sizeof(*simulation));

	simulation->now_ns = 0;
	wire_init(&simulation->wire, fabric, ~seed);
	simulation->flows = flows_start(&simulation->wire, specs, count, seed);
	return simulation;
}

void simulation_free(struct simulation *simulation)
{
	wire_destroy(&simulation->wire);
	free(simulation);
}

bool simulation_run(struct simulation *simulation, uint64_t until_ns, unsigned int events)
{
	struct agenda *agenda = &simulation->wire.agenda;
	bool is_done = agenda_run(agenda, until_ns * PS_PER_NS, events);

	simulation->now_ns =
		MAX(simulation->now_ns, is_done ? until_ns : agenda_time(agenda) / PS_PER_NS);
	return is_done;
}

uint64_t simulation_now_ns(const struct simulation *simulation)
{
	return simulation->now_ns;
}

const struct flows *simulation_flows(const struct simulation *simulation)
{
	return simulation->flows;
}

uint64_t simulation_delivered(const struct simulation *simulation)
{
	return simulation->flows->delivered;
}

struct port_load simulation_port(struct simulation *simulation, const struct port *port)
{
	struct wire *wire = &simulation->wire;
	struct timed_port *timed = wire_find_port(wire, port);
	uint64_t now = agenda_time(&wire->agenda);

	if (!timed || !now)
		return (struct port_load){ 0 };
	wire_settle(wire, timed);

	uint64_t ahead = timed->sent_until - MIN(timed->sent_until, now);

	return (struct port_load){
		.utilization = (double)(timed->sending_time - MIN(ahead, timed->sending_time)) /
			       (double)now,
		.waiting = (double)timed->waiting_time / (double)now,
		.counters = &timed->counters,
	};
}

const struct deadlock *simulation_deadlock(struct simulation *simulation)
{
	return wire_deadlock(&simulation->wire);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/traffic/load.h"

#include "emu/common/topo/builder.h"

/*
 * A sample doubles its length until it has cost so many steps, so that it is long where there are
 * few packets: for slow flows, congestion control and lifetimes. The shortest fills every buffer.
 */
#define SAMPLE_STEPS 100
#define EVENTS_PER_STEP 10000
#define SHORTEST_HALF (100 * NS_PER_US)
#define LONGEST_SAMPLE (1000 * NS_PER_S)

struct sampler {
	struct fabric *fabric;
	struct simulation *simulation;
	struct load first_half;
	unsigned int steps;
};

static void note(struct load *load, struct load_entry entry)
{
	if (entry.amount)
		APPEND(load->entries, load->count, entry);
}

static void note_port(struct load *load, struct port *port, struct port_counters *counters)
{
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		uint64_t rest = counters->value[counter];

		for (uint8_t vl = 0; rest && counter_is_by_vl(counter) && vl < COUNTED_VLS; vl++) {
			uint64_t amount = *counter_of_vl(counters, counter, vl);

			note(load, (struct load_entry){ port, amount, counter, vl });
			rest -= amount;
		}
		note(load, (struct load_entry){ port, rest, counter, LOAD_NO_VL });
	}
}

struct load load_measure(struct fabric *fabric, struct simulation *simulation)
{
	struct load load = { .duration_ns = MAX(simulation_now_ns(simulation), 1) };

	for (size_t i = 0; i < fabric->node_count; i++) {
		for_each_port(fabric->nodes[i], port) {
			const struct port_counters *counters =
				simulation_port(simulation, port).counters;

			if (counters)
				note_port(&load, port, (struct port_counters *)counters);
		}
	}
	return load;
}

void load_free(struct load *load)
{
	free(load->entries);
	*load = (struct load){ 0 };
}

void load_count(const struct load *load, uint64_t from_ns, uint64_t to_ns)
{
	for (size_t i = 0; i < load->count; i++) {
		const struct load_entry *entry = &load->entries[i];
		uint64_t rise = (__uint128_t)entry->amount * to_ns / load->duration_ns -
				(__uint128_t)entry->amount * from_ns / load->duration_ns;

		/* The load may be older than the link's loss. Such a port can only discard. */
		if (entry->port->state == PORT_DOWN && entry->counter != COUNTER_xmit_discards)
			continue;
		if (entry->vl == LOAD_NO_VL)
			port_count(entry->port, entry->counter, rise);
		else
			port_count_vl(entry->port, entry->counter, entry->vl, rise);
	}
}

double load_take_utilization(const struct load *load, size_t *index)
{
	const struct port *port = load->entries[*index].port;
	uint64_t bytes = 0;

	for (; *index < load->count && load->entries[*index].port == port; ++*index)
		if (load->entries[*index].counter == COUNTER_xmit_data)
			bytes += load->entries[*index].amount;
	return MIN(8e3 * (double)bytes / port_data_mbps(port) / (double)load->duration_ns, 1);
}

/* Counters only rise, so every earlier entry has a later one. */
static void subtract(struct load *load, const struct load *earlier)
{
	size_t next = 0, kept = 0;

	for (size_t i = 0; i < load->count; i++) {
		struct load_entry entry = load->entries[i];
		const struct load_entry *old =
			next < earlier->count ? &earlier->entries[next] : NULL;

		if (old && old->port == entry.port && old->counter == entry.counter &&
		    old->vl == entry.vl)
			entry.amount -= earlier->entries[next++].amount;
		if (entry.amount)
			load->entries[kept++] = entry;
	}
	load->count = kept;
	load->duration_ns -= earlier->duration_ns;
}

struct sampler *sampler_new(struct fabric *fabric, const struct flow_spec *specs, size_t count,
			    uint64_t seed)
{
	struct sampler *sampler = xmalloc(sizeof(*sampler));

	*sampler = (struct sampler){ fabric, simulation_new(fabric, specs, count, seed) };
	return sampler;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	simulation_free(sampler->simulation);
	load_free(&sampler->first_half);
	free(sampler);
}

bool sampler_has_overflowed(const struct sampler *sampler)
{
	return flows_have_overflowed(simulation_flows(sampler->simulation));
}

bool sampler_step(struct sampler *sampler, struct load *load)
{
	uint64_t half = sampler->first_half.duration_ns, end = 2 * half ?: SHORTEST_HALF;

	sampler->steps++;
	if (!simulation_run(sampler->simulation, end, EVENTS_PER_STEP))
		return false;

	struct load whole = load_measure(sampler->fabric, sampler->simulation);

	if (!half || (sampler->steps < SAMPLE_STEPS && 2 * end <= LONGEST_SAMPLE)) {
		load_free(&sampler->first_half);
		sampler->first_half = whole;
		return false;
	}
	subtract(&whole, &sampler->first_half);
	load_free(load);
	*load = whole;
	return true;
}

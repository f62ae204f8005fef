// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/emu/model/timing/trial.h"
#include "tests/unit/mad/sma/console.h"

struct trial *trial_new(const char *topology)
{
	struct trial *trial = xcalloc(1, sizeof(*trial));

	trial->rig = rig_new_active(topology, 0);
	for (unsigned int i = 0; !strcmp(topology, TWO_SWITCHES) && i < 4; i++) {
		rig_node(trial->rig, "sw0")->sw->lft[trial_host(trial, 4 + i)->lid] = 47;
		rig_node(trial->rig, "sw1")->sw->lft[trial_host(trial, i)->lid] = 48;
	}
	return trial;
}

void trial_free(struct trial *trial)
{
	if (trial->simulation)
		simulation_free(trial->simulation);
	rig_free(trial->rig);
	free(trial);
}

struct port *trial_host(struct trial *trial, unsigned int number)
{
	return host_cabled_port(trial->rig->fabric, number);
}

struct flow_spec *trial_pattern(struct trial *trial, enum flow_pattern pattern)
{
	trial->specs[trial->count] = (struct flow_spec){ pattern };
	return &trial->specs[trial->count++];
}

struct flow_spec *trial_add(struct trial *trial, unsigned int from, unsigned int to)
{
	struct flow_spec *spec = trial_pattern(trial, PATTERN_PAIR);

	spec->from = trial_host(trial, from);
	spec->to = trial_host(trial, to);
	return spec;
}

void trial_run(struct trial *trial, uint64_t microseconds)
{
	if (trial->simulation)
		simulation_free(trial->simulation);
	trial->simulation =
		simulation_new(trial->rig->fabric, trial->specs, trial->count, trial->seed);
	ck_assert(simulation_run(trial->simulation, microseconds * NS_PER_US, UINT_MAX));
}

struct flow_result trial_flow(struct trial *trial, size_t index)
{
	ck_assert_uint_lt(index, flows_count(simulation_flows(trial->simulation)));
	return flows_result(simulation_flows(trial->simulation), index);
}

struct port_load trial_port(struct trial *trial, const char *node, unsigned int number)
{
	return simulation_port(trial->simulation, rig_port(trial->rig, node, number));
}

uint64_t trial_counter(struct trial *trial, const char *node, unsigned int number,
		       enum counter counter)
{
	const struct port_counters *counters = trial_port(trial, node, number).counters;

	return counters ? counters->value[counter] : 0;
}

void set_lanes(struct port *port, uint8_t lanes)
{
	port_limit_lanes(port, lanes);
	port_limit_lanes(port->end->peer, lanes);
}

static void set_up_switch(struct console *console, const char *path, bool marks_victims)
{
	memset(console->data, 0, sizeof(console->data));
	poke(console->data, 0, 4, 0x15);
	memset(console->data + 4, marks_victims ? 0xff : 0, 32);
	console->data[68] = 8 << 4;
	ck_assert_int_eq(ask(console, SET, path, 0x8d, 0), OK);
}

/* The last of 128 entries is 8300 ns for a packet of 822: 80 eighths of the packet's time. */
static void set_up_adapter(struct console *console, const char *path)
{
	memset(console->data, 0, sizeof(console->data));
	for (size_t sl = 0; sl < 32; sl++)
		poke(console->data, 6 + 6 * sl, 6, UINT64_C(5) << 40 | 10 << 16 | 8 << 8);
	ck_assert_int_eq(ask(console, SET, path, 0x90, 0), OK);
	poke(console->data, 0, 2, 127);
	for (size_t i = 0; i < 128; i++)
		poke(console->data, 2 + 2 * i, 2, 3 << 14 | i * 80 / 127);
	ck_assert_int_eq(ask(console, SET, path, 0x91, 2 << 24), OK);
}

void enable_congestion_control(struct rig *rig, bool marks_victims)
{
	struct console *console = console_new(rig, OPA);

	set_up_switch(console, SW0, marks_victims);
	set_up_switch(console, SW1, marks_victims);
	set_up_adapter(console, HERE);
	for (char port = 1; port <= 4; port++) {
		if (port > 1)
			set_up_adapter(console, (char[]){ 1, port, 0 });
		set_up_adapter(console, (char[]){ 1, 47, port, 0 });
	}
	console_leave(console);
}

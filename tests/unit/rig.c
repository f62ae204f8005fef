// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/rig.h"
#include "emu/model/routing/routing.h"
#include "tests/unit/trace/memory.h"

#define TRACE_BYTES (4 << 20)

/* Check's assertions work only inside its runner, and fuzz targets use rigs too. */
static void require(bool condition, const char *problem)
{
	if (!condition) {
		fprintf(stderr, "rig: %s\n", problem);
		abort();
	}
}

struct rig *rig_new(const char *topology, uint64_t seed)
{
	struct rig *rig = xcalloc(1, sizeof(*rig));
	char *error = NULL;

	rig->topology = topology_load(topology, &error);
	require(rig->topology, error);
	rig->writer = trace_memory_new(TRACE_BYTES);
	trace_memory_enable(rig->writer, "all", false);
	trace_memory_enable(rig->writer, "softhfi", true);
	rig->fabric =
		fabric_new(rig->topology, &(struct model_options){ .seed = seed }, rig->writer);
	trace_memory_use_clock(rig->writer, &rig->fabric->model.now);
	return rig;
}

struct rig *rig_new_active(const char *topology, uint64_t seed)
{
	struct rig *rig = rig_new(topology, seed);
	const char *error = routing_install(rig->fabric, false);

	require(!error, error);
	fabric_settle(rig->fabric);
	return rig;
}

void rig_free(struct rig *rig)
{
	fabric_free(rig->fabric);
	trace_memory_free(rig->writer);
	topology_free(rig->topology);
	free(rig);
}

struct node *rig_node(struct rig *rig, const char *name)
{
	int index = topology_find_node(rig->topology, name, NULL);

	require(index >= 0, name);
	return rig->fabric->nodes[index];
}

struct port *rig_port(struct rig *rig, const char *name, unsigned int number)
{
	return &rig_node(rig, name)->ports[number];
}

void rig_trace_enable(struct rig *rig, const char *events)
{
	trace_memory_enable(rig->writer, events, true);
}

const char *rig_trace(struct rig *rig)
{
	return trace_memory_text(rig->writer, "all");
}

unsigned int rig_trace_count(struct rig *rig, const char *text)
{
	return trace_memory_count(rig->writer, "all", text);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What loads as a saved fabric must run, and then save as a file that loads. */
#include "emu/model/saved/saved.h"
#include "emu/common/topo/reader.h"
#include "emu/model/fault/path.h"
#include "emu/model/routing/routing.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/clock.h"
#include "tests/unit/trace/memory.h"

#define MAX_NODES 16

static void exercise(struct faults *faults)
{
	struct fabric *fabric = faults->fabric;
	const struct saved *saved = fabric->topology->saved;
	struct path_query query = { 0 };
	struct path path;

	for (size_t i = 0; i < saved->fault_count; i++)
		free(fault_resume(faults, &saved->faults[i]));
	for (size_t i = 0; i < fabric->node_count; i++) {
		query = (struct path_query){ query.to, end_port(&fabric->nodes[i]->ports[1]) };
		if (query.from) {
			path_walk(&path, &query);
			path_destroy(&path);
		}
	}
	fabric_advance(fabric, 10 * NS_PER_MS);
}

static void run(struct topology *topology)
{
	struct trace_writer *writer = trace_memory_new(1 << 16);
	struct fabric *fabric = fabric_new(topology, &(struct model_options){ 0 }, writer);
	struct faults *faults = faults_new(fabric);
	struct page page = { 0 };
	char *error;

	if (!routing_install(fabric, false)) {
		exercise(faults);
		saved_write(&page, faults, &(struct save_extras){ 0 });
		topology_free(topology_parse("again", page.text, page.size, &error));
		if (error)
			abort();
	}
	free(page.text);
	faults_free(faults);
	fabric_free(fabric);
	trace_memory_free(writer);
}

FUZZ_TARGET(saved_fabric)
{
	struct topo_builder builder;
	struct text text;
	char *error;

	topo_begin(&builder, "input");
	if (!text_decode(&text, data, size))
		topo_read_saved(&builder, &text);
	text_free(&text);

	struct topology *topology = topo_finish(&builder, &error);

	if (topology && topology->node_count <= MAX_NODES)
		run(topology);
	topology_free(topology);
	free(error);
}

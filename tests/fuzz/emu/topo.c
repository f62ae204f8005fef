/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/fault/scenario.h"
#include "emu/common/topo/reader.h"
#include "emu/common/topo/state.h"
#include "emu/common/topo/write.h"
#include "emu/model/fabric/restore.h"
#include "emu/model/fault/path.h"
#include "emu/model/routing/routing.h"
#include "hfi/driver/management.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"
#include "tests/unit/trace/memory.h"

#define MAX_ROUTED_NODES 64
#define MAX_STEPS 16

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* What loads must load again once written, and every name must lead back to its node. */
static void check_round_trip(const struct topology *topology)
{
	char *text, *error;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	topo_write_ibnetdiscover(out, topology);
	fflush(out);

	struct topology *again = topology_parse("again", text, size, &error);

	require(again && again->node_count == topology->node_count &&
		again->link_count == topology->link_count);
	topology_free(again);
	topo_write_ports_report(out, topology);
	topo_write_xml(out, topology);
	fclose(out);
	free(text);
	for (uint32_t i = 0; i < topology->node_count; i++)
		require(topology_find_node(topology, topology_node_name(topology, i), NULL) ==
			(int)i);
}

/* And frees both. */
static void check_outcome(struct topology *topology, char *error)
{
	require(!topology != !error);
	if (topology)
		check_round_trip(topology);
	if (topology && topology->node_count <= MAX_ROUTED_NODES) {
		struct trace_writer *writer = trace_memory_new(1 << 16);
		struct fabric *fabric = fabric_new(topology, &(struct model_options){ 0 }, writer);

		require(!routing_install(fabric, false));
		fabric_restore_counters(fabric);
		fabric_restore_routes(fabric);
		fabric_free(fabric);
		trace_memory_free(writer);
	}
	topology_free(topology);
	free(error);
}

FUZZ_TARGET(topology)
{
	char *error;
	struct topology *topology = topology_parse("input", data, size, &error);

	check_outcome(topology, error);
}

/* One reader gets the input, whatever format it seems to have. */
static void read_as(void (*read)(struct topo_builder *builder, struct text *text),
		    const uint8_t *data, size_t size)
{
	struct topo_builder builder;
	struct text text;
	char *error;

	topo_begin(&builder, "input");
	builder.vet = topo_vet;
	if (!text_decode(&text, data, size))
		read(&builder, &text);
	text_free(&text);

	struct topology *topology = topo_finish(&builder, &error);

	check_outcome(topology, error);
}

FUZZ_TARGET(ibsim_commands)
{
	read_as(topo_read_ibnetdiscover, data, size);
}

FUZZ_TARGET(iblinkinfo)
{
	read_as(topo_read_linkinfo, data, size);
}

FUZZ_TARGET(links_report)
{
	read_as(topo_read_links_report, data, size);
}

FUZZ_TARGET(selected_links)
{
	read_as(topo_read_selected_links, data, size);
}

FUZZ_TARGET(subnet_list)
{
	read_as(topo_read_subnet_list, data, size);
}

FUZZ_TARGET(snapshot)
{
	read_as(topo_read_xml, data, size);
}

FUZZ_TARGET(node_name_map)
{
	char *error;
	struct topology *topology = topology_load(NULL, &error);

	free(topology_parse_names(topology, "input", data, size));
	check_outcome(topology, NULL);
}

FUZZ_TARGET(generator)
{
	char *text = must_have(strndup((const char *)data, size)), *error;
	struct topo_builder builder;

	topo_begin(&builder, "input");
	topo_generate(&builder, text);
	topology_free(topo_finish(&builder, &error));
	free(error);
	free(text);
}

static void exercise(struct rig *rig)
{
	static const uint8_t payload[256];
	struct path_query query = { rig_port(rig, "host0", 1), rig_port(rig, "host2", 1) };
	struct mad_datagram datagram = { payload,
					 sizeof(payload),
					 .slid = query.from->lid,
					 .dlid = query.to->lid,
					 .destination_qpn = 1,
					 .pkey = PKEY_MANAGEMENT_FULL };
	struct packet packet;
	struct path path;

	path_walk(&path, &query);
	path_destroy(&path);
	packet_from_mad(&packet, &datagram);
	hfi_send(query.from, &packet);
	fabric_advance(rig->fabric, 6 * NS_PER_MS);
}

/* Splits the text, and plays its faults on a fabric with some traffic. */
FUZZ_TARGET(scenario)
{
	struct rig *rig = rig_new_active(NULL, 0);
	struct faults *faults = faults_new(rig->fabric);
	struct scenario scenario = { 0 };
	struct text text;
	bool is_sound = !text_decode(&text, data, size) && !scenario_split(&scenario, &text);

	for (size_t i = 0; is_sound && i < MIN(scenario.count, MAX_STEPS); i++) {
		const struct step *step = &scenario.steps[i];
		char *error = NULL;

		if (step->count > 2)
			fault_add(faults, step->count - 2, (const char *const *)step->words + 2,
				  &error);
		else if (faults->count)
			fault_delete(TAILQ_FIRST(&faults->all));
		free(error);
		exercise(rig);
	}
	scenario_free(&scenario);
	text_free(&text);
	faults_free(faults);
	rig_free(rig);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Flow files: read, written back, and simulated briefly. */
#include "emu/daemon/traffic/traffic.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

static char *written(const struct daemon *daemon)
{
	char *lines;
	size_t size;
	FILE *out = must_have(open_memstream(&lines, &size));

	traffic_write(daemon, out);
	fclose(out);
	return lines;
}

/* What is written reads back as the same. */
static void check_round_trip(struct daemon *daemon)
{
	char *first = written(daemon);

	daemon->traffic->count = 0;
	if (traffic_read(daemon, NULL, first, false))
		abort();

	char *second = written(daemon);

	if (strcmp(first, second) != 0)
		abort();
	free(first);
	free(second);
}

static void simulate(const struct daemon *daemon)
{
	struct simulation *simulation =
		simulation_new(daemon->fabric, daemon->traffic->specs, daemon->traffic->count, 1);

	simulation_run(simulation, 20 * NS_PER_US, 5000);

	struct load load = load_measure(daemon->fabric, simulation);

	load_count(&load, 0, NS_PER_S);
	load_free(&load);
	simulation_free(simulation);
}

FUZZ_TARGET(flow_file)
{
	struct rig *rig = rig_new_active(NULL, 1);
	struct traffic traffic = { 0 };
	struct daemon daemon = { .topology = rig->topology,
				 .fabric = rig->fabric,
				 .model = &rig->fabric->model,
				 .traffic = &traffic };
	struct text text;

	traffic.daemon = &daemon;
	if (!text_decode(&text, data, size))
		free(traffic_read(&daemon, "file", text.next, false));
	check_round_trip(&daemon);
	simulate(&daemon);
	text_free(&text);
	free(traffic.specs);
	free(traffic.ids);
	rig_free(rig);
}

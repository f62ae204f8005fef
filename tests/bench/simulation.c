// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What a simulation costs. Usage: simulation-cost TOPOLOGY permutation|alltoall MICROSECONDS */
#include <inttypes.h>
#include <sys/resource.h>
#include <time.h>

#include "emu/model/routing/routing.h"
#include "emu/model/traffic/simulation.h"
#include "tests/unit/clock.h"
#include "tests/unit/trace/memory.h"

#define EVENTS_PER_SLICE 10000

int main(int argc, char **argv)
{
	char *error = "wrong arguments";
	struct topology *topology = argc == 4 ? topology_load(argv[1], &error) : NULL;

	if (!topology)
		return fprintf(stderr, "simulation-cost: %s\n", error), 1;

	struct fabric *fabric =
		fabric_new(topology, &(struct model_options){ 0 }, trace_memory_new(1 << 20));
	struct flow_spec spec = { strcmp(argv[2], "alltoall") ? PATTERN_PERMUTATION :
								PATTERN_ALLTOALL };

	routing_install(fabric, false);
	fabric_settle(fabric);

	clock_t start = clock();
	struct simulation *simulation = simulation_new(fabric, &spec, 1, 1);
	struct rusage usage;

	while (!simulation_run(simulation, strtoull(argv[3], NULL, 10) * NS_PER_US,
			       EVENTS_PER_SLICE))
		continue;
	getrusage(RUSAGE_SELF, &usage);
	printf("%" PRIu64 " packets %f s %ld KiB\n", simulation_delivered(simulation),
	       (double)(clock() - start) / CLOCKS_PER_SEC, usage.ru_maxrss);
	return 0;
}

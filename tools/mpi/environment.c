// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What PSM2 and Open MPI must be told, as they can see that all ranks share one machine. */
#include "tools/core/command.h"

static void suggest_number(const char *name, uint32_t value)
{
	char text[sizeof("4294967295")];

	snprintf(text, sizeof(text), "%u", value);
	setenv(name, text, false);
}

static void prepare(const struct call *call, const struct placement *placement)
{
	/* Inside a blocking call, only a yield lets the shim wake the daemon. */
	setenv("PSM2_YIELD_SPIN_COUNT", "10", false);
	/* For a job on one machine, Open MPI leaves out the adapter and prefers its own transports. */
	setenv("PSM2_DEVICES", "self,shm,hfi", false);
	if (placement->by_rank || option(call, "node")) {
		setenv("OMPI_MCA_mtl_psm2_priority", "40", false);
		/* Debian excludes pt2pt, the one component that has windows over PSM2. */
		if (strcmp(getenv("OMPI_MCA_pml") ?: "", "ucx") != 0)
			setenv("OMPI_MCA_osc", "^ucx", false);
	}
	/* PSM2 shares contexts among a host's ranks when there are too few. */
	if (placement->by_rank) {
		suggest_number("MPI_LOCALRANKID", placement->local_rank);
		suggest_number("MPI_LOCALNRANKS", placement->local_count);
	}
}

REGISTER(exec_hooks, struct exec_hook, mpi) = { prepare };

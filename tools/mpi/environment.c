// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What PSM2 and MPI libraries must be told, as they can see that all ranks share one machine. */
#include <libdeflate.h>
#include <libgen.h>

#include "tools/cluster/join.h"
#include "tools/core/exec.h"
#include "tools/mpi/settings.h"

/*
 * Open MPI 5's windows need UCX: over libfabric's ofi_rxd, a rank that locks its own memory never
 * hears back. With rc_v, UCX would flush by reading under a key that only mlx5 has.
 */
const struct setting open_mpi_5_settings[] = {
	{ "OMPI_MCA_osc", "" },
	{ "OMPI_MCA_osc_ucx_priority", "99" }, /* after shared memory alone */
	{ "UCX_TLS", "ud_v,self" },
	{ 0 },
};

/*
 * Among the libfabric providers that it has, MPICH would take TCP. In a build that also has UCX,
 * UCX's memory hooks displace libfabric's, whose registration cache then goes stale.
 */
const struct setting mpich_rank_settings[] = {
	{ "FI_PROVIDER", "psm2,opx,verbs" },
	{ "FI_MR_CACHE_MONITOR", "disabled" },
	{ 0 },
};

static void suggest_all(const struct setting *settings)
{
	for (const struct setting *row = settings; row->name; row++)
		setenv(row->name, row->value, false);
}

static void suggest_number(const char *name, uint32_t value)
{
	char text[sizeof("4294967295")];

	snprintf(text, sizeof(text), "%u", value);
	setenv(name, text, false);
}

/*
 * Open MPI 5's launcher makes this key only if it sees an adapter, which it cannot from outside the
 * fabric. A job's ranks must agree on it, and another job's should differ.
 */
static void suggest_transport_key(void)
{
	const char *job = getenv("PMIX_NAMESPACE");

	if (!job)
		return;

	char *key = xasprintf("%016x-%016zx", libdeflate_crc32(0, job, strlen(job)), strlen(job));

	setenv("OMPI_MCA_orte_precondition_transports", key, false);
	free(key);
}

/* Up to version 4, Open MPI has its daemon orted beside its other programs. */
static bool path_has_open_mpi_5(void)
{
	char *info = find_program("ompi_info");
	char *orted = info ? xasprintf("%s/orted", dirname(info)) : NULL;
	bool found = orted && access(orted, F_OK);

	free(orted);
	free(info);
	return found;
}

static void prepare(const struct call *call, const struct placement *placement)
{
	bool own_node = is_on_cluster() || getenv("SOFTHFI_HOSTNAME");
	bool under_pmi = getenv("PMI_FD") || getenv("PMI_PORT"); /* as MPICH's ranks are */
	/* `softhfi mpirun` asks its launcher for the version. On a node, any other may be started. */
	bool open_mpi_5 =
		getenv("PRTE_LAUNCHED") ||
		(own_node && !under_pmi && !getenv("SOFTHFI_MPIRUN") && path_has_open_mpi_5());

	/* Inside a blocking call, only a yield lets the shim wake the daemon. */
	setenv("PSM2_YIELD_SPIN_COUNT", "10", false);
	/* For a job on one machine, Open MPI leaves out the adapter and prefers its own transports. */
	setenv("PSM2_DEVICES", "self,shm,hfi", false);
	if (placement->by_rank || option(call, "node") || own_node) {
		setenv("OMPI_MCA_mtl_psm2_priority", "40", false);
		if (open_mpi_5)
			suggest_all(open_mpi_5_settings);
		/*
		 * PSM2 spins while it connects and calls nothing, so each connection lasts until
		 * every rank has had a time slice. Made together, they all share that wait.
		 */
		if (!open_mpi_5)
			setenv("OMPI_MCA_mpi_add_procs_cutoff", "1024", false);
		/* Debian excludes pt2pt, the one component that has windows over PSM2. */
		if (strcmp(getenv("OMPI_MCA_pml") ?: "", "ucx") != 0)
			setenv("OMPI_MCA_osc", "^ucx", false);
		/* Over any MTL not named here, osc/rdma looks for a BTL and announces an abort. */
		if (!open_mpi_5)
			setenv("OMPI_MCA_osc_rdma_mtls", "psm2,ofi", false);
	}
	/* UCX would go round the fabric, by TCP or by the memory that the hosts share. */
	if (placement->by_rank || own_node || under_pmi ||
	    (option(call, "node") && getenv("PMIX_RANK")))
		setenv("UCX_TLS", "rc_v,self", false);
	if (under_pmi) {
		suggest_all(mpich_rank_settings);
		/* The shim has MPICH tell its nodes apart by their names. */
		setenv("SOFTHFI_HOSTNAME", placement->host_name, true);
	}
	/* Each node would bind its first rank to the machine's first CPU. */
	if (own_node) {
		setenv("OMPI_MCA_hwloc_base_binding_policy", "none", false);
		setenv("PRTE_MCA_hwloc_default_binding_policy", "none", false);
	}
	suggest_transport_key();
	/* PSM2 shares contexts among a host's ranks when there are too few. */
	if (placement->by_rank) {
		suggest_number("MPI_LOCALRANKID", placement->local_rank);
		suggest_number("MPI_LOCALNRANKS", placement->local_count);
	}
}

REGISTER(exec_hooks, struct exec_hook, mpi) = { prepare };

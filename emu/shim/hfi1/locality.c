// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * MPI asks PMIx which ranks share its node, and reaches those through shared memory. The launcher
 * knows only machines. So each rank publishes its emulated host, and the launcher's answers are
 * narrowed to the ranks of that host. MPICH asks by the older PMI, for which see the end.
 */
#include <errno.h>

#include "emu/shim/core/filter.h"
#include "emu/shim/hfi1/hfi1.h"
#include "emu/shim/paths/paths.h"

#define PMIX_LIBRARY "libpmix.so.2"
#define HOST_KEY "softhfi.host"

/* The part of the PMIx standard's ABI that we use, so that building needs no PMIx. */
#define PMIX_ERROR (-1)
#define PMIX_GLOBAL 3
#define PMIX_RANK_WILDCARD (UINT32_MAX - 1)
#define PMIX_LOCAL_PEERS "pmix.lpeers"
#define PMIX_LOCAL_SIZE "pmix.local.size"
#define PMIX_LOCAL_RANK "pmix.lrank"

enum pmix_type {
	PMIX_STRING = 3,
	PMIX_UINT16 = 13,
	PMIX_UINT32 = 14,
};

struct pmix_proc {
	char job[256];
	uint32_t rank;
};

struct pmix_value {
	uint16_t type;
	union {
		char *string;
		uint16_t uint16;
		uint32_t uint32;
		uint8_t largest[24];
	};
};

SHIM_EXPORT int PMIx_Init(struct pmix_proc *proc, void *info, size_t info_count);
SHIM_EXPORT int PMIx_Get(const struct pmix_proc *proc, const char *key, const void *info,
			 size_t info_count, struct pmix_value **value);
int PMIx_Put(uint8_t scope, const char *key, struct pmix_value *value);
int PMIx_Commit(void);

#define CALL(...) LIBRARY_CALL(PMIX_LIBRARY, PMIX_ERROR, __VA_ARGS__)

/* Open MPI names these files by the machine and the local rank, so two hosts' would collide. */
#define SEGMENTS(name) \
	REGISTER(path_rules, struct path_rule, name) = { .prefix = "/dev/shm/" #name ".*" }

SEGMENTS(vader_segment);
SEGMENTS(sm_segment);
SEGMENTS(osc_sm);
SEGMENTS(osc_rdma);

static struct pmix_proc self;
static bool published;

SHIM_EXPORT int PMIx_Init(struct pmix_proc *proc, void *info, size_t info_count)
{
	struct pmix_value host = { .type = PMIX_UINT32, .uint32 = shim_host() };
	int status = CALL(PMIx_Init, proc, info, info_count), saved = errno;

	if (!status && proc && shim_dir()) {
		self = *proc;
		published = !CALL(PMIx_Put, PMIX_GLOBAL, HOST_KEY, &host) && !CALL(PMIx_Commit);
	}
	errno = saved;
	return status;
}

/* Waits for the rank's first commit. One that runs without the shim takes us for a neighbour. */
static bool shares_host(const struct pmix_proc *peer)
{
	struct pmix_value *host;
	bool shares;

	if (CALL(PMIx_Get, peer, HOST_KEY, NULL, 0, &host))
		return true;
	shares = host->uint32 == shim_host();
	free(host);
	return shares;
}

struct neighbours {
	uint32_t count;
	uint32_t below; /* those with a lower rank than the one asked about */
};

/* Takes the ranks of other hosts out of a list such as "0,1,2". */
static struct neighbours narrow(char *list, const struct pmix_proc *asked)
{
	struct neighbours found = { 0 };
	struct pmix_proc peer = *asked;
	char *rest = list, *end = list;
	const char *word;

	if (!list)
		return found;
	while ((word = strsep(&rest, ","))) {
		size_t length = strlen(word);

		peer.rank = strtoul(word, NULL, 10);
		if (!length || !shares_host(&peer))
			continue;
		if (found.count++)
			*end++ = ',';
		end = (char *)memmove(end, word, length) + length;
		found.below += peer.rank < asked->rank;
	}
	*end = '\0';
	return found;
}

static bool count_neighbours(const struct pmix_proc *asked, struct neighbours *found)
{
	struct pmix_proc job = *asked;
	struct pmix_value *peers;

	job.rank = PMIX_RANK_WILDCARD;
	if (CALL(PMIx_Get, &job, PMIX_LOCAL_PEERS, NULL, 0, &peers))
		return false;
	*found = narrow(peers->string, asked);
	free(peers->string);
	free(peers);
	return true;
}

static void correct(const struct pmix_proc *asked, const char *key, struct pmix_value *value)
{
	struct neighbours found;

	if (value->type == PMIX_STRING && !strcmp(key, PMIX_LOCAL_PEERS))
		narrow(value->string, asked);
	else if (value->type == PMIX_UINT32 && !strcmp(key, PMIX_LOCAL_SIZE) &&
		 count_neighbours(asked, &found))
		value->uint32 = found.count;
	else if (value->type == PMIX_UINT16 && !strcmp(key, PMIX_LOCAL_RANK) &&
		 count_neighbours(asked, &found))
		value->uint16 = found.below;
}

SHIM_EXPORT int PMIx_Get(const struct pmix_proc *proc, const char *key, const void *info,
			 size_t info_count, struct pmix_value **value)
{
	int status = CALL(PMIx_Get, proc, key, info, info_count, value), saved = errno;

	if (!status && published && key && value && *value)
		correct(proc ?: &self, key, *value);
	errno = saved;
	return status;
}

static bool is_pmi_connection(int fd)
{
	const char *number = getenv("PMI_FD");

	return number ? strtol(number, NULL, 10) == fd : !!getenv("PMI_PORT");
}

/*
 * Turns two of a PMI launcher's answers into "not found". Without the map of ranks to machines,
 * MPICH compares the ranks' host names. Without the launcher's view of the PCI bus, which may lack
 * the adapter, it looks for itself.
 */
static ssize_t hide_machine(int fd, void *buffer, size_t size, ssize_t done)
{
	static const char found[] = "cmd=get_result rc=0";
	static const char *const hidden[] = { " value=(vector,", "/hydra_hwloc_xmlfile_" };
	const ssize_t length = sizeof(found) - 1;

	if (done <= length || memcmp(buffer, found, length) != 0 || !getenv("SOFTHFI_HOSTNAME") ||
	    !is_pmi_connection(fd))
		return done;
	for (size_t i = 0; i < ARRAY_SIZE(hidden); i++)
		if (memmem(buffer, done, hidden[i], strlen(hidden[i])))
			((char *)buffer)[length - 1] = '1';
	return done;
}

SHIM_FILTER(pmi) = { .after_read = hide_machine };

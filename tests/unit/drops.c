/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Every reason for a discard is produced by some test. The linker sends each discard through here,
 * and this file is linked last, so that its test runs after all the others.
 */
#include <sys/mman.h>

#include "mad/core/drop.h"
#include "tests/unit/needs.h"

#define MAX_REASONS 256

/* These need a daemon, so test_umad.py looks for them. */
static const char *const end_to_end[] = { "umad_queue_full" };

static bool *produced; /* shared with the processes that Check forks */

__attribute__((constructor)) static void share_tally(void)
{
	produced =
		mmap(NULL, MAX_REASONS, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static size_t index_of(const char *name)
{
	size_t index = 0;

	FOR_EACH_REGISTERED(drop_reasons, drop_reason_row, row) {
		if (!strcmp((*row)->name, name))
			return index % MAX_REASONS;
		index++;
	}
	abort();
}

__typeof__(port_drop_keyed) __real_port_drop_keyed, __wrap_port_drop_keyed;

void __wrap_port_drop_keyed(struct port *port, const struct drop_reason *reason, uint32_t slid,
			    uint32_t dlid, uint16_t pkey)
{
	produced[index_of(reason->name)] = true;
	__real_port_drop_keyed(port, reason, slid, dlid, pkey);
}

static bool is_whole_run(void)
{
	return !getenv("CK_RUN_SUITE") && !getenv("CK_RUN_CASE");
}

TESTS_NEED(is_whole_run, "all other tests to run first");

TEST(every_drop_reason_has_been_produced)
{
	char missing[2048] = "";

	for (size_t i = 0; i < ARRAY_SIZE(end_to_end); i++)
		produced[index_of(end_to_end[i])] = true;
	FOR_EACH_REGISTERED(drop_reasons, drop_reason_row, row) {
		size_t used = strlen(missing);

		if (!produced[index_of((*row)->name)])
			snprintf(missing + used, sizeof(missing) - used, " %s", (*row)->name);
	}
	ck_assert_msg(!*missing, "no test produces:%s", missing);
}

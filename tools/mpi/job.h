/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What `softhfi mpirun` must know of a launcher's command line. */
#pragma once

#include "trace/base/util.h"

struct job {
	uint64_t ranks; /* of all its programs; 0 if it does not say */
	bool names_hosts; /* in a list or a file */
	const char *host_list; /* the last: "host0:2,host3"; or NULL */
};

/* Also replaces the options that would give every rank the launcher's SOFTHFI_HOST. */
struct job job_read(char **words);

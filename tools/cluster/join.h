/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Moving this process into the namespaces of a cluster's host. */
#pragma once

#include "tools/core/command.h"

/* Does nothing on a fabric without --cluster. Returns an enum status, having printed any error. */
int join_host(const struct placement *placement);

/* Whether the running fabric was started with --cluster. */
bool fabric_is_cluster(void);

/* Whether this process is on a host of the fabric that SOFTHFI_DIR names. */
bool is_on_cluster(void);

/* For `doctor`: NULL if --cluster would work, or else what is refused, to free. */
char *probe_cluster(const char *unused);

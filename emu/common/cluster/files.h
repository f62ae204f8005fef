/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The files that a cluster's hosts have instead of the machine's. Call these in private mounts. */
#pragma once

#include <stdbool.h>

/* /etc and ssh, which are the same on all hosts. /etc/hosts is left empty. */
bool make_common_files(void);

/* /dev/shm and CLUSTER_FOLDER. `tree` is the host's folder in the fabric directory. */
bool make_host_files(const char *name, const char *tree);

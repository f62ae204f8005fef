/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Variables that an MPI library gets, unless the user has set them. A list ends with no name. */
#pragma once

enum when {
	ALWAYS,
	ON_ONE_NETWORK, /* without --cluster, where the hosts' names do not resolve */
};

struct setting {
	const char *name, *value;
	enum when when;
};

extern const struct setting open_mpi_5_settings[], mpich_rank_settings[];

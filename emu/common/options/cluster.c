// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/options/options.h"

UP_OPTION(cluster) = { .name = "cluster",
		       .help = "Give each host its own name and network, and a real ib0." };

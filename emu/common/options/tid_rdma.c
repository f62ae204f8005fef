// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/options/options.h"

UP_OPTION(tid_rdma) = { .name = "tid-rdma",
			.help = "let large RC reads and writes travel as TID RDMA" };

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/options/options.h"

UP_OPTION(ipoib_mtu) = { .name = "ipoib-mtu",
			 .argument = "BYTES",
			 .choices = "2044|4092|8188|10236",
			 .help = "the MTU of IPoIB's broadcast group, and so of ib0 (2044)" };

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/options/options.h"

UP_OPTION(placement) = { .name = "placement",
			 .argument = "FILE",
			 .help = "Spread the fabric over several daemons, as FILE says." };
UP_OPTION(part) = { .name = "part",
		    .argument = "NAME",
		    .help = "The part of the placement to serve here." };

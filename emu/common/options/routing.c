/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/options/options.h"

UP_OPTION(extended_lids) = {
	.name = "extended-lids",
	.help = "With --sm static, give out LIDs above 0xBFFF, so that packets are 16B.",
};

UP_OPTION(node_name_map) = {
	.name = "node-name-map",
	.argument = "FILE",
	.help = "Name nodes as this map does: a GUID and a name on each line.",
};

UP_OPTION(no_warnings) = {
	.name = "no-warnings",
	.help = "Do not warn of what loading the topology has to change.",
};

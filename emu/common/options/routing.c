/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/options/options.h"

UP_OPTION(extended_lids) = {
	.name = "extended-lids",
	.help = "With --sm static, give out LIDs above 0xBFFF, so that packets are 16B.",
};

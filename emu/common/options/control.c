// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/options/options.h"

UP_OPTION(sm_config) = { .name = "sm-config",
			 .argument = "FILE",
			 .help = "your own opafm.xml or opensm.conf" };
UP_OPTION(sm_args) = { .name = "sm-args",
		       .argument = "ARGUMENTS",
		       .help = "more arguments for the manager, such as '-R ftree'" };

/* The process id of the `softhfi run` that made the directory. */
UP_OPTION(owner) = { .name = "owner", .argument = "PID", .number = true };

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "emu/abi/tracefs.h"

#define TRACEFS_MOUNT "/sys/kernel/tracing"
#define DEBUGFS_MOUNT "/sys/kernel/debug"

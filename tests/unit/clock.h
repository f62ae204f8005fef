/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "emu/model/fabric/fabric.h"

/* For a virtual clock: runs all deferred work, and then the timers of the next `duration`. */
void fabric_settle(struct fabric *fabric);
void fabric_advance(struct fabric *fabric, uint64_t duration);

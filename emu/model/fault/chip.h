/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "emu/model/fault/fault.h"

/*
 * The last step before a fault is added. A chip error strikes here. Gives a message to free if it
 * finds nothing to strike, or if a fault of our imitation is aimed at a guest.
 */
char *chip_fault_admit(struct fault *fault);

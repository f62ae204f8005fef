/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A thread for each context, which runs its errands while the program does something else. */
#pragma once

#include "emu/shim/uverbs/uverbs.h"

/* Unless it runs already. The shared memory must have been reached. */
int uverbs_start_helper(struct shim_file *file);
void uverbs_stop_helper(struct shim_file *file);
/* Tells the device that this process's helper takes the region's atomics. */
void uverbs_offer_atomics(struct shared_tables *tables, uint32_t mr_handle);
/* After a command that may have ended a region: waits for an atomic that had begun. */
void uverbs_settle_atomics(void);

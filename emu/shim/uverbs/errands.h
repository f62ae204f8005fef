/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The thread that runs a context's errands; see hfi/driver/verbs/errand.h. */
#pragma once

#include "emu/shim/core/shim.h"
#include "hfi/driver/verbs/shared.h"

/* Starts it, unless this process has done so for the file. */
int uverbs_start_errands(struct shim_file *file, int fd);
/* After that, asks for the errands in a new region. */
void uverbs_offer_errands(struct shared_tables *tables, uint32_t mr_handle);
void uverbs_stop_errands(struct shim_file *file);
/* Once the daemon has taken access away, waits for the errands that began before. */
void uverbs_settle_errands(void);

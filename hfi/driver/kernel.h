/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Between the adapter and its kernel receive contexts. */
#pragma once

#include "hfi/chip/hfi.h"

/* Hands a packet that has been read from a queue to the MAD layer or to verbs. */
void hfi_dispatch(const struct hfi_received *received);

void kernel_context_free(struct kernel_context *context);

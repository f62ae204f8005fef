/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The stages that clients may map, by ID. */
#pragma once

#include "emu/daemon/device.h"
#include "hfi/chip/stage.h"

/* For whole pages of the memory, which must outlast it. */
struct stage *stage_open(const struct shared_memory *memory, size_t offset, size_t size);
/* Frees the pages too, although receivers may still have them mapped. */
void stage_close(struct stage *stage);
/* The call of emu/abi/stage.h. */
int stage_lend(struct device_call *call);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Each device that has errands has a call for mapping a stage: uint64_t ID -> this, and a memfd. */
#pragma once

#include <stdint.h>

struct stage_mapping {
	uint64_t offset;
	uint64_t size;
};

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The SDMA descriptors that the driver would write for a packet. They exist only in the trace. */
#pragma once

#include "hfi/chip/hfi.h"
#include "hfi/events/sdma.h"

void fire_descriptors(const struct trace_task *task, struct hfi *hfi, uint32_t header_length,
		      uint32_t payload_length);

static inline void trace_descriptors(const struct trace_task *task, struct hfi *hfi,
				     uint32_t header_length, uint32_t payload_length)
{
	if (trace_enabled(task, hfi1_sdma_descriptor))
		fire_descriptors(task, hfi, header_length, payload_length);
}

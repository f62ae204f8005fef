/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A packet's leaving in the trace: its headers, and the SDMA descriptors that exist only there. */
#pragma once

#include "hfi/chip/hfi.h"
#include "hfi/events/ibhdrs.h"
#include "hfi/events/sdma.h"

void fire_descriptors(struct hfi *hfi, uint32_t header_length, uint32_t payload_length);

static inline void trace_descriptors(struct hfi *hfi, uint32_t header_length,
				     uint32_t payload_length)
{
	if (trace_enabled(&hfi->node.task, hfi1_sdma_descriptor))
		fire_descriptors(hfi, header_length, payload_length);
}

#define trace_output(hfi, event, packet)                                                \
	trace_output_ibhdr(&(hfi)->node.task, event, (hfi)->pci_name, (packet)->header, \
			   (packet)->header_length, (packet)->bypass, packet_sc(packet))

static inline void trace_sdma_output(struct hfi *hfi, const struct packet *packet)
{
	trace_output(hfi, sdma_output_ibhdr, packet);
	trace_descriptors(hfi, packet->header_length, packet->payload_length);
}

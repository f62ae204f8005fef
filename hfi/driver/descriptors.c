// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/driver/descriptors.h"

#include "hfi/chip/send.h"
#include "hfi/driver/kernel.h"
#include "hfi/driver/verbs/shared.h"

#define RING_DESCRIPTORS 2048
/* Made up: the ring's address in the kernel, and those of a packet's parts on the bus. */
#define RING_ADDRESS UINT64_C(0xffff888100000000)
#define HEADER_ADDRESS UINT64_C(0x100000000)
#define PAYLOAD_ADDRESS UINT64_C(0x200000000)

#define DESCRIPTOR_FIELDS(F, t)     \
	F(t, address, 0, 0, 48)     \
	F(t, length, 6, 0, 14)      \
	F(t, last, 7, 6, 1)         \
	F(t, first, 7, 7, 1)        \
	F(t, head_to_host, 8, 0, 1) \
	F(t, generation, 8, 2, 2)
WIRE_LAYOUT_LE(descriptor, 16, DESCRIPTOR_FIELDS);

/* The driver traces a first descriptor while its generation still says how it is mapped: 1. */
static void fire(struct hfi *hfi, uint64_t address, uint32_t length, bool last)
{
	uint32_t count = kernel_of(hfi)->descriptors_traced++, slot = count % RING_DESCRIPTORS;
	bool first = address == HEADER_ADDRESS;
	uint64_t words[2] = { 0 };

	descriptor_set_address(words, address);
	descriptor_set_length(words, length);
	descriptor_set_first(words, first);
	descriptor_set_last(words, last);
	descriptor_set_head_to_host(words, last);
	descriptor_set_generation(words, first ? 1 : count / RING_DESCRIPTORS % 4);
	trace(&hfi->node.task, hfi1_sdma_descriptor, .dev = hfi->pci_name,
	      .descp = (void *)(uintptr_t)(RING_ADDRESS + slot * sizeof(words)), .desc0 = words[0],
	      .desc1 = words[1], .e = slot);
}

/* One for the PBC and the headers, and one for each page of payload. */
void fire_descriptors(struct hfi *hfi, uint32_t header_length, uint32_t payload_length)
{
	fire(hfi, HEADER_ADDRESS, pbc_size + header_length, !payload_length);
	for (uint32_t done = 0; done < payload_length; done += ADAPTER_PAGE)
		fire(hfi, PAYLOAD_ADDRESS + done, MIN(payload_length - done, ADAPTER_PAGE),
		     payload_length - done <= ADAPTER_PAGE);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/rcv.h"

uint64_t rcv_take_eager(struct rcv_context *context, uint32_t eager_head, uint32_t length)
{
	uint32_t size = ROUND_UP(length, RCV_EAGER_UNIT);

	if (size > context->eager_size)
		return 0;
	if (size > context->eager_size - context->eager_used) {
		uint32_t next = (context->eager_tail + 1) % context->eager_count;

		if (next == eager_head)
			return 0;
		context->eager_tail = next;
		context->eager_used = 0;
	}

	uint64_t flags = rhf_make_uses_eager(true) | rhf_make_eager_index(context->eager_tail) |
			 rhf_make_eager_offset(context->eager_used / RCV_EAGER_UNIT);

	context->eager_used += size;
	return flags;
}

void rcv_post(struct rcv_context *context, const struct packet *packet, uint64_t flags)
{
	uint8_t *entry = rcv_entry(context, context->tail);
	uint32_t rhf_at = context->entry_size - RHF_SIZE;
	uint32_t header_at = rhf_at - packet->header_length;

	context->sequence = context->sequence % RCV_SEQUENCE_MAX + 1;
	flags |= packet->errors | rhf_make_dwords(packet_length(packet) / 4) |
		 rhf_make_sequence(context->sequence) | rhf_make_sc_high(packet->sc_high) |
		 rhf_make_header_offset(header_at / 4);
	memcpy(entry + header_at, packet->header, packet->header_length);
	__atomic_store_n((uint64_t *)(entry + rhf_at), htole64(flags), __ATOMIC_RELEASE);
	if (++context->tail == context->entry_count)
		context->tail = 0;
}

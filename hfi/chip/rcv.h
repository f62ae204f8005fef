/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A receive context, kernel or user: a header queue, eager buffers and the RHF. */
#pragma once

#include "hfi/chip/packet.h"

/* Name, lowest bit and width in the 64-bit receive header flags. */
#define RHF_FIELDS(F)                                    \
	F(dwords, 0, 12) /* LRH to ICRC */               \
	F(type, 12, 3)                                   \
	F(uses_eager, 15, 1)                             \
	F(eager_index, 16, 11)                           \
	F(sc_high, 27, 1)                                \
	F(sequence, 28, 4)                               \
	F(eager_offset, 32, 12) /* in RCV_EAGER_UNITs */ \
	F(header_offset, 44, 9) /* in dwords */          \
	F(type_error, 56, 3)

/* rhf_type(rhf) reads a field, and rhf_make_type(value) gives its bits. */
#define F(name, shift, width)                                  \
	static inline uint32_t rhf_##name(uint64_t rhf)        \
	{                                                      \
		return rhf >> (shift)&wire_mask(width);        \
	}                                                      \
	static inline uint64_t rhf_make_##name(uint64_t value) \
	{                                                      \
		return (value & wire_mask(width)) << (shift);  \
	}
RHF_FIELDS(F)
#undef F

#define RHF_KDETH_LENGTH_ERROR BIT(53)
#define RHF_UNCORRECTABLE_ERROR BIT(54)
#define RHF_LINK_ERROR BIT(55)
#define RHF_FLOW_SEQUENCE_ERROR BIT(57) /* this and the next are type errors of RHF_EXPECTED */
#define RHF_FLOW_GENERATION_ERROR BIT(58)
#define RHF_TID_ERROR BIT(59)
#define RHF_LENGTH_ERROR BIT(60)
#define RHF_ECC_ERROR BIT(61)
#define RHF_ICRC_ERROR BIT(63)
#define RHF_ERRORS (UINT64_MAX << 53)

enum rhf_type {
	RHF_EXPECTED,
	RHF_EAGER,
	RHF_IB,
	RHF_ERROR,
	RHF_BYPASS
};

#define RHF_SIZE 8
#define RCV_EAGER_UNIT 64
#define RCV_SEQUENCE_MAX 13

/* The writer's side. The reader owns the two heads, and passes them in. */
struct rcv_context {
	uint8_t *queue; /* entry_count entries, each ending in its RHF */
	uint32_t entry_count;
	uint32_t entry_size;
	uint32_t eager_count;
	uint32_t eager_size;
	uint32_t tail; /* the next entry */
	uint32_t eager_tail; /* the buffer being filled */
	uint32_t eager_used; /* bytes of it */
	uint8_t sequence; /* of the last entry; 0 at first */
};

static inline bool rcv_queue_full(const struct rcv_context *context, uint32_t head)
{
	return (context->tail + 1 == context->entry_count ? 0 : context->tail + 1) == head;
}

/*
 * Takes room for a payload, which never spans buffers, and gives the RHF bits that name it.
 * Gives 0, taking nothing, if that would enter the buffer `eager_head` or no buffer is so large.
 */
uint64_t rcv_take_eager(struct rcv_context *context, uint32_t eager_head, uint32_t length);

/*
 * Writes the header so that it ends at the RHF, then publishes the RHF: `flags` with the length,
 * sequence, SC bit, header offset and the packet's errors added. The queue must not be full.
 */
void rcv_post(struct rcv_context *context, const struct packet *packet, uint64_t flags);

static inline uint8_t *rcv_entry(const struct rcv_context *context, uint32_t index)
{
	return context->queue + (size_t)index * context->entry_size;
}

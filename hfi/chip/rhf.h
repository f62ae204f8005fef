/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The receive header flags, which end each entry of a header queue. */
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

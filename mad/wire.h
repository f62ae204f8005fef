/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Wire layouts, declared once:
 *
 *	#define PORT_INFO(F, t)            \
 *		F(t, lid,    0, 0,  32)    \
 *		F(t, state, 19, 4,   4)    \
 *		F(t, gid,   24, 0, 128)
 *	WIRE_LAYOUT(port_info, 242, PORT_INFO);
 *
 * Columns are name, byte, first bit and width. This yields port_info_size, and for each field
 * port_info_lid(bytes), port_info_set_lid(bytes, value) and the offset port_info_lid_at. A field
 * wider than 64 bits is reached through its offset. Bit 0 is the most significant one, except in
 * WIRE_LAYOUT_LE, whose words are little-endian and count from the least significant.
 */
#pragma once

#include <endian.h>

#include "trace/base/util.h"

#define WIRE_INLINE static inline __attribute__((always_inline, unused))

/* Reads up to 8 bytes as a little-endian number, in pieces that stay in registers. */
WIRE_INLINE uint64_t wire_load(const uint8_t *at, unsigned int count)
{
	uint64_t whole = 0;
	uint32_t four = 0;
	uint16_t two = 0;

	if (count >= 8) {
		memcpy(&whole, at, 8);
		return le64toh(whole);
	}
	if (count & 4)
		memcpy(&four, at, 4);
	if (count & 2)
		memcpy(&two, at + (count & 4), 2);
	if (count & 1)
		whole = (uint64_t)at[count & 6] << 8 * (count & 6);
	return whole | le32toh(four) | (uint64_t)le16toh(two) << 8 * (count & 4);
}

WIRE_INLINE void wire_store(uint8_t *at, unsigned int count, uint64_t value)
{
	value = htole64(value);
	memcpy(at, &value, MIN(count, 8));
}

WIRE_INLINE uint64_t wire_mask(unsigned int width)
{
	return width >= 64 ? UINT64_MAX : BIT(width) - 1;
}

WIRE_INLINE uint64_t wire_get(const void *at, unsigned int bit, unsigned int width)
{
	uint64_t word = __builtin_bswap64(wire_load(at, DIV_ROUND_UP(bit + width, 8)));

	return word >> (64 - bit - width) % 64 & wire_mask(width);
}

WIRE_INLINE uint64_t wire_get_le(const void *at, unsigned int bit, unsigned int width)
{
	return wire_load(at, DIV_ROUND_UP(bit + width, 8)) >> bit & wire_mask(width);
}

/* `mask` and `value` are in the order of wire_load(). */
WIRE_INLINE void wire_merge(void *at, unsigned int bit, unsigned int width, uint64_t mask,
			    uint64_t value)
{
	unsigned int count = DIV_ROUND_UP(bit + width, 8);
	uint64_t kept = width == 8 * count ? 0 : wire_load(at, count) & ~mask;

	wire_store(at, count, kept | (value & mask));
}

WIRE_INLINE void wire_set(void *at, unsigned int bit, unsigned int width, uint64_t value)
{
	unsigned int shift = (64 - bit - width) % 64;

	wire_merge(at, bit, width, __builtin_bswap64(wire_mask(width) << shift),
		   __builtin_bswap64(value * BIT(shift)));
}

WIRE_INLINE void wire_set_le(void *at, unsigned int bit, unsigned int width, uint64_t value)
{
	wire_merge(at, bit, width, wire_mask(width) << bit, value << bit);
}

void wire_too_wide(void) __attribute__((error("use the field's offset")));

#define WIRE_VALUE(width) __typeof__(__builtin_choose_expr((width) <= 32, 0U, UINT64_C(0)))

#define WIRE_ACCESSORS(get, set, t, name, byte, bit, width)                              \
	enum {                                                                           \
		t##_##name##_at = (byte)                                                 \
	};                                                                               \
	_Static_assert((byte)*8 + (bit) + (width) <= t##_size * 8, #name " leaves " #t); \
	WIRE_INLINE WIRE_VALUE(width) t##_##name(const void *bytes)                      \
	{                                                                                \
		if ((bit) + (width) > 64)                                                \
			wire_too_wide();                                                 \
		return get((const uint8_t *)bytes + (byte), bit, width);                 \
	}                                                                                \
	WIRE_INLINE void t##_set_##name(void *bytes, uint64_t value)                     \
	{                                                                                \
		if ((bit) + (width) > 64)                                                \
			wire_too_wide();                                                 \
		set((uint8_t *)bytes + (byte), bit, width, value);                       \
	}
#define WIRE_FIELD(...) WIRE_ACCESSORS(wire_get, wire_set, __VA_ARGS__)
#define WIRE_FIELD_LE(...) WIRE_ACCESSORS(wire_get_le, wire_set_le, __VA_ARGS__)

#define WIRE_LAYOUT(t, size, FIELDS) \
	enum {                       \
		t##_size = (size)    \
	};                           \
	FIELDS(WIRE_FIELD, t)        \
	_Static_assert((size) > 0, #t)
#define WIRE_LAYOUT_LE(t, size, FIELDS) \
	enum {                          \
		t##_size = (size)       \
	};                              \
	FIELDS(WIRE_FIELD_LE, t)        \
	_Static_assert((size) > 0, #t)

/*
 * For a list of the fields that a structure has too, in rows of X(__VA_ARGS__, field, member):
 * LIST(TO_WIRE, layout, bytes, structure) copies them one way, and FROM_WIRE the other.
 */
#define TO_WIRE(t, bytes, from, field, member) t##_set_##field(bytes, (from)->member);
#define FROM_WIRE(t, bytes, to, field, member) (to)->member = t##_##field(bytes);

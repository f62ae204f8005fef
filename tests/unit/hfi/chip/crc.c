// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/crc.h"

#include <libdeflate.h>

#include "tests/unit/unit.h"

TEST(every_length_and_alignment_agrees_with_libdeflate)
{
	static uint8_t bytes[66000], copy[sizeof(bytes)];
	unsigned int seed = 1;

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = rand_r(&seed);
	for (size_t size = 0; size < sizeof(bytes) - 64; size += size < 1500 ? 1 : 997) {
		const uint8_t *start = bytes + rand_r(&seed) % 64;
		uint32_t before = size % 3 ? 3U * rand_r(&seed) : 0;

		ck_assert_uint_eq(crc32_add(before, start, size),
				  libdeflate_crc32(before, start, size));
		memset(copy, 0, size + 2);
		ck_assert_uint_eq(crc32_copy(before, start, size, copy + 1),
				  libdeflate_crc32(before, start, size));
		ck_assert(!copy[0] && memcmp(copy + 1, start, size) == 0 && !copy[size + 1]);
	}
}

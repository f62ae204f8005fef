// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * libdeflate 1.14 multiplies 128 bits at a time. Where the CPU does 256, we do the bulk for it, and
 * copy in the same pass. That gives a UDP cable a fifth more bandwidth (tests/bench/run udp_cable).
 */
#include "hfi/chip/crc.h"

#include <libdeflate.h>

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 4
#define STRIDE (LANES * sizeof(__m256i))
#define WIDE_MIN (4 * STRIDE)

/* x^n modulo the polynomial, bit-reflected in 33 bits, for n = 8 * STRIDE + 32 and - 32. */
#define FOLD_LOW 0x1e88ef372
#define FOLD_HIGH 0x14a7fe880

#define WIDE __attribute__((target("avx2,vpclmulqdq")))

WIDE static inline __m256i load(const uint8_t *bytes, uint8_t *copy, size_t at)
{
	__m256i value = _mm256_loadu_si256((const __m256i_u *)(bytes + at));

	if (copy)
		_mm256_storeu_si256((__m256i_u *)(copy + at), value);
	return value;
}

/* Folds whole strides into one that leaves the same remainder. A copy costs no time beside that. */
WIDE static uint32_t add_strides(uint32_t crc, const uint8_t *bytes, size_t size, uint8_t *copy)
{
	const __m256i fold = _mm256_set_epi64x(FOLD_HIGH, FOLD_LOW, FOLD_HIGH, FOLD_LOW);
	__m256i sum[LANES];
	uint8_t rest[STRIDE];

#pragma GCC unroll 4
	for (int i = 0; i < LANES; i++)
		sum[i] = load(bytes, copy, i * sizeof(*sum));
	sum[0] ^= _mm256_set_epi64x(0, 0, 0, (uint32_t)~crc);
	for (size_t at = STRIDE; at < size; at += STRIDE) {
#pragma GCC unroll 4
		for (int i = 0; i < LANES; i++)
			sum[i] = _mm256_clmulepi64_epi128(sum[i], fold, 0x00) ^
				 _mm256_clmulepi64_epi128(sum[i], fold, 0x11) ^
				 load(bytes, copy, at + i * sizeof(*sum));
	}
#pragma GCC unroll 4
	for (int i = 0; i < LANES; i++)
		_mm256_storeu_si256((__m256i_u *)rest + i, sum[i]);
	return libdeflate_crc32(UINT32_MAX, rest, STRIDE);
}
#endif

uint32_t crc32_copy(uint32_t crc, const uint8_t *bytes, size_t size, uint8_t *copy)
{
	size_t done = 0;

#ifdef __x86_64__
	if (size >= WIDE_MIN && __builtin_cpu_supports("avx2") &&
	    __builtin_cpu_supports("vpclmulqdq")) {
		done = size - size % STRIDE;
		crc = add_strides(crc, bytes, done, copy);
	}
#endif
	if (done == size)
		return crc;
	if (copy)
		memcpy(copy + done, bytes + done, size - done);
	/* The source may be a client's, and change meanwhile. */
	return libdeflate_crc32(crc, (copy ?: bytes) + done, size - done);
}

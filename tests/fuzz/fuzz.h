/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A fuzz target. Its seeds are the files in tests/fuzz/corpus/NAME, which the unit tests replay.
 * It fails by a sanitizer's report or by abort(), and must free what it allocates.
 */
#pragma once

#include "trace/base/util.h"

struct fuzz_target {
	const char *name;
	void (*run)(const uint8_t *data, size_t size);
};

#define FUZZ_TARGET(name)                                                          \
	static void fuzz_##name(const uint8_t *data, size_t size);                 \
	REGISTER(fuzz_targets, struct fuzz_target, name) = { #name, fuzz_##name }; \
	static void fuzz_##name(const uint8_t *data, size_t size)

/* Consumes the input piece by piece. Past its end, everything reads as zero. */
struct fuzz_input {
	const uint8_t *data;
	size_t size;
};

/* Fills `to`, and returns how many of its bytes came from the input. */
static inline size_t fuzz_take(struct fuzz_input *input, void *to, size_t size)
{
	size_t taken = MIN(size, input->size);

	memset(to, 0, size);
	if (taken)
		memcpy(to, input->data, taken);
	input->data += taken;
	input->size -= taken;
	return taken;
}

static inline uint64_t fuzz_number(struct fuzz_input *input, size_t bytes)
{
	uint64_t number = 0;

	fuzz_take(input, &number, bytes);
	return number;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The length of the well-formed character in the first `size` bytes of `text`, or 0 if none is. */
size_t utf8_decode(const char *text, size_t size, uint32_t *code);

/* The same in a string, whose end no character can cross. */
static inline size_t utf8_length(const char *text)
{
	uint32_t code;

	return utf8_decode(text, SIZE_MAX, &code);
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "trace/base/util.h"

/* As crc32_add(), and copies the bytes too, unless `copy` is NULL. */
uint32_t crc32_copy(uint32_t crc, const uint8_t *bytes, size_t size, uint8_t *copy);

/* The CRC-32 of Ethernet, zlib and the ICRC. Start with 0, and pass the result on to continue. */
static inline uint32_t crc32_add(uint32_t crc, const uint8_t *bytes, size_t size)
{
	return crc32_copy(crc, bytes, size, NULL);
}

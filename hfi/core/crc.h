/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "trace/util.h"

/* The CRC-32 of Ethernet, zlib and the ICRC. Start with 0, and pass the result on to continue. */
uint32_t crc32_add(uint32_t crc, const uint8_t *bytes, size_t size);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The vocabulary of events that copy the kernel's. */
#pragma once

#include <sys/types.h>

#include "trace/trace.h"

/* A format file spells out the type of each field. */
typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef uint64_t dma_addr_t;

/*
 * Big-endian fields in print formats. libtraceevent knows no byte swap and has its own idea of
 * precedence, hence the shifts and the parentheses.
 */
#define PRINT_BYTE(value, from, to) ((((value) >> from) & 0xff) << to)
#define PRINT_BE16(value) (PRINT_BYTE(value, 0, 8) | PRINT_BYTE(value, 8, 0))
#define PRINT_BE32(value)                                        \
	((PRINT_BYTE(value, 0, 24) | PRINT_BYTE(value, 8, 16)) | \
	 (PRINT_BYTE(value, 16, 8) | PRINT_BYTE(value, 24, 0)))
#define PRINT_BE64(value) ((PRINT_BE32(value) << 32) | PRINT_BE32((value) >> 32))

#define PRINT_BITS(value, shift, mask) (((value) >> shift) & mask)

/* For "%s%.*x": a format cannot branch, but zero at precision zero prints nothing. */
#define PRINT_IF(condition, label, value) \
	(condition ? label : ""), (condition ? 1 : 0), (condition ? value : 0)

/* The kernel extends the sign of a char, and libtraceevent does not. */
#define PRINT_CHAR(value) ((value & 0x80) ? (value | 0xffffff00) : value)

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reads the pages of a kernel's trace buffer, trusting nothing in them. */
#pragma once

#include "trace/ring.h"

struct kernel_record {
	uint64_t time;
	uint64_t lost; /* just before it */
	const uint8_t *data; /* starts with a struct trace_common */
	size_t size;
};

/* The records of whole pages, which may be of several CPUs, by time. The caller frees the array. */
struct kernel_record *kernel_records(const uint8_t *pages, size_t size, size_t *count);

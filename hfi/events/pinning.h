/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "trace/trace.h"

/* A transfer reached `address` in a region whose pages there have been unmapped. */
#define STALE_REGION_FIELDS(F)    \
	F(STRING, dev)            \
	F(INT, uint32_t, owner)   \
	F(INT, uint32_t, key)     \
	F(INT, uint64_t, start)   \
	F(INT, uint64_t, length)  \
	F(INT, uint64_t, address) \
	F(STRING, access)
TRACE_CLASS(stale_region, STALE_REGION_FIELDS,
	    "[%s] owner=%u key=0x%x start=0x%llx length=%llu address=0x%llx access=%s",
	    __get_str(dev), REC->owner, REC->key, REC->start, REC->length, REC->address,
	    __get_str(access));
TRACE_EVENT(softhfi, stale_region, stale_region);

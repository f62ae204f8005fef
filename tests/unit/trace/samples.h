/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Events for the tests of tracing itself. */
#pragma once

#include "trace/kernel.h"

#define SAMPLE_FIELDS(F)                  \
	F(INT, u64, serial)               \
	F(INT, int16_t, delta)            \
	F(BE16, u16, lid)                 \
	F(ENUM, u8, colour, colour_names) \
	F(STRING, text)                   \
	F(ARRAY, u8, pair, 2)             \
	F(DYNAMIC, u32, words)

#ifdef TRACE_DEFINE
static const char *const colour_names[] = { "red", NULL, "blue" };
#endif

TRACE_CLASS(sample, SAMPLE_FIELDS, "serial=%llu lid=%u colour=%s text=%s", REC->serial,
	    PRINT_BE16(REC->lid), __name_of(colour), __get_str(text));
TRACE_EVENT(unit_test, sample, sample);

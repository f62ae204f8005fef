/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One LTTng-UST event with the seven integer fields of hfi1_rcvhdr. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/trace/lttng_event.h"

#if !defined(LTTNG_EVENT_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_EVENT_H
#include <lttng/tracepoint.h>
#include <stdint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bench, rcvhdr,
	LTTNG_UST_TP_ARGS(uint32_t, i),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint64_t, eflags, 0)
		lttng_ust_field_integer(uint32_t, ctxt, i & 15)
		lttng_ust_field_integer(uint32_t, etype, 2)
		lttng_ust_field_integer(uint32_t, hlen, 28)
		lttng_ust_field_integer(uint32_t, tlen, i & 4095)
		lttng_ust_field_integer(uint32_t, updegr, i & 1)
		lttng_ust_field_integer(uint32_t, etail, i)))
/* clang-format on */
#endif
#include <lttng/tracepoint-event.h>

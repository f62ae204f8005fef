/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The adapter's debug log: hfi1_dbg(&node->task, PKT, "length %u", length). */
#pragma once

#include "trace/base/util.h"
#include "trace/kernel.h"

#define DBG_FIELDS(F)       \
	F(STRING, function) \
	F(STRING, msg)
TRACE_CLASS(dbg, DBG_FIELDS, "(%s) %s", __get_str(function), __get_str(msg));
TRACE_EVENT(hfi1_dbg, hfi1_AFFINITY, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_PKT, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_PROC, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_SDMA, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_LINKVERB, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_DEBUG, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_SNOOP, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_CNTR, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_PIO, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_DC8051, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_FIRMWARE, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_RCVCTRL, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_TID, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_MMU, dbg);
TRACE_EVENT(hfi1_dbg, hfi1_IOCTL, dbg);

#define hfi1_dbg(task, class, ...)                                                              \
	do {                                                                                    \
		if (trace_enabled(task, hfi1_##class))                                          \
			hfi1_dbg_print(task, &trace_event_hfi1_##class, __func__, __VA_ARGS__); \
	} while (0)

void hfi1_dbg_print(const struct trace_task *task, const struct trace_event *event,
		    const char *function, const char *format, ...) PRINTF_LIKE(4, 5);

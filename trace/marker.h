/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* ftrace:print, the event behind trace_marker. */
#pragma once

#include "trace/trace.h"

#define TRACE_MARKER_MAX 1024 /* longer text is cut, as in the kernel */

void trace_marker(const struct trace_task *task, const char *text, size_t length);

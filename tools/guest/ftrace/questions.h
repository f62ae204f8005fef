/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the machine asks in a session that MESSAGE_OPEN_FTRACE began. Each question is a message.
 * Its answer comes in pieces: after a piece of MESSAGE_DATA_MAX bytes, ASK_MORE gets the next.
 */
#pragma once

#include "tools/guest/protocol.h"

enum ftrace_question {
	ASK_MORE = 64,
	ASK_TIME, /* the trace's clock, in 64 bits */
	ASK_MODULES, /* 64 bits that change when a module comes or goes, and its events with it */
	ASK_FORMATS, /* of the RDMA stack's events, as trace_describe() writes them */
	ASK_ENABLE, /* takes SYSTEM/EVENT and a NUL */
	ASK_DISABLE,
	ASK_PAGES, /* takes them out of each CPU's buffer */
};

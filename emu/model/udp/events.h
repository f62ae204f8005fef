/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "trace/kernel.h"

#define DATAGRAM_DROP_FIELDS(F) \
	F(STRING, part)         \
	F(STRING, reason)       \
	F(INT, u32, size)
TRACE_CLASS(datagram_drop, DATAGRAM_DROP_FIELDS, "from=%s reason=%s size=%u", __get_str(part),
	    __get_str(reason), REC->size);
TRACE_EVENT(softhfi, datagram_drop, datagram_drop);

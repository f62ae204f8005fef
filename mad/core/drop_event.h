/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "trace/kernel.h"

#define DROP_FIELDS(F)    \
	F(STRING, node)   \
	F(STRING, reason) \
	F(INT, u32, port) \
	F(INT, u32, slid) \
	F(INT, u32, dlid)
TRACE_CLASS(drop, DROP_FIELDS, "node=%s port=%u reason=%s slid=0x%x dlid=0x%x", __get_str(node),
	    REC->port, __get_str(reason), REC->slid, REC->dlid);
TRACE_EVENT(softhfi, drop, drop);

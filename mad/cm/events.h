/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "trace/trace.h"

/* One input to the connection manager. It was ignored if `next` is NONE. */
#define CM_STEP_FIELDS(F)           \
	F(INT, uint32_t, local_id)  \
	F(INT, uint32_t, remote_id) \
	F(INT, int32_t, status)     \
	F(STRING, state)            \
	F(STRING, input)            \
	F(STRING, next)             \
	F(STRING, sent)
TRACE_CLASS(cm_step, CM_STEP_FIELDS,
	    "local_id=0x%08x remote_id=0x%08x state=%s input=%s next=%s sent=%s status=%d",
	    REC->local_id, REC->remote_id, __get_str(state), __get_str(input), __get_str(next),
	    __get_str(sent), REC->status);
TRACE_EVENT(softhfi, cm_step, cm_step);

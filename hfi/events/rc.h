/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The events of reliable connections. `dev` is the verbs name in rvt_rc_timeout. */
#pragma once

#include "trace/kernel.h"

#define RC_FIELDS(F)                \
	F(STRING, dev)              \
	F(INT, u32, qpn)            \
	F(INT, u32, s_flags)        \
	F(INT, u32, psn)            \
	F(INT, u32, s_psn)          \
	F(INT, u32, s_next_psn)     \
	F(INT, u32, s_sending_psn)  \
	F(INT, u32, s_sending_hpsn) \
	F(INT, u32, r_psn)
TRACE_CLASS(rc, RC_FIELDS,
	    "[%s] qpn 0x%x s_flags 0x%x psn 0x%x s_psn 0x%x s_next_psn 0x%x s_sending_psn 0x%x "
	    "sending_hpsn 0x%x r_psn 0x%x",
	    __get_str(dev), REC->qpn, REC->s_flags, REC->psn, REC->s_psn, REC->s_next_psn,
	    REC->s_sending_psn, REC->s_sending_hpsn, REC->r_psn);
TRACE_EVENT(hfi1_rc, hfi1_ack, rc);
TRACE_EVENT(hfi1_rc, hfi1_rcv_error, rc);
TRACE_EVENT(hfi1_rc, hfi1_rc_completion, rc);
TRACE_EVENT(rvt_rc, rvt_rc_timeout, rc);

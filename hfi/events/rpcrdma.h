/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The kernel's RPC-over-RDMA backchannel events. */
#pragma once

#include "trace/kernel.h"

#define CALLBACK_FIELDS(F) \
	F(INT, u32, xid)   \
	F(STRING, addr)    \
	F(STRING, port)
TRACE_CLASS(callback, CALLBACK_FIELDS, "peer=[%s]:%s xid=0x%08x", __get_str(addr), __get_str(port),
	    REC->xid);
TRACE_EVENT(rpcrdma, xprtrdma_cb_call, callback);
TRACE_EVENT(rpcrdma, xprtrdma_cb_reply, callback);

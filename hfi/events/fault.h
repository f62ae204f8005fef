/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The driver's events for injected faults. */
#pragma once

#include "trace/kernel.h"

#define FAULT_OPCODE_FIELDS(F) \
	F(STRING, dev)         \
	F(INT, u32, qpn)       \
	F(INT, u8, opcode)
TRACE_CLASS(fault_opcode, FAULT_OPCODE_FIELDS, "[%s] qpn 0x%x opcode 0x%x", __get_str(dev),
	    REC->qpn, REC->opcode);
TRACE_EVENT(hfi1_misc, hfi1_fault_opcode, fault_opcode);

#define FAULT_PACKET_FIELDS(F) \
	F(STRING, dev)         \
	F(INT, u64, eflags)    \
	F(INT, u32, ctxt)      \
	F(INT, u32, hlen)      \
	F(INT, u32, tlen)      \
	F(INT, u32, updegr)    \
	F(INT, u32, etail)
TRACE_CLASS(fault_packet, FAULT_PACKET_FIELDS,
	    "[%s] ctxt %d eflags 0x%llx hlen %d tlen %d updegr %d etail %d", __get_str(dev),
	    REC->ctxt, REC->eflags, REC->hlen, REC->tlen, REC->updegr, REC->etail);
TRACE_EVENT(hfi1_misc, hfi1_fault_packet, fault_packet);

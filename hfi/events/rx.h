/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The driver's hfi1_rx events. In every hfi1 event `dev` is the PCI address. */
#pragma once

#include "trace/kernel.h"

#define RCVHDR_FIELDS(F)    \
	F(STRING, dev)      \
	F(INT, u64, eflags) \
	F(INT, u32, ctxt)   \
	F(INT, u32, etype)  \
	F(INT, u32, hlen)   \
	F(INT, u32, tlen)   \
	F(INT, u32, updegr) \
	F(INT, u32, etail)

#define PRINT_ETYPE                                                                  \
	__print_symbolic(REC->etype, { 0, "EXPECTED" }, { 1, "EAGER" }, { 2, "IB" }, \
			 { 3, "ERROR" }, { 4, "BYPASS" })
TRACE_CLASS(rcvhdr, RCVHDR_FIELDS,
	    "[%s] ctxt %d eflags 0x%llx etype %d,%s hlen %d tlen %d updegr %d etail %d",
	    __get_str(dev), REC->ctxt, REC->eflags, REC->etype, PRINT_ETYPE, REC->hlen, REC->tlen,
	    REC->updegr, REC->etail);
TRACE_EVENT(hfi1_rx, hfi1_rcvhdr, rcvhdr);

#define RECEIVE_INTERRUPT_FIELDS(F) \
	F(STRING, dev)              \
	F(INT, u32, ctxt)           \
	F(INT, u8, slow_path)       \
	F(INT, u8, dma_rtail)
TRACE_CLASS(receive_interrupt, RECEIVE_INTERRUPT_FIELDS, "[%s] ctxt %d SlowPath: %d DmaRtail: %d",
	    __get_str(dev), REC->ctxt, REC->slow_path, REC->dma_rtail);
TRACE_EVENT(hfi1_rx, hfi1_receive_interrupt, receive_interrupt);

#define MMU_INVALIDATE_FIELDS(F)     \
	F(INT, unsigned int, ctxt)   \
	F(INT, u16, subctxt)         \
	F(STRING, type)              \
	F(INT, unsigned long, start) \
	F(INT, unsigned long, end)
TRACE_CLASS(mmu_invalidate, MMU_INVALIDATE_FIELDS, "[%3u:%02u] MMU Invalidate (%s) 0x%lx - 0x%lx",
	    REC->ctxt, REC->subctxt, __get_str(type), REC->start, REC->end);
TRACE_EVENT(hfi1_rx, hfi1_mmu_invalidate, mmu_invalidate);

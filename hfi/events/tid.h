/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The driver's events for expected receive and for its cache of pinned pages. */
#pragma once

#include "trace/kernel.h"

#define EXP_TID_FIELDS(F)          \
	F(INT, unsigned int, ctxt) \
	F(INT, u16, subctxt)       \
	F(INT, u32, rarr)          \
	F(INT, u32, npages)        \
	F(INT, unsigned long, va)  \
	F(INT, unsigned long, pa)  \
	F(INT, dma_addr_t, dma)
TRACE_CLASS(exp_tid, EXP_TID_FIELDS, "[%u:%u] entry:%u, %u pages @ 0x%lx, va:0x%lx dma:0x%llx",
	    REC->ctxt, REC->subctxt, REC->rarr, REC->npages, REC->pa, REC->va, REC->dma);
TRACE_EVENT(hfi1_tid, hfi1_exp_tid_reg, exp_tid);
TRACE_EVENT(hfi1_tid, hfi1_exp_tid_unreg, exp_tid);

#define EXP_TID_INVAL_FIELDS(F)    \
	F(INT, unsigned int, ctxt) \
	F(INT, u16, subctxt)       \
	F(INT, unsigned long, va)  \
	F(INT, u32, rarr)          \
	F(INT, u32, npages)        \
	F(INT, dma_addr_t, dma)
TRACE_CLASS(exp_tid_inval, EXP_TID_INVAL_FIELDS, "[%u:%u] entry:%u, %u pages @ 0x%lx dma: 0x%llx",
	    REC->ctxt, REC->subctxt, REC->rarr, REC->npages, REC->va, REC->dma);
TRACE_EVENT(hfi1_tid, hfi1_exp_tid_inval, exp_tid_inval);

#define PUT_TID_FIELDS(F)         \
	F(STRING, dev)            \
	F(INT, unsigned long, pa) \
	F(INT, u32, index)        \
	F(INT, u32, type)         \
	F(INT, u16, order)
#define PRINT_PUT_TID_TYPE \
	__print_symbolic(REC->type, { 0, "EXPECTED" }, { 1, "EAGER" }, { 3, "INVALID" })

TRACE_CLASS(put_tid, PUT_TID_FIELDS, "[%s] type %s pa %lx index %u order %u", __get_str(dev),
	    PRINT_PUT_TID_TYPE, REC->pa, REC->index, REC->order);
TRACE_EVENT(hfi1_tid, hfi1_put_tid, put_tid);

#define MMU_RANGE_FIELDS(F)         \
	F(INT, unsigned long, addr) \
	F(INT, unsigned long, len)
TRACE_CLASS(mmu_range, MMU_RANGE_FIELDS, "MMU node addr 0x%lx, len %lu", REC->addr, REC->len);
TRACE_EVENT(hfi1_mmu, hfi1_mmu_rb_insert, mmu_range);
TRACE_EVENT(hfi1_mmu, hfi1_mmu_mem_invalidate, mmu_range);

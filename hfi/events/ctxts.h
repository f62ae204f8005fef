/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The driver's hfi1_ctxts events. */
#pragma once

#include "trace/kernel.h"

#define UCTXTDATA_FIELDS(F)           \
	F(STRING, dev)                \
	F(INT, unsigned int, ctxt)    \
	F(INT, unsigned int, subctxt) \
	F(INT, u32, credits)          \
	F(INT, u64, hw_free)          \
	F(INT, void *, piobase)       \
	F(INT, u16, rcvhdrq_cnt)      \
	F(INT, u64, rcvhdrq_dma)      \
	F(INT, u32, eager_cnt)        \
	F(INT, u64, rcvegr_dma)       \
	F(INT, unsigned int, subctxt_cnt)
TRACE_CLASS(uctxtdata, UCTXTDATA_FIELDS,
	    "[%s] ctxt %u:%u cred:%u, credaddr:0x%llx, piobase:0x%016llx, rcvhdr_cnt:%u, "
	    "rcvbase:0x%llx, rcvegrc:%u, rcvegrb:0x%llx, subctxt_cnt:%u",
	    __get_str(dev), REC->ctxt, REC->subctxt, REC->credits, REC->hw_free, REC->piobase,
	    REC->rcvhdrq_cnt, REC->rcvhdrq_dma, REC->eager_cnt, REC->rcvegr_dma, REC->subctxt_cnt);
TRACE_EVENT(hfi1_ctxts, hfi1_uctxtdata, uctxtdata);

#define CTXT_INFO_FIELDS(F)           \
	F(STRING, dev)                \
	F(INT, unsigned int, ctxt)    \
	F(INT, unsigned int, subctxt) \
	F(INT, u16, egrtids)          \
	F(INT, u16, rcvhdrq_cnt)      \
	F(INT, u16, rcvhdrq_size)     \
	F(INT, u16, sdma_ring_size)   \
	F(INT, u32, rcvegr_size)
TRACE_CLASS(ctxt_info, CTXT_INFO_FIELDS,
	    "[%s] ctxt %u:%u egrtids:%u, egr_size:%u, hdrq_cnt:%u, hdrq_size:%u, "
	    "sdma_ring_size:%u",
	    __get_str(dev), REC->ctxt, REC->subctxt, REC->egrtids, REC->rcvegr_size,
	    REC->rcvhdrq_cnt, REC->rcvhdrq_size, REC->sdma_ring_size);
TRACE_EVENT(hfi1_ctxts, hfi1_ctxt_info, ctxt_info);

/* The kernel counts records as it prints them. No format can, so rsm_hist.c does. */
#define RSM_HIST_FIELDS(F) F(INT, unsigned int, ctxt)
TRACE_CLASS(rsm_hist, RSM_HIST_FIELDS, "ctxt %u", REC->ctxt);
TRACE_EVENT(hfi1_ctxts, ctxt_rsm_hist, rsm_hist);

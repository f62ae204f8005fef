/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The driver's hfi1_tx events for SDMA. */
#pragma once

#include "trace/kernel.h"

#define SDMA_REQUEST_FIELDS(F) \
	F(STRING, dev)         \
	F(INT, u16, ctxt)      \
	F(INT, u16, subctxt)   \
	F(INT, unsigned long, dim)
TRACE_CLASS(sdma_request, SDMA_REQUEST_FIELDS, "[%s] SDMA from %u:%u (%lu)", __get_str(dev),
	    REC->ctxt, REC->subctxt, REC->dim);
TRACE_EVENT(hfi1_tx, hfi1_sdma_request, sdma_request);

#define SDMA_REQINFO_FIELDS(F) \
	F(STRING, dev)         \
	F(INT, u16, ctxt)      \
	F(INT, u8, subctxt)    \
	F(INT, u8, ver_opcode) \
	F(INT, u8, iovcnt)     \
	F(INT, u16, npkts)     \
	F(INT, u16, fragsize)  \
	F(INT, u16, comp_idx)
TRACE_CLASS(sdma_reqinfo, SDMA_REQINFO_FIELDS,
	    "[%s:%u:%u] ver/op=0x%x, iovcnt=%u, npkts=%u, frag=%u, idx=%u", __get_str(dev),
	    REC->ctxt, REC->subctxt, REC->ver_opcode, REC->iovcnt, REC->npkts, REC->fragsize,
	    REC->comp_idx);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_reqinfo, sdma_reqinfo);

#define SDMA_PROCESS_FIELDS(F) \
	F(STRING, dev)         \
	F(INT, u16, ctxt)      \
	F(INT, u16, subctxt)   \
	F(INT, u16, comp_idx)
TRACE_CLASS(sdma_process, SDMA_PROCESS_FIELDS, "[%s] SDMA [%u:%u] Using req/comp entry: %u",
	    __get_str(dev), REC->ctxt, REC->subctxt, REC->comp_idx);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_process_request, sdma_process);

#define SDMA_COMPLETION_FIELDS(F) \
	F(STRING, dev)            \
	F(INT, u16, ctxt)         \
	F(INT, u8, subctxt)       \
	F(INT, u16, idx)          \
	F(INT, u8, state)         \
	F(INT, int, code)
#define PRINT_SDMA_COMPLETION_STATE                                                     \
	__print_symbolic(REC->state, { 0, "FREE" }, { 1, "QUEUED" }, { 2, "COMPLETE" }, \
			 { 3, "ERROR" })

TRACE_CLASS(sdma_completion, SDMA_COMPLETION_FIELDS, "[%s:%u:%u:%u] SDMA completion state %s (%d)",
	    __get_str(dev), REC->ctxt, REC->subctxt, REC->idx, PRINT_SDMA_COMPLETION_STATE,
	    REC->code);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_completion, sdma_completion);

#define SDMA_VALUE_FIELDS(F)  \
	F(STRING, dev)        \
	F(INT, u16, ctxt)     \
	F(INT, u16, subctxt)  \
	F(INT, u16, comp_idx) \
	F(INT, u32, value)
TRACE_CLASS(sdma_value, SDMA_VALUE_FIELDS, "[%s] SDMA [%u:%u:%u] value: %u", __get_str(dev),
	    REC->ctxt, REC->subctxt, REC->comp_idx, REC->value);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_compute_length, sdma_value);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_data_length, sdma_value);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_initial_tidoffset, sdma_value);

#define SDMA_TID_INFO_FIELDS(F) \
	F(STRING, dev)          \
	F(INT, u16, ctxt)       \
	F(INT, u16, subctxt)    \
	F(INT, u16, comp_idx)   \
	F(INT, u32, tidoffset)  \
	F(INT, u32, units)      \
	F(INT, u8, shift)
TRACE_CLASS(sdma_tid_info, SDMA_TID_INFO_FIELDS,
	    "[%s] SDMA [%u:%u:%u] TID offset %ubytes %uunits om %u", __get_str(dev), REC->ctxt,
	    REC->subctxt, REC->comp_idx, REC->tidoffset, REC->units, REC->shift);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_tid_info, sdma_tid_info);

#define SDMA_FREE_QUEUES_FIELDS(F) \
	F(STRING, dev)             \
	F(INT, u16, ctxt)          \
	F(INT, u16, subctxt)
TRACE_CLASS(sdma_free_queues, SDMA_FREE_QUEUES_FIELDS, "[%s] SDMA [%u:%u] Freeing user SDMA queues",
	    __get_str(dev), REC->ctxt, REC->subctxt);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_free_queues, sdma_free_queues);

#define SDMA_HEADER_FIELDS(F) \
	F(STRING, dev)        \
	F(INT, u16, ctxt)     \
	F(INT, u8, subctxt)   \
	F(INT, u16, req)      \
	F(INT, u32, pbc0)     \
	F(INT, u32, pbc1)     \
	F(INT, u32, lrh0)     \
	F(INT, u32, lrh1)     \
	F(INT, u32, bth0)     \
	F(INT, u32, bth1)     \
	F(INT, u32, bth2)     \
	F(INT, u32, kdeth0)   \
	F(INT, u32, kdeth1)   \
	F(INT, u32, kdeth2)   \
	F(INT, u32, kdeth3)   \
	F(INT, u32, kdeth4)   \
	F(INT, u32, kdeth5)   \
	F(INT, u32, kdeth6)   \
	F(INT, u32, kdeth7)   \
	F(INT, u32, kdeth8)   \
	F(INT, u32, tidval)
TRACE_CLASS(sdma_header, SDMA_HEADER_FIELDS,
	    "[%s:%u:%u:%u] PBC=(0x%x 0x%x) LRH=(0x%x 0x%x) BTH=(0x%x 0x%x 0x%x) KDETH=(0x%x 0x%x "
	    "0x%x 0x%x 0x%x 0x%x 0x%x 0x%x 0x%x) TIDVal=0x%x",
	    __get_str(dev), REC->ctxt, REC->subctxt, REC->req, REC->pbc1, REC->pbc0, REC->lrh0,
	    REC->lrh1, REC->bth0, REC->bth1, REC->bth2, REC->kdeth0, REC->kdeth1, REC->kdeth2,
	    REC->kdeth3, REC->kdeth4, REC->kdeth5, REC->kdeth6, REC->kdeth7, REC->kdeth8,
	    REC->tidval);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_header, sdma_header);

/* As "%#x" would print it, which gives zero no prefix. */
#define PRINT_AHG(i, space) \
	PRINT_IF((REC->len > i), (REC->ahg[i] ? space "0x" : space), REC->ahg[i])

#define SDMA_AHG_FIELDS(F)  \
	F(STRING, dev)      \
	F(INT, u16, ctxt)   \
	F(INT, u8, subctxt) \
	F(INT, u16, req)    \
	F(INT, u8, sde)     \
	F(INT, u8, idx)     \
	F(INT, int, len)    \
	F(INT, u32, tidval) \
	F(ARRAY, u32, ahg, 10)
TRACE_CLASS(sdma_ahg, SDMA_AHG_FIELDS,
	    "[%s:%u:%u:%u] (SDE%u/AHG%u) "
	    "ahg[0-%d]=(%s%.*x%s%.*x%s%.*x%s%.*x%s%.*x%s%.*x%s%.*x%s%.*x%s%.*x%s%.*x) TIDVal=0x%x",
	    __get_str(dev), REC->ctxt, REC->subctxt, REC->req, REC->sde, REC->idx, (REC->len - 1),
	    PRINT_AHG(0, ""), PRINT_AHG(1, " "), PRINT_AHG(2, " "), PRINT_AHG(3, " "),
	    PRINT_AHG(4, " "), PRINT_AHG(5, " "), PRINT_AHG(6, " "), PRINT_AHG(7, " "),
	    PRINT_AHG(8, " "), PRINT_AHG(9, " "), REC->tidval);
TRACE_EVENT(hfi1_tx, hfi1_sdma_user_header_ahg, sdma_ahg);

#define PRINT_FLAG(value, bit, letter) (PRINT_BITS(value, bit, 1) ? letter : "-")
#define PRINT_IF_FIRST(label, shift, mask) \
	PRINT_IF(PRINT_BITS(REC->desc0, 63, 1), label, PRINT_BITS(REC->desc1, shift, mask))

#define SDMA_DESCRIPTOR_FIELDS(F) \
	F(STRING, dev)            \
	F(INT, void *, descp)     \
	F(INT, u64, desc0)        \
	F(INT, u64, desc1)        \
	F(INT, u16, e)            \
	F(INT, u8, idx)
TRACE_CLASS(sdma_descriptor, SDMA_DESCRIPTOR_FIELDS,
	    "[%s] SDE(%u) flags:%s%s%s%s%s%.*u%s%.*u%s%.*u addr:0x%016llx gen:%u len:%u "
	    "d0:%016llx d1:%016llx to %016llx,%u",
	    __get_str(dev), REC->idx, PRINT_FLAG(REC->desc1, 1, "I"),
	    PRINT_FLAG(REC->desc1, 0, "H"), PRINT_FLAG(REC->desc0, 63, "F"),
	    PRINT_FLAG(REC->desc0, 62, "L"), PRINT_IF_FIRST(" amode:", 13, 0x7),
	    PRINT_IF_FIRST(" aidx:", 8, 0x1f), PRINT_IF_FIRST(" alen:", 4, 0xf),
	    PRINT_BITS(REC->desc0, 0, 0xffffffffffff), PRINT_BITS(REC->desc1, 2, 0x3),
	    PRINT_BITS(REC->desc0, 48, 0x3fff), REC->desc0, REC->desc1, REC->descp, REC->e);
TRACE_EVENT(hfi1_tx, hfi1_sdma_descriptor, sdma_descriptor);

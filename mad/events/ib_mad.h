/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The kernel's ib_mad events. Every number is passed in host order. */
#pragma once

#include "trace/kernel.h"

#define MAD_AGENT_FIELDS(F)    \
	F(INT, u32, dev_index) \
	F(INT, u32, hi_tid)    \
	F(INT, u8, port_num)   \
	F(INT, u8, mgmt_class) \
	F(INT, u8, mgmt_class_version)
TRACE_CLASS(mad_agent, MAD_AGENT_FIELDS,
	    "%d:%d mad agent : hi_tid 0x%08x class 0x%02x class_ver 0x%02x", REC->dev_index,
	    REC->port_num, REC->hi_tid, REC->mgmt_class, REC->mgmt_class_version);
TRACE_EVENT(ib_mad, ib_mad_create_agent, mad_agent);
TRACE_EVENT(ib_mad, ib_mad_unregister_agent, mad_agent);
TRACE_EVENT(ib_mad, ib_mad_send_done_agent, mad_agent);
TRACE_EVENT(ib_mad, ib_mad_recv_done_agent, mad_agent);

/* `timeout` is in jiffies of 4 ms. The kernel stores dlid in host order, yet swaps it to print. */
#define MAD_SEND_FIELDS(F)             \
	F(INT, u8, base_version)       \
	F(INT, u8, mgmt_class)         \
	F(INT, u8, class_version)      \
	F(INT, u8, port_num)           \
	F(INT, u32, qp_num)            \
	F(INT, u8, method)             \
	F(INT, u8, sl)                 \
	F(BE16, u16, attr_id)          \
	F(BE32, u32, attr_mod)         \
	F(BE64, u64, wrtid)            \
	F(BE64, u64, tid)              \
	F(BE16, u16, status)           \
	F(BE16, u16, class_specific)   \
	F(INT, u32, length)            \
	F(INT, u32, dlid)              \
	F(INT, u32, rqpn)              \
	F(INT, u32, rqkey)             \
	F(INT, u32, dev_index)         \
	F(INT, void *, agent_priv)     \
	F(INT, unsigned long, timeout) \
	F(INT, int, retries_left)      \
	F(INT, int, max_retries)       \
	F(INT, int, retry)
TRACE_CLASS(mad_send, MAD_SEND_FIELDS,
	    "%d:%d QP%d agent %016llx: wrtid 0x%llx; %d/%d retries(%d); timeout %lu length %d : "
	    "hdr : base_ver 0x%x class 0x%x class_ver 0x%x method 0x%x status 0x%x "
	    "class_specific 0x%x tid 0x%llx attr_id 0x%x attr_mod 0x%x  => dlid 0x%08x sl %d "
	    "rpqn 0x%x rqpkey 0x%x",
	    REC->dev_index, REC->port_num, REC->qp_num, REC->agent_priv, PRINT_BE64(REC->wrtid),
	    REC->retries_left, REC->max_retries, REC->retry, REC->timeout, REC->length,
	    REC->base_version, REC->mgmt_class, REC->class_version, REC->method,
	    PRINT_BE16(REC->status), PRINT_BE16(REC->class_specific), PRINT_BE64(REC->tid),
	    PRINT_BE16(REC->attr_id), PRINT_BE32(REC->attr_mod), PRINT_BE32(REC->dlid), REC->sl,
	    REC->rqpn, REC->rqkey);
TRACE_EVENT(ib_mad, ib_mad_ib_send_mad, mad_send);

#define MAD_SEND_DONE_FIELDS(F)        \
	F(INT, u8, port_num)           \
	F(INT, u8, base_version)       \
	F(INT, u8, mgmt_class)         \
	F(INT, u8, class_version)      \
	F(INT, u32, qp_num)            \
	F(BE64, u64, wrtid)            \
	F(BE16, u16, status)           \
	F(INT, u16, wc_status)         \
	F(INT, u32, length)            \
	F(INT, void *, agent_priv)     \
	F(INT, unsigned long, timeout) \
	F(INT, u32, dev_index)         \
	F(INT, int, retries_left)      \
	F(INT, int, max_retries)       \
	F(INT, int, retry)             \
	F(INT, u8, method)
TRACE_CLASS(mad_send_done, MAD_SEND_DONE_FIELDS,
	    "%d:%d QP%d : SEND WC Status %d : agent %016llx: wrtid 0x%llx %d/%d retries(%d) "
	    "timeout %lu length %d: hdr : base_ver 0x%x class 0x%x class_ver 0x%x method 0x%x "
	    "status 0x%x",
	    REC->dev_index, REC->port_num, REC->qp_num, REC->wc_status, REC->agent_priv,
	    PRINT_BE64(REC->wrtid), REC->retries_left, REC->max_retries, REC->retry, REC->timeout,
	    REC->length, REC->base_version, REC->mgmt_class, REC->class_version, REC->method,
	    PRINT_BE16(REC->status));
TRACE_EVENT(ib_mad, ib_mad_send_done_handler, mad_send_done);

/* `length` includes 40 bytes for a GRH. */
#define MAD_RECV_DONE_FIELDS(F)      \
	F(INT, u8, base_version)     \
	F(INT, u8, mgmt_class)       \
	F(INT, u8, class_version)    \
	F(INT, u8, port_num)         \
	F(INT, u32, qp_num)          \
	F(BE16, u16, status)         \
	F(BE16, u16, class_specific) \
	F(INT, u32, length)          \
	F(BE64, u64, tid)            \
	F(INT, u8, method)           \
	F(INT, u8, sl)               \
	F(BE16, u16, attr_id)        \
	F(BE32, u32, attr_mod)       \
	F(INT, u16, src_qp)          \
	F(INT, u16, wc_status)       \
	F(INT, u32, slid)            \
	F(INT, u32, dev_index)
TRACE_CLASS(mad_recv_done, MAD_RECV_DONE_FIELDS,
	    "%d:%d QP%d : RECV WC Status %d : length %d : hdr : base_ver 0x%02x class 0x%02x "
	    "class_ver 0x%02x method 0x%02x status 0x%04x class_specific 0x%04x tid 0x%016llx "
	    "attr_id 0x%04x attr_mod 0x%08x slid 0x%08x src QP%d, sl %d",
	    REC->dev_index, REC->port_num, REC->qp_num, REC->wc_status, REC->length,
	    REC->base_version, REC->mgmt_class, REC->class_version, REC->method,
	    PRINT_BE16(REC->status), PRINT_BE16(REC->class_specific), PRINT_BE64(REC->tid),
	    PRINT_BE16(REC->attr_id), PRINT_BE32(REC->attr_mod), REC->slid, REC->src_qp, REC->sl);
TRACE_EVENT(ib_mad, ib_mad_recv_done_handler, mad_recv_done);

#define SMI_FIELDS(F, LID)             \
	F(BE64, u64, mkey)             \
	F(LID, u32, dr_slid)           \
	F(LID, u32, dr_dlid)           \
	F(INT, u8, hop_ptr)            \
	F(INT, u8, hop_cnt)            \
	F(ARRAY, u8, initial_path, 64) \
	F(ARRAY, u8, return_path, 64)
#define OPA_SMI_FIELDS(F) SMI_FIELDS(F, BE32)
#define IB_SMI_FIELDS(F) SMI_FIELDS(F, BE16)

/* Both dialects begin "OPA SMP", as in the kernel. */
#define SMI_CLASS(class, FIELDS, lid_format, PRINT_LID)                                         \
	TRACE_CLASS(class, FIELDS,                                                              \
		    "OPA SMP: hop_ptr %d hop_cnt %d mkey 0x%016llx dr_slid " lid_format         \
		    " dr_dlid " lid_format " initial_path %s return_path %s ",                  \
		    REC->hop_ptr, REC->hop_cnt, PRINT_BE64(REC->mkey), PRINT_LID(REC->dr_slid), \
		    PRINT_LID(REC->dr_dlid), __print_hex(REC->initial_path, 64),                \
		    __print_hex(REC->return_path, 64))
SMI_CLASS(opa_smi, OPA_SMI_FIELDS, "0x%08x", PRINT_BE32);
SMI_CLASS(ib_smi, IB_SMI_FIELDS, "0x%04x", PRINT_BE16);
TRACE_EVENT(ib_mad, ib_mad_handle_opa_smi, opa_smi);
TRACE_EVENT(ib_mad, ib_mad_handle_out_opa_smi, opa_smi);
TRACE_EVENT(ib_mad, ib_mad_handle_ib_smi, ib_smi);
TRACE_EVENT(ib_mad, ib_mad_handle_out_ib_smi, ib_smi);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The driver's hfi1_tid events for OPFN and TID RDMA. */
#pragma once

#include "trace/kernel.h"

#define OPFN_STATE_FIELDS(F)   \
	F(STRING, dev)         \
	F(INT, u32, qpn)       \
	F(INT, u16, requested) \
	F(INT, u16, completed) \
	F(INT, u8, curr)
TRACE_CLASS(opfn_state, OPFN_STATE_FIELDS, "[%s] qpn 0x%x requested 0x%x completed 0x%x curr 0x%x",
	    __get_str(dev), REC->qpn, REC->requested, REC->completed, REC->curr);
TRACE_EVENT(hfi1_tid, hfi1_opfn_state_conn_error, opfn_state);
TRACE_EVENT(hfi1_tid, hfi1_opfn_state_conn_reply, opfn_state);
TRACE_EVENT(hfi1_tid, hfi1_opfn_state_conn_request, opfn_state);
TRACE_EVENT(hfi1_tid, hfi1_opfn_state_conn_response, opfn_state);

#define OPFN_DATA_FIELDS(F) \
	F(STRING, dev)      \
	F(INT, u32, qpn)    \
	F(INT, u32, state)  \
	F(INT, u8, capcode) \
	F(INT, u64, data)
TRACE_CLASS(opfn_data, OPFN_DATA_FIELDS, "[%s] qpn 0x%x (state 0x%x) Capcode %u data 0x%llx",
	    __get_str(dev), REC->qpn, REC->state, REC->capcode, REC->data);
TRACE_EVENT(hfi1_tid, hfi1_opfn_data_conn_reply, opfn_data);
TRACE_EVENT(hfi1_tid, hfi1_opfn_data_conn_request, opfn_data);
TRACE_EVENT(hfi1_tid, hfi1_opfn_data_conn_response, opfn_data);

#define OPFN_PARAM_FIELDS(F)  \
	F(STRING, dev)        \
	F(INT, u32, qpn)      \
	F(INT, char, remote)  \
	F(INT, u32, param_qp) \
	F(INT, u32, max_len)  \
	F(INT, u16, jkey)     \
	F(INT, u8, max_read)  \
	F(INT, u8, max_write) \
	F(INT, u8, timeout)   \
	F(INT, u8, urg)
TRACE_CLASS(opfn_param, OPFN_PARAM_FIELDS,
	    "[%s] qpn 0x%x %s OPFN: qp 0x%x, max read %u, max write %u, max length %u, jkey 0x%x "
	    "timeout %u urg %u",
	    __get_str(dev), REC->qpn, REC->remote ? "remote" : "local", REC->param_qp,
	    REC->max_read, REC->max_write, REC->max_len, REC->jkey, REC->timeout, REC->urg);
TRACE_EVENT(hfi1_tid, hfi1_opfn_param, opfn_param);

#define TID_MESSAGE_FIELDS(F) \
	F(INT, u32, qpn)      \
	F(STRING, msg)        \
	F(INT, u64, more)
TRACE_CLASS(tid_message, TID_MESSAGE_FIELDS, "qpn 0x%x %s 0x%llx", REC->qpn, __get_str(msg),
	    REC->more);
TRACE_EVENT(hfi1_tid, hfi1_msg_alloc_tids, tid_message);
TRACE_EVENT(hfi1_tid, hfi1_msg_handle_kdeth_eflags, tid_message);
TRACE_EVENT(hfi1_tid, hfi1_msg_opfn_conn_error, tid_message);
TRACE_EVENT(hfi1_tid, hfi1_msg_tid_timeout, tid_message);

#define TID_ENTRY_FIELDS(F) \
	F(STRING, dev)      \
	F(INT, u32, qpn)    \
	F(INT, int, index)  \
	F(INT, u8, ctrl)    \
	F(INT, u16, idx)    \
	F(INT, u16, len)
TRACE_CLASS(tid_entry, TID_ENTRY_FIELDS, "[%s] qpn 0x%x TID entry %d: idx %u len %u ctrl 0x%x",
	    __get_str(dev), REC->qpn, REC->index, REC->idx, REC->len, REC->ctrl);
TRACE_EVENT(hfi1_tid, hfi1_tid_entry_alloc, tid_entry);
TRACE_EVENT(hfi1_tid, hfi1_tid_entry_build_read_resp, tid_entry);
TRACE_EVENT(hfi1_tid, hfi1_tid_entry_build_write_data, tid_entry);
TRACE_EVENT(hfi1_tid, hfi1_tid_entry_rcv_read_req, tid_entry);
TRACE_EVENT(hfi1_tid, hfi1_tid_entry_rcv_write_resp, tid_entry);

#define TID_FLOW_FIELDS(F)       \
	F(STRING, dev)           \
	F(INT, u32, qpn)         \
	F(INT, int, index)       \
	F(INT, int, idx)         \
	F(INT, u32, resp_ib_psn) \
	F(INT, u32, generation)  \
	F(INT, u32, fspsn)       \
	F(INT, u32, flpsn)       \
	F(INT, u32, r_next_psn)  \
	F(INT, u32, ib_spsn)     \
	F(INT, u32, ib_lpsn)     \
	F(INT, u32, npagesets)   \
	F(INT, u32, tnode_cnt)   \
	F(INT, u32, tidcnt)      \
	F(INT, u32, tid_idx)     \
	F(INT, u32, tid_offset)  \
	F(INT, u32, length)      \
	F(INT, u32, sent)
TRACE_CLASS(tid_flow, TID_FLOW_FIELDS,
	    "[%s] qpn 0x%x flow %d: idx %d resp_ib_psn 0x%x generation 0x%x fpsn 0x%x-%x "
	    "r_next_psn 0x%x ib_psn 0x%x-%x npagesets %u tnode_cnt %u tidcnt %u tid_idx %u "
	    "tid_offset %u length %u sent %u",
	    __get_str(dev), REC->qpn, REC->index, REC->idx, REC->resp_ib_psn, REC->generation,
	    REC->fspsn, REC->flpsn, REC->r_next_psn, REC->ib_spsn, REC->ib_lpsn, REC->npagesets,
	    REC->tnode_cnt, REC->tidcnt, REC->tid_idx, REC->tid_offset, REC->length, REC->sent);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_alloc, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_build_read_pkt, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_build_read_resp, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_build_write_data, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_build_write_resp, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_handle_kdeth_eflags, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_rcv_read_req, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_rcv_read_resp, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_rcv_resync, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_rcv_tid_ack, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_rcv_write_resp, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_read_kdeth_eflags, tid_flow);
TRACE_EVENT(hfi1_tid, hfi1_tid_flow_restart_req, tid_flow);

#define TID_REQUEST_FIELDS(F)     \
	F(STRING, dev)            \
	F(INT, u32, qpn)          \
	F(INT, char, newreq)      \
	F(INT, u8, opcode)        \
	F(INT, u32, psn)          \
	F(INT, u32, lpsn)         \
	F(INT, u32, cur_seg)      \
	F(INT, u32, comp_seg)     \
	F(INT, u32, ack_seg)      \
	F(INT, u32, alloc_seg)    \
	F(INT, u32, total_segs)   \
	F(INT, u16, setup_head)   \
	F(INT, u16, clear_tail)   \
	F(INT, u16, flow_idx)     \
	F(INT, u16, acked_tail)   \
	F(INT, u32, state)        \
	F(INT, u32, r_ack_psn)    \
	F(INT, u32, r_flow_psn)   \
	F(INT, u32, r_last_acked) \
	F(INT, u32, s_next_psn)
TRACE_CLASS(tid_request, TID_REQUEST_FIELDS,
	    "[%s] qpn 0x%x newreq %u opcode 0x%x psn 0x%x lpsn 0x%x cur_seg %u comp_seg %u "
	    "ack_seg %u alloc_seg %u total_segs %u setup_head %u clear_tail %u flow_idx %u "
	    "acked_tail %u state %u r_ack_psn 0x%x r_flow_psn 0x%x r_last_ackd 0x%x s_next_psn "
	    "0x%x",
	    __get_str(dev), REC->qpn, PRINT_CHAR(REC->newreq), REC->opcode, REC->psn, REC->lpsn,
	    REC->cur_seg, REC->comp_seg, REC->ack_seg, REC->alloc_seg, REC->total_segs,
	    REC->setup_head, REC->clear_tail, REC->flow_idx, REC->acked_tail, REC->state,
	    REC->r_ack_psn, REC->r_flow_psn, REC->r_last_acked, REC->s_next_psn);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_build_read_req, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_build_write_resp, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_handle_kdeth_eflags, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_make_req_read, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_make_req_write, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_make_tid_ack, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_make_tid_pkt, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_rcv_err, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_rcv_read_req, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_rcv_read_resp, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_rcv_resync, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_rcv_tid_ack, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_rcv_write_data, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_rcv_write_req, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_rcv_write_resp, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_read_kdeth_eflags, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_restart_req, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_setup_tid_wqe, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_tid_retry_timeout, tid_request);
TRACE_EVENT(hfi1_tid, hfi1_tid_req_write_alloc_res, tid_request);

#define TID_ACK_FIELDS(F)    \
	F(STRING, dev)       \
	F(INT, u32, qpn)     \
	F(INT, u32, aeth)    \
	F(INT, u32, psn)     \
	F(INT, u32, req_psn) \
	F(INT, u32, resync_psn)
TRACE_CLASS(tid_ack, TID_ACK_FIELDS,
	    "[%s] qpn 0x%x aeth 0x%x psn 0x%x req_psn 0x%x resync_psn 0x%x", __get_str(dev),
	    REC->qpn, REC->aeth, REC->psn, REC->req_psn, REC->resync_psn);
TRACE_EVENT(hfi1_tid, hfi1_rcv_tid_ack, tid_ack);

#define EFLAGS_ERROR_FIELDS(F) \
	F(STRING, dev)         \
	F(INT, u32, qpn)       \
	F(INT, u8, rcv_type)   \
	F(INT, u8, rte)        \
	F(INT, u32, psn)
TRACE_CLASS(eflags_error, EFLAGS_ERROR_FIELDS,
	    "[%s] qpn 0x%x  TID ERR: RcvType 0x%x RcvTypeError 0x%x PSN 0x%x", __get_str(dev),
	    REC->qpn, REC->rcv_type, REC->rte, REC->psn);
TRACE_EVENT(hfi1_tid, hfi1_eflags_err_write, eflags_error);

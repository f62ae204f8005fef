/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* rdmavt's events. `dev` is the verbs name, and opcodes have the kernel's numbers. */
#pragma once

#include "trace/kernel.h"

/* Only their names matter, which formats spell out. */
struct rvt_mmap_info;
struct rvt_swqe;
enum ib_wr_opcode {
	IB_WR_RDMA_WRITE
};

/* In place of a kernel address: not null, distinct for each object, and the same in every run. */
#define RVT_POINTER(owner, index) ((void *)((uintptr_t)(owner) << 32 | ((index) + 1)))

#define QP_HASH_FIELDS(F) \
	F(STRING, dev)    \
	F(INT, u32, qpn)  \
	F(INT, u32, bucket)
TRACE_CLASS(qp_hash, QP_HASH_FIELDS, "[%s] qpn 0x%x bucket %u", __get_str(dev), REC->qpn,
	    REC->bucket);
TRACE_EVENT(rvt_qp, rvt_qpinsert, qp_hash);
TRACE_EVENT(rvt_qp, rvt_qpremove, qp_hash);

#define RNR_TIMER_FIELDS(F)     \
	F(STRING, dev)          \
	F(INT, u32, qpn)        \
	F(INT, void *, hrtimer) \
	F(INT, u32, s_flags)    \
	F(INT, u32, to)
TRACE_CLASS(rnr_timer, RNR_TIMER_FIELDS,
	    "[%s] qpn 0x%x hrtimer 0x%016llx s_flags 0x%x timeout %u us", __get_str(dev), REC->qpn,
	    REC->hrtimer, REC->s_flags, REC->to);
TRACE_EVENT(rvt_qp, rvt_rnrnak_add, rnr_timer);
TRACE_EVENT(rvt_qp, rvt_rnrnak_timeout, rnr_timer);

#define POST_WR_FIELDS(F)              \
	F(STRING, dev)                 \
	F(INT, u64, wr_id)             \
	F(INT, struct rvt_swqe *, wqe) \
	F(INT, u32, qpn)               \
	F(INT, u32, qpt)               \
	F(INT, u32, psn)               \
	F(INT, u32, lpsn)              \
	F(INT, u32, length)            \
	F(INT, u32, opcode)            \
	F(INT, u32, size)              \
	F(INT, u32, avail)             \
	F(INT, u32, head)              \
	F(INT, u32, last)              \
	F(INT, u32, ssn)               \
	F(INT, int, send_flags)        \
	F(INT, pid_t, pid)             \
	F(INT, int, num_sge)           \
	F(INT, int, wr_num_sge)
#define PRINT_POST_WR_OPCODE                                                                  \
	__print_symbolic(REC->opcode, { 0, "RDMA_WRITE" }, { 1, "RDMA_WRITE_WITH_IMM" },      \
			 { 2, "SEND" }, { 3, "SEND_WITH_IMM" }, { 4, "RDMA_READ" },           \
			 { 5, "ATOMIC_CMP_AND_SWP" }, { 6, "ATOMIC_FETCH_AND_ADD" },          \
			 { 10, "LSO" }, { 9, "SEND_WITH_INV" }, { 11, "RDMA_READ_WITH_INV" }, \
			 { 7, "LOCAL_INV" }, { 12, "MASKED_ATOMIC_CMP_AND_SWP" },             \
			 { 13, "MASKED_ATOMIC_FETCH_AND_ADD" }, { 240, "RESERVED1" },         \
			 { 241, "RESERVED2" }, { 242, "RESERVED3" }, { 243, "RESERVED4" },    \
			 { 244, "RESERVED5" }, { 245, "RESERVED6" }, { 246, "RESERVED7" },    \
			 { 247, "RESERVED8" }, { 248, "RESERVED9" }, { 249, "RESERVED10" })

TRACE_CLASS(post_wr, POST_WR_FIELDS,
	    "[%s] wqe %016llx wr_id %llx send_flags %x qpn %x qpt %u psn %x lpsn %x ssn %x length"
	    " %u opcode 0x%.2x,%s size %u avail %u head %u last %u pid %u num_sge %u wr_num_sge "
	    "%u",
	    __get_str(dev), REC->wqe, REC->wr_id, REC->send_flags, REC->qpn, REC->qpt, REC->psn,
	    REC->lpsn, REC->ssn, REC->length, REC->opcode, PRINT_POST_WR_OPCODE, REC->size,
	    REC->avail, REC->head, REC->last, REC->pid, REC->num_sge, REC->wr_num_sge);
TRACE_EVENT(rvt_tx, rvt_post_one_wr, post_wr);

#define SEND_COMPLETION_FIELDS(F)         \
	F(STRING, dev)                    \
	F(INT, struct rvt_swqe *, wqe)    \
	F(INT, u64, wr_id)                \
	F(INT, u32, qpn)                  \
	F(INT, u32, qpt)                  \
	F(INT, u32, length)               \
	F(INT, u32, idx)                  \
	F(INT, u32, ssn)                  \
	F(INT, enum ib_wr_opcode, opcode) \
	F(INT, int, send_flags)
TRACE_CLASS(send_completion, SEND_COMPLETION_FIELDS,
	    "[%s] qpn 0x%x qpt %u wqe %016llx idx %u wr_id %llx length %u ssn %u opcode %x "
	    "send_flags %x",
	    __get_str(dev), REC->qpn, REC->qpt, REC->wqe, REC->idx, REC->wr_id, REC->length,
	    REC->ssn, REC->opcode, REC->send_flags);
TRACE_EVENT(rvt_tx, rvt_qp_send_completion, send_completion);

#define CREATE_CQ_FIELDS(F)                \
	F(STRING, dev)                     \
	F(INT, struct rvt_mmap_info *, ip) \
	F(INT, unsigned int, cqe)          \
	F(INT, int, comp_vector)           \
	F(INT, int, comp_vector_cpu)       \
	F(INT, u32, flags)
TRACE_CLASS(create_cq, CREATE_CQ_FIELDS,
	    "[%s] user cq %s cqe %u comp_vector %d comp_vector_cpu %d flags %x", __get_str(dev),
	    REC->ip ? "true" : "false", REC->cqe, REC->comp_vector, REC->comp_vector_cpu,
	    REC->flags);
TRACE_EVENT(rvt_cq, rvt_create_cq, create_cq);

#define CQ_ENTRY_FIELDS(F)  \
	F(STRING, dev)      \
	F(INT, u64, wr_id)  \
	F(INT, u32, status) \
	F(INT, u32, opcode) \
	F(INT, u32, qpn)    \
	F(INT, u32, length) \
	F(INT, u32, idx)    \
	F(INT, u32, flags)  \
	F(INT, u32, imm)
#define PRINT_CQ_ENTRY_OPCODE                                                                      \
	__print_symbolic(REC->opcode, { 0, "SEND" }, { 1, "RDMA_WRITE" }, { 2, "RDMA_READ" },      \
			 { 3, "COMP_SWAP" }, { 4, "FETCH_ADD" }, { 7, "LSO" }, { 6, "LOCAL_INV" }, \
			 { 8, "REG_MR" }, { 9, "MASKED_COMP_SWAP" }, { 128, "RECV" },              \
			 { 129, "RECV_RDMA_WITH_IMM" })

TRACE_CLASS(cq_entry, CQ_ENTRY_FIELDS,
	    "[%s] idx %u wr_id %llx status %u opcode %u,%s length %u qpn %x flags %x imm %x",
	    __get_str(dev), REC->idx, REC->wr_id, REC->status, REC->opcode, PRINT_CQ_ENTRY_OPCODE,
	    REC->length, REC->qpn, REC->flags, REC->imm);
TRACE_EVENT(rvt_cq, rvt_cq_enter, cq_entry);
TRACE_EVENT(rvt_cq, rvt_cq_poll, cq_entry);

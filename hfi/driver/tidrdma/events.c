// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The driver keeps a ring of segments for each request. Ours are the QP's, so its indices are 0. */
#include "hfi/driver/tidrdma/state.h"

/* The driver's work request opcodes, and its states of a request. */
enum {
	WR_TID_WRITE = 0xf0,
	WR_TID_READ
};
enum {
	REQUEST_INACTIVE = 0,
	REQUEST_ACTIVE = 3,
	REQUEST_QUEUED = 6
};

struct trace_args_tid_flow describe_segment(const struct qp *qp, const struct segment *segment)
{
	uint32_t sent = MIN(segment->next * qp->mtu, segment->length), within = sent;
	uint32_t word = segment_word_at(segment, &within);
	bool of_read = segment->of_read;

	return (struct trace_args_tid_flow){
		.dev = qp->verbs->hfi->pci_name,
		.qpn = qp->qpn,
		.idx = kdeth_qpn_flow(&segment->flow_qpn),
		.resp_ib_psn = of_read ? 0 : segment->psn,
		.generation = segment->flow_psn >> TID_FLOW_SEQUENCE_BITS,
		.fspsn = segment->flow_psn,
		.flpsn = segment_flow_psn(segment, segment->packets - 1),
		.r_next_psn = segment_flow_psn(segment, segment->next),
		.ib_spsn = of_read ? segment->psn : 0,
		.ib_lpsn = of_read ? psn_add(segment->psn, segment->packets - 1) : 0,
		.npagesets = 2 * segment->word_count,
		.tidcnt = segment->word_count,
		.tid_idx = word,
		.tid_offset = within,
		.length = segment->length,
		.sent = sent,
	};
}

static struct trace_args_tid_request describe_request(const struct qp *qp, uint8_t opcode,
						      uint32_t psn, uint32_t last_psn,
						      uint32_t length, uint32_t done,
						      uint32_t state)
{
	return (struct trace_args_tid_request){
		.dev = qp->verbs->hfi->pci_name,
		.qpn = qp->qpn,
		.newreq = state == REQUEST_INACTIVE,
		.opcode = opcode,
		.psn = psn,
		.lpsn = last_psn,
		.cur_seg = done,
		.comp_seg = done,
		.ack_seg = done,
		.total_segs = DIV_ROUND_UP(length, SEGMENT_BYTES),
		.state = state,
	};
}

struct trace_args_tid_request describe_wqe(const struct qp *qp, const struct wqe *wqe)
{
	bool reads = wqe->operation->traits & OP_READ;
	int32_t done = MAX(psn_diff(qp->requester.unacked_psn, wqe->psn), 0);
	bool begun = psn_diff(wqe->psn, qp->requester.end_psn) < 0;
	struct trace_args_tid_request fields = describe_request(
		qp, reads ? WR_TID_READ : WR_TID_WRITE, wqe->psn, wqe->last_psn, wqe->length,
		reads ? done * qp->mtu / SEGMENT_BYTES : (uint32_t)done,
		begun ? REQUEST_ACTIVE : REQUEST_INACTIVE);

	if (begun && reads) {
		fields.cur_seg += qp->tid->read.open;
	} else if (begun) {
		fields.cur_seg = qp->tid->write.sent / SEGMENT_BYTES;
		fields.comp_seg = psn_diff(qp->tid->write.ungranted_psn, wqe->psn);
	}
	return fields;
}

struct trace_args_tid_request describe_served(const struct qp *qp, const struct segment *segment)
{
	return describe_request(qp, TID_READ_REQ, segment->psn,
				psn_add(segment->psn, segment->packets - 1), segment->length, 0,
				REQUEST_ACTIVE);
}

struct trace_args_tid_request describe_inbound(const struct qp *qp,
					       const struct inbound_write *write)
{
	const struct inflow *inflow = &qp->tid->inbound.inflow;
	int32_t done = psn_diff(qp->responder.expected_psn, write->psn);
	struct trace_args_tid_request fields = describe_request(
		qp, TID_WRITE_REQ, write->psn, write->last_psn, write->target.length, MAX(done, 0),
		inflow->waits ? REQUEST_QUEUED : REQUEST_ACTIVE);
	uint32_t granted = MAX(done + (int32_t)inflow->open, 0);

	fields.cur_seg = fields.alloc_seg = MIN(granted, fields.total_segs);
	return fields;
}

struct trace_args_tid_entry describe_word(const struct qp *qp, const struct segment *segment,
					  uint32_t index)
{
	const uint32_t *word = &segment->words[index];

	return (struct trace_args_tid_entry){ qp->verbs->hfi->pci_name,
					      qp->qpn,
					      index,
					      tid_word_control(word),
					      tid_word_pair(word),
					      tid_word_pages(word) };
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Omni-Path feature negotiation, whose one feature is TID RDMA. */
#include "hfi/driver/tidrdma/state.h"

#define FEATURE_TID_RDMA 1

#define OPFN_FIELDS(F, t)         \
	F(t, feature, 0, 0, 4)    \
	F(t, max_writes, 0, 4, 6) \
	F(t, max_reads, 1, 2, 6)  \
	F(t, job_key, 2, 0, 6)    \
	F(t, timeout, 4, 0, 5)    \
	F(t, last_page, 4, 5, 11) \
	F(t, qpn_prefix, 6, 0, 8) \
	F(t, context, 7, 0, 8)
WIRE_LAYOUT_LE(opfn, 8, OPFN_FIELDS);

#define trace_state(qp, event)                                                               \
	trace_hfi1((qp)->verbs, hfi1_opfn_state_conn_##event, (qp)->qpn, (qp)->tid->offered, \
		   (qp)->tid->peer.qpn != 0, (qp)->tid->awaits_answer)
#define trace_data(qp, event, data)                                                  \
	trace_hfi1((qp)->verbs, hfi1_opfn_data_conn_##event, (qp)->qpn, (qp)->state, \
		   opfn_feature(&(data)), data)

static bool mtu_fits(const struct qp *qp)
{
	return qp->mtu >= TID_PAGE;
}

static uint32_t qpn_in(uint64_t data)
{
	return opfn_qpn_prefix(&data) << 16 | opfn_context(&data);
}

/* The feature's number alone declines it. */
static uint64_t own_parameters(const struct qp *qp)
{
	uint32_t qpn = own_kdeth_qpn(qp);
	uint64_t data = FEATURE_TID_RDMA;

	if (!mtu_fits(qp))
		return data;
	opfn_set_max_writes(&data, WRITE_SEGMENTS);
	opfn_set_max_reads(&data, READ_SEGMENTS);
	opfn_set_job_key(&data, KERNEL_JOB_KEY);
	opfn_set_timeout(&data, qp->attr.timeout);
	opfn_set_last_page(&data, SEGMENT_PAGES - 1);
	opfn_set_qpn_prefix(&data, kdeth_qpn_prefix(&qpn));
	opfn_set_context(&data, kdeth_qpn_context(&qpn));
	return data;
}

static void trace_parameters(const struct qp *qp, bool remote, uint64_t data)
{
	trace_hfi1(qp->verbs, hfi1_opfn_param, qp->qpn, remote, qpn_in(data),
		   (opfn_last_page(&data) + 1) * TID_PAGE, opfn_job_key(&data),
		   opfn_max_reads(&data), opfn_max_writes(&data), opfn_timeout(&data));
}

/* Requests that have not begun gain from it too, though the driver decides when they are posted. */
static void take_parameters(struct qp *qp, uint64_t data)
{
	bool first = !qp->tid->peer.qpn;

	if (opfn_feature(&data) != FEATURE_TID_RDMA || !mtu_fits(qp) ||
	    !is_kernel_kdeth_qpn(qpn_in(data)) || opfn_job_key(&data) != KERNEL_JOB_KEY ||
	    opfn_last_page(&data) != SEGMENT_PAGES - 1)
		return;
	trace_parameters(qp, false, own_parameters(qp));
	trace_parameters(qp, true, data);
	qp->tid->peer = (struct opfn_parameters){ qpn_in(data), opfn_timeout(&data),
						  opfn_max_reads(&data) };
	if (first)
		sq_renumber(qp);
}

void opfn_heard(struct qp *qp)
{
	struct tid_qp *tid = qp->tid = qp->tid ?: xcalloc(1, sizeof(*tid));

	if (tid->offered || tid->peer.qpn || qp->state != IBV_QPS_RTS || !mtu_fits(qp))
		return;

	uint64_t data = own_parameters(qp);

	tid->offered = tid->awaits_answer = true;
	trace_data(qp, request, data);
	sq_post_own(qp, &(struct ib_uverbs_send_wr){ .opcode = IBV_WR_ATOMIC_CMP_AND_SWP,
						     .wr.atomic = { OPFN_ADDRESS, data } });
	trace_state(qp, request);
}

uint64_t opfn_respond(struct qp *qp, uint64_t offer)
{
	trace_data(qp, response, offer);
	take_parameters(qp, offer);
	trace_state(qp, response);
	return opfn_feature(&offer) == FEATURE_TID_RDMA ? own_parameters(qp) : opfn_feature(&offer);
}

void opfn_take_reply(struct qp *qp, uint64_t answer)
{
	trace_data(qp, reply, answer);
	qp->tid->awaits_answer = false;
	take_parameters(qp, answer);
	trace_state(qp, reply);
}

void opfn_halt(struct qp *qp)
{
	if (!qp->tid->offered && !qp->tid->peer.qpn)
		return;
	trace_state(qp, error);
	trace_message(qp, opfn_conn_error, "error. qp state ", qp->state);
	qp->tid->peer.qpn = 0;
	qp->tid->offered = qp->tid->awaits_answer = false;
}

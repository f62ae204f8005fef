// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A QP's life: creation, reset, the error state, and its completions. */
#include "hfi/driver/tidrdma/tidrdma.h"

#include "hfi/events/dbg.h"
#include "hfi/events/rvt.h"

const struct qp_state_rules qp_states[] = {
	[IBV_QPS_RESET] = { "RESET" },
	[IBV_QPS_INIT] = { "INIT" },
	[IBV_QPS_RTR] = { "RTR", MAY_RECEIVE },
	[IBV_QPS_RTS] = { "RTS", MAY_RECEIVE | MAY_POST | MAY_SEND | MAY_START },
	[IBV_QPS_SQD] = { "SQD", MAY_RECEIVE | MAY_POST | MAY_SEND },
	[IBV_QPS_SQE] = { "SQE" }, /* rdmavt never enters it */
	[IBV_QPS_ERR] = { "ERR", MAY_POST },
};

/* QPNs are even and given out in turn, so half of one is a perfect hash. */
static unsigned int hash_of(uint32_t qpn)
{
	return qpn / 2;
}

struct qp *qp_find(const struct verbs *verbs, uint32_t qpn)
{
	struct qp *qp;

	HASH_FIND_BYHASHVALUE(hh, verbs->qps, &qpn, sizeof(qpn), hash_of(qpn), qp);
	return qp;
}

struct qp *hfi_next_qp(const struct hfi *hfi, const struct qp *qp)
{
	const struct kernel *kernel = kernel_of(hfi);

	if (qp)
		return qp->hh.next;
	return kernel && kernel->verbs ? container_of(kernel->verbs, struct verbs, client)->qps :
					 NULL;
}

/* hfi1 counts in twos, and stays below the numbers that mark KDETH packets. */
static uint32_t take_qpn(struct verbs *verbs)
{
	do
		verbs->last_qpn = (verbs->last_qpn + 2) % (KDETH_QP_PREFIX << 16);
	while (!verbs->last_qpn || qp_find(verbs, verbs->last_qpn));
	return verbs->last_qpn;
}

/* Where rdmavt's table of 256 chains would hold the QP. */
static uint32_t driver_bucket(const struct qp *qp)
{
	return qp->qpn * 0x61c88647U >> 24;
}

uint32_t qp_driver_flags(const struct qp *qp)
{
	const struct requester *requester = &qp->requester;
	enum {
		SIGNAL_REQ_WR = 0x1,
		TIMER = 0x4,
		RESP_PENDING = 0x8,
		ACK_PENDING = 0x10,
		WAIT_RNR = 0x80,
		UNLIMITED_CREDIT = 0x20000,
	};
	uint32_t waits = timer_running(&requester->timer) ? TIMER : 0;

	return (qp->signal_all ? 0 : SIGNAL_REQ_WR) | (requester->waits_rnr ? WAIT_RNR : waits) |
	       (qp->responder.replies_pending ? RESP_PENDING : 0) |
	       (qp->responder.ack_pending ? ACK_PENDING : 0) |
	       (requester->unlimited_credit ? UNLIMITED_CREDIT : 0);
}

void qp_set_state(struct qp *qp, enum ibv_qp_state state)
{
	if (qp->state == IBV_QPS_RESET && state != IBV_QPS_RESET)
		trace_rvt(qp->verbs, rvt_qpinsert, .qpn = qp->qpn, .bucket = driver_bucket(qp));
	if (qp->state != IBV_QPS_RESET && state == IBV_QPS_RESET)
		trace_rvt(qp->verbs, rvt_qpremove, .qpn = qp->qpn, .bucket = driver_bucket(qp));
	qp->state = state;
	qp->sq.rules.open = qp_states[state].allows & MAY_POST;
	qp->sq.rules.may_fetch = qp->attr.max_rd_atomic;
	qp_shared(qp)->rules = qp->sq.rules;
}

/* The core refuses what it does not know, and the driver what only other adapters have. */
static int refuse_type(uint8_t type)
{
	bool known = type == IBV_QPT_RAW_PACKET || type == IBV_QPT_XRC_SEND ||
		     type == IBV_QPT_XRC_RECV || type == IBV_QPT_DRIVER;

	return known ? -EOPNOTSUPP : -EINVAL;
}

static int check_capacities(const struct ib_uverbs_create_qp *request)
{
	if (request->qp_type >= 32 || !(FOR_ALL & BIT(request->qp_type)))
		return refuse_type(request->qp_type);
	if (request->max_send_wr > MAX_QP_REQUESTS || request->max_send_sge > MAX_QP_SGES)
		return -EINVAL;
	if (request->is_srq)
		return 0;
	if (request->max_recv_wr > MAX_QP_REQUESTS || request->max_recv_sge > MAX_QP_SGES)
		return -EINVAL;
	if (!(request->max_send_wr | request->max_send_sge | request->max_recv_wr |
	      request->max_recv_sge))
		return -EINVAL;
	return 0;
}

static void count_uses(struct qp *qp, int change)
{
	if (qp->type == IBV_QPT_RC)
		qp->verbs->rc_qps += change;
	qp->pd->object.users += change;
	qp->send_cq->object.users += change;
	qp->receive_cq->object.users += change;
	if (qp->srq)
		qp->srq->object.users += change;
}

static bool allocate_queues(struct qp *qp, const struct ib_uverbs_create_qp *request)
{
	struct context *context = qp->object.context;

	qp->sq.rules = (struct send_rules){
		.domain = qp->pd->domain,
		.max_requests = request->max_send_wr,
		.max_sges = request->max_send_sge,
		.qp_type = qp->type,
	};
	if (!queue_allocate(context, &qp->sq.memory, send_queue_size(&qp->sq.rules)))
		return false;
	qp_shared(qp)->queue = qp->sq.memory.offset;
	return qp->srq || rq_init(&qp->rq, context, request->max_recv_wr, request->max_recv_sge);
}

int qp_create(struct context *context, const struct ib_uverbs_create_qp *request,
	      struct qp **created)
{
	struct pd *pd = context_find(context, request->pd_handle, OBJECT_PD);
	struct cq *send_cq = context_find(context, request->send_cq_handle, OBJECT_CQ);
	struct cq *receive_cq = context_find(context, request->recv_cq_handle, OBJECT_CQ);
	struct srq *srq =
		request->is_srq ? context_find(context, request->srq_handle, OBJECT_SRQ) : NULL;
	int error = check_capacities(request);
	size_t sges = srq ? srq->rq.max_sges : request->max_recv_sge;
	struct qp *qp;

	if (request->is_srq && !srq)
		return context_handle_error(context, request->srq_handle);
	if (!receive_cq)
		return context_handle_error(context, request->recv_cq_handle);
	if (!send_cq)
		return context_handle_error(context, request->send_cq_handle);
	if (!pd)
		return context_handle_error(context, request->pd_handle);
	if (error)
		return error;
	qp = object_new(context, OBJECT_QP, sizeof(*qp) + sges * sizeof(*qp->receive_sges));
	if (!qp)
		return -ENOMEM;
	qp->object.user_handle = request->user_handle;
	qp->verbs = context->verbs;
	qp->pd = pd;
	qp->send_cq = send_cq;
	qp->receive_cq = receive_cq;
	qp->srq = srq;
	qp->type = request->qp_type;
	qp->signal_all = request->sq_sig_all;
	qp->receive.sges = qp->receive_sges;
	qp->requests = (struct inlet){ qp, &responder_inlet };
	qp->responses = (struct inlet){ qp, &completer_inlet };
	qp->qpn = take_qpn(qp->verbs);
	HASH_ADD_BYHASHVALUE(hh, qp->verbs->qps, qpn, sizeof(qp->qpn), hash_of(qp->qpn), qp);
	count_uses(qp, 1);
	if (!allocate_queues(qp, request)) {
		object_destroy(&qp->object);
		return -ENOMEM;
	}
	qp_reset(qp);
	*created = qp;
	return 0;
}

/* Ends whatever is under way, without a word to the peer. */
static void halt(struct qp *qp)
{
	scatter_forget(qp);
	atomic_forget(qp);
	staging_forget(qp);
	if (qp->tid)
		tid_rdma_halt(qp);
	engine_start_afresh(qp);
	engine_forget(qp);
	timer_stop(qp->verbs->model, &qp->requester.timer);
	qp->requester.waits_rnr = false;
	qp->requester.draining = false;
	free(qp->responder.replies);
	qp->responder = (struct responder){ .expected_psn = qp->responder.expected_psn };
	qp->failing = IBV_WC_SUCCESS;
}

void qp_reset(struct qp *qp)
{
	halt(qp);
	sq_clear(qp);
	free(qp->tid);
	qp->tid = NULL;
	qp->sq.negotiates = qp->type == IBV_QPT_RC && qp->verbs->tid_rdma;
	qp->requester = (struct requester){ .timer.fire = completer_timeout };
	qp->responder.expected_psn = 0;
	qp->receive.held = false;
	qp->attr = (struct ib_uverbs_modify_qp){ .path_mig_state = IBV_MIG_MIGRATED };
	qp->address = qp->alternate = (struct address){ 0 };
	qp->mtu = MTU_MIN;
	qp->typical_payload = PIO_THRESHOLD / 2;
	qp_set_state(qp, IBV_QPS_RESET);
}

void qp_release(struct object *object)
{
	struct qp *qp = container_of(object, struct qp, object);

	qp_reset(qp);
	HASH_DEL(qp->verbs->qps, qp);
	count_uses(qp, -1);
	queue_free(object->context, &qp->sq.memory);
	queue_free(object->context, &qp->rq.memory);
}

void qp_complete(struct qp *qp, struct cq *cq, struct ib_uverbs_wc *completion, bool solicited)
{
	completion->qp_num = qp->qpn;
	/* The caller may be walking a queue, so the flush waits for the QP's next turn. */
	if (!cq_enter(cq, completion, solicited) && qp->state != IBV_QPS_ERR) {
		qp->failing = IBV_WC_LOC_QP_OP_ERR;
		engine_schedule(qp);
	}
}

static void fail_receive(struct qp *qp, enum ibv_wc_status status)
{
	struct ib_uverbs_wc completion = {
		.wr_id = qp->receive.id,
		.status = status,
		.opcode = IBV_WC_RECV,
	};

	qp->receive.held = false;
	qp_complete(qp, qp->receive_cq, &completion, true);
}

void qp_fail_quietly(struct qp *qp, enum ibv_wc_status status)
{
	if (qp->state == IBV_QPS_ERR)
		return;
	hfi1_dbg(&qp_node(qp)->task, DEBUG,
		 "qpn 0x%x goes from %s to ERR with status %u, %u sends waiting", qp->qpn,
		 qp_states[qp->state].name, status, qp->sq.head - qp->sq.tail);
	halt(qp);
	qp_set_state(qp, IBV_QPS_ERR);
	if (qp->receive.held)
		fail_receive(qp, status);
	for (uint32_t left = qp->srq ? 0 : rq_count(&qp->rq); left && qp_hold_receive(qp); left--)
		fail_receive(qp, IBV_WC_WR_FLUSH_ERR);
	sq_flush(qp);
}

void qp_fail(struct qp *qp, enum ibv_wc_status status)
{
	if (qp->state == IBV_QPS_ERR)
		return;
	qp_fail_quietly(qp, status);
	if (qp->srq)
		object_event(&qp->object, IBV_EVENT_QP_LAST_WQE_REACHED);
}

bool qp_hold_receive(struct qp *qp)
{
	if (qp->receive.held)
		return true;
	return qp->srq ? srq_take(qp->srq, &qp->receive) : rq_take(&qp->rq, &qp->receive);
}

struct buffer qp_receive_buffer(const struct qp *qp)
{
	return (struct buffer){ qp->receive.sges, qp->receive.sge_count,
				(qp->srq ? qp->srq->pd : qp->pd)->domain };
}

int64_t qp_receive_room(const struct qp *qp)
{
	struct buffer buffer = qp_receive_buffer(qp);

	return check_sges(qp->verbs->regions, buffer.domain, buffer.sges, buffer.count,
			  IBV_ACCESS_LOCAL_WRITE);
}

void qp_complete_receive(struct qp *qp, const struct transport *transport,
			 struct ib_uverbs_wc *completion)
{
	completion->wr_id = qp->receive.id;
	completion->opcode = transport->traits & OP_WRITE ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
	if (transport->traits & OP_IMMEDIATE) {
		completion->wc_flags |= IBV_WC_WITH_IMM;
		completion->ex.imm_data = transport->note;
	}
	if (transport->traits & OP_INVALIDATE && region_invalidate(qp->pd, transport->note)) {
		completion->wc_flags |= IBV_WC_WITH_INV;
		completion->ex.invalidate_rkey = transport->note;
	}
	qp->receive.held = false;
	qp_complete(qp, qp->receive_cq, completion, transport->solicited);
}

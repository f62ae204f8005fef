// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The QP state machine: which attributes each transition takes, and what they change. */
#include "hfi/driver/verbs/qp.h"

#define RETRY_MAX 7

enum {
	PATH = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
	RETRIES = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY,
	KEYS = IBV_QP_PKEY_INDEX | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS,
	WHILE_RUNNING = IBV_QP_CUR_STATE | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS | IBV_QP_ALT_PATH |
			IBV_QP_PATH_MIG_STATE | IBV_QP_MIN_RNR_TIMER,
	RC_ONLY = RETRIES | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC |
		  IBV_QP_MIN_RNR_TIMER,
	CONNECTED_ONLY = PATH | IBV_QP_ACCESS_FLAGS | IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE,
	KNOWN = (IBV_QP_DEST_QPN << 1) - 1,
};

/* Attributes that mean nothing to a type, and so drop out of the table below. */
static const uint32_t foreign_to[] = {
	[IBV_QPT_RC] = IBV_QP_QKEY,
	[IBV_QPT_UC] = IBV_QP_QKEY | RC_ONLY,
	[IBV_QPT_UD] = CONNECTED_ONLY | RC_ONLY,
};

/* As Linux's ib_modify_qp_is_ok(). Any state may go to Reset, and any but Reset to Error. */
static const struct transition {
	enum ibv_qp_state from, to;
	uint32_t required, optional, optional_for_rc;
} transitions[] = {
	{ IBV_QPS_RESET, IBV_QPS_INIT, KEYS | IBV_QP_PORT },
	{ IBV_QPS_INIT, IBV_QPS_INIT, 0, KEYS | IBV_QP_PORT },
	{ IBV_QPS_INIT, IBV_QPS_RTR, PATH | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	  KEYS | IBV_QP_ALT_PATH },
	{ IBV_QPS_RTR, IBV_QPS_RTS, IBV_QP_SQ_PSN | RETRIES | IBV_QP_MAX_QP_RD_ATOMIC,
	  WHILE_RUNNING },
	{ IBV_QPS_RTS, IBV_QPS_RTS, 0, WHILE_RUNNING },
	{ IBV_QPS_RTS, IBV_QPS_SQD, 0, IBV_QP_EN_SQD_ASYNC_NOTIFY },
	{ IBV_QPS_SQD, IBV_QPS_RTS, 0, WHILE_RUNNING },
	{ IBV_QPS_SQE, IBV_QPS_RTS, 0, IBV_QP_CUR_STATE | IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS },
	/* uverbs takes a new address for a new port too, which only RC may have. */
	{ IBV_QPS_SQD, IBV_QPS_SQD, 0, KEYS | RC_ONLY | IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE,
	  IBV_QP_AV | IBV_QP_PORT },
};

#define ATTRIBUTE(bit, member, max)                                            \
	{                                                                      \
		bit, offsetof(struct ib_uverbs_modify_qp, member),             \
			sizeof(((struct ib_uverbs_modify_qp *)0)->member), max \
	}

/* The attributes that are plain numbers. */
static const struct attribute {
	uint32_t bit;
	uint8_t offset, size;
	uint32_t max;
} attributes[] = {
	ATTRIBUTE(IBV_QP_ACCESS_FLAGS, qp_access_flags, UINT32_MAX),
	ATTRIBUTE(IBV_QP_PKEY_INDEX, pkey_index, PKEYS_ADAPTER - 1),
	ATTRIBUTE(IBV_QP_PORT, port_num, UINT8_MAX),
	ATTRIBUTE(IBV_QP_QKEY, qkey, UINT32_MAX),
	ATTRIBUTE(IBV_QP_PATH_MTU, path_mtu, MTU_CODE_MAX),
	ATTRIBUTE(IBV_QP_TIMEOUT, timeout, UINT8_MAX),
	ATTRIBUTE(IBV_QP_RETRY_CNT, retry_cnt, RETRY_MAX),
	ATTRIBUTE(IBV_QP_RNR_RETRY, rnr_retry, RETRY_MAX),
	ATTRIBUTE(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic, MAX_FETCHES_OUT),
	ATTRIBUTE(IBV_QP_ALT_PATH, alt_pkey_index, PKEYS_ADAPTER - 1),
	ATTRIBUTE(IBV_QP_ALT_PATH, alt_timeout, UINT8_MAX),
	ATTRIBUTE(IBV_QP_MIN_RNR_TIMER, min_rnr_timer, SYNDROME_VALUE),
	ATTRIBUTE(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, MAX_FETCHES_IN),
	ATTRIBUTE(IBV_QP_DEST_QPN, dest_qp_num, QPN_MASK),
};

#define for_each_attribute(attribute, mask)                                \
	for (const struct attribute *attribute = attributes;               \
	     attribute < attributes + ARRAY_SIZE(attributes); attribute++) \
		if (attribute->bit & (mask))

/* What a request would do, worked out before anything changes. */
struct change {
	const struct ib_uverbs_modify_qp *request;
	uint32_t mask;
	enum ibv_qp_state from; /* rdmavt believes the program's cur_qp_state */
	enum ibv_qp_state state;
	struct address address;
	struct address alternate;
};

static bool transition_is_allowed(const struct qp *qp, const struct change *change)
{
	uint32_t given = change->mask & ~IBV_QP_STATE, own = ~foreign_to[qp->type];

	if (change->from == IBV_QPS_SQE && qp->type == IBV_QPT_RC)
		return false;
	if (change->state == IBV_QPS_RESET || change->state == IBV_QPS_ERR)
		return !given && (qp->state != IBV_QPS_RESET || change->state == IBV_QPS_RESET);
	for (const struct transition *row = transitions;
	     row < transitions + ARRAY_SIZE(transitions); row++) {
		uint32_t allowed = row->required | row->optional |
				   (qp->type == IBV_QPT_RC ? row->optional_for_rc : 0);

		if (row->from == change->from && row->to == change->state)
			return !(row->required & own & ~given) && !(given & ~(allowed & own));
	}
	return false;
}

/*
 * By a false cur_qp_state, a QP could run with no port to send from, or be renumbered in the middle
 * of a send. rdmavt lets it, and then reads outside its tables or hangs.
 */
static bool can_run(const struct qp *qp, const struct change *change)
{
	if (change->state != IBV_QPS_RTS)
		return true;
	if (change->mask & IBV_QP_SQ_PSN && qp->sq.tail != qp->sq.head)
		return false;
	return qp->type == IBV_QPT_UD ? qp->attr.port_num : qp->address.given.port_num;
}

static bool numbers_are_in_range(const struct qp *qp, const struct change *change)
{
	const struct ib_uverbs_modify_qp *request = change->request;

	for_each_attribute(attribute, change->mask)
	{
		const uint8_t *at = (const uint8_t *)request + attribute->offset;
		uint32_t value = attribute->size == 1 ? *at :
				 attribute->size == 2 ? *(const uint16_t *)at :
							*(const uint32_t *)at;

		if (value > attribute->max)
			return false;
	}
	if (change->mask & IBV_QP_PATH_MTU && !request->path_mtu)
		return false;
	return !(change->mask & IBV_QP_PORT) || adapter_port(qp_node(qp), request->port_num);
}

static bool migration_is_allowed(const struct qp *qp, const struct change *change)
{
	uint8_t now = qp->attr.path_mig_state;

	if (!(change->mask & IBV_QP_PATH_MIG_STATE))
		return true;
	if (change->request->path_mig_state == IBV_MIG_REARM)
		return now != IBV_MIG_ARMED && change->state == IBV_QPS_RTS;
	return change->request->path_mig_state == IBV_MIG_MIGRATED && now != IBV_MIG_REARM;
}

static int check_path(const struct qp *qp, const struct ib_uverbs_qp_dest *given, uint8_t port,
		      struct address *address)
{
	int error = given->port_num == port ? address_init(address, qp_node(qp), given) : -EINVAL;

	if (!error && address_sc(address, qp_node(qp)) == SC_MANAGEMENT)
		return -EINVAL;
	return error;
}

static int check_change(const struct qp *qp, struct change *change)
{
	const struct ib_uverbs_modify_qp *request = change->request;
	uint8_t port = change->mask & IBV_QP_PORT ? request->port_num : qp->attr.port_num;
	int error = 0;

	if (change->mask & ~KNOWN)
		return -EOPNOTSUPP;
	if (!transition_is_allowed(qp, change) || !can_run(qp, change) ||
	    !numbers_are_in_range(qp, change))
		return -EINVAL;
	if (change->mask & IBV_QP_AV)
		error = check_path(qp, &request->dest, port, &change->address);
	if (!error && change->mask & IBV_QP_ALT_PATH)
		error = check_path(qp, &request->alt_dest, request->alt_port_num,
				   &change->alternate);
	return error ?: migration_is_allowed(qp, change) ? 0 : -EINVAL;
}

static void use_path(struct qp *qp, const struct address *address)
{
	qp->address = *address;
	qp->attr.port_num = address->given.port_num;
	qp->sc = address_sc(address, qp_node(qp));
}

void qp_migrate(struct qp *qp)
{
	struct address path = qp->alternate;

	/* A QP may be armed with no alternate path, and then goes on sending to LID 0. */
	path.given.port_num = path.given.port_num ?: qp->attr.port_num;
	use_path(qp, &path);
	engine_start_afresh(qp);
	qp->attr.pkey_index = qp->attr.alt_pkey_index;
	qp->attr.path_mig_state = IBV_MIG_MIGRATED;
	object_event(&qp->object, IBV_EVENT_PATH_MIG);
}

/* The VL's own limit wins over the one asked for. */
static void set_mtu(struct qp *qp)
{
	uint32_t limit = MAX(address_mtu(&qp->address, qp_node(qp)), MTU_MIN);

	qp->attr.path_mtu = MIN(qp->attr.path_mtu, mtu_code(limit));
	qp->mtu = mtu_bytes(qp->attr.path_mtu);
}

static void apply_attributes(struct qp *qp, const struct change *change)
{
	const struct ib_uverbs_modify_qp *request = change->request;

	for_each_attribute(attribute, change->mask)
		memcpy((uint8_t *)&qp->attr + attribute->offset,
		       (const uint8_t *)request + attribute->offset, attribute->size);
	if (change->mask & IBV_QP_AV)
		use_path(qp, &change->address);
	qp->alternate = change->alternate;
	if (change->mask & IBV_QP_PATH_MTU)
		set_mtu(qp);
	if (change->mask & IBV_QP_RQ_PSN)
		qp->responder.expected_psn = request->rq_psn & PSN_USER_MASK;
	if (change->mask & IBV_QP_SQ_PSN)
		requester_set_psn(qp, request->sq_psn & PSN_USER_MASK);
	if (change->mask & IBV_QP_PATH_MIG_STATE && qp->attr.path_mig_state == IBV_MIG_ARMED)
		qp_migrate(qp);
	else if (change->mask & IBV_QP_PATH_MIG_STATE)
		qp->attr.path_mig_state = request->path_mig_state;
}

static void enter_state(struct qp *qp, enum ibv_qp_state state)
{
	if (state != qp->state)
		qp->requester.draining = state == IBV_QPS_SQD;
	qp_set_state(qp, state);
	completer_check_drained(qp);
	if (qp->sq.current != qp->sq.head)
		engine_schedule(qp);
}

/* A false cur_qp_state takes a QP out of Error with no reset between. */
static void forget_flushed(struct qp *qp)
{
	qp->requester = (struct requester){ .timer.fire = completer_timeout };
	requester_set_psn(qp, qp->sq.next_psn);
}

int qp_modify(struct qp *qp, const struct ib_uverbs_modify_qp *request)
{
	enum ibv_qp_state from =
		request->attr_mask & IBV_QP_CUR_STATE ? request->cur_qp_state : qp->state;
	struct change change = {
		.request = request,
		.mask = request->attr_mask,
		.from = from,
		.state = request->attr_mask & IBV_QP_STATE ? request->qp_state : from,
		.alternate = qp->alternate,
	};
	int error = check_change(qp, &change);

	if (error)
		return error;
	if (change.state == IBV_QPS_RESET) {
		qp_reset(qp);
	} else if (change.state == IBV_QPS_ERR) {
		qp_fail(qp, IBV_WC_WR_FLUSH_ERR);
	} else {
		if (qp->state == IBV_QPS_ERR)
			forget_flushed(qp);
		apply_attributes(qp, &change);
		enter_state(qp, change.state);
	}
	return 0;
}

void qp_query(const struct qp *qp, struct ib_uverbs_query_qp_resp *answer)
{
	const struct ib_uverbs_modify_qp *attr = &qp->attr;

	*answer = (struct ib_uverbs_query_qp_resp){
		.dest = qp->address.given,
		.alt_dest = qp->alternate.given,
		.max_send_wr = qp->sq.rules.max_requests,
		.max_recv_wr = qp->rq.capacity,
		.max_send_sge = qp->sq.rules.max_sges,
		.max_recv_sge = qp->rq.max_sges,
		.qkey = attr->qkey,
		.rq_psn = qp->responder.expected_psn,
		.sq_psn = qp->sq.next_psn,
		.dest_qp_num = attr->dest_qp_num,
		.qp_access_flags = (uint8_t)attr->qp_access_flags, /* all that rdmavt keeps */
		.pkey_index = attr->pkey_index,
		.alt_pkey_index = attr->alt_pkey_index,
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.path_mtu = attr->path_mtu,
		.path_mig_state = attr->path_mig_state,
		.sq_draining = qp->requester.draining,
		.max_rd_atomic = attr->max_rd_atomic,
		.max_dest_rd_atomic = attr->max_dest_rd_atomic,
		.min_rnr_timer = attr->min_rnr_timer,
		.port_num = attr->port_num,
		.timeout = attr->timeout,
		.retry_cnt = attr->retry_cnt,
		.rnr_retry = attr->rnr_retry,
		.alt_port_num = qp->alternate.given.port_num,
		.alt_timeout = attr->alt_timeout,
		.sq_sig_all = qp->signal_all,
	};
}

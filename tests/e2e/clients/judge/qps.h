/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* QPs of each type, and the masks that take them from state to state. */
#pragma once

#include "tests/e2e/clients/judge/probe.h"
#include "tests/e2e/clients/verbs/endpoint.h"

#define QKEY 7
#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)
#define FOR_EACH_TYPE(type) for (enum ibv_qp_type type = IBV_QPT_RC; type <= IBV_QPT_UD; type++)

static const char *const type_names[] = { [IBV_QPT_RC] = "RC", "UC", "UD" };

static inline int mask_to_reach(enum ibv_qp_type type, enum ibv_qp_state state)
{
	int rc = type == IBV_QPT_RC ? ~0 : 0, connected = type == IBV_QPT_UD ? 0 : ~0;

	if (state == IBV_QPS_INIT)
		return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (connected ? IBV_QP_ACCESS_FLAGS : IBV_QP_QKEY);
	if (state == IBV_QPS_RTR)
		return IBV_QP_STATE |
		       (connected &
			(IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)) |
		       (rc & (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
	if (state == IBV_QPS_RTS)
		return IBV_QP_STATE | IBV_QP_SQ_PSN |
		       (rc & (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			      IBV_QP_MAX_QP_RD_ATOMIC));
	return IBV_QP_STATE;
}

static inline struct ibv_qp_attr path_to(uint16_t lid, uint32_t qpn)
{
	return (struct ibv_qp_attr){
		.path_mtu = IBV_MTU_1024,
		.qkey = QKEY,
		.dest_qp_num = qpn,
		.qp_access_flags = REMOTE_ACCESS,
		.ah_attr = { .dlid = lid, .port_num = 1 },
		.alt_ah_attr = { .dlid = lid, .port_num = 1 },
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 1,
		.port_num = 1,
		.alt_port_num = 1,
		.timeout = 20,
		.retry_cnt = 7,
		.rnr_retry = 1,
	};
}

static inline struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_cq *cq, enum ibv_qp_type type)
{
	struct ibv_qp *qp = ibv_create_qp(
		pd, &(struct ibv_qp_init_attr){ NULL, cq, cq, NULL, { 4, 4, 2, 2 }, type });

	NEED(qp);
	return qp;
}

/* From Reset. */
static inline void bring_to(struct ibv_qp *qp, enum ibv_qp_state state, struct ibv_qp_attr attr)
{
	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= state; attr.qp_state++)
		if (attr.qp_state != IBV_QPS_SQE)
			NEED(!ibv_modify_qp(qp, &attr, mask_to_reach(qp->qp_type, attr.qp_state)));
}

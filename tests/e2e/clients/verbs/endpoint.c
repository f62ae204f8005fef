// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/e2e/clients/verbs/endpoint.h"

#include <sys/mman.h>

#define ACCESS                                                                       \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)

struct ibv_mr *register_memory(const struct endpoint *endpoint, void *memory, size_t size)
{
	return ibv_reg_mr(endpoint->pd, memory, size, ACCESS);
}

struct endpoint open_endpoint(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct endpoint endpoint;
	struct ibv_port_attr port;

	CHECK(devices && devices[0]);
	endpoint.context = ibv_open_device(devices[0]);
	CHECK(endpoint.context && !ibv_query_port(endpoint.context, 1, &port));
	ibv_free_device_list(devices);
	endpoint.lid = port.lid;
	endpoint.pd = ibv_alloc_pd(endpoint.context);
	endpoint.memory =
		mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(endpoint.pd && endpoint.memory != MAP_FAILED);
	endpoint.mr = register_memory(&endpoint, endpoint.memory, MEMORY_SIZE);
	CHECK(endpoint.mr);
	return endpoint;
}

struct ibv_cq *new_cq(const struct endpoint *endpoint, int size, struct ibv_comp_channel *channel)
{
	struct ibv_cq *cq = ibv_create_cq(endpoint->context, size, NULL, channel, 0);

	CHECK(cq && cq->cqe == size);
	return cq;
}

struct ibv_qp *new_qp(const struct endpoint *endpoint, struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct ibv_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq,
		.cap = { DEPTH, DEPTH, 1, 1 },
		.qp_type = IBV_QPT_RC,
	};
	struct ibv_qp *qp = ibv_create_qp(endpoint->pd, &init);
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.qp_access_flags = ACCESS,
		.port_num = 1,
		.ah_attr = { .dlid = endpoint->lid, .port_num = 1 },
		.path_mtu = IBV_MTU_4096,
		.max_rd_atomic = 16,
		.max_dest_rd_atomic = 16,
		.min_rnr_timer = 12,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	CHECK(qp);
	attr.dest_qp_num = qp->qp_num;
	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				     IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				     IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	CHECK(!ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				     IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
	return qp;
}

int post(const struct endpoint *endpoint, struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint64_t id,
	 uint32_t length)
{
	uintptr_t memory = (uintptr_t)endpoint->memory;
	struct ibv_sge sge = { memory, length, endpoint->mr->lkey };
	struct ibv_send_wr request = { id, NULL, &sge, 1, opcode, IBV_SEND_SIGNALED }, *bad;

	request.wr.rdma.remote_addr = memory + MEMORY_SIZE / 2;
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		request.wr.atomic.compare_add = 1;
		request.wr.atomic.rkey = endpoint->mr->rkey;
	} else {
		request.wr.rdma.rkey = endpoint->mr->rkey;
	}
	return ibv_post_send(qp, &request, &bad);
}

void post_receive(const struct endpoint *endpoint, struct ibv_qp *qp, uint64_t id)
{
	struct ibv_sge sge = { (uintptr_t)endpoint->memory + MEMORY_SIZE / 2, MEMORY_SIZE / 2,
			       endpoint->mr->lkey };
	struct ibv_recv_wr request = { id, NULL, &sge, 1 }, *bad;

	CHECK(!(qp->srq ? ibv_post_srq_recv(qp->srq, &request, &bad) :
			  ibv_post_recv(qp, &request, &bad)));
}

struct ibv_wc await_completion(struct ibv_cq *cq)
{
	struct ibv_wc completion;

	while (!ibv_poll_cq(cq, 1, &completion))
		continue;
	return completion;
}

enum ibv_event_type await_event(const struct endpoint *endpoint)
{
	struct ibv_async_event event;

	CHECK(!ibv_get_async_event(endpoint->context, &event));
	ibv_ack_async_event(&event);
	return event.event_type;
}

enum ibv_qp_state state_of(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	CHECK(!ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

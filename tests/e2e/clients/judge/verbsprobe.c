// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* verbsprobe: what the calls of libibverbs answer, with no peer. */
#include "tests/e2e/clients/judge/qps.h"

#define FOR_EACH_STATE(state)                                                        \
	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_ERR; state++) \
		if (state != IBV_QPS_SQE)

#define NOBODY 0xabcde

static const char *const state_names[] = { "Reset", "Init", "RTR", "RTS", "SQD", "SQE", "Error" };
static struct endpoint self;
static struct ibv_cq *cq;

static struct ibv_qp *qp_in(enum ibv_qp_type type, enum ibv_qp_state state)
{
	struct ibv_qp *qp = create_qp(self.pd, cq, type);

	bring_to(qp, state, path_to(self.lid, NOBODY));
	return qp;
}

static void discard(struct ibv_qp *qp)
{
	NEED(!ibv_destroy_qp(qp));
	while (ibv_poll_cq(cq, 1, &(struct ibv_wc){ 0 }))
		continue;
}

/* The usual mask, and then that with each bit flipped. */
static void probe_transition(enum ibv_qp_type type, enum ibv_qp_state from, enum ibv_qp_state to)
{
	int usual = to == from + 1 ? mask_to_reach(type, to) : IBV_QP_STATE;
	struct ibv_qp *qp = qp_in(type, from);

	printf("%s from %s to %s\t", type_names[type], state_names[from], state_names[to]);
	for (int bit = -1; bit <= 20; bit++) {
		struct ibv_qp_attr attr = path_to(self.lid, NOBODY);

		attr.qp_state = to;
		attr.cur_qp_state = from;

		int error = ibv_modify_qp(qp, &attr, bit < 0 ? usual : usual ^ 1 << bit);

		if (error != EINVAL)
			printf(" %d:%s", bit, error_name(error));
		if (!error) {
			NEED(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ 0 }, IBV_QP_STATE));
			bring_to(qp, from, path_to(self.lid, NOBODY));
		}
	}
	puts("");
	discard(qp);
}

static void print_attributes(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr at;

	NEED(!ibv_query_qp(qp, &at, IBV_QP_DEST_QPN * 2 - 1, &init));
	printf(" state %d/%d mtu %d mig %d qkey %x psn %x/%x peer %x access %x pkey %d/%d",
	       at.qp_state, at.cur_qp_state, at.path_mtu, at.path_mig_state, at.qkey, at.rq_psn,
	       at.sq_psn, at.dest_qp_num, at.qp_access_flags, at.pkey_index, at.alt_pkey_index);
	printf(" reads %d/%d rnr %d/%d port %d/%d timeout %d/%d retry %d draining %d",
	       at.max_rd_atomic, at.max_dest_rd_atomic, at.min_rnr_timer, at.rnr_retry, at.port_num,
	       at.alt_port_num, at.timeout, at.alt_timeout, at.retry_cnt, at.sq_draining);
	printf(" sl %d rate %d bits %d global %d cap %d/%d/%d/%d/%d signal %d\n", at.ah_attr.sl,
	       at.ah_attr.static_rate, at.ah_attr.src_path_bits, at.ah_attr.is_global,
	       at.cap.max_send_wr, at.cap.max_recv_wr, at.cap.max_send_sge, at.cap.max_recv_sge,
	       at.cap.max_inline_data, init.sq_sig_all);
}

static void probe_value(const char *question, enum ibv_qp_state to, struct ibv_qp_attr attr)
{
	struct ibv_qp *qp = qp_in(IBV_QPT_RC, to - 1);

	attr.qp_state = to;
	printf("%s\t%s", question,
	       error_name(ibv_modify_qp(qp, &attr, mask_to_reach(IBV_QPT_RC, to))));
	print_attributes(qp);
	discard(qp);
}

#define VALUES(state, field, ...)                                            \
	do {                                                                 \
		static const uint32_t values[] = { __VA_ARGS__ };            \
		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {            \
			struct ibv_qp_attr attr = path_to(self.lid, NOBODY); \
			char question[64];                                   \
			attr.field = values[i];                              \
			sprintf(question, "QP " #field " %#x", values[i]);   \
			probe_value(question, IBV_QPS_##state, attr);        \
		}                                                            \
	} while (0)

static void probe_values(void)
{
	VALUES(INIT, pkey_index, 2, 15, 16);
	VALUES(INIT, port_num, 0, 2);
	VALUES(INIT, qp_access_flags, 0, 0xff, 0xffffffff);
	VALUES(RTR, path_mtu, 0, 1, 5, 6, 7, 8, 255);
	VALUES(RTR, dest_qp_num, 0, 0xffffff, 0x1000000);
	VALUES(RTR, rq_psn, 0xffffff, 0x1000000, 0xffffffff);
	VALUES(RTR, max_dest_rd_atomic, 0, 16, 17, 255);
	VALUES(RTR, min_rnr_timer, 31, 32);
	VALUES(RTR, ah_attr.dlid, 0, 0xbfff, 0xc000, 0xffff);
	VALUES(RTR, ah_attr.sl, 1, 15, 16, 31, 32);
	VALUES(RTR, ah_attr.static_rate, 1, 2, 16, 22, 25);
	VALUES(RTR, ah_attr.src_path_bits, 1, 255);
	VALUES(RTR, ah_attr.port_num, 0, 2);
	VALUES(RTR, ah_attr.is_global, 1);
	VALUES(RTS, sq_psn, 0xffffff, 0x1000000, 0xffffffff);
	VALUES(RTS, timeout, 0, 31, 32, 255);
	VALUES(RTS, retry_cnt, 0, 8, 255);
	VALUES(RTS, rnr_retry, 7, 8, 255);
	VALUES(RTS, max_rd_atomic, 0, 16, 17, 255);
}

static int post_one(enum ibv_qp_type type, enum ibv_qp_state state, struct ibv_send_wr request)
{
	struct ibv_qp *qp = qp_in(type, state);
	int error = ibv_post_send(qp, &request, &(struct ibv_send_wr *){ 0 });

	discard(qp);
	return error;
}

static void probe_posting(enum ibv_qp_type type)
{
	struct ibv_ah *ah =
		ibv_create_ah(self.pd, &(struct ibv_ah_attr){ .dlid = self.lid, .port_num = 1 });
	struct ibv_sge good = { (uintptr_t)self.memory, 8, self.mr->lkey };
	struct ibv_send_wr request = { .sg_list = &good, .num_sge = 1, .opcode = IBV_WR_SEND };
	struct ibv_sge lists[][3] = { { good, good, good },
				      { { good.addr, 0, 12345 } },
				      { { good.addr, 8, 0 } },
				      { { good.addr - 1, 8, good.lkey } },
				      { { good.addr + 1, 8, good.lkey } },
				      { { good.addr, 4, good.lkey } },
				      { { good.addr, 8193, good.lkey } },
				      { { good.addr, MEMORY_SIZE + 1, good.lkey } } };

	if (type == IBV_QPT_UD)
		request.wr.ud = (__typeof__(request.wr.ud)){ ah, NOBODY, QKEY };
	FOR_EACH_STATE(state)
	{
		struct ibv_qp *qp = qp_in(type, state);
		struct ibv_recv_wr receive = { 0, NULL, &good, 1 }, *bad;
		int posted = 0, error;

		printf("%s in %s\t", type_names[type], state_names[state]);
		printf("send %s", error_name(post_one(type, state, request)));
		while (posted < 9 && !(error = ibv_post_recv(qp, &receive, &bad)))
			posted++;
		printf(" receives %d %s", posted, error_name(error));
		print_attributes(qp);
		discard(qp);
	}
	for (request.opcode = 0; request.opcode <= IBV_WR_TSO; request.opcode++) {
		printf("%s opcode %d\t", type_names[type], request.opcode);
		for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
			request.sg_list = lists[i];
			printf(" %s", error_name(post_one(type, IBV_QPS_SQD, request)));
		}
		request.sg_list = lists[0];
		for (request.num_sge = 0; request.num_sge <= 3; request.num_sge++)
			printf(" %s", error_name(post_one(type, IBV_QPS_SQD, request)));
		request.num_sge = 1;
		puts("");
	}
}

static struct ibv_ah *address(uint16_t dlid, uint8_t sl, bool global, uint8_t index)
{
	return ibv_create_ah(self.pd,
			     &(struct ibv_ah_attr){ .grh = { .dgid = { { 0xfe, 0x80, [15] = 1 } },
							     .sgid_index = index },
						    dlid,
						    sl,
						    .is_global = global,
						    .port_num = 1 });
}

static struct ibv_srq *shared_queue(uint32_t size, uint32_t sges, uint32_t limit)
{
	return ibv_create_srq(self.pd,
			      &(struct ibv_srq_init_attr){ .attr = { size, sges, limit } });
}

static int reshape(struct ibv_srq *srq, uint32_t size, uint32_t limit, int mask)
{
	return ibv_modify_srq(srq, &(struct ibv_srq_attr){ size, 1, limit }, mask);
}

static void probe_objects(void)
{
	struct ibv_qp *ud = qp_in(IBV_QPT_UD, IBV_QPS_RTS), *rc = qp_in(IBV_QPT_RC, IBV_QPS_RTS);
	struct ibv_qp *fresh = qp_in(IBV_QPT_UD, IBV_QPS_RESET);
	union ibv_gid group = { { 0xff, 1 } }, other = { { 0xff, 2 } }, unicast = { { 0xfe } };
	struct ibv_srq *srq = shared_queue(4, 1, 0);

	SHOW_POINTER(address(0, 0, false, 0));
	SHOW_POINTER(address(0xc000, 0, false, 0));
	SHOW_POINTER(address(0xc000, 0, true, 0));
	SHOW_POINTER(address(0xffff, 0, false, 0));
	SHOW_POINTER(address(1, 15, false, 0));
	SHOW_POINTER(address(1, 32, false, 0));
	SHOW_POINTER(address(1, 0, true, 1));
	SHOW_POINTER(address(1, 0, true, 2));
	SHOW_POINTER(address(1, 0, true, 5));
	SHOW_POINTER(shared_queue(0, 1, 0));
	SHOW_POINTER(shared_queue(1, 0, 0));
	SHOW_POINTER(shared_queue(1, 128, 0));
	SHOW_POINTER(shared_queue(1, 129, 0));
	SHOW_POINTER(shared_queue(1, 1, 9));
	SHOW_ERROR(reshape(srq, 0, 4, IBV_SRQ_LIMIT));
	SHOW_ERROR(reshape(srq, 0, 5, IBV_SRQ_LIMIT));
	SHOW_ERROR(reshape(srq, 3, 0, IBV_SRQ_MAX_WR));
	SHOW_ERROR(reshape(srq, 131072, 0, IBV_SRQ_MAX_WR));
	SHOW_ERROR(reshape(srq, 8, 9, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT));
	SHOW_ERROR(reshape(srq, 8, 0, 0));
	SHOW_ERROR(ibv_attach_mcast(rc, &group, 0xc001));
	SHOW_ERROR(ibv_attach_mcast(fresh, &group, 0xc001));
	SHOW_ERROR(ibv_attach_mcast(ud, &unicast, 0xc001));
	SHOW_ERROR(ibv_attach_mcast(ud, &group, 1));
	SHOW_ERROR(ibv_attach_mcast(ud, &group, 0xffff));
	SHOW_ERROR(ibv_attach_mcast(ud, &group, 0xc001));
	SHOW_ERROR(ibv_attach_mcast(ud, &group, 0xc002));
	SHOW_ERROR(ibv_destroy_qp(ud));
	SHOW_ERROR(ibv_detach_mcast(ud, &other, 0xc001));
	SHOW_ERROR(ibv_detach_mcast(ud, &group, 0xc002));
	SHOW_ERROR(ibv_detach_mcast(ud, &group, 0xc001));
	SHOW_ERROR(ibv_resize_cq(cq, 0));
	SHOW_ERROR(ibv_resize_cq(cq, 3145728));
	SHOW_ERROR(ibv_modify_cq(cq, &(struct ibv_modify_cq_attr){ IBV_CQ_ATTR_MODERATE }));
	SHOW_POINTER(ibv_alloc_mw(self.pd, IBV_MW_TYPE_1));
	SHOW_ERRNO(ibv_rereg_mr(self.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0));
	SHOW_ERROR(ibv_query_port(self.context, 0, &(struct ibv_port_attr){ 0 }));
	SHOW_ERROR(ibv_query_port(self.context, 2, &(struct ibv_port_attr){ 0 }));
	SHOW_ERRNO(ibv_query_gid(self.context, 1, 5, &other));
	SHOW_ERRNO(ibv_query_pkey(self.context, 1, 16, &(__be16){ 0 }));
	for (int bit = 0; bit < 31; bit++)
		printf("access bit %d\t%s\n", bit,
		       error_name((ibv_reg_mr)(self.pd, self.memory, 8, 1 << bit | 1) ? 0 : errno));
}

int main(void)
{
	self = open_endpoint();
	cq = new_cq(&self, DEPTH, NULL);
	FOR_EACH_TYPE(type)
	{
		FOR_EACH_STATE(from)
		for (enum ibv_qp_state to = IBV_QPS_RESET; to <= IBV_QPS_ERR; to++)
			probe_transition(type, from, to);
		probe_posting(type);
	}
	probe_values();
	probe_objects();
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * paircheck: two programs on different hosts move data through stock libibverbs, and check it. They
 * meet through two files in a folder, and print each step that has passed.
 *
 * usage: paircheck FOLDER 0|1 MTU_CODE TIMEOUT_CODE STEP...
 *
 * A step is ud, send, add, write, read or mixed, and then the sides that act: write0, send01.
 */
#include <err.h>
#include <unistd.h>

#include "tests/e2e/clients/verbs/endpoint.h"

#define PAGE 4096
#define SEGMENT (64 * PAGE)
#define AREA (48 * SEGMENT)
#define QKEY 0x1234
#define GRH 40
#define ACCESS                                                                       \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)

/* Posted together. One is too short for TID RDMA, and one outlasts a generation of a flow. */
static const uint32_t lengths[] = { SEGMENT, 4 * SEGMENT + 3 * PAGE, 2 * SEGMENT + PAGE,
				    5000,    34 * SEGMENT,	     SEGMENT };
static const uint32_t datagrams[] = { 8, 1000, PAGE };

static struct end {
	uint64_t address;
	uint32_t lid, rc, ud, rkey;
} here, there;

/* Offsets in both sides' memory. */
enum {
	SOURCE = 0,
	SINK = AREA,
	FETCHED = 2 * AREA
};

static int side;
static uint32_t step;
static uint8_t *memory;
static struct ibv_mr *mr;
static struct ibv_qp *rc, *ud;
static struct ibv_ah *ah;

static uint64_t pattern(int from, size_t offset)
{
	return (offset + 1) * 0x9e3779b97f4a7c15 + 2 * step + from;
}

static uint32_t offset_of(size_t request)
{
	uint32_t offset = 0;

	while (request--)
		offset += ROUND_UP(lengths[request], PAGE) + PAGE;
	return offset;
}

/* What the peer had at `from` must be here, with nothing behind it. */
static void expect(uint32_t at, uint32_t from, uint32_t length)
{
	uint64_t *words = (uint64_t *)(memory + at);

	for (uint32_t i = 0; i <= length / 8; i++)
		if (words[i] != (i < length / 8 ? pattern(!side, from + 8 * i) : 0))
			errx(1, "step %u: wrong data at %u of %u", step, 8 * i, length);
	memset(words, 0, length);
}

static void await(struct ibv_cq *cq, size_t count)
{
	for (struct ibv_wc wc; count; count--) {
		while (!ibv_poll_cq(cq, 1, &wc))
			usleep(1000);
		if (wc.status)
			errx(1, "step %u: %s", step, ibv_wc_status_str(wc.status));
	}
}

static void receive(struct ibv_qp *qp, uint32_t at, uint32_t length)
{
	struct ibv_sge sge = { (uintptr_t)memory + at, length, mr->lkey };
	struct ibv_recv_wr request = { .sg_list = &sge, .num_sge = !!length }, *bad;

	CHECK(!ibv_post_recv(qp, &request, &bad));
}

static void request(struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint32_t at, uint32_t remote,
		    uint32_t length)
{
	struct ibv_sge sge = { (uintptr_t)memory + at, length, mr->lkey };
	struct ibv_send_wr wr = { .sg_list = &sge, .num_sge = !!length, .opcode = opcode }, *bad;

	if (qp == ud)
		wr.wr.ud = (typeof(wr.wr.ud)){ ah, there.ud, QKEY };
	else if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		wr.wr.atomic = (typeof(wr.wr.atomic)){ there.address + remote, 7, 0, there.rkey };
	else
		wr.wr.rdma = (typeof(wr.wr.rdma)){ there.address + remote, there.rkey };
	CHECK(!ibv_post_send(qp, &wr, &bad));
}

static void barrier(void)
{
	receive(rc, 0, 0);
	request(rc, IBV_WR_SEND, 0, 0, 0);
	await(rc->send_cq, 1);
	await(rc->recv_cq, 1);
}

static void check_datagrams(const char *name, bool acts, bool peer_acts)
{
	for (size_t i = 0; i < ARRAY_SIZE(datagrams); i++) {
		if (peer_acts)
			receive(ud, SINK + PAGE - GRH, GRH + PAGE);
		barrier();
		if (acts)
			request(ud, IBV_WR_SEND, SOURCE, 0, datagrams[i]);
		await(ud->send_cq, acts);
		await(ud->recv_cq, peer_acts);
		if (peer_acts)
			expect(SINK + PAGE, 0, datagrams[i]);
	}
}

static void check_sends(const char *name, bool acts, bool peer_acts)
{
	for (size_t i = 0; i < 4; i++) {
		if (peer_acts)
			receive(rc, SINK, AREA);
		if (acts)
			request(rc, IBV_WR_SEND, offset_of(i), 0, lengths[i]);
		await(rc->send_cq, acts);
		await(rc->recv_cq, peer_acts);
		if (peer_acts)
			expect(SINK, offset_of(i), lengths[i]);
	}
}

static void check_add(const char *name, bool acts, bool peer_acts)
{
	if (acts) {
		request(rc, IBV_WR_ATOMIC_FETCH_AND_ADD, FETCHED, SOURCE, 8);
		await(rc->send_cq, 1);
		expect(FETCHED, 0, 8);
	}
	barrier();
	CHECK(*(uint64_t *)memory == pattern(side, 0) + 7 * peer_acts);
}

static bool reads(const char *name, size_t i)
{
	return *name == 'r' || (*name == 'm' && i % 4 != 1 && i != 4);
}

static void check_rdma(const char *name, bool acts, bool peer_acts)
{
	for (size_t i = 0; acts && i < ARRAY_SIZE(lengths); i++) {
		uint32_t at = offset_of(i);

		if (reads(name, i))
			request(rc, IBV_WR_RDMA_READ, FETCHED + at, at, lengths[i]);
		else
			request(rc, IBV_WR_RDMA_WRITE, at, SINK + at, lengths[i]);
	}
	await(rc->send_cq, acts * ARRAY_SIZE(lengths));
	barrier();
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		if (reads(name, i) ? acts : peer_acts)
			expect((reads(name, i) ? FETCHED : SINK) + offset_of(i), offset_of(i),
			       lengths[i]);
}

static const struct {
	const char *name;
	void (*check)(const char *name, bool acts, bool peer_acts);
} steps[] = { { "ud", check_datagrams }, { "send", check_sends }, { "add", check_add },
	      { "write", check_rdma },	 { "read", check_rdma },  { "mixed", check_rdma } };

static void run_step(const char *name)
{
	size_t i = 0;

	while (strncmp(name, steps[i].name, strlen(steps[i].name)) != 0)
		CHECK(++i < ARRAY_SIZE(steps));
	step++;
	for (size_t at = 0; at < AREA; at += 8)
		*(uint64_t *)(memory + at) = pattern(side, at);
	barrier();
	steps[i].check(name, strchr(name, '0' + side), strchr(name, '0' + !side));
	printf("%s passed\n", name);
}

static void swap_ends(const char *stage)
{
	char own[16], other[16];
	FILE *file;

	snprintf(own, sizeof(own), "%s%d", stage, side);
	snprintf(other, sizeof(other), "%s%d", stage, !side);
	CHECK((file = fopen(own, "w")) && fwrite(&here, sizeof(here), 1, file) && !fclose(file));
	for (bool done = false; !done; usleep(20000)) {
		file = fopen(other, "r");
		done = file && fread(&there, sizeof(there), 1, file);
		if (file)
			fclose(file);
	}
}

static struct ibv_qp *make_qp(struct ibv_pd *pd, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr init = { .send_cq = ibv_create_cq(pd->context, 16, NULL, NULL, 0),
					 .recv_cq = ibv_create_cq(pd->context, 16, NULL, NULL, 0),
					 .cap = { 16, 16, 1, 1 },
					 .qp_type = type,
					 .sq_sig_all = 1 };
	struct ibv_qp *qp = ibv_create_qp(pd, &init);

	CHECK(qp);
	return qp;
}

static void move(struct ibv_qp_attr *attr, enum ibv_qp_state state, int of_rc, int of_ud)
{
	attr->qp_state = state;
	CHECK(!ibv_modify_qp(rc, attr, IBV_QP_STATE | of_rc));
	CHECK(!ibv_modify_qp(ud, attr, IBV_QP_STATE | of_ud));
}

static void connect_to_peer(int mtu, int timeout)
{
	struct ibv_qp_attr attr = { .port_num = 1,
				    .qp_access_flags = ACCESS,
				    .qkey = QKEY,
				    .path_mtu = mtu,
				    .dest_qp_num = there.rc,
				    .max_dest_rd_atomic = 16,
				    .max_rd_atomic = 16,
				    .min_rnr_timer = 20,
				    .timeout = timeout,
				    .retry_cnt = 7,
				    .rnr_retry = 7,
				    .ah_attr = { .dlid = there.lid, .port_num = 1 } };

	move(&attr, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
	     IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
	move(&attr, IBV_QPS_RTR,
	     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	     0);
	move(&attr, IBV_QPS_RTS,
	     IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
		     IBV_QP_MAX_QP_RD_ATOMIC,
	     IBV_QP_SQ_PSN);
	CHECK((ah = ibv_create_ah(rc->pd, &attr.ah_attr)));
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context;
	struct ibv_port_attr port;
	struct ibv_pd *pd;

	if (argc < 6 || chdir(argv[1]))
		errx(2, "usage: paircheck FOLDER 0|1 MTU_CODE TIMEOUT_CODE STEP...");
	side = atoi(argv[2]);
	setlinebuf(stdout);
	CHECK(devices && *devices && (context = ibv_open_device(*devices)));
	CHECK(!ibv_query_port(context, 1, &port) && (pd = ibv_alloc_pd(context)));
	CHECK((memory = aligned_alloc(PAGE, 3 * AREA)));
	CHECK((mr = ibv_reg_mr(pd, memset(memory, 0, 3 * AREA), 3 * AREA, ACCESS)));
	rc = make_qp(pd, IBV_QPT_RC);
	ud = make_qp(pd, IBV_QPT_UD);
	here = (struct end){ (uintptr_t)memory, port.lid, rc->qp_num, ud->qp_num, mr->rkey };
	swap_ends("made");
	connect_to_peer(atoi(argv[3]), atoi(argv[4]));
	swap_ends("ready");
	/* These carry the negotiation of TID RDMA. */
	barrier();
	barrier();
	for (int i = 5; i < argc; i++)
		run_step(argv[i]);
	swap_ends("done");
	return 0;
}

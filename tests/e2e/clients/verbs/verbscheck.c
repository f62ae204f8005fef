// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* verbscheck NAME: runs one check of the uverbs device, and prints "passed" or what failed. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/ib_user_verbs.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emu/abi/spin.h"
#include "tests/e2e/clients/successor.h"
#include "tests/e2e/clients/verbs/endpoint.h"

static struct endpoint self;

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, 0) == 1;
}

static void write_once(struct ibv_qp *qp, uint32_t length)
{
	CHECK(!post(&self, qp, IBV_WR_RDMA_WRITE, 0, length));
	CHECK(await_completion(qp->send_cq).status == IBV_WC_SUCCESS);
}

static void check_limits(void)
{
	struct ibv_cq *cq = new_cq(&self, 3145727, NULL);
	struct ibv_qp_init_attr init = { .send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC };
	struct ibv_qp_cap too_much[] = { { 16384, 1, 1, 1 },
					 { 1, 16384, 1, 1 },
					 { 1, 1, 97, 1 },
					 { 1, 1, 1, 97 },
					 { 0, 0, 0, 0 } };
	struct ibv_srq_init_attr srq = { .attr = { 131072, 1 } };

	CHECK(!ibv_create_cq(self.context, 3145728, NULL, NULL, 0) && errno == EINVAL);
	CHECK(!ibv_create_cq(self.context, 0, NULL, NULL, 0) && errno == EINVAL);
	CHECK(!ibv_create_cq(self.context, 1, NULL, NULL, 1000) && errno == EINVAL);
	CHECK(!ibv_create_srq(self.pd, &srq) && errno == EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(too_much); i++) {
		init.cap = too_much[i];
		CHECK(!ibv_create_qp(self.pd, &init) && errno == EINVAL);
	}
	init.cap = (struct ibv_qp_cap){ 16383, 16383, 96, 96, 64 };
	CHECK(ibv_create_qp(self.pd, &init) && init.cap.max_inline_data == 0);
	init.qp_type = IBV_QPT_RAW_PACKET;
	CHECK(!ibv_create_qp(self.pd, &init) && errno == EOPNOTSUPP);
	CHECK(!ibv_create_ah(self.pd, &(struct ibv_ah_attr){ .port_num = 2 }) && errno == EINVAL);
	CHECK(ibv_destroy_cq(cq) == EBUSY && ibv_dealloc_pd(self.pd) == EBUSY);
}

static void check_registration(void)
{
	uint8_t *memory = self.memory;

	CHECK(!register_memory(&self, memory, 0) && errno == EINVAL);
	CHECK(!register_memory(&self, memory, SIZE_MAX) && errno == EINVAL);
	CHECK(!ibv_reg_mr(self.pd, memory, 8, IBV_ACCESS_REMOTE_WRITE) && errno == EINVAL);
	CHECK(!ibv_reg_mr(self.pd, memory, 8, IBV_ACCESS_ON_DEMAND) && errno == EINVAL);
	CHECK(!ibv_reg_mr_iova(self.pd, memory, 8, 1, 0) && errno == EINVAL);
	CHECK(!mprotect(memory, 4096, PROT_READ) && !munmap(memory + 8192, 4096));
	CHECK(!register_memory(&self, memory, 8) && errno == EFAULT);
	CHECK(ibv_reg_mr(self.pd, memory, 8, IBV_ACCESS_REMOTE_READ));
	CHECK(!register_memory(&self, memory + 4096, 4097) && errno == EFAULT);
	CHECK(!register_memory(&self, NULL, 8) && errno == EFAULT);
}

/* The provider hands a long list over in pieces. */
static void check_bad_request(void)
{
	struct ibv_qp *qp = new_qp(&self, new_cq(&self, 2 * DEPTH, NULL), NULL);
	struct ibv_sge good = { (uintptr_t)self.memory, 8, self.mr->lkey }, wrong = good;
	struct ibv_send_wr list[DEPTH + 1], *bad = NULL;

	wrong.lkey++;
	for (int i = 0; i <= DEPTH; i++)
		list[i] = (struct ibv_send_wr){ i, i < DEPTH ? &list[i + 1] : NULL, &good, 1,
						IBV_WR_SEND };
	list[20].sg_list = &wrong;
	CHECK(ibv_post_send(qp, list, &bad) == EINVAL && bad == &list[20]);
	bad->sg_list = &good;
	CHECK(ibv_post_send(qp, bad, &bad) == ENOMEM && bad == &list[DEPTH]);
	for (int i = 0; i < DEPTH; i++) {
		post_receive(&self, qp, i);
		CHECK(await_completion(qp->recv_cq).wr_id == (uint64_t)i);
	}
}

static struct ibv_qp *new_datagram_qp(struct ibv_cq *cq)
{
	struct ibv_qp_init_attr init = { NULL, cq, cq, NULL, { DEPTH, 1, 1, 1 }, IBV_QPT_UD };
	struct ibv_qp *qp = ibv_create_qp(self.pd, &init);

	CHECK(qp && !ibv_modify_qp(qp, &(struct ibv_qp_attr){ IBV_QPS_INIT, .port_num = 1 },
				   IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY));
	CHECK(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ IBV_QPS_RTR }, IBV_QP_STATE));
	CHECK(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ IBV_QPS_RTS },
			     IBV_QP_STATE | IBV_QP_SQ_PSN));
	return qp;
}

/* The second of two requests is spoilt. A good one after them must be the first to complete. */
static void expect_list_refused(struct ibv_qp *qp, struct ibv_send_wr good,
				struct ibv_send_wr spoilt, int error)
{
	struct ibv_send_wr first = good, *bad = NULL;

	first.next = &spoilt;
	CHECK(ibv_post_send(qp, &first, &bad) == error && bad == &first);
	good.wr_id = 1;
	CHECK(!ibv_post_send(qp, &good, &bad) && await_completion(qp->send_cq).wr_id == 1);
}

/* What the kernel cannot even translate for the driver stops the whole list. */
static void check_bad_list(void)
{
	struct ibv_cq *cq = new_cq(&self, DEPTH, NULL);
	struct ibv_qp *datagrams = new_datagram_qp(cq);
	struct ibv_ah *ah =
		ibv_create_ah(self.pd, &(struct ibv_ah_attr){ .dlid = self.lid, .port_num = 1 });
	struct ibv_send_wr good = { .opcode = IBV_WR_SEND,
				    .send_flags = IBV_SEND_SIGNALED,
				    .wr.ud = { ah, 99 } };
	struct ibv_send_wr spoilt = good;

	spoilt.opcode = IBV_WR_RDMA_WRITE;
	expect_list_refused(datagrams, good, spoilt, EINVAL);
	spoilt = good;
	spoilt.wr.ud.ah = &(struct ibv_ah){ .handle = 9999 };
	expect_list_refused(datagrams, good, spoilt, ENOENT);
	good.opcode = IBV_WR_RDMA_WRITE;
	spoilt.opcode = IBV_WR_LOCAL_INV;
	expect_list_refused(new_qp(&self, cq, NULL), good, spoilt, EINVAL);
}

static void expect_handle_refused(uint32_t handle, int error)
{
	struct ibv_cq *cq = new_cq(&self, DEPTH, NULL);
	struct ibv_qp *qp = new_qp(&self, cq, NULL);
	struct ibv_srq_init_attr shape = { .attr = { 1, 1 } };
	struct ibv_srq *srq = ibv_create_srq(self.pd, &shape);
	struct ibv_qp_init_attr init = { NULL, cq, cq, NULL, { 1, 1, 1, 1 }, IBV_QPT_RC };
	struct ibv_pd pd = { self.context, handle };
	struct ibv_qp_attr attr = { IBV_QPS_ERR };

	CHECK(!ibv_reg_mr(&pd, self.memory, 8, 0) && errno == error);
	CHECK(!ibv_create_ah(&pd, &(struct ibv_ah_attr){ .port_num = 1 }) && errno == error);
	CHECK(!ibv_create_srq(&pd, &shape) && errno == error);
	CHECK(!ibv_create_qp(&pd, &init) && errno == error);
	CHECK(ibv_dealloc_pd(&pd) == error);
	cq->handle = qp->handle = srq->handle = handle;
	CHECK(!ibv_create_qp(self.pd, &init) && errno == error);
	CHECK(ibv_resize_cq(cq, 1) == error && ibv_req_notify_cq(cq, 0) == error);
	CHECK(ibv_modify_qp(qp, &attr, IBV_QP_STATE) == error);
	CHECK(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init) == error);
	CHECK(ibv_attach_mcast(qp, &(union ibv_gid){ { 0xff } }, 0xc001) == error);
	CHECK(post(&self, qp, IBV_WR_SEND, 0, 8) == error);
	CHECK(ibv_query_srq(srq, &shape.attr) == error);
	CHECK(ibv_modify_srq(srq, &shape.attr, IBV_SRQ_LIMIT) == error);
	CHECK(ibv_destroy_qp(qp) == error && ibv_destroy_srq(srq) == error);
}

/* Linux tells a handle that names nothing from one that names another kind of object. */
static void check_handles(void)
{
	expect_handle_refused(1000, ENOENT);
	expect_handle_refused(UINT32_MAX, ENOENT);
	expect_handle_refused(self.mr->handle, EINVAL);
}

static void print_qkey_results(void)
{
	struct ibv_qp *qp = new_datagram_qp(new_cq(&self, 1, NULL));

	for (uint32_t qkey = INT32_MAX; qkey <= 0x80000000; qkey++)
		puts(strerror(
			ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qkey = qkey }, IBV_QP_QKEY)));
}

static struct ibv_qp *completes_in_yield;

/* In place of libc's, for the shim too. */
__attribute__((visibility("default"))) int sched_yield(void)
{
	struct ibv_qp *qp = completes_in_yield;
	struct ibv_cq *cq;
	void *context;

	if (qp) {
		completes_in_yield = NULL;
		CHECK(!post(&self, qp, IBV_WR_RDMA_WRITE, 0, 8));
		CHECK(!ibv_get_cq_event(qp->send_cq->channel, &cq, &context));
	}
	return syscall(SYS_sched_yield);
}

static void check_poll_after_yield(void)
{
	struct ibv_cq *cq = new_cq(&self, 1, ibv_create_comp_channel(self.context));
	struct ibv_wc completion;
	int polled = 0;

	CHECK(!ibv_req_notify_cq(cq, 0));
	completes_in_yield = new_qp(&self, cq, NULL);
	while (completes_in_yield)
		polled = ibv_poll_cq(cq, 1, &completion);
	CHECK(polled == 1);
}

/* As under UCX, where each round of the progress loop also polls other transports. */
static void check_long_polling_loop(void)
{
	struct ibv_cq *cq = new_cq(&self, 1, ibv_create_comp_channel(self.context));
	struct ibv_wc completion;

	CHECK(!ibv_req_notify_cq(cq, 0));
	completes_in_yield = new_qp(&self, cq, NULL);
	for (int round = 0; !ibv_poll_cq(cq, 1, &completion); round++) {
		CHECK(round < 100000);
		for (uint64_t start = monotonic_ns(); monotonic_ns() - start < 5 * NS_PER_US;)
			continue;
	}
}

static void check_overrun(void)
{
	struct ibv_cq *cq = new_cq(&self, 2, NULL);
	struct ibv_qp *qp = new_qp(&self, cq, NULL);

	for (int i = 0; i < 3; i++)
		CHECK(!post(&self, qp, IBV_WR_RDMA_WRITE, i, 8));
	CHECK(await_event(&self) == IBV_EVENT_CQ_ERR && state_of(qp) == IBV_QPS_ERR);
	CHECK(await_completion(cq).wr_id == 0);
	CHECK(await_completion(cq).wr_id == 1);
	CHECK(!ibv_destroy_qp(qp) && !ibv_destroy_cq(cq));
}

static void check_resizing(void)
{
	struct ibv_srq *srq =
		ibv_create_srq(self.pd, &(struct ibv_srq_init_attr){ .attr = { 2, 1 } });
	struct ibv_srq_attr attr = { .max_wr = 1000, .srq_limit = 2 };
	struct ibv_cq *cq = new_cq(&self, 2, NULL);
	struct ibv_qp *qp = new_qp(&self, cq, srq);

	post_receive(&self, qp, 0);
	post_receive(&self, qp, 1);
	CHECK(!ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT));
	post_receive(&self, qp, 2);
	CHECK(!post(&self, qp, IBV_WR_SEND, 0, 8));
	CHECK(!ibv_resize_cq(cq, 1000) && cq->cqe == 1000);
	CHECK(!is_readable(self.context->async_fd) && !post(&self, qp, IBV_WR_SEND, 1, 8));
	CHECK(await_event(&self) == IBV_EVENT_SRQ_LIMIT_REACHED);
	for (uint64_t i = 0; i < 4; i++)
		CHECK(await_completion(cq).wr_id == i / 2);
	CHECK(!ibv_query_srq(srq, &attr) && attr.max_wr == 1000 && attr.srq_limit == 0);
	CHECK(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ IBV_QPS_ERR }, IBV_QP_STATE));
	CHECK(await_event(&self) == IBV_EVENT_QP_LAST_WQE_REACHED);
	CHECK(!ibv_destroy_qp(qp) && !ibv_destroy_srq(srq));
}

/* Far more than a pipe holds at first. Those of a destroyed CQ vanish, and the rest stay. */
static void check_unread_events(void)
{
	enum {
		EVENTS = 1500
	};
	struct ibv_comp_channel *channel = ibv_create_comp_channel(self.context);
	struct ibv_cq *kept = new_cq(&self, 4, channel), *doomed = new_cq(&self, 4, channel), *cq;
	struct ibv_qp *qps[] = { new_qp(&self, kept, NULL), new_qp(&self, doomed, NULL) };
	void *unused;

	for (int i = 0; i < 2 * EVENTS; i++) {
		CHECK(!ibv_req_notify_cq(qps[i % 2]->send_cq, 0));
		write_once(qps[i % 2], 8);
	}
	CHECK(!ibv_destroy_qp(qps[1]) && !ibv_destroy_cq(doomed));
	CHECK(!fcntl(channel->fd, F_SETFL, O_NONBLOCK));
	for (int i = 0; i < EVENTS; i++)
		CHECK(!ibv_get_cq_event(channel, &cq, &unused) && cq == kept);
	CHECK(ibv_get_cq_event(channel, &cq, &unused) && errno == EAGAIN);
	ibv_ack_cq_events(kept, EVENTS);
	CHECK(!ibv_destroy_qp(qps[0]) && !ibv_destroy_cq(kept) &&
	      !ibv_destroy_comp_channel(channel));
}

static void check_channel_churn(void)
{
	struct ibv_comp_channel stranger = { self.context, STDOUT_FILENO };

	CHECK(!ibv_create_cq(self.context, 1, NULL, &stranger, 0) && errno == EBADF);
	for (int i = 0; i < 200; i++) {
		struct ibv_comp_channel *channel = ibv_create_comp_channel(self.context);

		CHECK(channel && !ibv_destroy_cq(new_cq(&self, 1, channel)));
		CHECK(!ibv_destroy_comp_channel(channel));
	}
	puts("ready");
	pause();
}

static void hoard_channels(void)
{
	while (ibv_create_comp_channel(self.context))
		continue;
	CHECK(errno == ENFILE);
	write_once(new_qp(&self, new_cq(&self, 4, NULL), NULL), 8);
	puts("ready");
	pause();
}

enum {
	THREADS = 4,
	ADDS = 500
};

static void *add_many(void *qp)
{
	for (int i = 0; i < ADDS; i++)
		while (post(&self, qp, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8) == ENOMEM)
			sched_yield();
	return NULL;
}

static void check_threads(void)
{
	struct ibv_cq *cq = new_cq(&self, THREADS * ADDS, NULL);
	struct ibv_qp *qps[] = { new_qp(&self, cq, NULL), new_qp(&self, cq, NULL) };
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, add_many, qps[i % 2]));
	for (int i = 0; i < THREADS * ADDS; i++)
		CHECK(await_completion(cq).status == IBV_WC_SUCCESS);
	CHECK(*(uint64_t *)(self.memory + MEMORY_SIZE / 2) == THREADS * ADDS);
}

static void check_fork(void)
{
	struct ibv_qp *qp = new_qp(&self, new_cq(&self, 4, NULL), NULL);
	pid_t child = fork();
	int status;

	if (!child) {
		self = open_endpoint();
		write_once(new_qp(&self, new_cq(&self, 4, NULL), NULL), 8192);
		exit(0);
	}
	CHECK(waitpid(child, &status, 0) == child && status == 0);
	memset(self.memory, 7, 8192);
	write_once(qp, 8192);
	CHECK(self.memory[MEMORY_SIZE / 2 + 8191] == 7);
}

/* Small and large transfers take different ways. */
static void check_exec(void)
{
	struct ibv_cq *cq = new_cq(&self, 4, NULL);
	struct ibv_qp *small = new_qp(&self, cq, NULL), *large = new_qp(&self, cq, NULL);

	self.memory = map_common_place(MEMORY_SIZE);
	CHECK((self.mr = register_memory(&self, self.memory, MEMORY_SIZE)));
	memset(self.memory, 7, MEMORY_SIZE / 2);
	write_once(small, 8);
	write_once(large, MEMORY_SIZE / 2);
	CHECK(leave_child_and_exec("after-exec"));
	CHECK(!post(&self, small, IBV_WR_RDMA_WRITE, 0, 8));
	CHECK(!post(&self, large, IBV_WR_RDMA_WRITE, 0, MEMORY_SIZE / 2));
	CHECK(await_completion(cq).status && await_completion(cq).status);
	exit(0);
}

static void check_after_exec(void)
{
	uint8_t *memory = map_common_place(MEMORY_SIZE);
	bool transfers_failed;

	CHECK(memory != MAP_FAILED);
	memset(memory, 9, MEMORY_SIZE / 2);
	transfers_failed = child_succeeds();
	CHECK(!memory[MEMORY_SIZE / 2] && !memory[MEMORY_SIZE - 1] && transfers_failed);
	write_once(new_qp(&self, new_cq(&self, 4, NULL), NULL), 8192);
}

/* Whoever polls, the bytes sent are those of the process that registered them. */
static void check_child_polls(void)
{
	struct ibv_qp *qp = new_qp(&self, new_cq(&self, DEPTH, NULL), NULL);
	const size_t half = MEMORY_SIZE / 2;
	int status;

	for (int round = 1; round <= 50; round++) {
		memset(self.memory, round, half);
		if (!fork()) {
			memset(self.memory, 0, half);
			for (int i = 0; i < 8; i++)
				CHECK(!post(&self, qp, IBV_WR_RDMA_WRITE, i, half));
			for (int i = 0; i < 8; i++)
				CHECK(await_completion(qp->send_cq).status == IBV_WC_SUCCESS);
			_exit(0);
		}
		CHECK(wait(&status) > 0 && status == 0);
		CHECK(memcmp(self.memory, self.memory + half, half) == 0);
	}
}

/* A polling thread reads ahead, which must neither send old bytes nor trip over a hole. */
static void check_long_writes(void)
{
	struct ibv_cq *cq = new_cq(&self, 4, NULL);
	struct ibv_qp *qp = new_qp(&self, cq, NULL), *doomed[50];
	const size_t half = MEMORY_SIZE / 2;

	for (int round = 0; round < 500; round++) {
		for (size_t i = 0; i < half / sizeof(uint32_t); i += 61)
			((uint32_t *)self.memory)[i] = i * 500 + round;
		write_once(qp, half - round);
		CHECK(memcmp(self.memory, self.memory + half, half - round) == 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(doomed); i++)
		doomed[i] = new_qp(&self, cq, NULL);
	CHECK(!munmap(self.memory + half - 8192, 4096));
	for (size_t i = 0; i < ARRAY_SIZE(doomed); i++) {
		CHECK(!post(&self, doomed[i], IBV_WR_RDMA_WRITE, 0, half));
		CHECK(await_completion(cq).status == IBV_WC_LOC_PROT_ERR);
	}
}

static void check_undumpable(void)
{
	struct ibv_qp *qp = new_qp(&self, new_cq(&self, 4, NULL), NULL);

	CHECK(!prctl(PR_SET_DUMPABLE, 0));
	memset(self.memory, 9, MEMORY_SIZE / 2);
	write_once(qp, MEMORY_SIZE / 2);
	CHECK(memcmp(self.memory, self.memory + MEMORY_SIZE / 2, MEMORY_SIZE / 2) == 0);
}

static int raw_command(uint32_t number, size_t size, uint16_t in_words, uint16_t out_words,
		       void *response)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		uint64_t words[8];
	} command = { { number, in_words, out_words }, { (uintptr_t)response, 99999 } };

	return write(self.context->cmd_fd, &command, size) == (ssize_t)size ? 0 : errno;
}

static void check_raw_commands(void)
{
	uint32_t response[64];

	CHECK(raw_command(IB_USER_VERBS_CMD_ALLOC_PD, 16, 4, 1, response) == 0);
	CHECK(raw_command(IB_USER_VERBS_CMD_ALLOC_PD, 4, 1, 1, response) == EINVAL);
	CHECK(raw_command(IB_USER_VERBS_CMD_ALLOC_PD, 16, 5, 1, response) == EINVAL);
	CHECK(raw_command(IB_USER_VERBS_CMD_ALLOC_PD, 12, 3, 1, response) == ENOSPC);
	CHECK(raw_command(IB_USER_VERBS_CMD_ALLOC_PD, 16, 4, 0, response) == ENOSPC);
	CHECK(raw_command(IB_USER_VERBS_CMD_QUERY_DEVICE, 16, 4, 64, (void *)8) == EFAULT);
	CHECK(raw_command(IB_USER_VERBS_CMD_GET_CONTEXT, 16, 4, 2, response) == EINVAL);
	CHECK(raw_command(IB_USER_VERBS_CMD_ALLOC_MW, 24, 6, 2, response) == EOPNOTSUPP);
	CHECK(raw_command(IB_USER_VERBS_CMD_DESTROY_QP, 24, 6, 1, response) == ENOENT);
	CHECK(raw_command(IB_USER_VERBS_CMD_POST_SEND, 32, 8, 1, response) == EINVAL);
	CHECK(raw_command(0x100, 16, 4, 1, response) == EINVAL);
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED, self.context->cmd_fd, 0) == MAP_FAILED &&
	      errno == EINVAL);
}

static void print_events(void)
{
	struct ibv_cq *cq = new_cq(&self, 1, NULL);
	struct ibv_async_event event;
	struct ibv_wc completion;
	int polled;

	puts("ready");
	while (!ibv_get_async_event(self.context, &event)) {
		printf("%s %d\n", ibv_event_type_str(event.event_type), event.element.port_num);
		ibv_ack_async_event(&event);
	}
	CHECK(!ibv_alloc_pd(self.context) && errno == EIO);
	alarm(60); /* or a failure would leave it spinning */
	while (!(polled = ibv_poll_cq(cq, 1, &completion)))
		continue;
	CHECK(polled == -EIO);
}

static void sleep_until_orphaned(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(self.context);
	struct ibv_cq *cq = new_cq(&self, 1, channel);
	void *unused;

	CHECK(!ibv_req_notify_cq(cq, 0));
	puts("waiting");
	CHECK(ibv_get_cq_event(channel, &cq, &unused));
}

static void poll_once_orphaned(void)
{
	struct ibv_cq *cq = new_cq(&self, 1, NULL);
	struct ibv_wc completion;

	CHECK(!ibv_poll_cq(cq, 1, &completion));
	puts("waiting");
	CHECK(poll(&(struct pollfd){ self.context->cmd_fd }, 1, -1) == 1);
	usleep(200000);
	CHECK(ibv_poll_cq(cq, 1, &completion) == -EIO);
}

/* For the soak, which spoils its memory meanwhile: so it checks nothing, and never waits. */
static void keep_busy(void)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						      IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };
	struct ibv_cq *cq = new_cq(&self, 4 * DEPTH, ibv_create_comp_channel(self.context));
	struct ibv_qp *qp = new_qp(&self, cq, NULL);
	struct ibv_sge room = { (uintptr_t)self.memory, MEMORY_SIZE, self.mr->lkey };
	struct ibv_recv_wr receive = { 0, NULL, &room, 1 }, *bad;
	struct ibv_wc completions[DEPTH];

	for (unsigned int i = 0;; i++) {
		ibv_post_recv(qp, &receive, &bad);
		post(&self, qp, opcodes[i % 4], i, i % 4 == 3 ? 8 : 8 << i % 15);
		ibv_poll_cq(cq, DEPTH, completions);
		if (i % 1024 == 0)
			ibv_req_notify_cq(cq, 0);
		if (i == DEPTH)
			puts("busy");
	}
}

static void hold_idle_qps(void)
{
	struct ibv_cq *cq = new_cq(&self, 4, NULL);

	for (int i = 0; i < 10000; i++)
		new_qp(&self, cq, NULL);
	write_once(new_qp(&self, cq, NULL), 8);
	puts("ready");
	pause();
}

static const struct {
	const char *name;
	void (*run)(void);
} checks[] = {
	{ "limits", check_limits },
	{ "registration", check_registration },
	{ "bad-request", check_bad_request },
	{ "bad-list", check_bad_list },
	{ "handles", check_handles },
	{ "qkeys", print_qkey_results },
	{ "overrun", check_overrun },
	{ "poll-after-yield", check_poll_after_yield },
	{ "long-polling-loop", check_long_polling_loop },
	{ "resizing", check_resizing },
	{ "unread-events", check_unread_events },
	{ "channel-churn", check_channel_churn },
	{ "channel-hoard", hoard_channels },
	{ "threads", check_threads },
	{ "fork", check_fork },
	{ "exec", check_exec },
	{ "after-exec", check_after_exec },
	{ "child-polls", check_child_polls },
	{ "long-writes", check_long_writes },
	{ "undumpable", check_undumpable },
	{ "raw-commands", check_raw_commands },
	{ "events", print_events },
	{ "orphan-sleeps", sleep_until_orphaned },
	{ "orphan-polls", poll_once_orphaned },
	{ "busy", keep_busy },
	{ "idle", hold_idle_qps },
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(checks); i++) {
		if (strcmp(argv[1], checks[i].name) == 0) {
			self = open_endpoint();
			checks[i].run();
			puts("passed");
			return 0;
		}
	}
	fputs("usage: verbscheck NAME\n", stderr);
	return 2;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Bulk payload that the client copies itself, and how it waits. Prints "passed" if all is well. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/clients/verbs/endpoint.h"

/* More than a stage holds, so that a copy that went on too late would find other bytes there. */
#define SIZE (8 << 20)
#define STOPS 150

static struct endpoint endpoint;
static struct ibv_cq *cq;
static struct ibv_qp *qp;
static struct ibv_mr *from, *to;

static struct ibv_mr *new_region(int fd)
{
	void *memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
			    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
	struct ibv_mr *mr = register_memory(&endpoint, memory, SIZE);

	CHECK(mr);
	return mr;
}

static enum ibv_wc_status transfer(enum ibv_wr_opcode opcode)
{
	struct ibv_mr *local = opcode == IBV_WR_RDMA_READ ? to : from;
	struct ibv_mr *remote = opcode == IBV_WR_RDMA_READ ? from : to;
	struct ibv_sge sge = { (uintptr_t)local->addr, SIZE, local->lkey };
	struct ibv_send_wr *bad, request = { .sg_list = &sge,
					     .num_sge = 1,
					     .opcode = opcode,
					     .send_flags = IBV_SEND_SIGNALED,
					     .wr.rdma = { (uintptr_t)remote->addr, remote->rkey } };

	CHECK(!ibv_post_send(qp, &request, &bad));
	return await_completion(cq).status;
}

static void transfer_and_compare(unsigned int round)
{
	for (size_t i = 0; i < SIZE / sizeof(uint64_t); i += 127)
		((uint64_t *)from->addr)[i] = i << 32 | round;
	CHECK(!transfer(round % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE));
	CHECK(!memcmp(from->addr, to->addr, SIZE));
}

static bool has_mapped_a_stage(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	bool found = false;
	char line[512];

	while (fgets(line, sizeof(line), maps))
		found |= strstr(line, " r--s ") && strstr(line, "memfd:verbs");
	fclose(maps);
	return found;
}

static void copy_from_stage(void)
{
	for (unsigned int round = 0; !has_mapped_a_stage(); round++)
		transfer_and_compare(round);
}

static void stop_and_go(void)
{
	atomic_bool *finished =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t parent = getpid();

	copy_from_stage();
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (int stop = 0; stop < STOPS; stop++) {
			kill(parent, SIGSTOP);
			usleep(5000);
			kill(parent, SIGCONT);
			usleep(500 + stop * 10);
		}
		*finished = true;
		_exit(0);
	}
	for (unsigned int round = 0; !*finished; round++)
		transfer_and_compare(round);
}

static void *protect_soon(void *unused)
{
	while (!((volatile uint8_t *)to->addr)[SIZE / 8])
		sched_yield();
	CHECK(!mprotect(to->addr, SIZE, PROT_READ));
	return NULL;
}

static void protect_meanwhile(void)
{
	copy_from_stage();
	memset(from->addr, 7, SIZE);
	for (int round = 0; round < 5; round++) {
		pthread_t thread;

		to = new_region(-1);
		CHECK(!pthread_create(&thread, NULL, protect_soon, NULL));
		CHECK(!transfer(IBV_WR_RDMA_WRITE));
		CHECK(!pthread_join(thread, NULL) && !memcmp(from->addr, to->addr, SIZE));
	}
}

/* The shim hears nothing from another process, and a copy there would end the program by SIGBUS. */
static void truncate_target(void)
{
	int fd = memfd_create("target", 0), status;

	copy_from_stage();
	CHECK(!ftruncate(fd, SIZE));
	to = new_region(fd);
	if (!fork())
		_exit(ftruncate(fd, SIZE / 3));
	CHECK(wait(&status) > 0 && !status);
	CHECK(transfer(IBV_WR_RDMA_WRITE) != IBV_WC_SUCCESS && state_of(qp) == IBV_QPS_ERR);
}

static long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void sleep_while_polling(void)
{
	for (long before = sleeps(); sleeps() < before + 20;)
		for (int polls = 0; polls < 1000; polls++)
			CHECK(!ibv_poll_cq(cq, 1, &(struct ibv_wc){ 0 }));
	transfer_and_compare(0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} checks[] = {
		{ "stage", copy_from_stage },	  { "stopped", stop_and_go },
		{ "protect", protect_meanwhile }, { "truncate", truncate_target },
		{ "sleep", sleep_while_polling },
	};

	alarm(60);
	endpoint = open_endpoint();
	cq = new_cq(&endpoint, DEPTH, NULL);
	qp = new_qp(&endpoint, cq, NULL);
	from = new_region(-1);
	to = new_region(-1);
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(checks); i++) {
		if (!strcmp(argv[1], checks[i].name)) {
			checks[i].run();
			return puts("passed") < 0;
		}
	}
	return 2;
}

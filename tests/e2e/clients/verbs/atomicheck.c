// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Atomics beside a CPU, and the thread that carries them out. Prints "passed" if all is well. */
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/e2e/clients/verbs/endpoint.h"

#define ROUNDS 300
#define BATCH 16

static struct endpoint endpoint;
static struct ibv_cq *cq;
static struct ibv_qp *qp;
static atomic_bool finished;

static _Atomic uint64_t *target(void)
{
	return (void *)(endpoint.memory + MEMORY_SIZE / 2);
}

static void add_by_adapter(int rounds)
{
	while (rounds--) {
		for (int i = 0; i < BATCH; i++)
			CHECK(!post(&endpoint, qp, IBV_WR_ATOMIC_FETCH_AND_ADD, i, 8));
		for (int i = 0; i < BATCH; i++)
			CHECK(!await_completion(cq).status);
	}
}

static void *add_by_cpu(void *count)
{
	for (; !finished; ++*(uint64_t *)count)
		++*target();
	return NULL;
}

static void contend(void)
{
	uint64_t by_cpu = 0;
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, add_by_cpu, &by_cpu));
	while (!*target())
		sched_yield();
	add_by_adapter(ROUNDS);
	finished = true;
	CHECK(!pthread_join(thread, NULL));
	CHECK(*target() == by_cpu + ROUNDS * BATCH);
}

static void contend_beside_holes(void)
{
	CHECK(!munmap(endpoint.memory + MEMORY_SIZE - 4096, 4096));
	CHECK(!mprotect(endpoint.memory + 4096, 4096, PROT_NONE));
	contend();
}

static void contend_in_child(void)
{
	int status;

	if (!fork()) {
		CHECK((endpoint.mr = register_memory(&endpoint, endpoint.memory, MEMORY_SIZE)));
		contend();
		_exit(0);
	}
	CHECK(wait(&status) > 0 && !status && !*target());
	contend();
}

static void *flip_protection(void *unused)
{
	while (!finished) {
		CHECK(!mprotect(target(), 4096, PROT_NONE));
		CHECK(!mprotect(target(), 4096, PROT_READ | PROT_WRITE));
	}
	return NULL;
}

static void protect_meanwhile(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, flip_protection, NULL));
	add_by_adapter(ROUNDS / 10);
	finished = true;
	CHECK(!pthread_join(thread, NULL) && *target() == ROUNDS / 10 * BATCH);
}

/* The child keeps the parent's queues going, and its atomics are for the parent's memory. */
static void stop_receiver(void)
{
	siginfo_t child;

	add_by_adapter(1);
	if (!fork()) {
		CHECK(!kill(getppid(), SIGSTOP));
		add_by_adapter(2);
		_exit(kill(getppid(), SIGCONT));
	}
	CHECK(!waitid(P_ALL, 0, &child, WEXITED) && !child.si_status);
	CHECK(*target() == 3 * BATCH);
}

static void take_signal(void)
{
	sigset_t signals;
	int number;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	CHECK(!pthread_sigmask(SIG_BLOCK, &signals, NULL) && !kill(getpid(), SIGUSR1));
	add_by_adapter(1);
	CHECK(!sigwait(&signals, &number));
}

static int count_threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	int count = 0;

	CHECK(tasks);
	for (const struct dirent *task; (task = readdir(tasks));)
		count += task->d_name[0] != '.';
	closedir(tasks);
	return count;
}

static void close_device(void)
{
	CHECK(count_threads() == 2 && !ibv_close_device(endpoint.context));
	while (count_threads() > 1)
		sched_yield();
}

static void leave_last_thread(void)
{
	puts("passed");
	pthread_exit(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} checks[] = {
		{ "contend", contend },	       { "holes", contend_beside_holes },
		{ "child", contend_in_child }, { "protect", protect_meanwhile },
		{ "stopped", stop_receiver },  { "signal", take_signal },
		{ "close", close_device },     { "last-thread", leave_last_thread },
	};

	endpoint = open_endpoint();
	cq = new_cq(&endpoint, DEPTH, NULL);
	qp = new_qp(&endpoint, cq, NULL);
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(checks); i++) {
		if (!strcmp(argv[1], checks[i].name)) {
			checks[i].run();
			return puts("passed") < 0;
		}
	}
	return 2;
}

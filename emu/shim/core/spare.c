// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/core/spare.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/shim/core/table.h"

#define SPARE 3
#define STACK_SIZE (64 << 10)

/* A thread, since the daemon knows us by our pid. We stand still while it uses our `errno`. */
#define FLAGS (CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK)

struct job {
	int (*work)(void *argument);
	void *argument;
	int result;
};

static int make_room_and_work(void *argument)
{
	struct job *job = argument;

	for (int fd = 0, closed = 0; closed < SPARE; fd++) {
		if (table_next(fd) != fd) {
			REAL(syscall)(SYS_close, fd);
			closed++;
		}
	}
	job->result = job->work(job->argument);
	return 0;
}

/* It refuses such a thread, and then crashes when the stack next grows. */
static bool under_valgrind(void)
{
	return strstr(getenv("LD_PRELOAD") ?: "", "/vgpreload_");
}

/* The stack is mapped past libc, whose mmap() we may be watching. */
int with_spare_descriptors(int (*work)(void *argument), void *argument)
{
	if (under_valgrind())
		return -EMFILE;

	struct job job = { work, argument, -EMFILE };
	int saved = errno, cancel_state;
	char *stack = (char *)REAL(syscall)(SYS_mmap, NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
					    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
	sigset_t all, before;

	if (stack != MAP_FAILED) {
		sigfillset(&all);
		sigprocmask(SIG_SETMASK, &all, &before);
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		clone(make_room_and_work, stack + STACK_SIZE, FLAGS, &job);
		pthread_setcancelstate(cancel_state, NULL);
		sigprocmask(SIG_SETMASK, &before, NULL);
		REAL(syscall)(SYS_munmap, stack, STACK_SIZE);
	}
	errno = saved;
	return job.result;
}

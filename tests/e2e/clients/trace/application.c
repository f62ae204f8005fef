// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * An application with events of its own: trace-application THREADS STEPS [FILE.dat]. It steps in
 * its main thread, in a forked child, and in threads that run one after the other.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACE_DEFINE
#include "trace/trace.h"

#define STEP_FIELDS(F) \
	F(STRING, who) \
	F(INT, uint32_t, number)
TRACE_CLASS(step, STEP_FIELDS, "who=%s number=%u", __get_str(who), REC->number);
TRACE_EVENT(application, step, step);

static unsigned long steps;

static void *take_steps(void *who)
{
	for (uint32_t i = 0; i < steps; i++)
		trace(trace_self(), step, .who = who, .number = i);
	return NULL;
}

int main(int argc, char **argv)
{
	steps = strtoul(argv[2], NULL, 10);
	take_steps("main");
	if (fork() == 0) {
		take_steps("child");
		return 0;
	}
	wait(NULL);
	for (unsigned long threads = strtoul(argv[1], NULL, 10); threads; threads--) {
		pthread_t thread;

		pthread_create(&thread, NULL, take_steps, "thread");
		pthread_join(thread, NULL);
	}
	if (argc > 3 && trace_save(argv[3])) {
		perror(argv[3]);
		return 1;
	}
	return 0;
}

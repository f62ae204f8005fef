// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Preloaded, it holds back a thread of opafm as a busy machine may: LATE is "pm" or "engine". */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PA_CLASS 0x32

static bool is_late(const char *thread)
{
	return !strcmp(program_invocation_short_name, "sm") &&
	       !strcmp(getenv("LATE") ?: "", thread);
}

static void hold_back(const char *thread, unsigned int seconds)
{
	dprintf(STDERR_FILENO, "late %s\n", thread);
	sleep(seconds);
}

int umad_register2(int port, struct umad_reg_attr *attributes, uint32_t *agent)
{
	typeof(umad_register2) *next = dlsym(RTLD_NEXT, "umad_register2");

	if (attributes->mgmt_class == PA_CLASS && is_late("pm"))
		hold_back("pm", 6);
	return next(port, attributes, agent);
}

struct start {
	void *(*routine)(void *argument);
	void *argument;
};

static void *start_late(void *given)
{
	struct start start = *(struct start *)given;

	free(given);
	hold_back("engine", 2);
	return start.routine(start.argument);
}

/* The PM's thread starts the engine's, and the main thread starts the SM's. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
		   void *(*routine)(void *argument), void *argument)
{
	typeof(pthread_create) *next = dlsym(RTLD_NEXT, "pthread_create");
	struct start *start =
		gettid() != getpid() && is_late("engine") ? malloc(sizeof(*start)) : NULL;

	if (!start)
		return next(thread, attributes, routine, argument);
	*start = (struct start){ routine, argument };
	return next(thread, attributes, start_late, start);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/guard.h"

#include <setjmp.h>
#include <signal.h>

#include "trace/base/util.h"

#define HANDLER_STACK_SIZE (64 << 10)

static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE };
static struct sigaction former[NSIG];
static sigjmp_buf way_out;
static volatile sig_atomic_t is_working;

/* A fault elsewhere is a bug of ours, and goes where it would have gone. */
static void caught(int number)
{
	if (is_working)
		siglongjmp(way_out, 1);
	sigaction(number, &former[number], NULL);
	raise(number);
}

/* Deep nesting overflows the stack, so the handler has its own. */
static void catch_faults(void)
{
	static char stack[HANDLER_STACK_SIZE];
	struct sigaction action = { .sa_handler = caught, .sa_flags = SA_ONSTACK | SA_NODEFER };
	stack_t present;

	if (!sigaltstack(NULL, &present) && present.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigaction(faults[i], &action, &former[faults[i]]);
}

bool trace_guard(void (*work)(void *argument), void *argument)
{
	static bool is_ready;

	if (!is_ready)
		catch_faults();
	is_ready = true;
	if (sigsetjmp(way_out, 0)) {
		is_working = false;
		return false;
	}
	is_working = true;
	work(argument);
	is_working = false;
	return true;
}

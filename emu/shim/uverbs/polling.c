// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Programs poll a CQ as if the adapter needed no CPU. Here it needs one, so an empty poll gives way
 * to whoever else can run. Only speed depends on this.
 */
#include <infiniband/verbs.h>

#include "emu/shim/uverbs/uverbs.h"
#include "emu/spin.h"

typedef int poll_function(struct ibv_cq *cq, int count, struct ibv_wc *completions);

static poll_function *_Atomic provider_poll;

/* Less than a yield costs, and an answer is often that close. */
#define PATIENCE_NS 1000

static __thread struct spinner spinner;
static __thread uint64_t yield_at; /* 0 before the first empty poll */

void uverbs_note_post(void)
{
	yield_at = 1;
}

static int poll_and_yield(struct ibv_cq *cq, int count, struct ibv_wc *completions)
{
	int polled = provider_poll(cq, count, completions);
	uint64_t now;

	if (polled) {
		yield_at = 0;
		return polled;
	}
	now = monotonic_ns();
	if (!yield_at)
		yield_at = now + PATIENCE_NS;
	if (now < yield_at || !spin_pays(&spinner, now))
		return 0;
	yield_at = spin_once(&spinner, now) + PATIENCE_NS;
	return provider_poll(cq, count, completions);
}

static bool peek(void *to, const void *from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* libibverbs passes the CQ's own address, but a program that writes commands itself need not. */
void uverbs_watch_polling(int fd, uint64_t user_handle)
{
	poll_function *known = NULL;
	struct ibv_context context;
	struct ibv_cq cq;

	if (!peek(&cq, (void *)(uintptr_t)user_handle, sizeof(cq)) ||
	    !peek(&context, cq.context, sizeof(context)) || context.cmd_fd != fd ||
	    !context.ops.poll_cq || context.ops.poll_cq == poll_and_yield)
		return;
	if (atomic_compare_exchange_strong(&provider_poll, &known, context.ops.poll_cq) ||
	    known == context.ops.poll_cq)
		cq.context->ops.poll_cq = poll_and_yield;
}

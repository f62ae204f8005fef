// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Programs poll a CQ as if the adapter needed no CPU. Here it needs one, so an empty poll runs an
 * errand or gives way to whoever else can run. No completion depends on this.
 */
#include <infiniband/verbs.h>

#include "emu/shim/core/pages.h"
#include "emu/shim/errands/wait.h"
#include "emu/shim/uverbs/uverbs.h"
#include "hfi/driver/verbs/shared.h"
#include "trace/base/monotonic.h"

typedef int poll_function(struct ibv_cq *cq, int count, struct ibv_wc *completions);

static poll_function *_Atomic provider_poll;

#define CHECK_INTERVAL_NS (100 * NS_PER_MS)

static void use_idle_time(int fd, uint64_t now)
{
	struct shim_file *file = shim_file_get(fd);
	struct mapping *mapping;

	if (!file)
		return;
	mapping = file->state;
	if (file->device->mmap == uverbs_map_queue &&
	    !uverbs_reach(mapping, fd, sizeof(struct shared_tables))) {
		struct shared_tables *tables = mapping->tables;

		if (mapping->courier.opener)
			atomic_store_explicit(&tables->errands.polled_at, now,
					      memory_order_relaxed);
		if (uverbs_run_copy(mapping))
			wait_end();
		else
			wait_step(&tables->news, false);
	}
	shim_file_put(file);
}

static int poll_and_yield(struct ibv_cq *cq, int count, struct ibv_wc *completions)
{
	static _Thread_local __attribute__((tls_model("initial-exec"))) uint64_t next_check;
	int polled = provider_poll(cq, count, completions), saved;
	uint64_t now;
	bool orphan;

	if (polled) {
		wait_end();
		return polled;
	}
	saved = errno;
	now = monotonic_ns();
	use_idle_time(cq->context->cmd_fd, now);
	/* Otherwise a program that only polls would outlive the fabric, spinning. */
	orphan = now >= next_check && shim_is_orphan(cq->context->cmd_fd);
	if (now >= next_check && !orphan)
		next_check = now + CHECK_INTERVAL_NS;
	errno = saved;
	/* "Empty" must still be true after the wait, or later events seem to overtake completions. */
	polled = provider_poll(cq, count, completions);
	return polled ?: orphan ? -EIO : 0;
}

/* libibverbs passes the CQ's own address, but a program that writes commands itself need not. */
void uverbs_watch_polling(int fd, uint64_t user_handle)
{
	poll_function *known = NULL;
	struct ibv_cq *cq = (void *)(uintptr_t)user_handle;
	struct ibv_context *context;

	if (!pages_accessible(cq, sizeof(*cq), false))
		return;
	context = cq->context;
	if (!pages_accessible(context, sizeof(*context), false) || context->cmd_fd != fd ||
	    !context->ops.poll_cq || context->ops.poll_cq == poll_and_yield)
		return;
	if (atomic_compare_exchange_strong(&provider_poll, &known, context->ops.poll_cq) ||
	    known == context->ops.poll_cq)
		context->ops.poll_cq = poll_and_yield;
}

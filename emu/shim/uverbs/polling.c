// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Programs poll a CQ as if the adapter needed no CPU. Here it needs one, so an empty poll gives way
 * to whoever else can run. No completion depends on this.
 */
#include <infiniband/verbs.h>

#include "emu/abi/spin.h"
#include "emu/shim/core/pages.h"
#include "emu/shim/uverbs/uverbs.h"

typedef int poll_function(struct ibv_cq *cq, int count, struct ibv_wc *completions);

static poll_function *_Atomic provider_poll;

/* Polls that are further apart come from a program with other things to do. */
#define SPINNING_GAP_NS 2000
/* How long to poll before yielding: less than a yield costs, or long enough for an answer. */
#define PATIENCE_BESIDE_DAEMON_NS 1000
#define PATIENCE_NS 3000
/* A loop that polls much else too is waiting as well, unless it stays away this long. */
#define ABSENCE_NS (100 * NS_PER_US)
#define PATIENCE_IN_LONG_LOOP_NS (20 * NS_PER_US)
#define CHECK_INTERVAL_NS (100 * NS_PER_MS)
#define NAP_AFTER_NS (50 * NS_PER_US)

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
	struct spinner spinner;
	uint64_t last_poll; /* the last of a run of empty ones, or 0 */
	uint64_t spinning_since, waiting_since;
	uint64_t last_yield;
	uint64_t last_move;
	uint64_t next_check;
	bool posted;
	bool knows_daemon;
	int daemon_cpu;
} waiter;

void uverbs_note_post(int daemon_cpu)
{
	waiter.posted = waiter.knows_daemon = true;
	waiter.daemon_cpu = daemon_cpu;
}

static bool has_waited_enough(bool beside_daemon, uint64_t now)
{
	uint64_t patience = beside_daemon ? PATIENCE_BESIDE_DAEMON_NS : PATIENCE_NS;

	return now - MAX(waiter.spinning_since, waiter.last_yield) >= patience ||
	       now - MAX(waiter.waiting_since, waiter.last_yield) >= PATIENCE_IN_LONG_LOOP_NS;
}

/* Gives the time after. */
static uint64_t give_way(int fd, uint64_t now)
{
	int cpu = sched_getcpu();
	bool beside_daemon = waiter.knows_daemon && cpu == waiter.daemon_cpu;
	bool yields = spin_pays(&waiter.spinner, now);
	uint64_t spun = now - waiter.spinning_since;

	/* Sessions share a CPU evenly however often one yields, so we would halve the daemon's speed. */
	if (beside_daemon && spun)
		move_thread(MOVE_OFF, cpu, now, &waiter.last_move);
	if (!beside_daemon && spun && uverbs_read_ahead(fd))
		return waiter.spinning_since = waiter.last_yield = monotonic_ns();
	if (spun > NAP_AFTER_NS && (beside_daemon || !yields)) {
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1 }, NULL);
		return monotonic_ns();
	}
	if (yields && (waiter.posted || has_waited_enough(beside_daemon, now)))
		now = waiter.last_yield = spin_once(&waiter.spinner, now);
	waiter.posted = false;
	return now;
}

static int poll_and_yield(struct ibv_cq *cq, int count, struct ibv_wc *completions)
{
	int polled = provider_poll(cq, count, completions), saved;
	uint64_t now;
	bool orphan;

	if (polled) {
		waiter.last_poll = 0;
		return polled;
	}
	saved = errno;
	now = monotonic_ns();
	if (now - waiter.last_poll > SPINNING_GAP_NS)
		waiter.spinning_since = now;
	if (now - waiter.last_poll > ABSENCE_NS)
		waiter.waiting_since = now;
	waiter.last_poll = give_way(cq->context->cmd_fd, now);
	/* Otherwise a program that only polls would outlive the fabric, spinning. */
	orphan = now >= waiter.next_check && shim_is_orphan(cq->context->cmd_fd);
	if (now >= waiter.next_check && !orphan)
		waiter.next_check = now + CHECK_INTERVAL_NS;
	errno = saved;
	/* "Empty" must still be true after the wait, or later events seem to overtake completions. */
	polled = provider_poll(cq, count, completions);
	if (polled)
		waiter.last_poll = 0;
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

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/errands/wait.h"

#include <linux/futex.h>

#include "emu/abi/protocol.h"
#include "emu/abi/spin.h"

/* A thread that does less than this between its polls only waits. */
#define TIGHT_GAP_NS 2000
/* One that stays away this long has other work, and keeps its CPU. */
#define ABSENCE_NS (100 * NS_PER_US)
/* How long a thread only waits before it sleeps, and how long if a busy process takes its yields. */
#define SLEEP_AFTER_NS NS_PER_MS
#define SLEEP_BESIDE_BUSY_AFTER_NS (50 * NS_PER_US)

/* The daemon ends a nap, but what else the loop waits for cannot. So it is a part of the wait. */
#define NAP_SHARE 4
#define NAP_MIN_NS (100 * NS_PER_US)
#define NAP_MAX_NS (16 * NS_PER_MS)
/* Between naps, a loop must get round all its queues; and one that counts its polls must end. */
#define AWAKE_SHARE 32
#define AWAKE_BESIDE_BUSY_NS (10 * NS_PER_US)

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
	struct spinner spinner;
	struct keep keep;
	const struct news *news; /* NULL until a wait begins */
	uint32_t heard; /* its count before the last poll */
	uint64_t waited, last_step, awake_until;
	bool yielding;
} waiter;

/* Many ranks that each stayed awake a little would fill a CPU together. */
static uint64_t time_awake(const struct news *news, uint64_t nap_length)
{
	if (news->crowded)
		return 0;
	return spin_pays(&waiter.spinner, waiter.last_step) ? nap_length / AWAKE_SHARE :
							      AWAKE_BESIDE_BUSY_NS;
}

static void nap(struct news *news, uint64_t now)
{
	uint64_t length = MIN(MAX(waiter.waited / NAP_SHARE, NAP_MIN_NS), NAP_MAX_NS);
	struct timespec limit = to_timespec(length);

	news->asleep = true;
	syscall(SYS_futex, &news->count, FUTEX_WAIT, waiter.heard, &limit);
	waiter.last_step = monotonic_ns();
	waiter.waited += waiter.last_step - now;
	waiter.awake_until = waiter.last_step + time_awake(news, length);
}

/* False if the wait begins anew, and so may not sleep before it has polled again. */
static bool count_waiting(const struct news *news, uint64_t gap, bool blocked)
{
	uint32_t count = news->count;
	bool goes_on = news == waiter.news && count == waiter.heard;

	if (count != waiter.heard && !news->crowded)
		keep_plan(&waiter.keep, KEEP_AFTER_YIELD);
	waiter.news = news;
	waiter.heard = count;
	if (!goes_on || gap > ABSENCE_NS)
		waiter.waited = waiter.awake_until = 0;
	else if (blocked || news->crowded || gap < TIGHT_GAP_NS)
		waiter.waited += gap;
	else
		waiter.waited -= MIN(waiter.waited, gap);
	return goes_on;
}

void wait_step(struct news *news, bool blocked)
{
	uint64_t now = monotonic_ns(), gap = now - waiter.last_step, patience = SLEEP_AFTER_NS;
	bool goes_on = count_waiting(news, gap, blocked), yields = spin_pays(&waiter.spinner, now);
	int cpu = sched_getcpu();
	bool beside_daemon = news->daemon_cpu == cpu;

	waiter.last_step = now;
	if (news->client_cpu != cpu)
		news->client_cpu = cpu;
	if (gap > ABSENCE_NS && !blocked)
		return;
	if (!yields)
		patience = beside_daemon || news->crowded ? 0 : SLEEP_BESIDE_BUSY_AFTER_NS;
	if (goes_on && waiter.waited > patience && now >= waiter.awake_until) {
		nap(news, now);
	} else if (yields && (beside_daemon || !keep_cpu(&waiter.keep, now))) {
		waiter.yielding = true;
		waiter.last_step = spin_once(&waiter.spinner, now);
		waiter.yielding = false;
		waiter.waited += waiter.last_step - now;
	}
}

bool wait_is_yielding(void)
{
	return waiter.yielding;
}

void wait_end(void)
{
	waiter.news = NULL;
}

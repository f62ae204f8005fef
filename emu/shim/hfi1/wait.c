// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Ranks wait by spinning, on CPUs that the daemon and other ranks need. This decides who runs. */
#include "emu/abi/spin.h"
#include "emu/shim/hfi1/hfi1.h"

/* How long a thread that has its CPU to itself polls before it offers it again. */
#define ALONE_NS (10 * NS_PER_US)
/* A caller that stays away this long has other work, and is not just waiting. */
#define ABSENCE_NS (100 * NS_PER_US)
/* After this, a wait on a CPU that others want goes on in naps. */
#define LONG_WAIT_NS NS_PER_MS
#define BULK_PHASE_NS (5 * NS_PER_MS)

/* The daemon ends a nap early, but a rank of the same host cannot: so it is a part of the wait. */
#define NAP_SHARE 4
#define NAP_MIN_NS (100 * NS_PER_US)
#define NAP_MAX_NS (16 * NS_PER_MS)

static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
	struct spinner spinner;
	struct keep keep;
	uint64_t alone_until; /* 0 if others want the CPU */
	uint64_t since, last_seen, last_move, last_bulk;
	uint64_t tail; /* of the header queue when the wait began */
	bool yielding;
} waiter;

static void yield(uint64_t now)
{
	waiter.yielding = true;
	waiter.last_seen = spin_once(&waiter.spinner, now);
	waiter.yielding = false;
	waiter.alone_until = waiter.spinner.was_alone ? waiter.last_seen + ALONE_NS : 0;
}

/* The flag goes up one call ahead, so that the caller polls once more before we sleep. */
static void nap(struct user_hints *hints, uint64_t waited)
{
	struct timespec limit = to_timespec(MIN(MAX(waited / NAP_SHARE, NAP_MIN_NS), NAP_MAX_NS));

	if (atomic_exchange(&hints->asleep, true))
		syscall(SYS_futex, &hints->asleep, FUTEX_WAIT, true, &limit);
	waiter.last_seen = monotonic_ns();
}

/*
 * For a daemon's only rank, whose peers are behind other daemons. If it must share a CPU, then for
 * small messages rather with one of those, so that its own can send meanwhile. But bulk data is best
 * staged in the cache of the daemon that reads it, which also yields when it runs out.
 */
static void choose_cpu(const struct user_hints *hints, uint64_t now)
{
	bool beside_daemon = hints->daemon_cpu == hints->process_cpu;
	bool sends_bulk = now - waiter.last_bulk < BULK_PHASE_NS;

	if (sends_bulk ? !beside_daemon && !waiter.spinner.was_alone : beside_daemon)
		move_thread(sends_bulk ? MOVE_ONTO : MOVE_OFF, hints->daemon_cpu, now,
			    &waiter.last_move);
}

void hfi1_note_bulk(uint64_t now)
{
	waiter.last_bulk = now;
}

void hfi1_give_way(struct user_memory *memory)
{
	struct user_hints *hints = &memory->hints;
	uint64_t now = monotonic_ns(), tail = memory->registers[ur_rcvhdrtail];
	bool was_away = now - waiter.last_seen > ABSENCE_NS;

	if (was_away || !waiter.since || tail != waiter.tail)
		waiter.since = now;
	/* Among more ranks than two, nobody knows whose turn it is. */
	if (tail != waiter.tail && hints->contexts <= 2)
		keep_plan(&waiter.keep, KEEP_AFTER_YIELD);
	waiter.last_seen = now;
	waiter.tail = tail;
	if (was_away)
		return;
	if (hints->contexts == 1)
		choose_cpu(hints, now);
	if (!spin_pays(&waiter.spinner, now) ||
	    (!waiter.alone_until && now - waiter.since > LONG_WAIT_NS))
		nap(hints, now - waiter.since);
	else if (hints->daemon_cpu == hints->process_cpu ||
		 (now >= waiter.alone_until && !keep_cpu(&waiter.keep, now)))
		yield(now);
}

void hfi1_end_wait(void)
{
	waiter.since = 0;
}

bool hfi1_is_giving_way(void)
{
	return waiter.yielding;
}

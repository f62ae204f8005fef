// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/doorbell.h"

#include "emu/abi/spin.h"

/* More rings than this between two reads are not rings. */
#define PLAUSIBLE_RINGS 65536
#define WARY_NS NS_PER_S
#define WARY_SEARCH_PERIOD_NS NS_PER_MS

/* A value that a scribbler does not write by chance, so that the next scribble shows too. */
static void restart_tickets(struct doorbell_reader *reader, uint64_t now)
{
	struct doorbell *doorbell = reader->shared.base;

	reader->seen = now * UINT64_C(0x9e3779b97f4a7c15) >> 32;
	doorbell->rings = reader->seen;
}

int doorbell_open(struct doorbell_reader *reader)
{
	int error = shared_memory_create(&reader->shared, "doorbell", sizeof(struct doorbell));

	if (!error)
		restart_tickets(reader, monotonic_ns());
	return error;
}

int doorbell_read(struct doorbell_reader *reader, uint64_t now, uint32_t ids[DOORBELL_SLOTS])
{
	struct doorbell *doorbell = reader->shared.base;
	uint32_t first = reader->seen, count = doorbell->rings - first;

	reader->seen += count;
	if (count > PLAUSIBLE_RINGS) {
		reader->wary_until = now + WARY_NS;
		restart_tickets(reader, now);
	}
	if (count > DOORBELL_SLOTS || (now < reader->wary_until && now >= reader->next_search)) {
		reader->next_search = now + WARY_SEARCH_PERIOD_NS;
		return -1;
	}
	for (uint32_t i = 0; i < count; i++) {
		uint64_t slot = doorbell->slots[(first + i) % DOORBELL_SLOTS];

		if (slot >> 32 != first + i)
			return -1;
		ids[i] = slot;
	}
	return count;
}

void doorbell_sleep(struct doorbell_reader *reader, uint64_t now, uint64_t deadline)
{
	struct doorbell *doorbell = reader->shared.base;
	struct timespec until;

	if (now < reader->wary_until)
		deadline = MIN(deadline, reader->next_search);
	until = to_timespec(deadline);
	syscall(SYS_futex, &doorbell->rings, FUTEX_WAIT_BITSET, reader->seen,
		deadline == TIME_NEVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
}

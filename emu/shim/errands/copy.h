/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A copy that the daemon can revoke. A thread may be stopped in the middle of one for any time, and
 * the daemon then finishes it and the memory is used again: so the thread must not go on with it.
 * It runs as a restartable sequence (rseq), which looks at the ticket anew after each preemption.
 */
#pragma once

#include "hfi/chip/errand_ring.h"

/* False where the kernel, libc or processor has no such sequences. Then the daemon copies. */
bool copy_is_revocable(void);
/* Stops short once the slot's ticket is no longer `claimed`. */
void copy_while_claimed(void *to, const void *from, size_t length, struct errand_slot *slot,
			uint64_t claimed);

/*
 * As the above and memcpy(), past the cache. A stage was last read on another CPU, and fetching
 * its lines back from there can take longer than the copy.
 */
void stream_while_claimed(void *to, const void *from, size_t length, struct errand_slot *slot,
			  uint64_t claimed);
void stream_to_stage(void *to, const void *from, size_t length);

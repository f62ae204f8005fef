// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* writev(): hands the vectors to the daemon through the mailbox, and waits for its verdict. */
#include <errno.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "emu/shim/hfi1/hfi1.h"

#define YIELDS_BEFORE_NAPS 1000
#define NAP_NS (200 * NS_PER_US)

static void stage(struct sdma_mailbox *mailbox, uint32_t call, const struct iovec *vector,
		  int count)
{
	size_t used = 0;

	for (int i = 0; i < count; i++) {
		struct sdma_vector entry = { (uintptr_t)vector[i].iov_base, vector[i].iov_len,
					     used };

		if (!hfi1_accessible(vector[i].iov_base, entry.length, false)) {
			entry.staged = SDMA_UNREADABLE;
		} else if (entry.length > SDMA_STAGE_SIZE - used) {
			entry.staged = SDMA_IN_PLACE;
		} else {
			memcpy(mailbox->stages[call % 2] + used, vector[i].iov_base, entry.length);
			used += ROUND_UP(entry.length, 64);
		}
		mailbox->vectors[i] = entry;
	}
	mailbox->count = count;
}

/* The request cannot be taken back, so signals do not end the wait. */
static int await(struct shim_file *file, int fd, struct sdma_mailbox *mailbox, uint32_t call)
{
	for (unsigned int round = 0; mailbox->answered != call; round++) {
		shim_ring(file);
		if (round < YIELDS_BEFORE_NAPS) {
			REAL(sched_yield)();
		} else if (shim_is_orphan(fd)) {
			hfi1_mark_removed(file);
			return -EIO;
		} else {
			nanosleep(&(struct timespec){ 0, NAP_NS }, NULL);
		}
	}
	return mailbox->result;
}

ssize_t hfi1_writev(struct shim_file *file, int fd, const struct iovec *vector, int count)
{
	struct hfi1_state *state = file->state;
	uint32_t call;
	int result, cancel;

	if (count < 0 || count > SDMA_MAX_VECTORS)
		return -EINVAL;
	if (!count)
		return 0;
	if (!hfi1_accessible(vector, count * sizeof(*vector), false))
		return -EFAULT;
	if (!state->memory || state->owner != getpid())
		return -EIO;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_mutex_lock(&state->mailbox_lock);
	call = state->mailbox->posted + 1;
	stage(state->mailbox, call, vector, count);
	state->mailbox->posted = call;
	result = await(file, fd, state->mailbox, call);
	pthread_mutex_unlock(&state->mailbox_lock);
	pthread_setcancelstate(cancel, NULL);
	return result;
}

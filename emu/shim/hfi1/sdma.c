// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* writev(): hands the vectors to the daemon through the mailbox, and waits for its verdict. */
#include <errno.h>

#include "emu/shim/errands/copy.h"
#include "emu/shim/errands/wait.h"
#include "emu/shim/hfi1/hfi1.h"

/* What is short may be read by the daemon, and soon, so it stays in the cache. */
#define STREAM_BYTES (64 * 1024)

static void copy_to_stage(uint8_t *to, const struct iovec *from)
{
	if (from->iov_len >= STREAM_BYTES)
		stream_to_stage(to, from->iov_base, from->iov_len);
	else
		memcpy(to, from->iov_base, from->iov_len);
}

static void stage(struct hfi1_state *state, uint32_t call, const struct iovec *vector, int count)
{
	struct sdma_mailbox *mailbox = state->mailbox;
	size_t used = 0;

	for (int i = 0; i < count; i++) {
		struct sdma_vector entry = { (uintptr_t)vector[i].iov_base, vector[i].iov_len,
					     SDMA_IN_PLACE };
		size_t at = used +
			    (entry.length > USER_PAGE ? copy_displacement(entry.address, used) : 0);

		if (!hfi1_readable(state, &vector[i])) {
			entry.staged = SDMA_UNREADABLE;
		} else if (at + entry.length <= SDMA_STAGE_SIZE) {
			copy_to_stage(mailbox->stages[call % SDMA_STAGES] + at, &vector[i]);
			entry.staged = at;
			used = at + entry.length;
		} else {
			hfi1_lend(state, entry.address, entry.length);
		}
		mailbox->vectors[i] = entry;
	}
	mailbox->count = count;
}

/* The request cannot be taken back, so signals do not end the wait. */
static int await(struct shim_file *file, int fd, struct sdma_mailbox *mailbox, uint32_t call)
{
	struct hfi1_state *state = file->state;

	while (mailbox->answered != call) {
		if (!state->memory->device_status)
			return -EIO;
		shim_ring(file);
		if (!hfi1_run_errand(state))
			wait_step(&state->memory->hints.news, true);
		hfi1_look_for_removal(file, fd);
	}
	return mailbox->result;
}

static bool is_empty(const struct iovec *vector, int count)
{
	while (count && !vector[count - 1].iov_len)
		count--;
	return !count;
}

/* The kernel reads the vectors, and answers an empty write, before it asks the driver. */
static int submit(struct shim_file *file, int fd, const struct iovec *vector, int count)
{
	struct hfi1_state *state = file->state;
	uint32_t call;

	if (!hfi1_readable(state, &(struct iovec){ (void *)vector, count * sizeof(*vector) }))
		return -EFAULT;
	if (is_empty(vector, count))
		return 0;
	if (!hfi1_has_context(state))
		return -EIO;
	call = state->mailbox->posted + 1;
	stage(state, call, vector, count);
	state->mailbox->posted = call;
	return await(file, fd, state->mailbox, call);
}

ssize_t hfi1_writev(struct shim_file *file, int fd, const struct iovec *vector, int count)
{
	struct hfi1_state *state = file->state;
	int result, cancel;

	if (count > SDMA_MAX_VECTORS)
		return -EINVAL;
	/* In a forked child the lock may be held for good. */
	if (state->memory && !hfi1_has_context(state))
		return -EIO;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	memory_start_watching();
	pthread_mutex_lock(&state->lock);
	result = submit(file, fd, vector, count);
	pthread_mutex_unlock(&state->lock);
	pthread_setcancelstate(cancel, NULL);
	return result;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* writev(): hands the vectors to the daemon through the mailbox, and waits for its verdict. */
#include <errno.h>

#include "emu/abi/spin.h"
#include "emu/shim/hfi1/hfi1.h"

/*
 * Staging spares the daemon a process_vm_readv(), which copies about this many bytes a nanosecond.
 * Between CPUs that share no cache our copy is slower still, and is then left out for a while;
 * but not if all our packets leave by the network, which gives the daemon far more to do than us.
 */
#define KERNEL_COPY_RATE 10
#define BULK_BYTES (32 * 1024)
#define COPIES_LEFT_OUT 128
#define SLOW_COPIES_IN_A_ROW 3

static bool copy_if_quick(struct hfi1_state *state, uint8_t *to, const struct iovec *from)
{
	const struct user_hints *hints = &state->memory->hints;
	bool bulk = from->iov_len >= BULK_BYTES;
	bool timed = bulk && hints->contexts > 1 && hints->daemon_cpu != sched_getcpu();
	uint64_t start = bulk ? monotonic_ns() : 0;

	if (bulk)
		hfi1_note_bulk(start);
	if (timed && state->copies_to_skip) {
		state->copies_to_skip--;
		return false;
	}
	memcpy(to, from->iov_base, from->iov_len);
	if (!timed)
		return true;
	if (monotonic_ns() - start <= from->iov_len / KERNEL_COPY_RATE) {
		state->slow_copies = 0;
	} else if (++state->slow_copies == SLOW_COPIES_IN_A_ROW) {
		state->slow_copies = 0;
		state->copies_to_skip = COPIES_LEFT_OUT;
	}
	return true;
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
		} else if (at + entry.length <= SDMA_STAGE_SIZE &&
			   copy_if_quick(state, mailbox->stages[call % 2] + at, &vector[i])) {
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
		hfi1_give_way(state->memory);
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

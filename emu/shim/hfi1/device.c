// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* System calls on /dev/hfi1_N. The daemon reads and writes an ioctl's argument itself. */
#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "emu/shim/hfi1/hfi1.h"
#include "emu/shim/paths/paths.h"

#define LOOK_PERIOD_MS 100

static const struct shim_device shim_devices_hfi1;

/* These names repeat from fabric to fabric, and from host to host. */
REGISTER(shm_rules, struct shm_rule, psm2_affinity) = { "/psm2_hfi_affinity_shm" };
REGISTER(shm_rules, struct shm_rule, opx) = { "/opx.shm." };

bool hfi1_has_context(const struct hfi1_state *state)
{
	return state && state->memory && state->courier.opener;
}

void hfi1_for_each_file(shim_visitor *visit, void *argument)
{
	shim_for_each_file(&shim_devices_hfi1, visit, argument);
}

/* A context stays with the process that opened it. */
static void disown(struct shim_file *file)
{
	struct hfi1_state *state = file->state;

	state->courier.opener = 0;
}

static int map_context(struct shim_file *file, int fd)
{
	struct hfi1_state *state = file->state;
	struct hfi1_mapping mapping;
	struct shim_call call = { HFI1_OP_MEMORY, .out = &mapping, .out_size = sizeof(mapping) };
	int subcontext = shim_call(fd, &call);
	struct user_memory *memory;

	if (subcontext < 0)
		return subcontext;
	memory = shim_map(call.out_fds[0], mapping.size);
	if (!memory)
		return -errno;
	state->size = mapping.size;
	state->mailbox = &memory->processes[subcontext].mailbox;
	state->errands = &memory->processes[subcontext].errands;
	state->courier.file = file;
	state->courier.stage_op = HFI1_OP_STAGE;
	state->courier.opener = getpid();
	state->memory = memory;
	return 0;
}

static int attach(struct shim_file *file, int fd, bool inherited)
{
	struct hfi1_state *state = calloc(1, sizeof(*state));

	if (!state)
		return -ENOMEM;
	pthread_mutex_init(&state->lock, NULL);
	file->state = state;
	return 0;
}

static void detach(struct shim_file *file)
{
	struct hfi1_state *state = file->state;

	if (state->memory) {
		courier_close(&state->courier);
		REAL(munmap)(state->memory, state->size);
		shim_await_release(file);
	}
	free(state);
}

void hfi1_look_for_removal(struct shim_file *file, int fd)
{
	struct hfi1_state *state = file->state;
	struct timespec time;
	long now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
	now = time.tv_sec * 1000 + time.tv_nsec / NS_PER_MS;
	if (now < state->look_due)
		return;
	state->look_due = now + LOOK_PERIOD_MS;
	if (state->memory && shim_is_orphan(fd))
		state->memory->device_status = 0;
}

static int device_ioctl(struct shim_file *file, int fd, unsigned long request, void *argument)
{
	struct hfi1_state *state = file->state;
	struct hfi1_ioctl in = { (uintptr_t)argument, request };
	struct shim_call call = { HFI1_OP_IOCTL, &in, sizeof(in) };
	int result;

	if (in.request == HFI1_IOCTL_TID_UPDATE && hfi1_has_context(state))
		in.writable_pages = hfi1_pin(state, argument);
	result = shim_call(fd, &call);
	if (result == -EIO)
		hfi1_look_for_removal(file, fd);
	if (result < 0)
		return result;
	if (in.request == HFI1_IOCTL_POLL_TYPE) {
		state->polls_urgent = *(int *)argument == HFI1_POLL_TYPE_URGENT;
		shim_take_pending(file, fd);
	}
	return in.request == HFI1_IOCTL_ASSIGN_CTXT ? map_context(file, fd) : result;
}

/* Libraries ask to lock every mapping, which would only run into RLIMIT_MEMLOCK here. */
static int device_mmap(struct shim_file *file, int fd, void **address, size_t size, int protection,
		       int flags, off_t offset)
{
	struct hfi1_mmap in = { offset, size, flags & MAP_SHARED, protection & PROT_WRITE };
	struct hfi1_mapping mapping;
	struct shim_call call = { HFI1_OP_MMAP, &in, sizeof(in), .out = &mapping,
				  .out_size = sizeof(mapping) };
	int result = shim_call(fd, &call);

	if (result < 0)
		return result;
	*address = REAL(mmap)(*address, size, protection, flags & ~MAP_LOCKED, call.out_fds[0],
			      mapping.offset);
	result = *address == MAP_FAILED ? -errno : 0;
	REAL(close)(call.out_fds[0]);
	return result;
}

static void before_poll(struct shim_file *file, int fd)
{
	struct hfi1_state *state = file->state;

	hfi1_after_call(NOT_A_POLL);
	if (state->polls_urgent)
		return;
	/* Whether a packet waits is decided anew. */
	shim_take_pending(file, fd);
	state->poll_fails = shim_call(fd, &(struct shim_call){ HFI1_OP_POLL }) == -EINVAL;
}

static short after_poll(struct shim_file *file, int fd, short revents)
{
	struct hfi1_state *state = file->state;

	if (revents & POLLHUP)
		return POLLERR;
	if (revents)
		shim_take_pending(file, fd);
	return !state->polls_urgent && state->poll_fails ? POLLERR :
							   revents & ~(POLLOUT | POLLWRNORM);
}

SHIM_PAGE_HOLDER(hfi1) = { &shim_devices_hfi1, hfi1_holds, HFI1_OP_CHANGE_MEMORY };

SHIM_DEVICE(hfi1) = {
	.name = "hfi1",
	.prefix = "/dev/hfi1_",
	.follows = NAME_UNIT,
	.major = HFI1_DEVICE_MAJOR,
	.uses_memory = true,
	.attach = attach,
	.forked = disown,
	.detach = detach,
	.writev = hfi1_writev,
	.ioctl = device_ioctl,
	.mmap = device_mmap,
	.before_poll = before_poll,
	.after_poll = after_poll,
};

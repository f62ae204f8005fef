// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * One process does whatever the input says to its context: PIO, SDMA requests, ioctls and
 * scribbling. Its peer has registered a few pages, and nothing else of the peer's may change.
 */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/hfi/driver/user/process.h"

#define REGISTERED_PAGES 35
#define MAX_STEPS 32

struct target {
	struct cluster *cluster;
	struct endpoint *self, *peer;
	struct fuzz_input input;
	uint32_t tids[3];
};

static uint64_t number(struct target *target, size_t bytes)
{
	return fuzz_number(&target->input, bytes);
}

/* Inputs spoil what is sound, since they could not guess keys and LIDs. */
static void spoil(struct target *target, void *bytes, size_t size)
{
	for (int count = number(target, 1) % 8; count; count--) {
		size_t at = number(target, 1) % size;

		((uint8_t *)bytes)[at] ^= number(target, 1);
	}
}

static void send_pio(struct target *target)
{
	size_t length = number(target, 2) % 11000;
	struct hfi1_pkt_header header = header_to(target->self, target->peer, length);

	spoil(target, &header, sizeof(header));
	endpoint_send(target->self, &header, heap_of(target->self), length);
}

static void send_sdma(struct target *target)
{
	uint8_t *heap = heap_of(target->self), choice = number(target, 1);
	size_t length = number(target, 3) % (1 << 20);
	struct sdma *sdma = (void *)heap;
	uint32_t *tids = memcpy(sdma + 1, target->tids, sizeof(target->tids));

	sdma_prepare(sdma, target->self, target->peer, heap + PAGE, length, 8192);
	for (int i = 0; i < (choice >> 2) % 4; i++) {
		sdma->vectors[sdma->count++] = (struct iovec){ heap, number(target, 2) };
		sdma->head.info.ctrl += 1 << 8;
	}
	if (choice & 1)
		sdma_aim(sdma, tids, ARRAY_SIZE(target->tids), 0, 0, 0, sdma->head.info.npkts);
	spoil(target, &sdma->head, sizeof(sdma->head));
	spoil(target, tids, sizeof(target->tids));
	sdma->head.info.npkts %= 512; /* more only take longer */
	process_of(target->self)->stages = choice & 2;
	sdma_submit(target->self, sdma);
}

/* Changes the last call's vectors, as only a broken shim would, and posts it again. */
static void repost_mailbox(struct target *target)
{
	struct user_file *file = &process_of(target->self)->file;
	struct sdma_mailbox *mailbox = &user_storage_of(file)->base->processes->mailbox;

	spoil(target, mailbox->vectors, 3 * sizeof(*mailbox->vectors));
	mailbox->count ^= number(target, 2);
	mailbox->posted += 2;
}

static void call_ioctl(struct target *target)
{
	static const unsigned long requests[] = {
		HFI1_IOCTL_TID_UPDATE, HFI1_IOCTL_TID_FREE,  HFI1_IOCTL_TID_INVAL_READ,
		HFI1_IOCTL_RECV_CTRL,  HFI1_IOCTL_POLL_TYPE, HFI1_IOCTL_SET_PKEY,
	};
	uint8_t *heap = heap_of(target->self);
	struct hfi1_tid_info *info = (void *)(heap + 2 * PAGE);

	*info = (struct hfi1_tid_info){ (uintptr_t)heap + 8 * PAGE, (uintptr_t)(info + 1), 1,
					3 * PAGE };
	spoil(target, info, sizeof(*info) + 8);
	target->self->ioctl(target->self, requests[number(target, 1) % ARRAY_SIZE(requests)], info);
}

static void write_register(struct target *target)
{
	uint8_t choice = number(target, 1);
	struct endpoint *endpoint = choice & 1 ? target->self : target->peer;

	endpoint->registers[(choice & 2 ? ur_rcvtidflowtable : 0) + (choice >> 2) % 5] =
		number(target, 8);
}

static void unmap(struct target *target)
{
	uintptr_t start = (uintptr_t)heap_of(target->self) + number(target, 1) * PAGE;

	user_unmapped(&process_of(target->self)->file, start, start + PAGE);
}

static void reset(struct target *target)
{
	endpoint_reset(target->self);
}

static void (*const steps[])(struct target *target) = {
	send_pio, send_sdma, repost_mailbox, call_ioctl, write_register, unmap, reset,
};

FUZZ_TARGET(user_context)
{
	struct cluster *cluster = cluster_new();
	struct target target = { cluster, cluster->a, cluster->b, { data, size } };
	uint8_t *guarded = heap_of(target.peer);

	rig_trace_enable(cluster->rig, "all");
	fill_pattern(heap_of(target.self), 4 * PAGE, 0);
	endpoint_register(target.peer, guarded + PAGE, REGISTERED_PAGES * PAGE, target.tids);
	process_of(target.self)->confined = process_of(target.peer)->confined = true;
	for (int i = 0; i < MAX_STEPS && target.input.size; i++) {
		steps[number(&target, 1) % ARRAY_SIZE(steps)](&target);
		cluster_serve(cluster);
		fabric_advance(cluster->rig->fabric, NS_PER_S);
	}
	if (!is_zero(guarded, PAGE) || !is_zero(guarded + (1 + REGISTERED_PAGES) * PAGE, 4 * PAGE))
		abort();
	cluster_free(cluster);
}

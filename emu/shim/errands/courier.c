// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/errands/courier.h"

#include "emu/abi/stage.h"
#include "emu/shim/core/pages.h"
#include "emu/shim/errands/copy.h"

static struct view *view_for(struct courier *courier, uint64_t stage)
{
	return &courier->views[stage % COURIER_VIEWS];
}

static void close_view(struct view *view)
{
	if (view->base)
		REAL(munmap)(view->base, view->size);
	*view = (struct view){ 0 };
}

static void open_view(struct view *view, int fd, uint32_t op, uint64_t stage)
{
	struct stage_mapping mapping;
	struct shim_call call = { op, &stage, sizeof(stage), .out = &mapping,
				  .out_size = sizeof(mapping) };
	void *base;

	close_view(view);
	view->stage = stage;
	if (shim_call(fd, &call) || !call.out_fd_count)
		return;
	base = REAL(mmap)(NULL, mapping.size, PROT_READ, MAP_SHARED, call.out_fds[0],
			  mapping.offset);
	REAL(close)(call.out_fds[0]);
	if (base == MAP_FAILED)
		return;
	REAL(madvise)(base, mapping.size, MADV_DONTDUMP);
	*view = (struct view){ stage, base, mapping.size };
}

struct wanted_view {
	struct courier *courier;
	const struct shim_file *file;
	uint64_t stage;
};

/* A helper thread knows no descriptor of the file, which only the table can give safely. */
static void open_view_by_file(struct shim_file *file, int fd, void *argument)
{
	const struct wanted_view *wanted = argument;
	struct courier *courier = wanted->courier;

	if (file != wanted->file || atomic_exchange(&courier->busy, true))
		return;
	open_view(view_for(courier, wanted->stage), fd, courier->stage_op, wanted->stage);
	courier->busy = false;
}

/*
 * The daemon hears of changes to the pages, and takes its errands back first. This is for those
 * that go round libc, and for truncated files: a fault here would kill the program.
 */
static bool is_reachable(const struct errand_order *order)
{
	const uint8_t *start = (const void *)(uintptr_t)order->address;

	return pages_mapped(start, order->length) &&
	       pages_accessible(start + order->length - 1, 1, order->kind == ERRAND_PLACE);
}

static void carry_out(struct errand_ring *ring, uint64_t serial, const struct errand_order *order,
		      struct iovec stage)
{
	void *staged = (uint8_t *)stage.iov_base + order->offset;
	void *own = (void *)(uintptr_t)order->address;
	struct errand_slot *slot = errand_slot(ring, serial);
	uint64_t claimed = errand_ticket(serial, ERRAND_CLAIMED);
	bool places = order->kind == ERRAND_PLACE;

	if ((uint64_t)order->offset + order->length > stage.iov_len || !is_reachable(order)) {
		errand_move(ring, serial, ERRAND_POSTED, ERRAND_RETURNED);
		return;
	}
	if (!errand_move(ring, serial, ERRAND_POSTED, ERRAND_CLAIMED))
		return;
	if (places)
		copy_while_claimed(own, staged, order->length, slot, claimed);
	else
		stream_while_claimed(staged, own, order->length, slot, claimed);
	errand_move(ring, serial, ERRAND_CLAIMED, ERRAND_DONE);
}

bool courier_run(struct courier *courier, struct errand_ring *ring, struct iovec own_stage)
{
	struct errand_order order;
	const struct view *view;
	uint64_t serial;

	if (!courier->opener || !copy_is_revocable())
		return false;
	if (!ring->offered)
		ring->offered = true;
	if (!errand_peek(ring, &serial, &order) || !errand_is_copy(&order) ||
	    courier->opener != getpid() || atomic_exchange(&courier->busy, true))
		return false;
	view = view_for(courier, order.stage);
	if (order.kind == ERRAND_PLACE && view->stage != order.stage) {
		courier->busy = false;
		shim_for_each_file(courier->file->device, open_view_by_file,
				   &(struct wanted_view){ courier, courier->file, order.stage });
		return true;
	}
	carry_out(ring, serial, &order,
		  order.kind == ERRAND_PLACE ? (struct iovec){ view->base, view->size } :
					       own_stage);
	courier->busy = false;
	shim_ring(courier->file);
	return true;
}

void courier_close(struct courier *courier)
{
	for (size_t i = 0; i < COURIER_VIEWS; i++)
		close_view(&courier->views[i]);
}

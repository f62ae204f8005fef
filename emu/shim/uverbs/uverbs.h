/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The client's half of /dev/infiniband/uverbsN. */
#pragma once

#include "emu/abi/uverbs.h"
#include "emu/shim/errands/courier.h"
#include "emu/shim/memory/memory.h"

/* This process's view of a context's shared memory. */
struct mapping {
	struct shared_tables *_Atomic tables; /* NULL until needed */
	_Atomic uint64_t reachable; /* bytes of it */
	_Atomic pid_t member; /* the last process known to be one whose memory the daemon reaches */
	struct courier courier;
};

/* queues.c */

int uverbs_map_queue(struct shim_file *file, int fd, void **address, size_t size, int protection,
		     int flags, off_t offset);
/* Makes the shared memory usable up to `end`. */
int uverbs_reach(struct mapping *mapping, int fd, uint64_t end);
void uverbs_unmap(struct mapping *mapping);
int uverbs_post_send(struct shim_file *file, int fd, const struct uverbs_frame *frame);
int uverbs_arm_cq(struct shim_file *file, int fd, const struct uverbs_frame *frame);
/* As courier_run(). The shared memory must have been reached. */
bool uverbs_run_copy(struct mapping *mapping);

/* regions.c */

/* All that must come before the daemon registers a region. */
int uverbs_prepare_region(struct mapping *mapping, int fd, const struct ib_uverbs_reg_mr *request);
/* For struct page_holder. */
bool uverbs_holds(struct shim_file *file, const struct memory_change *change);

/* polling.c */

/* `user_handle` is what the program gave for a new CQ. */
void uverbs_watch_polling(int fd, uint64_t user_handle);

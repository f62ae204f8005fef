/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The model's only way into a client's memory. */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "trace/util.h"

struct client_memory;

/* These give 0, or -EFAULT if not every byte was copied. The two lists have equal totals. */
struct client_memory_ops {
	int (*read)(struct client_memory *memory, const struct iovec *local, size_t local_count,
		    const struct iovec *remote, size_t remote_count);
	int (*write)(struct client_memory *memory, const struct iovec *local, size_t local_count,
		     const struct iovec *remote, size_t remote_count);
};

struct client_memory {
	const struct client_memory_ops *ops;
};

/* For a client in this very process, as in unit tests. */
extern const struct client_memory_ops own_memory_ops;

static inline int memory_read(struct client_memory *memory, void *to, uint64_t from, size_t length)
{
	struct iovec local = { to, length }, remote = { (void *)from, length };

	return memory->ops->read(memory, &local, 1, &remote, 1);
}

static inline int memory_write(struct client_memory *memory, uint64_t to, const void *from,
			       size_t length)
{
	struct iovec local = { (void *)from, length }, remote = { (void *)to, length };

	return memory->ops->write(memory, &local, 1, &remote, 1);
}

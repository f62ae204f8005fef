/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The model's only way into a client's memory. */
#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include "trace/base/util.h"

struct client_memory;
struct packet;

/* These give 0, or -EFAULT if not every byte was copied. The two lists have equal totals. */
struct client_memory_ops {
	int (*read)(struct client_memory *memory, const struct iovec *local, size_t local_count,
		    const struct iovec *remote, size_t remote_count);
	int (*write)(struct client_memory *memory, const struct iovec *local, size_t local_count,
		     const struct iovec *remote, size_t remote_count);
	/* Whether RLIMIT_MEMLOCK lets the process pin this many more pages. NULL for no limit. */
	bool (*may_pin)(struct client_memory *memory, uint64_t pages);
	/* Of memory that holds a receive context's queues: where these bytes are, or NULL. */
	void *(*map)(struct client_memory *memory, uint64_t address, size_t length);
	/* If not NULL, takes an eager payload by reference, instead of having it copied there. */
	void (*keep)(struct client_memory *memory, uint64_t address, const struct packet *packet);
};

struct client_memory {
	const struct client_memory_ops *ops;
	struct client_memory *unprotected; /* the same, whatever its protection; may be NULL */
	struct errands *errands; /* by which its process takes expected payload itself; or NULL */
	uint64_t pinned_pages; /* by its users' own count */
	pid_t pid;
};

/* An adapter reaches pinned pages by their physical addresses, so protection does not stop it. */
static inline struct client_memory *memory_as_pinned(struct client_memory *memory)
{
	return memory->unprotected ?: memory;
}

static inline bool memory_may_pin(struct client_memory *memory, uint64_t pages)
{
	return !memory->ops->may_pin || memory->ops->may_pin(memory, pages);
}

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

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/hfi/chip/own_memory.h"

static int copy(const struct iovec *to, size_t to_count, const struct iovec *from,
		size_t from_count)
{
	size_t to_used = 0, from_used = 0;

	while (to_count && from_count) {
		size_t size = MIN(to->iov_len - to_used, from->iov_len - from_used);

		if (size)
			memcpy((char *)to->iov_base + to_used, (char *)from->iov_base + from_used,
			       size);
		to_used += size;
		from_used += size;
		if (to_used == to->iov_len)
			to++, to_count--, to_used = 0;
		if (from_used == from->iov_len)
			from++, from_count--, from_used = 0;
	}
	return 0;
}

static int own_read(struct client_memory *memory, const struct iovec *local, size_t local_count,
		    const struct iovec *remote, size_t remote_count)
{
	return copy(local, local_count, remote, remote_count);
}

static int own_write(struct client_memory *memory, const struct iovec *local, size_t local_count,
		     const struct iovec *remote, size_t remote_count)
{
	return copy(remote, remote_count, local, local_count);
}

const struct client_memory_ops own_memory_ops = { own_read, own_write };

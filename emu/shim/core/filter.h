/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Calls on descriptors that are the kernel's own, but whose results depend on the fabric. */
#pragma once

#include <sys/socket.h>

#include "emu/shim/core/shim.h"

#define FILTER_DECLINED (-2)

/*
 * Each member is optional. It returns as libc's function does, or FILTER_DECLINED to let the call
 * go on. It runs for every such call of the program, so it must decline quickly and keep errno.
 */
struct shim_filter {
	ssize_t (*read)(int fd, void *buffer, size_t size);
	ssize_t (*write)(int fd, const void *buffer, size_t size);
	int (*ioctl)(int fd, unsigned long request, void *argument);
	int (*bind)(int fd, const struct sockaddr *address, socklen_t size);
	int (*connect)(int fd, const struct sockaddr *address, socklen_t size);
	/* Sees what a read() that no filter served has given, and returns its final result. */
	ssize_t (*after_read)(int fd, void *buffer, size_t size, ssize_t done);

	/* These decline nothing. This one comes before every other kind of read, and may fail it. */
	int (*before_read)(int fd, const off_t *offset /* NULL for the file's own */);
	/* Whether what is written now, in any way, is to be thrown away. */
	bool (*loses_writes)(int fd);
	/* Sees a descriptor that has come from another program. */
	void (*adopt)(int fd);
};

/* Ask every filter. */
int filters_before_read(int fd, const off_t *offset);
bool filters_lose_writes(int fd);

static inline size_t vector_size(const struct iovec *vector, size_t count)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += vector[i].iov_len;
	return size;
}

#define SHIM_FILTER(id) REGISTER(shim_filters, struct shim_filter, id)

/* Returns from the calling wrapper if a filter serves the call. */
#define RETURN_IF_FILTERED(call, ...)                                                           \
	FOR_EACH_REGISTERED(shim_filters, struct shim_filter, filter_) {                        \
		ssize_t result_ = filter_->call ? filter_->call(__VA_ARGS__) : FILTER_DECLINED; \
                                                                                                \
		if (result_ != FILTER_DECLINED)                                                 \
			return result_;                                                         \
	}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Messages with descriptors attached, and sockets in the fabric directory. For both sides. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "emu/abi/protocol.h"
#include "trace/base/util.h"

union fd_control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(CALL_MAX_FDS * sizeof(int))];
};

static inline ssize_t message_send(int fd, struct iovec *vector, size_t count, const int *fds,
				   size_t fd_count)
{
	struct msghdr message = { .msg_iov = vector, .msg_iovlen = count };
	union fd_control control = { .bytes = { 0 } };

	if (fd_count) {
		message.msg_control = &control;
		message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
		control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), fds, fd_count * sizeof(int));
	}
	return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

struct received_fds {
	int fds[CALL_MAX_FDS];
	size_t count;
	bool lost; /* the receiver had no room for some */
};

static inline ssize_t message_receive(int fd, struct iovec *vector, size_t count,
				      struct received_fds *received, int flags)
{
	union fd_control control;
	struct msghdr message = {
		.msg_iov = vector,
		.msg_iovlen = count,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(fd, &message, flags | MSG_CMSG_CLOEXEC);

	*received = (struct received_fds){ .lost = message.msg_flags & MSG_CTRUNC };
	if (size >= 0 && message.msg_controllen && control.header.cmsg_type == SCM_RIGHTS) {
		received->count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(received->fds, CMSG_DATA(&control.header), received->count * sizeof(int));
	}
	return size;
}

/* A path too long for a socket address goes through `dir_fd`, an open descriptor of `dir`. */
static inline struct sockaddr_un socket_address(const char *dir, int dir_fd, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t room = sizeof(address.sun_path);

	if ((size_t)snprintf(address.sun_path, room, "%s/%s", dir, name) >= room)
		snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", dir_fd, name);
	return address;
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/core/conversation.h"

#include <errno.h>
#include <sys/socket.h>

int shim_begin_conversation(int fd, int (*prepare)(const int ends[2]))
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return -errno;

	int number = prepare ? prepare(ends) : 0;
	int error = number < 0 ?
			    number :
			    shim_call(fd, &(struct shim_call){ CONVERSATION_BEGIN, &number,
							       sizeof(number), .in_fds = &ends[1],
							       .in_fd_count = 1 });

	REAL(close)(ends[1]);
	if (error)
		REAL(close)(ends[0]);
	return error ?: ends[0];
}

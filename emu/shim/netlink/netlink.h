/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* RDMA netlink. The socket is a Unix one, whose two ends have names that tell it from any other. */
#pragma once

#include <sys/socket.h>

/* socket(), for NETLINK_RDMA. */
int netlink_open(int type);

/* If the kernel has stored one of those names in `room` bytes, puts the netlink address there. */
void netlink_translate(void *address, socklen_t size, socklen_t room);

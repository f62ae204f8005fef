/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the wrappers of send() and recv() ask of the files beside them. */
#pragma once

#include "emu/shim/core/filter.h"

/* A quick look: false if a message with this destination, which may be NULL, is not for ib0. */
bool ip_may_cross(const void *destination, socklen_t size);
/* sendmsg(), for a message that may be. */
ssize_t ip_send(int fd, const struct msghdr *message, int flags);

/* Gives a bound TCP socket that is not yet in use another address, or leaves it as it is. */
void stream_rebind(int fd, const struct sockaddr *address, socklen_t size);

bool is_rtnetlink(int fd);
/* Sees what was sent; `size` is the call's result. Keeps errno. */
void rtnetlink_note(int fd, const void *buffer, ssize_t size);
/* Whether this thread has asked something there that ib0 belongs in the answer to. */
bool rtnetlink_awaits(int fd);
/* recvmsg(), for such a socket. */
ssize_t rtnetlink_receive(int fd, struct msghdr *message, int flags);

/* Sees what was received, and adds the link addresses of a cluster's interfaces. Keeps errno. */
void links_amend(int fd, void *buffer, size_t room, ssize_t received);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* For wrappers outside the core, of calls that bring or close a descriptor. */
#pragma once

#include <stdio.h>
#include <sys/socket.h>

/* Call it after a successful recvmsg(), which may have brought descriptors of devices. */
void shim_adopt_received(struct msghdr *message);

/* Call it before freopen(), which replaces the stream's descriptor inside libc. */
void shim_forget_stream(FILE *stream);

/* Passes on a new ordinary file. Its number may be that of a device which was closed unseen. */
int shim_note_new_fd(int fd);

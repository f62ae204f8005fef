/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * How a command runs in a guest. The client and a process of the guest's agent exchange messages,
 * each a type byte and its data, which a relay at either end of a virtio port carries:
 *
 *	softhfi exec -- relay (guest boot) == virtio port == relay (agent) -- session -- command
 *
 * A relay never waits for an end, so each end sends at most WINDOW messages of a stream before the
 * other has taken them.
 */
#pragma once

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>

#include "trace/base/util.h"

#define MESSAGE_DATA_MAX 16000
#define WINDOW 4

enum message_type {
	/* From the client. */
	MESSAGE_OPEN,
	MESSAGE_OPEN_FTRACE, /* instead of that: see ftrace/questions.h */
	MESSAGE_INPUT, /* a struct launch and its strings come first, and end with a message */
	MESSAGE_INPUT_END,
	MESSAGE_SIGNAL, /* an int, which is negative for the process group */
	MESSAGE_RESIZE, /* a struct winsize */
	/* From the agent. */
	MESSAGE_STARTED,
	MESSAGE_OUTPUT,
	MESSAGE_ERROR_OUTPUT,
	MESSAGE_SIGNALLED,
	MESSAGE_EXIT, /* an int from wait() */
	/* From either: one message of a stream has been written out. */
	MESSAGE_TAKEN,
	/* From `guest boot`: text about an oops, or about why the guest is gone. */
	MESSAGE_NOTICE,
};

struct message {
	uint8_t type;
	uint8_t data[MESSAGE_DATA_MAX];
};

/* Strings follow, each with its NUL: the working directory, the arguments, the environment. */
struct launch {
	uint32_t strings_size;
	uint32_t arg_count;
	uint32_t mask; /* umask() */
	bool on_terminal[3]; /* by descriptor */
	struct winsize window;
	struct termios modes;
};

/* Safe in a signal handler. */
static inline bool message_send(int fd, uint8_t type, const void *data, size_t size)
{
	struct iovec parts[] = { { &type, 1 }, { (void *)data, size } };

	return sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, MSG_NOSIGNAL) > 0;
}

/* Gives the size of the data, or -1 if the other end is gone. */
static inline ssize_t message_receive(int fd, struct message *message)
{
	ssize_t size;

	/* A reset is reported once, ahead of the messages that were sent before it. */
	while ((size = recv(fd, message, sizeof(*message), 0)) < 0 &&
	       (errno == EINTR || errno == ECONNRESET))
		;
	return size > 0 ? size - 1 : -1;
}

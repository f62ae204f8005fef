/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Carries the messages of many sessions, each a SOCK_SEQPACKET socket, over one byte stream. */
#pragma once

#include <poll.h>

#include "tools/guest/protocol.h"

/* Session 0 greets: the agent sends a number, and ignores its input until that comes back. */
#define RELAY_GREETING 0

struct frame {
	uint32_t session;
	uint32_t size; /* of the message; 0 closes the session */
	struct message message;
};

#define FRAME_HEADER_SIZE offsetof(struct frame, message)

struct relay_session {
	uint32_t id;
	int fd; /* -1 once it is closed here, until the other relay has been told */
};

struct relay {
	int port; /* non-blocking */
	/* Gets the frames that belong to no open session. */
	void (*stray)(struct relay *relay, const struct frame *frame);
	struct relay_session *sessions;
	size_t count, turn;
	struct frame in, out;
	size_t in_size, out_done, out_size;
};

void relay_add(struct relay *relay, uint32_t id, int fd);

/* Closes every session without telling the other relay, and forgets what was to be sent. */
void relay_reset(struct relay *relay);

/* Resets, and answers a greeting. */
void relay_welcome(struct relay *relay, const struct frame *greeting);

/* Waits for work, for any of `others`, or for `ms` (unless -1). */
void relay_wait(struct relay *relay, struct pollfd *others, size_t other_count, int ms);

/* Moves what can be moved at once. Gives false if the port has closed or sends nonsense. */
bool relay_serve(struct relay *relay);

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Unix stream sockets in the fabric directory, open to the daemon's own user only. */
#pragma once

#include "emu/daemon/daemon.h"

struct listener;

/* `accepted` gets a non-blocking socket to keep. Returns NULL and sets errno on failure. */
struct listener *listener_open(struct daemon *daemon, const char *name,
			       void (*accepted)(struct daemon *daemon, int fd));
void listener_close(struct listener *listener);

/* A socket that carries lines, buffered both ways. Embed it in the service's own state. */
struct connection {
	/* A line without its newline. The next one comes only after connection_reply(). */
	void (*line)(struct connection *connection, char *line, size_t length);
	/* The peer left, or sent a line above `max_line`. The socket is closed: free the rest. */
	void (*closed)(struct connection *connection);
	size_t max_line;

	struct daemon *daemon;
	struct watch watch;
	struct bytes {
		char *data;
		size_t size, used; /* `used` bytes from the start are done with */
	} in, out;
	bool answering; /* a line has been handed out and not yet replied to */
};

/* Set `line`, `closed` and `max_line` first, and zero the rest. */
void connection_open(struct connection *connection, struct daemon *daemon, int fd);

/* Answers the last line, at once or later, adding the newline. Calls no callback. */
void connection_reply(struct connection *connection, const char *text, size_t length);

/* Closes from our side, without calling `closed`. Not from within `line`. */
void connection_close(struct connection *connection);

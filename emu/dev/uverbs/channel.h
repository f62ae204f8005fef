/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * An event channel: a pipe of equal records, each starting with the 64-bit handle of its object.
 * The client holds the reading end, so read(), poll() and the rest need no help from the shim.
 */
#pragma once

#include <sys/types.h>

#include "trace/base/util.h"

struct channel {
	int fd;
	ino_t inode;
	size_t record_size;
	unsigned int users;
	LIST_ENTRY(channel) link;
};

/* Returns NULL and sets errno on failure. *reader is the caller's to pass on. */
struct channel *channel_open(size_t record_size, int *reader);
void channel_close(struct channel *channel);

/* False if the record was not queued. */
bool channel_send(struct channel *channel, const void *record);
/* Takes back an object's unread records, and returns how many there were. */
uint32_t channel_withdraw(struct channel *channel, uint64_t handle);

bool channel_is_read_by(const struct channel *channel, int fd);
bool channel_has_reader(const struct channel *channel);

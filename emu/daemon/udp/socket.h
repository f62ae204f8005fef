/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The part's one UDP socket, read and written in batches on the model thread. */
#pragma once

#include <liburing.h>

#include "emu/model/udp/cables.h"

#define SEND_BATCH 64
#define RECEIVE_BATCH 32

struct message_batch {
	struct mmsghdr messages[SEND_BATCH];
	struct iovec vectors[SEND_BATCH][2];
	union udp_address addresses[SEND_BATCH];
	unsigned int count;
};

struct udp_socket {
	struct network network;
	const struct placement_file *placement;
	int fd;
	bool has_ring;
	struct io_uring ring;

	struct message_batch out;
	uint8_t headers[SEND_BATCH][data_frame_size];
	struct message_batch in; /* `count` is how many to ask for next */
	uint8_t buffers[RECEIVE_BATCH][DATAGRAM_MAX];
};

/* Binds the part's address. Without `use_uring`, or if that is refused, batches are sendmmsg()'s. */
int udp_socket_open(struct udp_socket *socket, const struct placement_file *placement, uint32_t own,
		    bool use_uring);
void udp_socket_close(struct udp_socket *socket);

/* Hands a batch of what has arrived to `cables`, and returns about how many bytes. */
size_t udp_socket_receive(struct udp_socket *socket, struct cables *cables);

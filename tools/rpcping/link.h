/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One reliable connection, with blocking sends, receives and RDMA transfers. */
#pragma once

#include <netdb.h>
#include <rdma/rdma_cma.h>

#include "tools/rpcping/header.h"
#include "trace/base/monotonic.h"

#define FORWARD_CREDITS 32
#define BACKWARD_CREDITS 2
#define NO_DEADLINE UINT64_MAX
#define NO_DEVICE "no RDMA device (on an emulated fabric, use softhfi exec)"

struct endpoint {
	char address[INET6_ADDRSTRLEN];
	char port[sizeof("65535")];
};

/* Registered memory. */
struct buffer {
	uint8_t *data;
	struct ibv_mr *region;
};

struct message {
	size_t size;
	uint8_t data[RPCRDMA_INLINE];
};

struct link {
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	struct ibv_comp_channel *completions;
	struct ibv_cq *sends, *receives;
	struct buffer slots; /* for each message that credits allow, and one to send from */
	struct endpoint peer;
	bool disconnected; /* by the peer, in good order */
	char error[128]; /* why the link is of no more use, or empty */
};

struct endpoint endpoint_of(const struct sockaddr *address);

/* Sets link->error, unless there is an earlier cause, and gives false. */
#define link_fail(link, ...)                                                         \
	({                                                                           \
		if (!(link)->error[0])                                               \
			snprintf((link)->error, sizeof((link)->error), __VA_ARGS__); \
		false;                                                               \
	})

/* These return false and set link->error on failure. The link must be closed either way. */
bool link_connect(struct link *link, struct sockaddr *address, uint64_t timeout_ns);
bool link_accept(struct link *link, struct rdma_cm_id *request);
bool link_send(struct link *link, const void *message, size_t size);
bool link_send_rpc(struct link *link, const struct rpcrdma_header *header, const void *rpc,
		   size_t size);
bool link_transfer(struct link *link, enum ibv_wr_opcode opcode, const struct buffer *buffer,
		   size_t offset, const struct rpcrdma_segment *remote);

/* Also returns false, with no error, at the deadline or after a signal. */
bool link_receive(struct link *link, struct message *message, uint64_t deadline);

/* Makes a buffer hold at least `size` bytes. Its contents are lost. */
bool buffer_reserve(struct buffer *buffer, struct link *link, size_t size, int access);
void buffer_free(struct buffer *buffer);

void link_close(struct link *link);

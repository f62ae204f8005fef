/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The transport header of RPC-over-RDMA version 1 (RFC 8166, section 4). */
#pragma once

#include "trace/base/util.h"

#define RPCRDMA_VERSION 1
#define RPCRDMA_INLINE 1024 /* the largest message, as neither side negotiates more */
#define RPCRDMA_MIN_HEADER 28 /* four words and three empty lists */
#define RPCRDMA_MAX_SEGMENTS 8
#define RPCRDMA_MAX_DATA (16U << 20)
#define RPCRDMA_MAX_CHUNK (RPCRDMA_MAX_DATA + RPCRDMA_INLINE)

enum rpcrdma_type {
	RPCRDMA_MSG,
	RPCRDMA_NOMSG,
	RPCRDMA_MSGP,
	RPCRDMA_DONE,
	RPCRDMA_ERROR
};

/* The two errors have their values on the wire. */
enum rpcrdma_status {
	RPCRDMA_OK,
	RPCRDMA_ERR_VERS,
	RPCRDMA_ERR_CHUNK,
	RPCRDMA_SHORT
};

struct rpcrdma_segment {
	uint32_t handle;
	uint32_t length;
	uint64_t offset;
};

struct rpcrdma_chunk {
	bool present;
	uint32_t count;
	struct rpcrdma_segment segments[RPCRDMA_MAX_SEGMENTS];
};

/* Our procedures have at most one bulk item each way, so a list holds at most one chunk. */
struct rpcrdma_header {
	uint32_t xid;
	uint32_t version;
	uint32_t credits;
	uint32_t type;
	uint32_t error; /* RPCRDMA_ERROR only */
	uint32_t position; /* of the Read chunk in the RPC message */
	struct rpcrdma_chunk read, write, reply;
};

/* Returns the header's size. `message` has room for RPCRDMA_INLINE bytes. */
size_t rpcrdma_encode(const struct rpcrdma_header *header, void *message);

/* On success, *header_size is where the RPC message begins. */
enum rpcrdma_status rpcrdma_decode(struct rpcrdma_header *header, const void *message, size_t size,
				   size_t *header_size);

bool rpcrdma_fits_inline(const struct rpcrdma_header *header, size_t rpc_size);

/* What a header asks for or grants, but never 0, which would stop all calls, nor above `limit`. */
static inline uint32_t rpcrdma_credits(const struct rpcrdma_header *header, uint32_t limit)
{
	return MIN(MAX(header->credits, 1), limit);
}

uint64_t rpcrdma_chunk_size(const struct rpcrdma_chunk *chunk);
const char *rpcrdma_error_name(uint32_t error);

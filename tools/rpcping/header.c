// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/rpcping/header.h"

#include <rpc/rpc.h>

#define ERROR_HEADER_SIZE 20

/* As is XDR's custom, each xdr_ function both encodes and decodes. */

static bool xdr_flag(XDR *xdr, bool *flag)
{
	uint32_t word = *flag;

	if (!xdr_uint32_t(xdr, &word) || word > 1)
		return false;
	*flag = word;
	return true;
}

static bool xdr_segment(XDR *xdr, struct rpcrdma_segment *segment)
{
	return xdr_uint32_t(xdr, &segment->handle) && xdr_uint32_t(xdr, &segment->length) &&
	       xdr_uint64_t(xdr, &segment->offset);
}

/* Each segment of a Read chunk is a list entry, which repeats the chunk's position. */
static bool xdr_read_list(XDR *xdr, struct rpcrdma_chunk *chunk, uint32_t *position)
{
	for (uint32_t i = 0;; i++) {
		bool more = i < chunk->count;
		uint32_t own = *position;

		if (!xdr_flag(xdr, &more))
			return false;
		if (!more) {
			chunk->count = i;
			chunk->present = i > 0;
			return true;
		}
		if (i == RPCRDMA_MAX_SEGMENTS || !xdr_uint32_t(xdr, &own) ||
		    (i && own != *position) || !xdr_segment(xdr, &chunk->segments[i]))
			return false;
		*position = own;
	}
}

static bool xdr_optional_chunk(XDR *xdr, struct rpcrdma_chunk *chunk)
{
	if (!xdr_flag(xdr, &chunk->present))
		return false;
	if (!chunk->present)
		return true;
	if (!xdr_uint32_t(xdr, &chunk->count) || chunk->count > RPCRDMA_MAX_SEGMENTS)
		return false;
	for (uint32_t i = 0; i < chunk->count; i++)
		if (!xdr_segment(xdr, &chunk->segments[i]))
			return false;
	return true;
}

static bool xdr_write_list(XDR *xdr, struct rpcrdma_chunk *chunk)
{
	bool more = false;

	return xdr_optional_chunk(xdr, chunk) &&
	       (!chunk->present || (xdr_flag(xdr, &more) && !more));
}

static bool xdr_error(XDR *xdr, uint32_t *error)
{
	uint32_t lowest = RPCRDMA_VERSION, highest = RPCRDMA_VERSION;

	return xdr_uint32_t(xdr, error) &&
	       (*error != RPCRDMA_ERR_VERS ||
		(xdr_uint32_t(xdr, &lowest) && xdr_uint32_t(xdr, &highest)));
}

static bool xdr_fixed_words(XDR *xdr, struct rpcrdma_header *header)
{
	return xdr_uint32_t(xdr, &header->xid) && xdr_uint32_t(xdr, &header->version) &&
	       xdr_uint32_t(xdr, &header->credits) && xdr_uint32_t(xdr, &header->type);
}

static bool xdr_body(XDR *xdr, struct rpcrdma_header *header)
{
	switch (header->type) {
	case RPCRDMA_MSG:
	case RPCRDMA_NOMSG:
		return xdr_read_list(xdr, &header->read, &header->position) &&
		       xdr_write_list(xdr, &header->write) &&
		       xdr_optional_chunk(xdr, &header->reply);
	case RPCRDMA_DONE:
		return true;
	case RPCRDMA_ERROR:
		return xdr_error(xdr, &header->error);
	default:
		return false;
	}
}

size_t rpcrdma_encode(const struct rpcrdma_header *header, void *message)
{
	struct rpcrdma_header copy = *header;
	XDR xdr;

	xdrmem_create(&xdr, message, RPCRDMA_INLINE, XDR_ENCODE);
	xdr_fixed_words(&xdr, &copy);
	xdr_body(&xdr, &copy);
	return xdr_getpos(&xdr);
}

bool rpcrdma_fits_inline(const struct rpcrdma_header *header, size_t rpc_size)
{
	uint8_t scratch[RPCRDMA_INLINE];

	return rpcrdma_encode(header, scratch) + rpc_size <= sizeof(scratch);
}

uint64_t rpcrdma_chunk_size(const struct rpcrdma_chunk *chunk)
{
	uint64_t size = 0;

	for (uint32_t i = 0; i < chunk->count; i++)
		size += chunk->segments[i].length;
	return size;
}

/* Position zero stands for a whole call, which then has no inline part. */
static bool read_chunk_fits(const struct rpcrdma_header *header, size_t inline_size)
{
	if (!header->read.present)
		return true;
	return rpcrdma_chunk_size(&header->read) <= RPCRDMA_MAX_CHUNK &&
	       header->position % BYTES_PER_XDR_UNIT == 0 && header->position <= inline_size &&
	       (header->position == 0) == (header->type == RPCRDMA_NOMSG);
}

enum rpcrdma_status rpcrdma_decode(struct rpcrdma_header *header, const void *message, size_t size,
				   size_t *header_size)
{
	XDR xdr;

	*header = (struct rpcrdma_header){};
	xdrmem_create(&xdr, (char *)message, size, XDR_DECODE);
	if (!xdr_fixed_words(&xdr, header) ||
	    size < (header->type == RPCRDMA_ERROR ? ERROR_HEADER_SIZE : RPCRDMA_MIN_HEADER))
		return RPCRDMA_SHORT;
	if (header->version != RPCRDMA_VERSION)
		return RPCRDMA_ERR_VERS;
	if (!xdr_body(&xdr, header))
		return RPCRDMA_ERR_CHUNK;
	*header_size = xdr_getpos(&xdr);
	return read_chunk_fits(header, size - *header_size) ? RPCRDMA_OK : RPCRDMA_ERR_CHUNK;
}

const char *rpcrdma_error_name(uint32_t error)
{
	if (error == RPCRDMA_ERR_VERS)
		return "ERR_VERS";
	return error == RPCRDMA_ERR_CHUNK ? "ERR_CHUNK" : "an unknown error";
}

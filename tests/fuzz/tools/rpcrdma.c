// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A header that is accepted encodes to the same bytes, and its RPC message can be read. */
#include "tests/fuzz/fuzz.h"
#include "tools/rpcping/header.h"
#include "tools/rpcping/rpc.h"

FUZZ_TARGET(rpcrdma_headers)
{
	static const struct rpc_program *const served[] = { &nfs_program, &ping_program, NULL };
	uint8_t again[RPCRDMA_INLINE], reply[RPC_CALL_SIZE];
	struct rpcrdma_header header;
	struct rpc_call call;
	size_t start;
	XDR in, out;

	if (rpcrdma_decode(&header, data, size, &start))
		return;
	if (rpcrdma_encode(&header, again) != start ||
	    (header.type != RPCRDMA_ERROR && memcmp(again, data, start) != 0))
		abort();
	xdrmem_create(&in, (char *)data + start, size - start, XDR_DECODE);
	xdrmem_create(&out, (char *)reply, sizeof(reply), XDR_ENCODE);
	if (!rpc_get_call(&in, served, &call, &out) && xdr_getpos(&out) < RPC_REPLY_SIZE)
		abort();
	xdrmem_create(&in, (char *)data + start, size - start, XDR_DECODE);
	rpc_get_reply(&in);
}

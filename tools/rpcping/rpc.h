/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * RPC messages (RFC 5531), and the programs that the two sides call. Ours is:
 *
 *	struct echo_result { bool intact; opaque data<>; };
 *	program PING {
 *		version PING_1 {
 *			void NULL(void) = 0;
 *			echo_result ECHO(opaque data<>) = 1;
 *			void CALL_BACK(unsigned count) = 2;
 *		} = 1;
 *	} = 0x20484649;
 *
 * Both `data` items may travel in a chunk of their own.
 */
#pragma once

#include <rpc/rpc.h>

#include "trace/base/util.h"

#define RPC_CALL_SIZE 40 /* up to the arguments, without credentials */
#define RPC_REPLY_SIZE 24 /* up to the results, likewise */

enum {
	PING_NULL,
	PING_ECHO,
	PING_CALL_BACK
};

struct rpc_program {
	uint32_t number;
	uint32_t lowest, highest; /* versions; calls use the highest */
	uint32_t procedures; /* how many are served */
};

extern const struct rpc_program nfs_program, nfs_callback_program, ping_program;

struct rpc_call {
	const struct rpc_program *program;
	uint32_t procedure;
};

uint32_t rpc_first_xid(void);

/* Reads the two words that every message starts with. */
bool rpc_peek(const void *message, size_t size, uint32_t *xid, uint32_t *direction);

void rpc_put_call(XDR *xdr, uint32_t xid, const struct rpc_program *program, uint32_t procedure);
void rpc_put_reply(XDR *xdr, uint32_t xid, enum accept_stat status);

/*
 * Reads a call up to its arguments. Unless it is to a procedure in `served`, which ends with NULL,
 * writes the refusal to `reply` and returns false.
 */
bool rpc_get_call(XDR *xdr, const struct rpc_program *const served[], struct rpc_call *call,
		  XDR *reply);

/* Reads a reply up to its results. Returns NULL, or why there are none. */
const char *rpc_get_reply(XDR *xdr);

/* The data of an ECHO follows from its XID, so that both sides can check it. */
void echo_fill(uint8_t *data, size_t size, uint32_t xid);
bool echo_intact(const uint8_t *data, size_t size, uint32_t xid);

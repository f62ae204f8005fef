// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/rpcping/rpc.h"

#include <sys/random.h>

const struct rpc_program nfs_program = { 100003, 3, 4, .procedures = 1 };
/* An NFS client chooses this number. Linux's choice is the one that decoders know. */
const struct rpc_program nfs_callback_program = { 0x40000000, 1, 1, .procedures = 1 };
const struct rpc_program ping_program = { 0x20484649, 1, 1, .procedures = PING_CALL_BACK + 1 };

uint32_t rpc_first_xid(void)
{
	uint32_t xid;

	return getrandom(&xid, sizeof(xid), 0) == sizeof(xid) ? xid : 1;
}

bool rpc_peek(const void *message, size_t size, uint32_t *xid, uint32_t *direction)
{
	XDR xdr;

	xdrmem_create(&xdr, (char *)message, size, XDR_DECODE);
	return xdr_uint32_t(&xdr, xid) && xdr_uint32_t(&xdr, direction);
}

/* Arguments and results are the caller's to read and write. */
static bool_t xdr_nothing(XDR *xdr, ...)
{
	return TRUE;
}

void rpc_put_call(XDR *xdr, uint32_t xid, const struct rpc_program *program, uint32_t procedure)
{
	struct rpc_msg call = {
		.rm_xid = xid,
		.rm_direction = CALL,
		.rm_call = { RPC_MSG_VERSION, program->number, program->highest, procedure },
	};

	xdr_callmsg(xdr, &call);
}

static struct rpc_msg accepted(uint32_t xid, enum accept_stat status)
{
	struct rpc_msg reply = { .rm_xid = xid, .rm_direction = REPLY };

	reply.rm_reply.rp_stat = MSG_ACCEPTED;
	reply.acpted_rply.ar_stat = status;
	reply.acpted_rply.ar_results.proc = xdr_nothing;
	return reply;
}

void rpc_put_reply(XDR *xdr, uint32_t xid, enum accept_stat status)
{
	struct rpc_msg reply = accepted(xid, status);

	xdr_replymsg(xdr, &reply);
}

static struct rpc_msg unreadable(const struct rpc_msg *call)
{
	struct rpc_msg reply = accepted(call->rm_xid, GARBAGE_ARGS);

	if (call->rm_call.cb_rpcvers != RPC_MSG_VERSION) {
		reply.rm_reply.rp_stat = MSG_DENIED;
		reply.rjcted_rply.rj_stat = RPC_MISMATCH;
		reply.rjcted_rply.rj_vers.low = RPC_MSG_VERSION;
		reply.rjcted_rply.rj_vers.high = RPC_MSG_VERSION;
	}
	return reply;
}

static struct rpc_msg judge(const struct rpc_msg *call, const struct rpc_program *program)
{
	const struct call_body *body = &call->rm_call;
	struct rpc_msg reply = accepted(call->rm_xid, SUCCESS);

	if (!program) {
		reply.acpted_rply.ar_stat = PROG_UNAVAIL;
	} else if (body->cb_vers < program->lowest || body->cb_vers > program->highest) {
		reply.acpted_rply.ar_stat = PROG_MISMATCH;
		reply.acpted_rply.ar_vers.low = program->lowest;
		reply.acpted_rply.ar_vers.high = program->highest;
	} else if (body->cb_proc >= program->procedures) {
		reply.acpted_rply.ar_stat = PROC_UNAVAIL;
	}
	return reply;
}

bool rpc_get_call(XDR *xdr, const struct rpc_program *const served[], struct rpc_call *call,
		  XDR *reply)
{
	char credential[MAX_AUTH_BYTES], verifier[MAX_AUTH_BYTES];
	struct rpc_msg message = { .rm_call = { .cb_rpcvers = RPC_MSG_VERSION,
						.cb_cred.oa_base = credential,
						.cb_verf.oa_base = verifier } };
	struct rpc_msg verdict;

	if (xdr_callmsg(xdr, &message)) {
		while (*served && (*served)->number != message.rm_call.cb_prog)
			served++;
		*call = (struct rpc_call){ *served, message.rm_call.cb_proc };
		verdict = judge(&message, *served);
		if (verdict.acpted_rply.ar_stat == SUCCESS)
			return true;
	} else {
		verdict = unreadable(&message);
	}
	xdr_replymsg(reply, &verdict);
	return false;
}

const char *rpc_get_reply(XDR *xdr)
{
	char verifier[MAX_AUTH_BYTES];
	struct rpc_msg reply = accepted(0, SUCCESS);
	struct rpc_err error;

	reply.acpted_rply.ar_verf.oa_base = verifier;
	if (!xdr_replymsg(xdr, &reply))
		return clnt_sperrno(RPC_CANTDECODERES);
	_seterr_reply(&reply, &error);
	return error.re_status == RPC_SUCCESS ? NULL : clnt_sperrno(error.re_status);
}

/* Has no short period, so that a misplaced packet or segment shows. */
static uint8_t echo_byte(size_t index, uint32_t xid)
{
	return ((uint32_t)index + xid) * 2654435761U >> 24;
}

void echo_fill(uint8_t *data, size_t size, uint32_t xid)
{
	for (size_t i = 0; i < size; i++)
		data[i] = echo_byte(i, xid);
}

bool echo_intact(const uint8_t *data, size_t size, uint32_t xid)
{
	for (size_t i = 0; i < size; i++)
		if (data[i] != echo_byte(i, xid))
			return false;
	return true;
}

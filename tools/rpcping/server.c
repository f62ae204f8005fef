// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Serves each connection from a thread of its own. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "tools/rpcping/link.h"
#include "tools/rpcping/rpc.h"
#include "tools/rpcping/rpcping.h"

/* The calls we make to the client (RFC 8167). */
struct backchannel {
	uint32_t owed;
	uint32_t credits;
	uint32_t next_xid;
	uint32_t in_flight;
	uint32_t xids[BACKWARD_CREDITS];
};

struct session {
	struct link link;
	struct buffer call, reply; /* whole RPC messages */
	struct backchannel back;
	uint64_t calls, callbacks, refused, dropped;
};

/* Where a reply lies in the session's buffer. */
struct reply {
	size_t size;
	size_t data_offset, data_size; /* its last item, if that may travel in a Write chunk */
};

#define say(session, format, ...)                                                               \
	printf("[%s]:%s " format "\n", (session)->link.peer.address, (session)->link.peer.port, \
	       ##__VA_ARGS__)

static void drop(struct session *session, const char *what, size_t size)
{
	session->dropped++;
	say(session, "dropped %s of %zu bytes (%" PRIu64 " dropped so far)", what, size,
	    session->dropped);
}

static struct rpcrdma_header answer_to(const struct rpcrdma_header *call, enum rpcrdma_type type)
{
	return (struct rpcrdma_header){ .xid = call->xid,
					.version = call->version,
					.credits = rpcrdma_credits(call, FORWARD_CREDITS),
					.type = type };
}

static void refuse(struct session *session, const struct rpcrdma_header *call,
		   enum rpcrdma_status error)
{
	struct rpcrdma_header header = answer_to(call, RPCRDMA_ERROR);

	header.error = error;
	session->refused++;
	say(session, "xid=0x%08x refused with %s", call->xid, rpcrdma_error_name(error));
	link_send_rpc(&session->link, &header, NULL, 0);
}

/* Puts the call together from its inline part and its Read chunk. */
static bool pull_call(struct session *session, const struct rpcrdma_header *header,
		      const uint8_t *inline_part, size_t inline_size, size_t *size)
{
	size_t chunk_size = rpcrdma_chunk_size(&header->read), offset = header->position;
	size_t padded = RNDUP(chunk_size);

	*size = inline_size + padded;
	if (!buffer_reserve(&session->call, &session->link, *size + RPCRDMA_INLINE, 0) ||
	    !buffer_reserve(&session->reply, &session->link, *size + RPCRDMA_INLINE, 0))
		return false;

	uint8_t *call = session->call.data;

	memcpy(call, inline_part, offset);
	memset(call + offset + chunk_size, 0, padded - chunk_size);
	memcpy(call + offset + padded, inline_part + offset, inline_size - offset);
	for (uint32_t i = 0; i < header->read.count; i++) {
		const struct rpcrdma_segment *segment = &header->read.segments[i];

		if (!link_transfer(&session->link, IBV_WR_RDMA_READ, &session->call, offset,
				   segment))
			return false;
		offset += segment->length;
	}
	return true;
}

static bool echo(XDR *arguments, uint32_t xid, XDR *results, struct reply *reply)
{
	uint32_t size;
	uint8_t *data;

	if (!xdr_uint32_t(arguments, &size) || size > RPCRDMA_MAX_DATA ||
	    !(data = (uint8_t *)xdr_inline(arguments, RNDUP(size))))
		return false;
	xdr_bool(results, &(bool_t){ echo_intact(data, size, xid) });
	xdr_uint32_t(results, &size);
	reply->data_offset = xdr_getpos(results);
	reply->data_size = size;
	return xdr_opaque(results, (char *)data, size);
}

static bool run_procedure(struct session *session, const struct rpc_call *call, uint32_t xid,
			  XDR *arguments, XDR *results, struct reply *reply)
{
	switch (call->procedure) {
	case PING_ECHO:
		return echo(arguments, xid, results, reply);
	case PING_CALL_BACK:
		return xdr_uint32_t(arguments, &session->back.owed);
	default:
		return true;
	}
}

static struct reply dispatch(struct session *session, uint32_t xid, size_t size)
{
	static const struct rpc_program *const served[] = { &nfs_program, &ping_program, NULL };
	struct reply reply = {};
	struct rpc_call call;
	XDR arguments, results;

	xdrmem_create(&arguments, (char *)session->call.data, size, XDR_DECODE);
	xdrmem_create(&results, (char *)session->reply.data, session->reply.region->length,
		      XDR_ENCODE);
	if (rpc_get_call(&arguments, served, &call, &results)) {
		rpc_put_reply(&results, xid, SUCCESS);
		if (!run_procedure(session, &call, xid, &arguments, &results, &reply)) {
			xdr_setpos(&results, 0);
			rpc_put_reply(&results, xid, GARBAGE_ARGS);
		}
	}
	reply.size = xdr_getpos(&results);
	return reply;
}

/* Fills a chunk from the reply buffer, and cuts its segments down to what they received. */
static bool push_chunk(struct session *session, struct rpcrdma_chunk *chunk, size_t offset,
		       size_t size)
{
	for (uint32_t i = 0; i < chunk->count; i++) {
		struct rpcrdma_segment *segment = &chunk->segments[i];

		segment->length = MIN(segment->length, size);
		if (!link_transfer(&session->link, IBV_WR_RDMA_WRITE, &session->reply, offset,
				   segment))
			return false;
		offset += segment->length;
		size -= segment->length;
	}
	return true;
}

static void send_reply(struct session *session, const struct rpcrdma_header *call,
		       struct reply reply)
{
	struct rpcrdma_header header = answer_to(call, RPCRDMA_MSG);
	size_t direct = call->write.count ? reply.data_size : 0;
	size_t rest = direct ? reply.data_offset : reply.size;

	header.write = call->write;
	if (!rpcrdma_fits_inline(&header, rest)) {
		header.type = RPCRDMA_NOMSG;
		header.reply = call->reply;
	}

	size_t indirect = header.type == RPCRDMA_NOMSG ? rest : 0;

	if (direct > rpcrdma_chunk_size(&header.write) ||
	    indirect > rpcrdma_chunk_size(&header.reply)) {
		refuse(session, call, RPCRDMA_ERR_CHUNK);
		return;
	}
	session->calls++;
	if (push_chunk(session, &header.write, reply.data_offset, direct) &&
	    push_chunk(session, &header.reply, 0, indirect))
		link_send_rpc(&session->link, &header, session->reply.data, rest - indirect);
}

static void serve_call(struct session *session, const struct rpcrdma_header *header,
		       const uint8_t *inline_part, size_t inline_size)
{
	uint32_t xid, direction;
	size_t size;

	if (!pull_call(session, header, inline_part, inline_size, &size))
		return;
	if (!rpc_peek(session->call.data, size, &xid, &direction) || xid != header->xid)
		refuse(session, header, RPCRDMA_ERR_CHUNK);
	else
		send_reply(session, header, dispatch(session, xid, size));
}

static void call_back(struct session *session)
{
	struct backchannel *back = &session->back;

	while (back->owed && back->in_flight < back->credits && !session->link.error[0]) {
		struct rpcrdma_header header = { back->next_xid++, RPCRDMA_VERSION,
						 BACKWARD_CREDITS, RPCRDMA_MSG };
		uint8_t call[RPC_CALL_SIZE];
		XDR xdr;

		xdrmem_create(&xdr, (char *)call, sizeof(call), XDR_ENCODE);
		rpc_put_call(&xdr, header.xid, &nfs_callback_program, NULLPROC);
		back->xids[back->in_flight++] = header.xid;
		back->owed--;
		link_send_rpc(&session->link, &header, call, sizeof(call));
	}
}

/* Returns false if no callback waits for this answer. */
static bool finish_callback(struct session *session, const struct rpcrdma_header *header,
			    const uint8_t *reply, size_t size)
{
	struct backchannel *back = &session->back;
	uint32_t i = 0;
	XDR xdr;

	while (i < back->in_flight && back->xids[i] != header->xid)
		i++;
	if (i == back->in_flight)
		return false;
	back->xids[i] = back->xids[--back->in_flight];
	back->credits = rpcrdma_credits(header, BACKWARD_CREDITS);
	xdrmem_create(&xdr, (char *)reply, size, XDR_DECODE);

	const char *error = header->type == RPCRDMA_ERROR ? rpcrdma_error_name(header->error) :
							    rpc_get_reply(&xdr);

	if (error)
		say(session, "callback xid=0x%08x failed: %s", header->xid, error);
	else
		session->callbacks++;
	return true;
}

static void handle_message(struct session *session, const struct message *message)
{
	struct rpcrdma_header header;
	size_t start = 0;
	enum rpcrdma_status status = rpcrdma_decode(&header, message->data, message->size, &start);
	const uint8_t *rpc = message->data + start;
	size_t size = header.type == RPCRDMA_MSG ? message->size - start : 0;
	uint32_t xid, direction = CALL;

	rpc_peek(rpc, size, &xid, &direction);
	if (status == RPCRDMA_SHORT)
		drop(session, "a short header", message->size);
	else if (status && header.type != RPCRDMA_ERROR)
		refuse(session, &header, status);
	else if (header.type == RPCRDMA_DONE)
		drop(session, "an RDMA_DONE", message->size);
	else if (header.type != RPCRDMA_ERROR && direction != REPLY)
		serve_call(session, &header, rpc, size);
	else if (!finish_callback(session, &header, rpc, size))
		drop(session, "a stray reply", message->size);
}

static void *serve_connection(void *request)
{
	/* Until the client has granted more, one backward call may be in flight. */
	struct session session = { .back = { .credits = 1, .next_xid = rpc_first_xid() } };
	struct link *link = &session.link;
	struct message message;

	if (link_accept(link, request))
		say(&session, "connected");
	while (!link->error[0]) {
		if (link_receive(link, &message, NO_DEADLINE))
			handle_message(&session, &message);
		call_back(&session);
	}
	say(&session,
	    "%s%s: %" PRIu64 " calls, %" PRIu64 " callbacks, %" PRIu64 " refused, %" PRIu64
	    " dropped",
	    link->disconnected ? "disconnected" : "connection lost: ",
	    link->disconnected ? "" : link->error, session.calls, session.callbacks,
	    session.refused, session.dropped);
	buffer_free(&session.call);
	buffer_free(&session.reply);
	link_close(link);
	return NULL;
}

static void start_session(struct rdma_cm_id *request)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, serve_connection, request);
	if (errno) {
		warn("cannot serve another connection");
		rdma_destroy_id(request);
	} else {
		pthread_detach(thread);
	}
}

static void stop(int signal)
{
	_exit(EXIT_SUCCESS);
}

int run_server(struct settings *settings)
{
	struct sockaddr *address = (struct sockaddr *)&settings->address;
	struct rdma_event_channel *events = rdma_create_event_channel();
	struct endpoint own = endpoint_of(address);
	struct rdma_cm_event *event;
	struct rdma_cm_id *listener;

	if (!events || rdma_create_id(events, &listener, NULL, RDMA_PS_TCP))
		err(EXIT_REFUSED, NO_DEVICE);
	if (rdma_bind_addr(listener, address) || rdma_listen(listener, 0))
		err(EXIT_REFUSED, "cannot listen on [%s]:%s%s", own.address, own.port,
		    errno == EADDRNOTAVAIL ?
			    " (the port is taken, or the address is another host's)" :
			    "");
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	printf("listening on [%s]:%s\n", own.address, own.port);

	while (!rdma_get_cm_event(events, &event)) {
		struct rdma_cm_event copy = *event;

		rdma_ack_cm_event(event);
		if (copy.event == RDMA_CM_EVENT_CONNECT_REQUEST)
			start_session(copy.id);
	}
	err(EXIT_REFUSED, "cannot wait for connections");
}

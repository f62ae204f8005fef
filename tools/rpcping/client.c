// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>

#include "hfi/events/rpcrdma.h"
#include "tools/rpcping/link.h"
#include "tools/rpcping/rpc.h"
#include "tools/rpcping/rpcping.h"

/* Less data than this is not worth a chunk of its own, and moves with its whole message. */
#define DIRECT_PLACEMENT_MIN 4096

#define ECHO_CALL_SIZE (RPC_CALL_SIZE + BYTES_PER_XDR_UNIT) /* up to the data */
#define ECHO_REPLY_SIZE (RPC_REPLY_SIZE + 2 * BYTES_PER_XDR_UNIT)

/* One call in flight, with the memory that the server may reach for it. */
struct slot {
	bool busy;
	uint32_t xid;
	uint32_t procedure;
	uint64_t sequence;
	uint64_t sent_at;
	struct rpcrdma_header header;
	struct buffer call, reply;
};

struct times {
	double least, most, sum, sum_of_squares; /* milliseconds */
};

struct client {
	const struct settings *settings;
	struct link link;
	struct slot slots[FORWARD_CREDITS];
	uint32_t credits, in_flight;
	uint32_t next_xid;
	bool owes_readiness; /* has yet to tell the server that it may call back */
	uint64_t next_call_at, heard_at;
	uint64_t calls, replies, errors, callbacks, dropped;
	struct times times;
};

static volatile sig_atomic_t interrupted;

static void interrupt(int signal)
{
	interrupted = true;
}

static struct rpcrdma_chunk chunk_of(const struct buffer *buffer, size_t offset, uint32_t size)
{
	return (struct rpcrdma_chunk){
		true, 1, { { buffer->region->rkey, size, (uintptr_t)buffer->data + offset } }
	};
}

static size_t write_call(const struct client *client, struct slot *slot)
{
	const struct settings *settings = client->settings;
	uint32_t number = slot->procedure == PING_ECHO ? settings->size : settings->callbacks;
	XDR xdr;

	xdrmem_create(&xdr, (char *)slot->call.data, slot->call.region->length, XDR_ENCODE);
	rpc_put_call(&xdr, slot->xid, slot->procedure ? &ping_program : &nfs_program,
		     slot->procedure);
	if (slot->procedure)
		xdr_uint32_t(&xdr, &number);
	if (slot->procedure != PING_ECHO)
		return xdr_getpos(&xdr);
	echo_fill(slot->call.data + ECHO_CALL_SIZE, settings->size, slot->xid);
	return ECHO_CALL_SIZE + RNDUP(settings->size);
}

/* Chooses the chunks (RFC 8166, 3.5), and returns how much of the call stays inline. */
static size_t plan_echo(struct slot *slot, uint32_t data_size, size_t call_size)
{
	struct rpcrdma_header *header = &slot->header;
	size_t reply_size = ECHO_REPLY_SIZE + RNDUP(data_size);

	if (data_size >= DIRECT_PLACEMENT_MIN) {
		header->position = ECHO_CALL_SIZE;
		header->read = chunk_of(&slot->call, ECHO_CALL_SIZE, data_size);
		header->write = chunk_of(&slot->reply, 0, data_size);
		return ECHO_CALL_SIZE;
	}
	if (RPCRDMA_MIN_HEADER + reply_size > RPCRDMA_INLINE)
		header->reply = chunk_of(&slot->reply, 0, reply_size);
	if (rpcrdma_fits_inline(header, call_size))
		return call_size;
	header->type = RPCRDMA_NOMSG;
	header->read = chunk_of(&slot->call, 0, call_size);
	return 0;
}

static void send_call(struct client *client, uint32_t procedure)
{
	const struct settings *settings = client->settings;
	size_t room = settings->size + RPCRDMA_INLINE;
	struct slot *slot = client->slots;

	while (slot->busy)
		slot++;
	if (!buffer_reserve(&slot->call, &client->link, room, IBV_ACCESS_REMOTE_READ) ||
	    !buffer_reserve(&slot->reply, &client->link, room, IBV_ACCESS_REMOTE_WRITE))
		return;
	slot->busy = true;
	slot->procedure = procedure;
	slot->header = (struct rpcrdma_header){ slot->xid = client->next_xid++, RPCRDMA_VERSION,
						settings->depth, RPCRDMA_MSG };
	if (procedure != PING_CALL_BACK)
		slot->sequence = ++client->calls;
	client->in_flight++;

	size_t size = write_call(client, slot);

	if (procedure == PING_ECHO)
		size = plan_echo(slot, settings->size, size);
	slot->sent_at = client->heard_at = monotonic_ns();
	link_send_rpc(&client->link, &slot->header, slot->call.data, size);
}

static const char *check_echo(const struct client *client, const struct slot *slot,
			      const struct rpcrdma_header *header, XDR *results)
{
	const uint8_t *data = slot->reply.data;
	bool_t arrived_intact;
	uint32_t size;

	if (!xdr_bool(results, &arrived_intact) || !xdr_uint32_t(results, &size) ||
	    size != client->settings->size ||
	    (slot->header.write.present ? rpcrdma_chunk_size(&header->write) < size :
					  !(data = (uint8_t *)xdr_inline(results, RNDUP(size)))))
		return "the echo has the wrong size";
	if (!arrived_intact)
		return "the data reached the server damaged";
	return echo_intact(data, size, slot->xid) ? NULL : "the data came back damaged";
}

/* Returns NULL, or what is wrong with it. */
static const char *check_reply(const struct client *client, const struct slot *slot,
			       const struct rpcrdma_header *header, const uint8_t *rpc, size_t size)
{
	XDR xdr;

	if (header->type == RPCRDMA_ERROR)
		return rpcrdma_error_name(header->error);
	if (header->type == RPCRDMA_NOMSG) {
		rpc = slot->reply.data;
		size = MIN(rpcrdma_chunk_size(&header->reply),
			   rpcrdma_chunk_size(&slot->header.reply));
	}
	xdrmem_create(&xdr, (char *)rpc, size, XDR_DECODE);

	const char *error = rpc_get_reply(&xdr);

	return error || slot->procedure != PING_ECHO ? error :
						       check_echo(client, slot, header, &xdr);
}

static const char *transfer_name(const struct rpcrdma_header *call)
{
	if (call->write.present)
		return "read+write";
	if (call->reply.present)
		return "read+reply";
	return call->read.present ? "read" : "inline";
}

static void record_reply(struct client *client, const struct slot *slot)
{
	double ms = (double)(client->heard_at - slot->sent_at) / NS_PER_MS;
	struct times *times = &client->times;

	times->least = client->replies++ ? MIN(times->least, ms) : ms;
	times->most = MAX(times->most, ms);
	times->sum += ms;
	times->sum_of_squares += ms * ms;
	if (!client->settings->quiet)
		printf("%u bytes from %s: seq=%" PRIu64 " xid=0x%08x %s time=%.3f ms\n",
		       client->settings->size, client->link.peer.address, slot->sequence, slot->xid,
		       transfer_name(&slot->header), ms);
}

/* Returns false if no call waits for it. */
static bool take_reply(struct client *client, const struct rpcrdma_header *header,
		       const uint8_t *rpc, size_t size)
{
	struct slot *slot = client->slots;

	while (!slot->busy || slot->xid != header->xid)
		if (++slot == client->slots + ARRAY_SIZE(client->slots))
			return false;
	slot->busy = false;
	client->in_flight--;
	client->credits = rpcrdma_credits(header, client->settings->depth);

	const char *error = check_reply(client, slot, header, rpc, size);

	if (error) {
		client->errors++;
		warnx("xid=0x%08x: %s", slot->xid, error);
	} else if (slot->procedure != PING_CALL_BACK) {
		record_reply(client, slot);
	}
	return true;
}

/* Backward calls and their replies are always inline (RFC 8167, 5.3). */
static void answer_callback(struct client *client, const struct rpcrdma_header *header,
			    const uint8_t *rpc, size_t size)
{
	static const struct rpc_program *const served[] = { &nfs_callback_program, NULL };
	struct rpcrdma_header answer = { header->xid, RPCRDMA_VERSION, BACKWARD_CREDITS };
	const struct endpoint *peer = &client->link.peer;
	uint8_t reply[RPC_CALL_SIZE];
	struct rpc_call call;
	XDR in, out;

	trace(trace_self(), xprtrdma_cb_call, .xid = header->xid, .addr = peer->address,
	      .port = peer->port);
	xdrmem_create(&in, (char *)rpc, size, XDR_DECODE);
	xdrmem_create(&out, (char *)reply, sizeof(reply), XDR_ENCODE);

	bool valid = rpc_get_call(&in, served, &call, &out);

	if (valid)
		rpc_put_reply(&out, header->xid, SUCCESS);
	trace(trace_self(), xprtrdma_cb_reply, .xid = header->xid, .addr = peer->address,
	      .port = peer->port);
	if (!link_send_rpc(&client->link, &answer, reply, xdr_getpos(&out)) || !valid)
		return;
	client->callbacks++;
	if (!client->settings->quiet)
		printf("callback from %s: xid=0x%08x CB_NULL\n", peer->address, header->xid);
}

static void handle_message(struct client *client, const struct message *message)
{
	struct rpcrdma_header header;
	size_t start = 0;
	enum rpcrdma_status status = rpcrdma_decode(&header, message->data, message->size, &start);
	const uint8_t *rpc = message->data + start;
	size_t size = message->size - start;
	uint32_t xid, direction;

	client->heard_at = monotonic_ns();
	if (!status && header.type == RPCRDMA_MSG && rpc_peek(rpc, size, &xid, &direction) &&
	    direction == CALL)
		answer_callback(client, &header, rpc, size);
	else if (status || !take_reply(client, &header, rpc, size))
		client->dropped++;
}

static bool has_calls_left(const struct client *client)
{
	return client->owes_readiness || !client->settings->count ||
	       client->calls < client->settings->count;
}

static bool is_waiting(const struct client *client)
{
	return client->in_flight ||
	       (client->callbacks < client->settings->callbacks && !client->errors);
}

static void send_next(struct client *client)
{
	if (client->owes_readiness) {
		client->owes_readiness = false;
		send_call(client, PING_CALL_BACK);
	} else {
		client->next_call_at = monotonic_ns() + client->settings->interval_ns;
		send_call(client, client->settings->echo ? PING_ECHO : PING_NULL);
	}
}

static void converse(struct client *client)
{
	struct link *link = &client->link;
	struct message message;

	while (!interrupted && !link->error[0] && (has_calls_left(client) || is_waiting(client))) {
		bool may_call = has_calls_left(client) && client->in_flight < client->credits;
		uint64_t call_at = may_call ? client->next_call_at : NO_DEADLINE;
		uint64_t give_up_at = is_waiting(client) ?
					      client->heard_at + client->settings->timeout_ns :
					      NO_DEADLINE;

		if (monotonic_ns() >= call_at)
			send_next(client);
		else if (link_receive(link, &message, MIN(call_at, give_up_at)))
			handle_message(client, &message);
		else if (monotonic_ns() >= give_up_at)
			link_fail(link, "the server does not answer");
	}
}

static void print_summary(const struct client *client, uint64_t duration)
{
	const struct times *times = &client->times;

	printf("\n--- %s rpcping statistics ---\n", client->link.peer.address);
	printf("%" PRIu64 " calls, %" PRIu64 " replies, %" PRIu64 " callbacks, %" PRIu64
	       " errors, %" PRIu64 " dropped, time %" PRIu64 "ms\n",
	       client->calls, client->replies, client->callbacks, client->errors, client->dropped,
	       duration / NS_PER_MS);
	if (!client->replies)
		return;

	double mean = times->sum / (double)client->replies;
	double variance = times->sum_of_squares / (double)client->replies - mean * mean;

	printf("rtt min/avg/max/mdev = %.3f/%.3f/%.3f/%.3f ms\n", times->least, mean, times->most,
	       sqrt(MAX(variance, 0)));
}

int run_client(struct settings *settings)
{
	/* Until the server has granted more, one call may be in flight. */
	struct client client = { settings, .credits = 1, .next_xid = rpc_first_xid(),
				 .owes_readiness = settings->callbacks };
	struct link *link = &client.link;

	if (link_connect(link, (struct sockaddr *)&settings->address, settings->timeout_ns)) {
		uint64_t start = monotonic_ns();

		signal(SIGINT, interrupt);
		signal(SIGTERM, interrupt);
		printf("RPCPING [%s]:%s %s, %u bytes of data\n", link->peer.address,
		       link->peer.port, settings->echo ? "ECHO" : "NFS NULL", settings->size);
		converse(&client);
		print_summary(&client, monotonic_ns() - start);
		if (link->error[0])
			warnx("connection to [%s]:%s lost: %s", link->peer.address, link->peer.port,
			      link->error);
	} else {
		warnx("cannot connect to [%s]:%s: %s", link->peer.address, link->peer.port,
		      link->error);
	}
	for (size_t i = 0; i < ARRAY_SIZE(client.slots); i++) {
		buffer_free(&client.slots[i].call);
		buffer_free(&client.slots[i].reply);
	}
	link_close(link);
	return link->error[0] || client.errors ? EXIT_REFUSED : EXIT_SUCCESS;
}

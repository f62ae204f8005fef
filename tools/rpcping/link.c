// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/rpcping/link.h"

#include <errno.h>
#include <poll.h>

#define RECEIVE_SLOTS (FORWARD_CREDITS + BACKWARD_CREDITS)
#define SEND_SLOT RECEIVE_SLOTS
#define RETRIES 7
#define REJECT_NO_SERVICE 8 /* the CM's "invalid service ID" */

struct endpoint endpoint_of(const struct sockaddr *address)
{
	struct endpoint text = { "?", "?" };

	getnameinfo(address, sizeof(struct sockaddr_storage), text.address, sizeof(text.address),
		    text.port, sizeof(text.port), NI_NUMERICHOST | NI_NUMERICSERV);
	return text;
}

bool buffer_reserve(struct buffer *buffer, struct link *link, size_t size, int access)
{
	if (buffer->region && buffer->region->length >= size)
		return true;
	buffer_free(buffer);
	/* Whole pages are what an adapter moves best. */
	buffer->data = memset(must_have(valloc(size)), 0, size);
	buffer->region =
		ibv_reg_mr(link->id->pd, buffer->data, size, access | IBV_ACCESS_LOCAL_WRITE);
	return buffer->region || link_fail(link, "cannot register %zu bytes: %m", size);
}

void buffer_free(struct buffer *buffer)
{
	if (buffer->region)
		ibv_dereg_mr(buffer->region);
	free(buffer->data);
	*buffer = (struct buffer){};
}

static struct ibv_sge slice(const struct buffer *buffer, size_t offset, uint32_t size)
{
	return (struct ibv_sge){ (uintptr_t)buffer->data + offset, size, buffer->region->lkey };
}

static bool post_receive(struct link *link, uint64_t slot)
{
	struct ibv_sge piece = slice(&link->slots, slot * RPCRDMA_INLINE, RPCRDMA_INLINE);
	struct ibv_recv_wr request = { .wr_id = slot, .sg_list = &piece, .num_sge = 1 }, *bad;

	errno = ibv_post_recv(link->id->qp, &request, &bad);
	return !errno || link_fail(link, "cannot post a receive: %m");
}

static bool create_queues(struct link *link)
{
	struct ibv_context *device = link->id->verbs;
	struct ibv_qp_init_attr pair = { .cap = { 1, RECEIVE_SLOTS, 1, 1 },
					 .qp_type = IBV_QPT_RC,
					 .sq_sig_all = true };

	if (!(link->completions = ibv_create_comp_channel(device)) ||
	    !(pair.send_cq = link->sends = ibv_create_cq(device, 1, NULL, link->completions, 0)) ||
	    !(pair.recv_cq = link->receives =
		      ibv_create_cq(device, RECEIVE_SLOTS, NULL, link->completions, 0)) ||
	    rdma_create_qp(link->id, NULL, &pair))
		return link_fail(link, "cannot create queues: %m");
	if (!buffer_reserve(&link->slots, link, (SEND_SLOT + 1) * RPCRDMA_INLINE, 0))
		return false;
	for (int slot = 0; slot < RECEIVE_SLOTS; slot++)
		if (!post_receive(link, slot))
			return false;
	return true;
}

static int wait_readable(struct pollfd *files, int count, uint64_t deadline)
{
	uint64_t now = monotonic_ns(), left = deadline - MIN(deadline, now);
	struct timespec timeout = to_timespec(left);

	return ppoll(files, count, deadline == NO_DEADLINE ? NULL : &timeout, NULL);
}

/* Any other event ends the link. */
static bool expect_event(struct link *link, enum rdma_cm_event_type wanted, uint64_t deadline)
{
	struct pollfd file = { link->events->fd, POLLIN };
	int ready = wait_readable(&file, 1, deadline);
	struct rdma_cm_event *queued, event;

	if (!ready)
		return link_fail(link, "no answer");
	if (ready < 0 || rdma_get_cm_event(link->events, &queued))
		return link_fail(link, "cannot read connection events: %m");
	event = *queued;
	rdma_ack_cm_event(queued);
	if (event.event == wanted)
		return true;
	if (event.event == RDMA_CM_EVENT_DISCONNECTED) {
		link->disconnected = true;
		return link_fail(link, "the peer disconnected");
	}
	if (event.event == RDMA_CM_EVENT_REJECTED && event.status == REJECT_NO_SERVICE)
		return link_fail(link, "no server listens there");
	if (event.status < 0)
		return link_fail(link, "%s: %s", rdma_event_str(event.event),
				 strerror(-event.status));
	return link_fail(link, "%s, status %d", rdma_event_str(event.event), event.status);
}

/* Only the server reads, one segment at a time. */
static struct rdma_conn_param connection_parameters(bool server)
{
	return (struct rdma_conn_param){ .responder_resources = !server,
					 .initiator_depth = server,
					 .retry_count = RETRIES,
					 .rnr_retry_count = RETRIES - 1 /* 7 is for ever */ };
}

bool link_connect(struct link *link, struct sockaddr *address, uint64_t timeout_ns)
{
	struct rdma_conn_param parameters = connection_parameters(false);
	int timeout_ms = DIV_ROUND_UP(timeout_ns, NS_PER_MS);

	*link = (struct link){ .events = rdma_create_event_channel(),
			       .peer = endpoint_of(address) };
	if (!link->events || rdma_create_id(link->events, &link->id, NULL, RDMA_PS_TCP))
		return link_fail(link, NO_DEVICE ": %m");
	if (rdma_resolve_addr(link->id, NULL, address, timeout_ms) ||
	    !expect_event(link, RDMA_CM_EVENT_ADDR_RESOLVED, NO_DEADLINE))
		return link_fail(link, "cannot resolve the address: %m");
	if (rdma_resolve_route(link->id, timeout_ms) ||
	    !expect_event(link, RDMA_CM_EVENT_ROUTE_RESOLVED, NO_DEADLINE))
		return link_fail(link, "cannot resolve a route: %m");
	if (!create_queues(link) || rdma_connect(link->id, &parameters))
		return link_fail(link, "cannot send the request: %m");
	return expect_event(link, RDMA_CM_EVENT_ESTABLISHED, monotonic_ns() + timeout_ns);
}

bool link_accept(struct link *link, struct rdma_cm_id *request)
{
	struct rdma_conn_param parameters = connection_parameters(true);

	*link = (struct link){ .events = rdma_create_event_channel(),
			       .id = request,
			       .peer = endpoint_of(rdma_get_peer_addr(request)) };
	if (!link->events || rdma_migrate_id(request, link->events) || !create_queues(link) ||
	    rdma_accept(request, &parameters))
		return link_fail(link, "cannot accept: %m");
	return true;
}

/* Returns false if nothing woke it, or the link is lost. */
static bool sleep_until_woken(struct link *link, uint64_t deadline)
{
	struct pollfd files[] = { { link->completions->fd, POLLIN }, { link->events->fd, POLLIN } };
	struct ibv_cq *queue;
	void *context;

	if (wait_readable(files, ARRAY_SIZE(files), deadline) <= 0)
		return false;
	if (!files[0].revents)
		return expect_event(link, RDMA_CM_EVENT_ESTABLISHED, NO_DEADLINE);
	if (ibv_get_cq_event(link->completions, &queue, &context))
		return link_fail(link, "the device is gone");
	ibv_ack_cq_events(queue, 1);
	return true;
}

static bool await(struct link *link, struct ibv_cq *queue, struct ibv_wc *completion,
		  uint64_t deadline)
{
	int count;

	while (!(count = ibv_poll_cq(queue, 1, completion))) {
		if (ibv_req_notify_cq(queue, false))
			return link_fail(link, "the device is gone");
		count = ibv_poll_cq(queue, 1, completion);
		if (count)
			break;
		if (!sleep_until_woken(link, deadline))
			return false;
	}
	if (count < 0)
		return link_fail(link, "cannot poll for completions");
	return !completion->status || link_fail(link, "%s", ibv_wc_status_str(completion->status));
}

static bool execute(struct link *link, struct ibv_send_wr *request, struct ibv_sge piece)
{
	struct ibv_send_wr *bad;
	struct ibv_wc completion;

	request->sg_list = &piece;
	request->num_sge = piece.length > 0;
	errno = ibv_post_send(link->id->qp, request, &bad);
	request->sg_list = NULL;
	if (errno)
		return link_fail(link, "cannot post a send: %m");
	while (!await(link, link->sends, &completion, NO_DEADLINE))
		if (link->error[0])
			return false;
	return true;
}

bool link_send(struct link *link, const void *message, size_t size)
{
	size_t offset = SEND_SLOT * RPCRDMA_INLINE;

	memcpy(link->slots.data + offset, message, size);
	return execute(link, &(struct ibv_send_wr){ .opcode = IBV_WR_SEND },
		       slice(&link->slots, offset, size));
}

bool link_send_rpc(struct link *link, const struct rpcrdma_header *header, const void *rpc,
		   size_t size)
{
	uint8_t message[RPCRDMA_INLINE];
	size_t header_size = rpcrdma_encode(header, message);

	if (size > sizeof(message) - header_size)
		return link_fail(link, "a message of %zu bytes does not fit inline", size);
	if (size)
		memcpy(message + header_size, rpc, size);
	return link_send(link, message, header_size + size);
}

bool link_transfer(struct link *link, enum ibv_wr_opcode opcode, const struct buffer *buffer,
		   size_t offset, const struct rpcrdma_segment *remote)
{
	struct ibv_send_wr request = { .opcode = opcode,
				       .wr.rdma = { remote->offset, remote->handle } };

	return !remote->length || execute(link, &request, slice(buffer, offset, remote->length));
}

bool link_receive(struct link *link, struct message *message, uint64_t deadline)
{
	struct ibv_wc completion;

	if (!await(link, link->receives, &completion, deadline))
		return false;
	message->size = completion.byte_len;
	memcpy(message->data, link->slots.data + completion.wr_id * RPCRDMA_INLINE, message->size);
	return post_receive(link, completion.wr_id);
}

void link_close(struct link *link)
{
	if (link->id && link->id->qp) {
		rdma_disconnect(link->id);
		rdma_destroy_qp(link->id);
	}
	buffer_free(&link->slots);
	if (link->sends)
		ibv_destroy_cq(link->sends);
	if (link->receives)
		ibv_destroy_cq(link->receives);
	if (link->completions)
		ibv_destroy_comp_channel(link->completions);
	if (link->id)
		rdma_destroy_id(link->id);
	if (link->events)
		rdma_destroy_event_channel(link->events);
}

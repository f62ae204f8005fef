// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* RMPP's receiver (InfiniBand Architecture, volume 1, 13.6), with Linux's window and timing. */
#include "mad/core/internal.h"

#define WINDOW 64
#define TRANSFER_TIMEOUT (40 * NS_PER_S)
/* A finished transfer is remembered, so that its last ACK can be repeated. */
#define MEMORY_TIMEOUT (10 * NS_PER_S)
#define TRANSFERS_MAX 1024

DROP_REASON(rmpp_segment, COUNT,
	    "An RMPP segment belongs to no transfer, or is beyond its window.");
DROP_REASON(rmpp_violation, COUNT, "An RMPP packet breaks the protocol, and gets an ABORT.");
DROP_REASON(rmpp_abandoned, COUNT,
	    "A message was given up half received: it took 40 seconds, or found no room.");

struct rmpp_receive {
	TAILQ_ENTRY(rmpp_receive) link;
	struct mad_agent *agent;
	struct timer timeout;
	struct mad_message first; /* its data is `header` */
	uint8_t header[MAD_SIZE_IB];
	uint8_t *data; /* NULL once delivered */
	size_t capacity;
	size_t length; /* known once the last segment is in */
	uint32_t last; /* likewise */
	uint32_t in_order; /* all segments up to this one are in */
	uint64_t ahead; /* bit n: so is segment in_order + 1 + n */
	uint32_t acknowledged;
	uint32_t window_end;
	uint32_t response_window;
};

void rmpp_answer(struct mad_agent *agent, const struct mad_message *cause, uint8_t type,
		 uint8_t status, uint32_t segment, uint32_t window_end)
{
	uint8_t mad[MAD_SIZE_IB] = { 0 };

	memcpy(mad, cause->data, class_rmpp_header_size(mad_class(cause->data)));
	mad_set_method(mad, mad_method(mad) ^ UMAD_METHOD_RESP_MASK);
	rmpp_set_version(mad, UMAD_RMPP_VERSION);
	rmpp_set_type(mad, type);
	rmpp_set_flags(mad, 0);
	rmpp_set_active(mad, true);
	rmpp_set_status(mad, status);
	rmpp_set_segment(mad, segment);
	rmpp_set_new_window(mad, window_end);
	mad_transmit(&(struct transmission){ agent->port, &cause->address, mad, sizeof(mad),
					     .agent = agent });
}

/* The caller frees it. */
static uint8_t *take_buffer(struct rmpp_receive *transfer)
{
	uint8_t *data = transfer->data;

	transfer->agent->reassembly_bytes -= transfer->capacity;
	transfer->capacity = 0;
	transfer->data = NULL;
	return data;
}

static void transfer_free(struct rmpp_receive *transfer)
{
	struct mad_agent *agent = transfer->agent;

	timer_stop(agent_model(agent), &transfer->timeout);
	TAILQ_REMOVE(&agent->reassemblies, transfer, link);
	agent->reassembly_count--;
	free(take_buffer(transfer));
	free(transfer);
}

void rmpp_free_all(struct mad_agent *agent)
{
	TAILQ_FOREACH_SAFE(transfer, &agent->reassemblies, link)
		transfer_free(transfer);
}

static bool is_finished(const struct rmpp_receive *transfer)
{
	return transfer->last && transfer->in_order >= transfer->last;
}

static void give_up(struct rmpp_receive *transfer, uint8_t type, uint8_t status)
{
	if (!is_finished(transfer)) {
		agent_drop(transfer->agent, &drop_rmpp_abandoned, &transfer->first);
		rmpp_answer(transfer->agent, &transfer->first, type, status, 0, 0);
	}
	transfer_free(transfer);
}

static void on_timeout(struct timer *timer)
{
	give_up(container_of(timer, struct rmpp_receive, timeout), RMPP_ABORT, RMPP_TOO_LONG);
}

static struct rmpp_receive *transfer_with(struct mad_agent *agent,
					  const struct mad_message *message, bool response)
{
	struct rmpp_receive *transfer;

	TAILQ_FOREACH(transfer, &agent->reassemblies, link) {
		const uint8_t *header = transfer->header;

		if (mad_tid(header) == mad_tid(message->data) &&
		    transfer->first.address.lid == message->address.lid &&
		    transfer->first.address.qpn == message->address.qpn &&
		    mad_class(header) == mad_class(message->data) &&
		    mad_is_response(header) == response)
			break;
	}
	return transfer;
}

uint32_t *rmpp_response_window(struct mad_agent *agent, const struct mad_message *message)
{
	struct rmpp_receive *transfer = transfer_with(agent, message, false);

	return transfer && is_finished(transfer) ? &transfer->response_window : NULL;
}

/* The oldest finished transfer makes room, or else the oldest of all. */
static void make_room(struct mad_agent *agent)
{
	struct rmpp_receive *oldest = TAILQ_LAST(&agent->reassemblies, rmpp_receive_list);
	struct rmpp_receive *finished = oldest;

	while (finished && !is_finished(finished))
		finished = TAILQ_PREV(finished, rmpp_receive_list, link);
	give_up(finished ?: oldest, RMPP_STOP, RMPP_NO_RESOURCES);
}

static struct rmpp_receive *transfer_new(struct mad_agent *agent, const struct mad_message *first)
{
	struct rmpp_receive *transfer = xcalloc(1, sizeof(*transfer));

	if (agent->reassembly_count >= TRANSFERS_MAX)
		make_room(agent);
	transfer->agent = agent;
	transfer->timeout.fire = on_timeout;
	transfer->first = *first;
	transfer->first.data = memcpy(transfer->header, first->data, sizeof(transfer->header));
	transfer->window_end = 1;
	transfer->response_window = 1;
	TAILQ_INSERT_HEAD(&agent->reassemblies, transfer, link);
	agent->reassembly_count++;
	timer_start(agent_model(agent), &transfer->timeout, TRANSFER_TIMEOUT);
	return transfer;
}

static bool reserve(struct rmpp_receive *transfer, size_t size)
{
	if (size <= transfer->capacity)
		return true;

	size_t total = transfer->agent->reassembly_bytes - transfer->capacity + 2 * size;
	bool allowed = size <= MAD_MESSAGE_MAX && total <= MAD_REASSEMBLY_MAX;
	uint8_t *data = allowed ? realloc(transfer->data, 2 * size) : NULL;

	if (!data)
		return false;
	transfer->agent->reassembly_bytes = total;
	transfer->data = data;
	transfer->capacity = 2 * size;
	return true;
}

static bool store(struct rmpp_receive *transfer, const struct mad_message *segment)
{
	size_t header = class_rmpp_header_size(mad_class(transfer->header));
	size_t room = mad_max_size(transfer->header) - header;
	size_t size = MIN(MAX(segment->length, header) - header, room);
	uint32_t number = rmpp_segment(segment->data);
	size_t offset = header + (number - 1) * room;

	if (!reserve(transfer, offset + room))
		return false;
	if (number == 1)
		memcpy(transfer->data, segment->data, header);
	memcpy(transfer->data + offset, segment->data + header, size);
	memset(transfer->data + offset + size, 0, room - size);
	if (rmpp_last(segment->data)) {
		size_t end = rmpp_size + (size_t)rmpp_payload_length(segment->data);

		transfer->last = number;
		transfer->length = offset + MIN(MAX(end, header) - header, room);
	}
	for (transfer->ahead |= BIT(number - transfer->in_order - 1); transfer->ahead & 1;
	     transfer->ahead >>= 1)
		transfer->in_order++;
	return true;
}

static void acknowledge(struct rmpp_receive *transfer)
{
	transfer->acknowledged = transfer->in_order;
	rmpp_answer(transfer->agent, &transfer->first, RMPP_ACK, 0, transfer->in_order,
		    transfer->window_end);
}

/* The agent may unregister in its callback, which frees the transfer. */
static void finish(struct rmpp_receive *transfer)
{
	struct mad_message whole = transfer->first;
	uint8_t *data = take_buffer(transfer);

	transfer->in_order = transfer->last;
	acknowledge(transfer);
	timer_start(agent_model(transfer->agent), &transfer->timeout, MEMORY_TIMEOUT);
	whole.data = data;
	whole.length = transfer->length;
	deliver_whole(transfer->agent, &whole);
	free(data);
}

/* A response is reassembled only while its request is pending. */
static struct rmpp_receive *transfer_for(struct mad_agent *agent, const struct mad_message *segment)
{
	bool response = mad_is_response(segment->data);
	struct rmpp_receive *transfer = transfer_with(agent, segment, response);

	if (!rmpp_first(segment->data) || (transfer && !is_finished(transfer)))
		return transfer;
	if (response ? !send_answered_by(agent, segment) : transfer != NULL)
		return transfer;
	/* A new request has reused the TID of a finished one. */
	if (transfer)
		transfer_free(transfer);
	return transfer_new(agent, segment);
}

static uint8_t take_data(struct mad_agent *agent, const struct mad_message *segment)
{
	uint32_t number = rmpp_segment(segment->data);

	if (rmpp_status(segment->data))
		return RMPP_BAD_STATUS;
	if ((number == 1) != rmpp_first(segment->data))
		return RMPP_BAD_SEGMENT;

	struct rmpp_receive *transfer = transfer_for(agent, segment);

	if (!transfer || number > transfer->window_end) {
		agent_drop(agent, &drop_rmpp_segment, segment);
	} else if (number <= transfer->in_order || is_finished(transfer)) {
		if (number <= transfer->acknowledged || number == transfer->in_order)
			acknowledge(transfer);
	} else if (!store(transfer, segment)) {
		give_up(transfer, RMPP_STOP, RMPP_NO_RESOURCES);
	} else if (is_finished(transfer)) {
		finish(transfer);
	} else if (transfer->in_order == transfer->window_end) {
		transfer->window_end += WINDOW;
		acknowledge(transfer);
	}
	return 0;
}

void rmpp_receive(struct mad_agent *agent, const struct mad_message *message)
{
	bool is_data = rmpp_type(message->data) == RMPP_DATA;
	uint8_t status = RMPP_BAD_VERSION;

	if (rmpp_version(message->data) == UMAD_RMPP_VERSION)
		status = is_data ? take_data(agent, message) : rmpp_send_steer(agent, message);
	if (!status)
		return;
	agent_drop(agent, &drop_rmpp_violation, message);
	rmpp_answer(agent, message, RMPP_ABORT, status, 0, 0);
	/* A bad segment of the peer's message says nothing about ours. */
	if (!is_data || status == RMPP_BAD_VERSION)
		rmpp_send_abort(agent, message);
}

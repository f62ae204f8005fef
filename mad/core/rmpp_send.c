// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* RMPP's sender (InfiniBand Architecture, volume 1, 13.6), with Linux's timing. */
#include <errno.h>

#include "mad/core/internal.h"

#define ACK_TIMEOUT_MS 2000
/* The receiver may open any window, but its queue is finite. */
#define SEGMENTS_AT_ONCE 64

static size_t header_size(const struct mad_send *send)
{
	return class_rmpp_header_size(mad_class(send->data));
}

static size_t data_size(const struct mad_send *send)
{
	return MAX(send->message.length, header_size(send)) - header_size(send);
}

static size_t segment_room(const struct mad_send *send)
{
	return mad_max_size(send->data) - header_size(send);
}

static void send_segment(struct mad_send *send, uint32_t number)
{
	size_t header = header_size(send), room = segment_room(send);
	size_t offset = (number - 1) * room, size = MIN(room, data_size(send) - offset);
	/* PayloadLength counts the class's own header once for each segment. */
	size_t class_header = header - rmpp_size;
	bool last = number == send->rmpp.count;
	uint8_t mad[MAD_SIZE_OPA];

	memcpy(mad, send->data, header);
	memset(mad + mad_size, 0, rmpp_size - mad_size);
	memcpy(mad + header, send->data + header + offset, size);
	memset(mad + header + size, 0, room - size);
	rmpp_set_version(mad, UMAD_RMPP_VERSION);
	rmpp_set_type(mad, RMPP_DATA);
	rmpp_set_active(mad, true);
	rmpp_set_first(mad, number == 1);
	rmpp_set_last(mad, last);
	rmpp_set_segment(mad, number);
	if (last)
		rmpp_set_payload_length(mad, class_header + size);
	else if (number == 1)
		rmpp_set_payload_length(mad, class_header * send->rmpp.count + data_size(send));
	mad_transmit(&(struct transmission){ send->agent->port, &send->message.address, mad,
					     header + (send->rmpp.count > 1 ? room : size), send,
					     send->agent });
}

static void fill_window(struct work *work)
{
	struct mad_send *send = container_of(work, struct mad_send, rmpp.more);
	uint32_t end = MIN(send->rmpp.window_end, send->rmpp.count);
	uint32_t timeout_ms = send->message.timeout_ms ?: ACK_TIMEOUT_MS;

	for (unsigned int i = 0; i < SEGMENTS_AT_ONCE && send->rmpp.sent < end; i++)
		send_segment(send, ++send->rmpp.sent);
	if (send->rmpp.sent < end)
		model_defer(agent_model(send->agent), work);
	timer_start(agent_model(send->agent), &send->timeout,
		    MIN(timeout_ms, ACK_TIMEOUT_MS) * NS_PER_MS);
}

void rmpp_send_start(struct mad_send *send)
{
	const uint32_t *window = mad_is_response(send->data) ?
					 rmpp_response_window(send->agent, &send->message) :
					 NULL;

	send->rmpp.more.run = fill_window;
	send->rmpp.count = MAX(DIV_ROUND_UP(data_size(send), segment_room(send)), 1);
	send->rmpp.window_end = window ? MAX(*window, 1) : 1;
	fill_window(&send->rmpp.more);
}

static bool all_acknowledged(const struct mad_send *send)
{
	return send->rmpp.acknowledged == send->rmpp.count;
}

/* Once the peer has all of a request there is nothing to resend, so retries do not apply. */
void rmpp_send_again(struct mad_send *send)
{
	if (all_acknowledged(send)) {
		send_fail(send, ETIMEDOUT);
		return;
	}
	send->rmpp.sent = send->rmpp.acknowledged;
	fill_window(&send->rmpp.more);
}

static struct mad_send *transfer_for(struct mad_agent *agent, const struct mad_message *message)
{
	struct mad_send *send = send_answered_by(agent, message);

	return send && send->rmpp.count ? send : NULL;
}

void rmpp_send_abort(struct mad_agent *agent, const struct mad_message *cause)
{
	struct mad_send *send = transfer_for(agent, cause);

	if (send && !all_acknowledged(send))
		send_fail(send, ECONNABORTED);
}

/* An ACK of segment 0 hands the turn to the responder of a two-sided transfer. */
static void pass_turn(struct mad_agent *agent, const struct mad_message *ack)
{
	rmpp_answer(agent, ack, RMPP_ACK, 0, 0, 1);
}

static void await_response(struct mad_send *send)
{
	model_cancel(agent_model(send->agent), &send->rmpp.more);
	timer_start(agent_model(send->agent), &send->timeout, send->message.timeout_ms * NS_PER_MS);
}

static void advance(struct mad_send *send, const struct mad_message *ack)
{
	uint32_t segment = rmpp_segment(ack->data);

	if (segment > send->rmpp.acknowledged)
		send->retries_left = send->message.retries;
	send->rmpp.acknowledged = segment;
	send->rmpp.sent = MAX(send->rmpp.sent, segment);
	send->rmpp.window_end = rmpp_new_window(ack->data);
	if (!all_acknowledged(send)) {
		if (send->rmpp.sent < MIN(send->rmpp.window_end, send->rmpp.count))
			fill_window(&send->rmpp.more);
	} else if (send->message.timeout_ms) {
		await_response(send);
		pass_turn(send->agent, ack);
	} else {
		send_free(send);
	}
}

static uint8_t take_ack(struct mad_agent *agent, const struct mad_message *ack)
{
	uint32_t segment = rmpp_segment(ack->data), window_end = rmpp_new_window(ack->data);
	struct mad_send *send = transfer_for(agent, ack);

	if (rmpp_status(ack->data))
		return RMPP_BAD_STATUS;
	if (window_end < segment)
		return RMPP_WINDOW_TOO_SMALL;
	if (!send) {
		uint32_t *window = segment ? NULL : rmpp_response_window(agent, ack);

		if (window)
			*window = window_end;
	} else if (all_acknowledged(send)) {
		pass_turn(agent, ack);
	} else if (segment > MIN(send->rmpp.count, send->rmpp.window_end)) {
		return RMPP_SEGMENT_TOO_BIG;
	} else if (window_end >= send->rmpp.window_end && segment >= send->rmpp.acknowledged) {
		advance(send, ack);
	}
	return 0;
}

uint8_t rmpp_send_steer(struct mad_agent *agent, const struct mad_message *message)
{
	uint8_t type = rmpp_type(message->data), status = rmpp_status(message->data);

	if (type == RMPP_ACK)
		return take_ack(agent, message);
	if (type != RMPP_STOP && type != RMPP_ABORT)
		return RMPP_BAD_TYPE;
	if (type == RMPP_STOP ? status != RMPP_NO_RESOURCES :
				status < RMPP_TOO_LONG || status > RMPP_STATUS_MAX)
		return RMPP_BAD_STATUS;
	rmpp_send_abort(agent, message);
	return 0;
}

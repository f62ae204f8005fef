// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An agent's sends: checks, the table of pending ones, retries and timeouts. */
#include <errno.h>
#include <utlist.h>

#include "mad/core/internal.h"

/* Cheaper than uthash's own, which a MAD would pay for five times. */
static unsigned int tid_hash(uint64_t tid)
{
	return tid * 0x9e3779b97f4a7c15 >> 32;
}

static struct mad_send *oldest_with_tid(const struct mad_agent *agent, uint64_t tid)
{
	struct mad_send *send;

	HASH_FIND_BYHASHVALUE(hh, agent->pending, &tid, sizeof(tid), tid_hash(tid), send);
	return send;
}

static void add_pending(struct mad_agent *agent, struct mad_send *send)
{
	struct mad_send *oldest = oldest_with_tid(agent, send->tid);

	if (!oldest)
		HASH_ADD_BYHASHVALUE(hh, agent->pending, tid, sizeof(send->tid),
				     tid_hash(send->tid), send);
	DL_APPEND(oldest, send);
	agent->pending_count++;
}

static void remove_pending(struct mad_agent *agent, struct mad_send *send)
{
	struct mad_send *oldest = oldest_with_tid(agent, send->tid);
	bool was_oldest = send == oldest;

	DL_DELETE(oldest, send);
	if (was_oldest) {
		HASH_DEL(agent->pending, send);
		if (oldest)
			HASH_ADD_BYHASHVALUE(hh, agent->pending, tid, sizeof(oldest->tid),
					     tid_hash(oldest->tid), oldest);
	}
	agent->pending_count--;
}

/*
 * A response may come from any LID, since a Set can change it, but must come to the address that
 * asked. A directed route has no address to compare, and a 16B packet no GRH.
 */
static bool addresses_agree(const struct mad_send *send, const struct mad_message *response)
{
	const struct mad_address *to = &send->message.address, *from = &response->address;
	unsigned int lmc_mask = BIT(send->agent->port->lmc) - 1;

	if (mad_is_directed(send->data))
		return true;
	if (mad_is_response(send->data) == mad_is_response(response->data) ||
	    (!from->bypass && to->global != from->global))
		return false;
	if (mad_is_response(send->data))
		return to->lid == from->lid;
	return to->global || !((to->path_bits ^ from->path_bits) & lmc_mask);
}

struct mad_send *send_answered_by(struct mad_agent *agent, const struct mad_message *response)
{
	struct mad_send *send = oldest_with_tid(agent, mad_tid(response->data));

	while (send && !(mad_class(send->data) == mad_class(response->data) &&
			 addresses_agree(send, response)))
		send = send->next;
	return send;
}

/* Different requesters may use one TID, so responses clash only if they share a destination. */
static bool is_duplicate(const struct mad_agent *agent, const uint8_t *mad, uint32_t lid)
{
	bool response = mad_is_response(mad);

	for (struct mad_send *send = oldest_with_tid(agent, mad_tid(mad)); send;
	     send = send->next) {
		if (mad_class(send->data) == mad_class(mad) &&
		    mad_is_response(send->data) == response &&
		    (!response || send->message.address.lid == lid))
			return true;
	}
	return false;
}

static void send_detach(struct mad_send *send)
{
	timer_stop(agent_model(send->agent), &send->timeout);
	model_cancel(agent_model(send->agent), &send->rmpp.more);
	remove_pending(send->agent, send);
}

void send_free(struct mad_send *send)
{
	send_detach(send);
	free(send);
}

void send_fail(struct mad_send *send, int error)
{
	struct mad_agent *agent = send->agent;

	send_detach(send);
	if (agent->params.send_failed)
		agent->params.send_failed(agent, &send->message, error);
	free(send);
}

void sends_free_all(struct mad_agent *agent)
{
	while (agent->pending)
		send_free(agent->pending); /* NOLINT(clang-analyzer-unix.Malloc): it moves on */
}

void mad_cancel(struct mad_agent *agent, uint64_t tid, const void *context)
{
	for (struct mad_send *next, *send = oldest_with_tid(agent, tid); send; send = next) {
		next = send->next;
		if (send->message.context == context)
			send_free(send);
	}
}

static int transmit_copy(struct mad_agent *agent, const struct mad_message *message,
			 const struct mad_send *send)
{
	uint8_t mad[MAD_SIZE_OPA];

	mad_copy(mad, message->data, message->length);
	/* The RMPP header belongs to whoever does RMPP, even in a MAD that does not use it. */
	if (mad_agent_uses_our_rmpp(&agent->params))
		memset(mad + mad_size, 0, rmpp_size - mad_size);
	return mad_transmit(&(struct transmission){ agent->port, &message->address, mad,
						    message->length, send, agent });
}

static int transmit_and_wait(struct mad_send *send)
{
	timer_start(agent_model(send->agent), &send->timeout, send->message.timeout_ms * NS_PER_MS);
	return transmit_copy(send->agent, &send->message, send);
}

static void on_timeout(struct timer *timer)
{
	struct mad_send *send = container_of(timer, struct mad_send, timeout);

	if (!send->retries_left) {
		send_fail(send, ETIMEDOUT);
		return;
	}
	send->retries_left--;
	if (send->rmpp.count)
		rmpp_send_again(send);
	else
		transmit_and_wait(send);
}

static struct mad_send *send_new(struct mad_agent *agent, const struct mad_message *message)
{
	struct mad_send *send = malloc(sizeof(*send) + MAX(message->length, MAD_SIZE_IB));

	if (!send)
		return NULL;
	send->agent = agent;
	send->message = *message;
	send->message.data = send->data;
	send->timeout = (struct timer){ .fire = on_timeout };
	send->retries_left = message->retries;
	memset(&send->rmpp, 0, sizeof(send->rmpp));
	mad_copy(send->data, message->data, message->length);
	send->tid = mad_tid(send->data);
	add_pending(agent, send);
	return send;
}

/* A GID that holds a LID is how a 16-bit interface names a 32-bit LID. */
static void resolve_lid_gid(struct mad_address *address)
{
	if (!address->global || gid_oui(address->gid) != GID_LID_OUI)
		return;
	address->lid = gid_lid(address->gid);
	address->bypass |= address->lid == LID_PERMISSIVE;
	address->global = false;
}

int mad_send(struct mad_agent *agent, const struct mad_message *given)
{
	struct mad_message message = *given;
	const uint8_t *mad = message.data;
	const struct mad_agent_params *params = &agent->params;
	bool is_rmpp = message.length >= rmpp_size && mad_is_rmpp(mad);
	bool segmented = is_rmpp && mad_agent_uses_our_rmpp(params);

	resolve_lid_gid(&message.address);
	if (message.length > (segmented ? MAD_MESSAGE_MAX : mad_max_size(mad)) ||
	    (params->rmpp_version && !class_rmpp_header_size(mad_class(mad))))
		return -EINVAL;
	/* The segments of an agent's own RMPP all share a TID. */
	if (params->unique_tids && is_rmpp == segmented &&
	    is_duplicate(agent, mad, message.address.lid))
		return -EINVAL;
	if (!segmented && !message.timeout_ms)
		return transmit_copy(agent, &message, NULL);

	struct mad_send *send = send_new(agent, &message);

	if (!send)
		return -ENOMEM;
	if (segmented) {
		rmpp_send_start(send);
		return 0;
	}

	int error = transmit_and_wait(send);

	if (error)
		send_free(send);
	return error;
}

void mad_post(struct port *port, const struct mad_address *to, const void *mad, size_t length)
{
	uint8_t copy[MAD_SIZE_OPA];

	mad_copy(copy, mad, length);
	mad_transmit(&(struct transmission){ port, to, copy, length });
}

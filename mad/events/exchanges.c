// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/events/exchanges.h"

#include "mad/core/mad.h"

static struct exchange *place_of(struct exchanges *all, const struct mad_summary *mad)
{
	uint32_t spread = ((uint32_t)mad->pid << 8 | mad->class) * 2654435761U >> 16;

	return &all->by_hash[(spread + mad->tid) % EXCHANGES_MAX];
}

static struct exchange *find(struct exchanges *all, const struct mad_summary *mad)
{
	struct exchange *exchange = place_of(all, mad);

	if (exchange->pid != mad->pid || exchange->tid != (uint32_t)mad->tid ||
	    exchange->class != mad->class)
		return NULL;
	return exchange;
}

static bool is_response(const struct mad_summary *mad)
{
	return mad->method & UMAD_METHOD_RESP_MASK || mad->method == UMAD_METHOD_TRAP_REPRESS;
}

static void acknowledge(struct exchange *exchange, uint32_t segment)
{
	if (exchange->last_segment && segment >= exchange->last_segment)
		exchange->waits = false;
}

void exchange_sent(struct exchanges *all, const struct mad_summary *mad,
		   const struct rmpp_summary *rmpp)
{
	struct exchange *exchange = find(all, mad);

	if (rmpp->type > RMPP_DATA) {
		if (exchange && !exchange->responds && rmpp->type == RMPP_ACK)
			acknowledge(exchange, rmpp->segment);
		return;
	}
	/* A node that asks itself is still waiting when it has sent the response. */
	if (exchange && is_response(mad) && !rmpp->type)
		return;
	*place_of(all, mad) = (struct exchange){
		.pid = mad->pid,
		.tid = mad->tid,
		.class = mad->class,
		.waits = rmpp->type || !(is_response(mad) || mad->method == UMAD_METHOD_SEND),
		.responds = is_response(mad),
		.last_segment = is_response(mad) && rmpp->last ? rmpp->segment : 0,
	};
}

void exchange_received(struct exchanges *all, const struct mad_summary *mad,
		       const struct rmpp_summary *rmpp)
{
	struct exchange *exchange = find(all, mad);

	if (!exchange)
		return;
	if (rmpp->type == RMPP_ACK && exchange->responds)
		acknowledge(exchange, rmpp->segment);
	else if (rmpp->type == RMPP_DATA && is_response(mad) && rmpp->last)
		exchange->last_segment = rmpp->segment;
	else if (!rmpp->type && is_response(mad))
		exchange->waits = false;
}

bool exchange_failed(struct exchanges *all, const struct mad_summary *mad)
{
	const struct exchange *exchange = find(all, mad);

	return exchange ? exchange->waits : !is_response(mad);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The one receive engine: the payload is placed, then the header, and last the RHF. */
#include "hfi/chip/hfi.h"
#include "hfi/chip/landing.h"
#include "mad/core/drop.h"

/* How much may wait at a context that does not push back. Beyond it, the oldest overflow. */
#define UNCHECKED_LIMIT (8 << 20)

DROP_REASON(context_closed, COUNT,
	    "A packet was for a receive context that is closed or disabled.");
DROP_REASON(context_memory, COUNT,
	    "A driver set up a header queue or eager buffer that is too small, or not in memory.");
DROP_REASON(header_queue_full, rcv_header_overflows, "A receive context's header queue is full.");
DROP_REASON(eager_buffers_full, rcv_header_overflows, "A receive context has no eager buffer left.",
	    .tally = TALLY_EAGER_FULL);
DROP_REASON(user_queue_full, rcv_header_overflows, "A KDETH packet found the header queue full.");
DROP_REASON(user_eager_full, COUNT, "A KDETH packet found the eager buffers full.",
	    .tally = TALLY_EAGER_FULL);

static void *map(const struct rcv_context *context, uint64_t address, size_t length)
{
	return context->memory->ops->map(context->memory, address, length);
}

static void publish(void *to, uint64_t value)
{
	__atomic_store_n((uint64_t *)to, value, __ATOMIC_RELEASE);
}

static void show_tails(const struct rcv_context *context)
{
	uint32_t tail = context->shown_tail * (context->entry_size / 4);
	void *copy = context->tail_address ? map(context, context->tail_address, 8) : NULL;

	publish(&context->registers->tail, tail);
	publish(&context->registers->eager_tail, context->eager_tail);
	publish(&context->registers->eager_offset, context->eager_used / RCV_EAGER_UNIT);
	if (copy)
		publish(copy, htole64(tail));
}

static uint32_t next_entry(const struct rcv_context *context)
{
	return context->tail + 1 == context->entry_count ? 0 : context->tail + 1;
}

void rcv_show(struct rcv_context *context, const struct packet *packet, struct rcv_posted posted)
{
	if (++context->shown_tail == context->entry_count)
		context->shown_tail = 0;
	publish(posted.rhf_at, htole64(posted.rhf));
	show_tails(context);
	context->interrupt(context, packet, posted.rhf);
}

/* Writes the header so that it ends at the RHF. `rhf` has the type, errors and eager fields. */
static void post(struct rcv_context *context, const struct packet *packet, uint32_t header_length,
		 uint64_t rhf)
{
	uint8_t *entry =
		map(context, context->queue + (uint64_t)context->tail * context->entry_size,
		    context->entry_size);
	uint32_t rhf_at = context->entry_size - RHF_SIZE, header_at = rhf_at - header_length;

	if (!entry) {
		packet_drop(context->port, &drop_context_memory, packet);
		return;
	}
	context->sequence = context->sequence % RCV_SEQUENCE_MAX + 1;
	context->tail = next_entry(context);
	rhf |= rhf_make_dwords(packet_length(packet) / 4) | rhf_make_sequence(context->sequence) |
	       rhf_make_sc_high(packet->sc_high) | rhf_make_header_offset(header_at / 4);
	memcpy(entry + header_at, packet->header, header_length);
	tid_pass_on(&hfi_of(context->port->node)->shared->writer);
	if (context->landing)
		landing_show_after(context, packet, (struct rcv_posted){ entry + rhf_at, rhf });
	else
		rcv_show(context, packet, (struct rcv_posted){ entry + rhf_at, rhf });
}

static uint32_t eager_head(const struct rcv_context *context)
{
	return (uint32_t)context->registers->eager_head % context->eager_count;
}

/* Gives the RHF bits that name the room, or 0 if that would enter the buffer being read. */
static uint64_t take_eager(struct rcv_context *context, uint32_t size)
{
	if (context->eager_used + size > context->eager_size ||
	    (context->eager_used && context->one_packet_per_buffer)) {
		uint32_t next = (context->eager_tail + 1) % context->eager_count;

		if (next == eager_head(context))
			return 0;
		context->eager_tail = next;
		context->eager_used = 0;
	}

	uint64_t rhf = rhf_make_uses_eager(true) | rhf_make_eager_index(context->eager_tail) |
		       rhf_make_eager_offset(context->eager_used / RCV_EAGER_UNIT);

	context->eager_used += size;
	return rhf;
}

/* The last `spill` bytes of the header go before the payload. */
static bool write_eager(const struct rcv_context *context, const struct packet *packet,
			uint32_t spill, uint64_t rhf)
{
	const struct tid_entry *buffer = &context->eager[rhf_eager_index(rhf)];
	uint64_t address = buffer->address + (uint64_t)rhf_eager_offset(rhf) * RCV_EAGER_UNIT;
	uint8_t *to;

	if (context->memory->ops->keep && !spill) {
		context->memory->ops->keep(context->memory, address, packet);
		return true;
	}
	to = buffer->pages ? map(context, address, spill + packet->payload_length) : NULL;
	if (to && spill)
		memcpy(to, packet->header + packet->header_length - spill, spill);
	if (to && packet->payload_length)
		memcpy(to + spill, packet->payload, packet->payload_length);
	return to;
}

/* A payload never spans buffers. Gives bits for the RHF, or 0 if the packet is to wait. */
static uint64_t place_eager(struct rcv_context *context, const struct packet *packet,
			    uint32_t spill, bool may_wait)
{
	uint32_t size = ROUND_UP(spill + packet->payload_length, RCV_EAGER_UNIT);
	const struct drop_reason *reason = &drop_context_memory;

	if (context->eager_count && size <= context->eager_size) {
		uint64_t rhf = take_eager(context, size);

		if (rhf ? write_eager(context, packet, spill, rhf) : may_wait)
			return rhf;
		if (!rhf)
			reason = packet_is_kdeth(packet) ? &drop_user_eager_full :
							   &drop_eager_buffers_full;
	}
	packet_drop(context->port, reason, packet);
	return RHF_TID_ERROR;
}

/* Of a 16B packet, hardware queues only the link header. */
static uint32_t queued_header_length(const struct rcv_context *context, const struct packet *packet)
{
	return packet->bypass && !hfi_of(context->port->node)->driver->steering->bypass_as_9b ?
		       lrh16_size :
		       packet->header_length;
}

static void overflow(const struct rcv_context *context, const struct packet *packet)
{
	packet_drop(context->port,
		    packet_is_kdeth(packet) ? &drop_user_queue_full : &drop_header_queue_full,
		    packet);
	port_tally(context->port, TALLY_HEADER_OVERFLOWS + context->number, 1);
}

/* Returns false, having done nothing, if a queue is full and the packet is to wait. */
static bool deliver(struct rcv_context *context, const struct packet *packet, bool may_wait)
{
	uint32_t header_length = queued_header_length(context, packet);
	uint32_t spill = packet->header_length - header_length;
	enum rhf_type type = packet_type(packet);
	uint64_t rhf = packet_damage(packet);

	if (!context->entry_count || header_length + RHF_SIZE > context->entry_size) {
		packet_drop(context->port, &drop_context_memory, packet);
		return true;
	}
	if (next_entry(context) == rcv_head(context)) {
		if (may_wait && context->waits_for_queue)
			return false;
		overflow(context, packet);
		return true;
	}
	/* A damaged KDETH packet's payload goes nowhere, since its header may name anything. */
	if (type == RHF_EXPECTED) {
		if (!tid_receive(context, packet, &rhf))
			return true;
	} else if ((spill || packet->payload_length) && !(rhf && type == RHF_EAGER)) {
		uint64_t eager =
			place_eager(context, packet, spill, may_wait && context->waits_for_eager);

		if (!eager)
			return false;
		rhf |= eager;
	}
	post(context, packet, header_length, rhf | rhf_make_type(type));
	return true;
}

static void show_waiting(const struct rcv_context *context)
{
	if (context->holding)
		*context->holding = !queue_is_empty(&context->waiting);
}

bool rcv_resume(struct rcv_context *context)
{
	uint32_t limit = context->pushes_back ? QUEUE_LIMIT : UNCHECKED_LIMIT;
	struct queue *waiting = &context->waiting;
	uint32_t before = waiting->bytes;

	while (!queue_is_empty(waiting) &&
	       deliver(context, queue_first(waiting), waiting->bytes <= limit))
		queue_release_first(waiting);
	if (before)
		show_waiting(context);
	return waiting->bytes < before;
}

void rcv_accept(struct rcv_context *context, const struct packet *packet)
{
	context->received++;
	if (queue_is_empty(&context->waiting) && deliver(context, packet, true))
		return;
	queue_keep(&context->waiting, packet);
	rcv_resume(context);
}

void rcv_start(struct rcv_context *context)
{
	context->sequence = context->tail = context->eager_tail = context->eager_used = 0;
	context->shown_tail = 0;
	context->registers->head = context->registers->eager_head = 0;
	queue_init(&context->waiting,
		   context->pushes_back ? QUEUE_CREDITS : QUEUE_NEVER_PUSHES_BACK);
	show_tails(context);
	context->enabled = true;
}

void rcv_stop(struct rcv_context *context)
{
	context->enabled = false;
	if (context->port && hfi_of(context->port->node)->shared->writer.context == context)
		tid_flush(&hfi_of(context->port->node)->shared->writer);
	landing_finish(context);
	for (; !queue_is_empty(&context->waiting); queue_release_first(&context->waiting))
		packet_drop(context->port, &drop_context_closed, queue_first(&context->waiting));
	show_waiting(context);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Kernel receive contexts. They keep their indices, and borrow storage while packets wait. */
#include "hfi/driver/kernel.h"
#include "hfi/events/dbg.h"
#include "hfi/events/rx.h"
#include "mad/core/drop.h"

#define ENTRY_COUNT 2048
#define ENTRY_SIZE 128
#define BLOCK_SIZE (ENTRY_COUNT * ENTRY_SIZE) /* of a header queue, and of an eager buffer */
#define EAGER_COUNT 32
#define PACKETS_PER_INTERRUPT 256

DROP_REASON(header_queue_full, rcv_header_overflows, "A receive context's header queue is full.");
DROP_REASON(eager_buffers_full, rcv_header_overflows, "A receive context has no eager buffer left.",
	    .tally = TALLY_EAGER_FULL);

/*
 * Fills the front of an entry, which no header reaches. A payload that lies in a batch takes its
 * place in the eager buffers, but is lent instead of copied.
 */
struct entry_note {
	struct batch *batch;
	const uint8_t *lent;
	uint32_t payload_length;
	uint8_t port;
};
_Static_assert(sizeof(struct entry_note) + PACKET_HEADER_MAX + RHF_SIZE <= ENTRY_SIZE, "overlap");

struct kernel_context {
	struct rcv_context rcv;
	struct work interrupt;
	struct hfi *hfi;
	uint32_t head;
	uint32_t eager_head;
	uint8_t number;
	uint8_t *eager[EAGER_COUNT];
};

static uint8_t *borrow(struct hfi_pool *pool)
{
	return pool->count ? pool->blocks[--pool->count] : xmalloc(BLOCK_SIZE);
}

static void give_back(struct hfi_pool *pool, uint8_t **block)
{
	if (*block && pool->count < ARRAY_SIZE(pool->blocks))
		pool->blocks[pool->count++] = *block;
	else
		free(*block);
	*block = NULL;
}

void hfi_pool_destroy(struct hfi_pool *pool)
{
	while (pool->count)
		free(pool->blocks[--pool->count]);
}

static uint32_t waiting(const struct kernel_context *context)
{
	return (context->rcv.tail - context->head) % ENTRY_COUNT;
}

static struct entry_note *note_at(const struct kernel_context *context, uint32_t index)
{
	return (struct entry_note *)rcv_entry(&context->rcv, index % ENTRY_COUNT);
}

static uint64_t rhf_of(const struct entry_note *note)
{
	return wire_load((const uint8_t *)note + ENTRY_SIZE - RHF_SIZE, RHF_SIZE);
}

static uint8_t *eager_place(const struct kernel_context *context, uint64_t rhf)
{
	return context->eager[rhf_eager_index(rhf)] +
	       (size_t)rhf_eager_offset(rhf) * RCV_EAGER_UNIT;
}

static void read_entry(struct kernel_context *context, const struct entry_note *note,
		       struct hfi_received *received)
{
	struct packet *packet = &received->packet;
	uint64_t rhf = rhf_of(note);
	uint32_t header_at = rhf_header_offset(rhf) * 4;

	received->hfi = context->hfi;
	received->port = &context->hfi->node.ports[note->port];
	received->rhf = rhf;
	received->context = context->number;
	packet->header_length = ENTRY_SIZE - RHF_SIZE - header_at;
	memcpy(packet->header, (const uint8_t *)note + header_at, packet->header_length);
	packet->bypass = rhf_type(rhf) == RHF_BYPASS;
	packet->sc_high = rhf_sc_high(rhf);
	packet->hops = 0;
	packet->errors = rhf & RHF_ERRORS;
	packet->payload_length = note->payload_length;
	packet->batch = note->batch;
	packet->payload =
		rhf_uses_eager(rhf) && !note->batch ? eager_place(context, rhf) : note->lent;
}

/* The driver moves the eager head each time half of the buffers have been passed. */
static bool updates_eager_head(uint64_t rhf)
{
	return rhf_uses_eager(rhf) && !rhf_eager_offset(rhf) &&
	       rhf_eager_index(rhf) % (EAGER_COUNT / 2) == 0;
}

static void trace_entry(const struct hfi_received *received)
{
	uint64_t rhf = received->rhf;

	if (rhf_type(rhf) == RHF_EXPECTED) /* as the driver does */
		return;
	trace(&received->hfi->node.task, hfi1_rcvhdr, .dev = received->hfi->pci_name,
	      .eflags = rhf & RHF_ERRORS, .ctxt = received->context, .etype = rhf_type(rhf),
	      .hlen = received->packet.header_length, .tlen = rhf_dwords(rhf) * 4,
	      .updegr = updates_eager_head(rhf), .etail = rhf_eager_index(rhf));
}

static void release_entries(struct kernel_context *context, uint32_t count)
{
	struct hfi_pool *pool = &context->hfi->shared->pool;

	for (; count; count--, context->head = (context->head + 1) % ENTRY_COUNT) {
		const struct entry_note *note = note_at(context, context->head);
		uint64_t rhf = rhf_of(note);

		batch_drop(note->batch);
		if (rhf_uses_eager(rhf) && rhf_eager_index(rhf) != context->eager_head) {
			give_back(pool, &context->eager[context->eager_head]);
			context->eager_head = rhf_eager_index(rhf);
		}
	}
	if (!waiting(context)) {
		give_back(pool, &context->eager[context->eager_head]);
		give_back(pool, &context->rcv.queue);
	}
}

static void on_interrupt(struct work *work)
{
	struct kernel_context *context = container_of(work, struct kernel_context, interrupt);
	uint32_t count = MIN(waiting(context), PACKETS_PER_INTERRUPT);
	struct hfi *hfi = context->hfi;
	struct hfi_received received;

	trace(&hfi->node.task, hfi1_receive_interrupt, .dev = hfi->pci_name,
	      .ctxt = context->number, .slow_path = context->number == HFI_CONTROL_CONTEXT,
	      .dma_rtail = context->number == HFI_CONTROL_CONTEXT);
	for (uint32_t i = 0; i < count; i++) {
		read_entry(context, note_at(context, context->head + i), &received);
		trace_entry(&received);
		hfi_dispatch(&received);
	}
	if (hfi->verbs && hfi->verbs->flush)
		hfi->verbs->flush(hfi->verbs);
	release_entries(context, count);
	if (waiting(context))
		model_defer_first(hfi->node.model, work);
}

static struct kernel_context *context_new(struct hfi *hfi, unsigned int number)
{
	struct kernel_context *context = xmalloc(sizeof(*context));

	*context = (struct kernel_context){
		.rcv = { .entry_count = ENTRY_COUNT,
			 .entry_size = ENTRY_SIZE,
			 .eager_count = EAGER_COUNT,
			 .eager_size = BLOCK_SIZE },
		.interrupt.run = on_interrupt,
		.hfi = hfi,
		.number = number,
	};
	hfi1_dbg(&hfi->node.task, RCVCTRL,
		 "ctxt %u enabled: %u headers, %u eager buffers of %u bytes", number, ENTRY_COUNT,
		 EAGER_COUNT, BLOCK_SIZE);
	return context;
}

void kernel_context_free(struct kernel_context *context)
{
	if (!context)
		return;
	model_cancel(context->hfi->node.model, &context->interrupt);
	release_entries(context, waiting(context));
	free(context);
}

static bool is_half_full(const struct kernel_context *context)
{
	return waiting(context) >= ENTRY_COUNT / 2 ||
	       (context->rcv.eager_tail - context->eager_head) % EAGER_COUNT >= EAGER_COUNT / 2;
}

static void store_payload(struct kernel_context *context, const struct packet *packet, uint64_t rhf,
			  struct entry_note *note)
{
	uint8_t **buffer = &context->eager[rhf_eager_index(rhf)];

	if (packet->batch) {
		note->batch = batch_hold(packet->batch);
		note->lent = packet->payload;
		return;
	}
	if (!*buffer)
		*buffer = borrow(&context->hfi->shared->pool);
	memcpy(eager_place(context, rhf), packet->payload, packet->payload_length);
}

enum send_result hfi_post_kernel(struct port *port, unsigned int number,
				 const struct packet *packet, uint64_t flags)
{
	struct hfi *hfi = hfi_of(port->node);

	if (unlikely(!hfi->contexts[number]))
		hfi->contexts[number] = context_new(hfi, number);

	struct kernel_context *context = hfi->contexts[number];

	if (rcv_queue_full(&context->rcv, context->head)) {
		packet_drop(port, &drop_header_queue_full, packet);
		port_tally(port, TALLY_HEADER_OVERFLOWS + number, 1);
		return SEND_CONGESTED;
	}
	if (packet->payload_length) {
		flags |= rcv_take_eager(&context->rcv, context->eager_head, packet->payload_length);
		if (!rhf_uses_eager(flags)) {
			packet_drop(port, &drop_eager_buffers_full, packet);
			return SEND_CONGESTED;
		}
	}
	if (!context->rcv.queue)
		context->rcv.queue = borrow(&hfi->shared->pool);

	struct entry_note *note = note_at(context, context->rcv.tail);

	*note = (struct entry_note){ .payload_length = packet->payload_length,
				     .port = port->number };
	if (packet->payload_length)
		store_payload(context, packet, flags, note);
	rcv_post(&context->rcv, packet, flags);
	model_defer_first(hfi->node.model, &context->interrupt);
	return is_half_full(context) ? SEND_CONGESTED : SEND_DONE;
}

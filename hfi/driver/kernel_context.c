// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Reading a kernel receive context. It borrows its memory, by the block, while packets wait. */
#include "hfi/driver/kernel.h"
#include "hfi/events/dbg.h"
#include "hfi/events/rx.h"

#define ENTRY_COUNT 2048
#define ENTRY_SIZE 128
#define BLOCK_SIZE ((size_t)ENTRY_COUNT * ENTRY_SIZE)
#define QUEUE_BLOCK KERNEL_EAGER_BUFFERS /* each block before it is an eager buffer */
#define PACKETS_PER_INTERRUPT 256

/* What an eager buffer holds at a payload's address, which saves copying the payload there. */
struct slice {
	struct batch *batch;
	const uint8_t *bytes;
	uint32_t length;
};

struct kernel_context {
	struct rcv_context rcv;
	struct rcv_registers registers;
	struct client_memory memory;
	struct work handler;
	struct kernel *kernel;
	uint32_t head;
	uint8_t *blocks[QUEUE_BLOCK + 1];
};

static void *map(struct client_memory *memory, uint64_t address, size_t length)
{
	struct kernel_context *context = container_of(memory, struct kernel_context, memory);
	struct kernel_shared *shared = context->kernel->shared;
	uint8_t **block = &context->blocks[address / BLOCK_SIZE];

	if (!*block)
		*block = shared->spare_count ? shared->spare_blocks[--shared->spare_count] :
					       xmalloc(BLOCK_SIZE);
	return *block + address % BLOCK_SIZE;
}

static void keep(struct client_memory *memory, uint64_t address, const struct packet *packet)
{
	struct slice *slice = map(memory, address, sizeof(*slice));

	*slice = (struct slice){ packet->batch, packet->payload, packet->payload_length };
	if (slice->batch) { /* the handler lets go soon, so even one that is wanted back */
		batch_hold(slice->batch);
	} else {
		slice->batch = batch_new(slice->length);
		slice->bytes = memcpy(slice->batch->bytes, packet->payload, slice->length);
	}
}

static const struct client_memory_ops borrowed_memory = { .map = map, .keep = keep };

static void give_back(struct kernel_context *context, size_t number)
{
	struct kernel_shared *shared = context->kernel->shared;

	if (context->blocks[number] && shared->spare_count < ARRAY_SIZE(shared->spare_blocks))
		shared->spare_blocks[shared->spare_count++] = context->blocks[number];
	else
		free(context->blocks[number]);
	context->blocks[number] = NULL;
}

void kernel_shared_destroy(struct kernel_shared *shared)
{
	while (shared->spare_count)
		free(shared->spare_blocks[--shared->spare_count]);
}

static uint32_t waiting(const struct kernel_context *context)
{
	return (context->rcv.tail - context->head) % ENTRY_COUNT;
}

static const uint8_t *entry_at(const struct kernel_context *context, size_t index)
{
	return context->blocks[QUEUE_BLOCK] + index % ENTRY_COUNT * ENTRY_SIZE;
}

static uint64_t rhf_of(const uint8_t *entry)
{
	return wire_load(entry + ENTRY_SIZE - RHF_SIZE, RHF_SIZE);
}

static struct slice eager_slice(const struct kernel_context *context, uint64_t rhf)
{
	if (!rhf_uses_eager(rhf))
		return (struct slice){ 0 };
	return *(struct slice *)(context->blocks[rhf_eager_index(rhf)] +
				 (size_t)rhf_eager_offset(rhf) * RCV_EAGER_UNIT);
}

/* The RHF's length, less headers, padding and tail. A 16B management header has no pad count. */
static uint32_t payload_length(const struct packet *packet, uint64_t rhf)
{
	const uint8_t *bth = packet_bth(packet);
	uint32_t pad = !packet->bypass ? bth_pad(bth) : packet_has_bth(packet) ? bth_pad16(bth) : 0;
	uint32_t rest = packet->header_length + pad + packet_tail_size(packet);

	return MAX(rhf_dwords(rhf) * 4, rest) - rest;
}

static void read_entry(const struct kernel_context *context, const uint8_t *entry,
		       struct hfi_received *received)
{
	struct packet *packet = &received->packet;
	uint64_t rhf = rhf_of(entry);
	uint32_t header_at = rhf_header_offset(rhf) * 4;
	struct slice slice = eager_slice(context, rhf);

	received->hfi = context->kernel->hfi;
	received->port = context->rcv.port;
	received->rhf = rhf;
	packet->header_length = ENTRY_SIZE - RHF_SIZE - header_at;
	memcpy(packet->header, entry + header_at, packet->header_length);
	packet->bypass = rhf_type(rhf) == RHF_BYPASS;
	packet->sc_high = rhf_sc_high(rhf);
	packet->hops = 0;
	packet->sender = NULL;
	packet->errors = rhf & RHF_ERRORS;
	packet->payload_length = MIN(payload_length(packet, rhf), slice.length);
	packet->payload = slice.bytes;
	packet->batch = slice.batch;
}

/* The driver moves the eager head each time half of the buffers have been passed. */
static bool updates_eager_head(uint64_t rhf)
{
	return rhf_uses_eager(rhf) && !rhf_eager_offset(rhf) &&
	       rhf_eager_index(rhf) % (KERNEL_EAGER_BUFFERS / 2) == 0;
}

static void trace_entry(const struct kernel_context *context, const struct hfi_received *received)
{
	uint64_t rhf = received->rhf;

	if (rhf_type(rhf) == RHF_EXPECTED) /* as the driver does */
		return;
	trace(&received->hfi->node.task, hfi1_rcvhdr, .dev = received->hfi->pci_name,
	      .eflags = rhf & RHF_ERRORS, .ctxt = context->rcv.number, .etype = rhf_type(rhf),
	      .hlen = received->packet.header_length, .tlen = rhf_dwords(rhf) * 4,
	      .updegr = updates_eager_head(rhf), .etail = rhf_eager_index(rhf));
}

static void release_entries(struct kernel_context *context, uint32_t count)
{
	uint32_t eager_head = context->registers.eager_head;

	for (; count; count--, context->head = (context->head + 1) % ENTRY_COUNT) {
		uint64_t rhf = rhf_of(entry_at(context, context->head));

		batch_drop(eager_slice(context, rhf).batch);
		if (rhf_uses_eager(rhf) && rhf_eager_index(rhf) != eager_head) {
			give_back(context, eager_head);
			eager_head = rhf_eager_index(rhf);
		}
	}
	if (!waiting(context)) {
		give_back(context, eager_head);
		give_back(context, QUEUE_BLOCK);
	}
	atomic_store_explicit(&context->registers.head, context->head * (ENTRY_SIZE / 4),
			      memory_order_relaxed);
	atomic_store_explicit(&context->registers.eager_head, eager_head, memory_order_relaxed);
}

static void handle_interrupt(struct work *work)
{
	struct kernel_context *context = container_of(work, struct kernel_context, handler);
	uint32_t count = MIN(waiting(context), PACKETS_PER_INTERRUPT);
	bool control = context->rcv.number == HFI_CONTROL_CONTEXT;
	struct kernel *kernel = context->kernel;
	struct hfi_received received;

	trace(&kernel->hfi->node.task, hfi1_receive_interrupt, .dev = kernel->hfi->pci_name,
	      .ctxt = context->rcv.number, .slow_path = control, .dma_rtail = control);
	for (uint32_t i = 0; i < count; i++) {
		read_entry(context, entry_at(context, context->head + i), &received);
		trace_entry(context, &received);
		kernel_dispatch(kernel, &received);
	}
	if (kernel->verbs && kernel->verbs->flush)
		kernel->verbs->flush(kernel->verbs);
	if (kernel->ipoib)
		kernel->ipoib->flush(kernel->ipoib);
	release_entries(context, count);
	rcv_resume(&context->rcv);
	if (waiting(context))
		model_defer_first(kernel->hfi->node.model, work);
}

static void interrupt(struct rcv_context *rcv, const struct packet *packet, uint64_t rhf)
{
	model_defer_first(rcv->port->node->model,
			  &container_of(rcv, struct kernel_context, rcv)->handler);
}

static struct kernel_context *context_new(struct kernel *kernel, struct port *port,
					  unsigned int number)
{
	struct kernel_context *context = xmalloc(sizeof(*context));

	for (size_t i = 0; i < KERNEL_EAGER_BUFFERS; i++)
		kernel->shared->eager[i] = (struct tid_entry){ .address = i * BLOCK_SIZE,
							       .pages = BLOCK_SIZE / TID_PAGE };
	*context = (struct kernel_context){
		.rcv = { .port = port,
			 .number = number,
			 .memory = &context->memory,
			 .registers = &context->registers,
			 .queue = QUEUE_BLOCK * BLOCK_SIZE,
			 .entry_count = ENTRY_COUNT,
			 .entry_size = ENTRY_SIZE,
			 .eager = kernel->shared->eager,
			 .eager_count = KERNEL_EAGER_BUFFERS,
			 .eager_size = BLOCK_SIZE,
			 .interrupt = interrupt,
			 .pushes_back = true,
			 .waits_for_queue = true,
			 .waits_for_eager = true,
			 .checks_job_key = true,
			 .job_key = KERNEL_JOB_KEY },
		.memory.ops = &borrowed_memory,
		.handler.run = handle_interrupt,
		.kernel = kernel,
	};
	rcv_start(&context->rcv);
	hfi1_dbg(&port->node->task, RCVCTRL,
		 "ctxt %u enabled: %u headers, %u eager buffers of %zu bytes", number, ENTRY_COUNT,
		 KERNEL_EAGER_BUFFERS, BLOCK_SIZE);
	return context;
}

struct rcv_context *kernel_context_in(struct kernel_context **slot, struct kernel *kernel,
				      struct port *port, unsigned int number)
{
	if (unlikely(!*slot))
		*slot = context_new(kernel, port, number);
	return &(*slot)->rcv;
}

struct rcv_context *kernel_context(struct kernel *kernel, struct port *port, unsigned int number)
{
	size_t slot = (port->number - 1) * HFI_KERNEL_CONTEXTS + number;

	return kernel_context_in(&kernel->contexts[slot], kernel, port, number);
}

void kernel_context_free(struct kernel_context *context)
{
	if (!context)
		return;
	rcv_stop(&context->rcv);
	model_cancel(context->rcv.port->node->model, &context->handler);
	release_entries(context, waiting(context));
	free(context);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The receiver's resources: flows and receive array entries, and the queue for them. */
#include "hfi/driver/tidrdma/state.h"

#define ALL_FLOWS UINT32_MAX
/* Out of sequence, the header is queued but the payload is not placed, so data lands in order. */
#define FLOW_FLAGS (TID_FLOW_VALID | TID_FLOW_SUPPRESS_HEADERS | TID_FLOW_REPORT_GAPS)
#define FLOW_UNUSED (TID_FLOW_VALID | (uint64_t)GENERATION_UNUSED << TID_FLOW_SEQUENCE_BITS)

/* What one TID word stands for: a run of pages, or two lone ones that share a packet. */
struct page_set {
	uint64_t address, second_address;
	uint32_t pages;
};

static struct tid_context *context_of(const struct qp *qp)
{
	struct hfi *hfi = qp->verbs->hfi;
	unsigned int number = steer_qp(hfi->driver->steering, qp->qpn);
	struct tid_context *context = qp->verbs->tid_contexts[number];

	if (context)
		return context;
	context = qp->verbs->tid_contexts[number] = xcalloc(1, sizeof(*context));
	tid_array_init(&context->array, hfi, number * TID_ENTRIES);
	TAILQ_INIT(&context->waiting);
	for (int flow = 0; flow < TID_FLOWS; flow++)
		context->flows[flow] = FLOW_UNUSED;
	for_each_port(&hfi->node, port) {
		struct rcv_context *rcv = kernel_context(kernel_of(hfi), port, number);

		rcv->expected = context->array.entries;
		rcv->expected_count = TID_ENTRIES;
		rcv->flows = context->flows;
	}
	return context;
}

static unsigned int flow_of(const struct window *window)
{
	return kdeth_qpn_flow(&window->segment.flow_qpn);
}

/* The registration is checked as the bytes land. The last ones land last. */
static bool write_piece(const struct window *window, uint8_t *to, const struct iovec *from)
{
	struct context *context = window->qp->object.context;
	const struct buffer *buffer = &window->buffer;
	size_t body = from->iov_len - MIN(from->iov_len, ORDERED_TAIL);
	struct iovec pieces[] = { { to, body }, { to + body, from->iov_len - body } };

	return check_sges(window->qp->verbs->regions, buffer->domain, buffer->sges, buffer->count,
			  IBV_ACCESS_LOCAL_WRITE) >= 0 &&
	       (buffer_is_indirect(context, buffer) ?
			indirect_write_at(context, buffer, (uintptr_t)to, *from) :
			context_copy(context, from, pieces, ARRAY_SIZE(pieces), true));
}

static int write_if_registered(struct client_memory *memory, const struct iovec *local,
			       size_t local_count, const struct iovec *remote, size_t remote_count)
{
	struct window *window = container_of(memory, struct window, memory);
	uint8_t *to = remote->iov_base;

	for (; local_count && write_piece(window, to, local); local_count--)
		to += local++->iov_len;
	window->faulted |= local_count > 0;
	return local_count ? -EFAULT : 0;
}

static const struct client_memory_ops registered_memory = { .write = write_if_registered };

static void list_pages(const struct window *window, uint64_t *pages)
{
	const struct ib_uverbs_sge *sge = window->buffer.sges;
	uint32_t offset = window->segment.offset;

	for (uint32_t i = 0; i < window->segment.length / TID_PAGE; i++, offset += TID_PAGE) {
		while (offset >= sge->length)
			offset -= sge++->length;
		pages[i] = sge->addr + offset;
	}
}

/* Every packet but the last must be full, and lie within one word. */
static uint32_t plan_sets(const struct window *window, struct page_set *sets)
{
	uint32_t count = 0, page_count = window->segment.length / TID_PAGE;
	uint64_t pages[SEGMENT_PAGES];

	list_pages(window, pages);
	for (uint32_t at = 0; at < page_count; at += sets[count++].pages) {
		uint32_t run = 1;

		while (at + run < page_count && pages[at + run] == pages[at] + run * TID_PAGE)
			run++;
		if (run == 1 && window->qp->mtu > TID_PAGE && at + 1 < page_count)
			sets[count] = (struct page_set){ pages[at], pages[at + 1], 2 };
		else
			sets[count] = (struct page_set){ pages[at], 0, tid_fit_pages(run) };
	}
	return count;
}

static uint32_t program_pair(struct tid_array *array, struct window *window,
			     const struct page_set *set)
{
	uint16_t pair[2];

	tid_take(array, ARRAY_SIZE(pair), pair);

	uint32_t word = tid_word_make(pair[0], set->pages);

	tid_program(array, pair[0], &window->memory, set->address,
		    set->second_address ? 1 : set->pages);
	if (set->second_address) {
		tid_program(array, pair[1], &window->memory, set->second_address, 1);
		tid_word_set_control(&word, TID_BOTH);
	}
	return word;
}

static void start_generation(struct tid_context *context, struct window *window)
{
	unsigned int flow = flow_of(window);

	window->segment.flow_psn = next_generation_psn(context->last_psns[flow]);
	window->segment.first = window->segment.next;
	context->last_psns[flow] = window->segment.flow_psn;
	context->flows[flow] = FLOW_FLAGS | window->segment.flow_psn;
}

static bool try_to_open(struct tid_context *context, struct window *window)
{
	struct segment *segment = &window->segment;
	struct page_set sets[SEGMENT_PAGES];
	uint32_t count = plan_sets(window, sets);

	if (context->flows_taken == ALL_FLOWS)
		return false;
	if (context->pairs_taken + count > TID_ENTRIES / 2) {
		trace_message(window->qp, alloc_tids, " insufficient tids: needed ", 2 * count);
		return false;
	}
	segment->flow_qpn = own_kdeth_qpn(window->qp);
	kdeth_qpn_set_flow(&segment->flow_qpn, __builtin_ctz(~context->flows_taken));
	context->flows_taken |= BIT(flow_of(window));
	context->pairs_taken += count;
	for (uint32_t i = 0; i < count; i++)
		segment->words[i] = program_pair(&context->array, window, &sets[i]);
	segment->word_count = count;
	start_generation(context, window);
	window->state = WINDOW_OPEN;
	trace_words(window->qp, alloc, segment);
	trace_segment(window->qp, alloc, segment);
	return true;
}

static void serve_waiting(struct tid_context *context)
{
	struct window *window;

	while ((window = TAILQ_FIRST(&context->waiting)) && try_to_open(context, window)) {
		TAILQ_REMOVE(&context->waiting, window, link);
		engine_schedule(window->qp);
	}
}

void window_open(struct window *window, struct qp *qp, struct buffer buffer, uint32_t psn,
		 uint32_t offset, uint32_t length)
{
	struct tid_context *context = context_of(qp);

	*window = (struct window){ .segment = { psn, offset, length, qp_packets(qp, length) },
				   .state = WINDOW_WAITING,
				   .qp = qp,
				   .buffer = buffer,
				   .memory = { &registered_memory } };
	if (!TAILQ_EMPTY(&context->waiting) || !try_to_open(context, window))
		TAILQ_INSERT_TAIL(&context->waiting, window, link);
}

/* Payload that has not been collected is lost. */
static void give_back(struct tid_context *context, struct window *window)
{
	struct tid_writer *writer = &context->array.hfi->shared->writer;
	const struct segment *segment = &window->segment;

	if (writer->memory == &window->memory)
		tid_discard(writer);
	for (uint32_t i = 0; i < 2 * segment->word_count; i++)
		tid_give_back(&context->array, 2 * tid_word_pair(&segment->words[i / 2]) + i % 2);
	context->pairs_taken -= segment->word_count;
	context->flows[flow_of(window)] = FLOW_UNUSED;
	context->flows_taken &= ~BIT(flow_of(window));
}

void window_close(struct window *window)
{
	if (window->state == WINDOW_CLOSED)
		return;

	struct tid_context *context = context_of(window->qp);

	if (window->state == WINDOW_OPEN)
		give_back(context, window);
	else
		TAILQ_REMOVE(&context->waiting, window, link);
	window->state = WINDOW_CLOSED;
	serve_waiting(context);
}

bool window_owns(const struct window *window, const struct tid_arrival *arrival)
{
	return window->state == WINDOW_OPEN && bth_qpn(arrival->bth) == window->segment.flow_qpn &&
	       segment_packet(&window->segment, arrival->psn) < window->segment.packets;
}

bool window_collect(struct window *window)
{
	struct tid_context *context = context_of(window->qp);
	struct segment *segment = &window->segment;

	tid_flush(&context->array.hfi->shared->writer);
	segment->next = MIN(segment_packet(segment, context->flows[flow_of(window)] & TID_FLOW_PSN),
			    segment->packets);
	return !window->faulted;
}

void window_resync(struct window *window)
{
	start_generation(context_of(window->qp), window);
}

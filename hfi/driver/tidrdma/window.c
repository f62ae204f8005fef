// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The receiver's resources: flows and receive array entries, and the queue for them. */
#include "hfi/driver/tidrdma/state.h"

#define ALL_FLOWS UINT32_MAX
/* Out of sequence, the header is queued but the payload is not placed, so data lands in order. */
#define FLOW_FLAGS (TID_FLOW_VALID | TID_FLOW_SUPPRESS_HEADERS | TID_FLOW_REPORT_GAPS)
#define FLOW_UNUSED (TID_FLOW_VALID | (uint64_t)GENERATION_UNUSED << TID_FLOW_SEQUENCE_BITS)
/* The last sequence number of a generation is that of a RESYNC. */
#define GENERATION_PACKETS TID_FLOW_SEQUENCE
/* Inflows count their own generations. They start far apart, since they take turns at flows. */
#define GENERATION_STRIDE 648047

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

static unsigned int flow_of(const struct inflow *inflow)
{
	return kdeth_qpn_flow(&inflow->flow_qpn);
}

static struct tid_context *context_for(struct inflow *inflow)
{
	return context_of(inflow_window(inflow, 0)->qp);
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

uint32_t inflow_last_arrived(const struct inflow *inflow)
{
	return inflow->due_psn & TID_FLOW_SEQUENCE ? inflow->due_psn - 1 : inflow->earlier_psn;
}

static void start_generation(struct tid_context *context, struct inflow *inflow)
{
	inflow->earlier_psn = inflow_last_arrived(inflow);
	inflow->due_psn = inflow->end_psn = next_generation_psn(inflow->end_psn);
	context->flows[flow_of(inflow)] = FLOW_FLAGS | inflow->due_psn;
}

static void take_flow(struct tid_context *context, struct inflow *inflow, const struct qp *qp)
{
	if (!inflow->flow_qpn)
		inflow->earlier_psn = inflow->end_psn =
			(uint64_t)context->inflows++ * GENERATION_STRIDE % GENERATION_UNUSED
			<< TID_FLOW_SEQUENCE_BITS;
	inflow->flow_qpn = own_kdeth_qpn(qp);
	kdeth_qpn_set_flow(&inflow->flow_qpn, __builtin_ctz(~context->flows_taken));
	context->flows_taken |= BIT(flow_of(inflow));
	start_generation(context, inflow);
}

static bool has_flow_psns(const struct tid_context *context, const struct inflow *inflow,
			  uint32_t packets)
{
	if (!inflow->open)
		return context->flows_taken != ALL_FLOWS;
	return (inflow->end_psn & TID_FLOW_SEQUENCE) + packets <= GENERATION_PACKETS;
}

static bool try_to_open(struct tid_context *context, struct inflow *inflow)
{
	struct window *window = inflow_window(inflow, inflow->open);
	struct segment *segment = &window->segment;
	struct page_set sets[SEGMENT_PAGES];
	uint32_t count = plan_sets(window, sets);

	if (!has_flow_psns(context, inflow, segment->packets))
		return false;
	if (context->pairs_taken + count > TID_ENTRIES / 2) {
		trace_message(window->qp, alloc_tids, " insufficient tids: needed ", 2 * count);
		return false;
	}
	if (!inflow->open++)
		take_flow(context, inflow, window->qp);
	context->pairs_taken += count;
	for (uint32_t i = 0; i < count; i++)
		segment->words[i] = program_pair(&context->array, window, &sets[i]);
	segment->word_count = count;
	segment->flow_qpn = inflow->flow_qpn;
	inflow->end_psn = segment_renumber(segment, inflow->end_psn);
	trace_words(window->qp, alloc, segment);
	trace_segment(window->qp, alloc, segment);
	return true;
}

static void stop_waiting(struct tid_context *context, struct inflow *inflow)
{
	TAILQ_REMOVE(&context->waiting, inflow, link);
	inflow->waits = false;
}

static void serve_waiting(struct tid_context *context)
{
	struct inflow *inflow;

	while ((inflow = TAILQ_FIRST(&context->waiting)) && try_to_open(context, inflow)) {
		stop_waiting(context, inflow);
		engine_schedule(inflow_window(inflow, 0)->qp);
	}
}

bool inflow_open(struct inflow *inflow, struct qp *qp, struct buffer buffer, struct segment segment)
{
	struct tid_context *context = context_of(qp);

	if (inflow->waits)
		return false;
	segment.packets = qp_packets(qp, segment.length);
	*inflow_window(inflow, inflow->open) = (struct window){
		.segment = segment, .qp = qp, .buffer = buffer, .memory = { &registered_memory }
	};
	if (TAILQ_EMPTY(&context->waiting) && try_to_open(context, inflow))
		return true;
	inflow->waits = !inflow->open;
	if (inflow->waits)
		TAILQ_INSERT_TAIL(&context->waiting, inflow, link);
	return false;
}

/* Payload that has not been collected is lost. */
void inflow_close_oldest(struct inflow *inflow)
{
	struct tid_context *context = context_for(inflow);
	struct tid_writer *writer = &context->array.hfi->shared->writer;
	struct window *window = inflow_window(inflow, 0);
	const struct segment *segment = &window->segment;

	if (writer->memory == &window->memory)
		tid_discard(writer);
	for (uint32_t i = 0; i < 2 * segment->word_count; i++)
		tid_give_back(&context->array, 2 * tid_word_pair(&segment->words[i / 2]) + i % 2);
	context->pairs_taken -= segment->word_count;
	inflow->closed++;
	if (!--inflow->open) {
		context->flows[flow_of(inflow)] = FLOW_UNUSED;
		context->flows_taken &= ~BIT(flow_of(inflow));
	}
	serve_waiting(context);
}

void inflow_close_all(struct inflow *inflow)
{
	if (inflow->waits) {
		stop_waiting(context_for(inflow), inflow);
		serve_waiting(context_for(inflow));
	}
	while (inflow->open)
		inflow_close_oldest(inflow);
}

bool inflow_owns(const struct inflow *inflow, const struct tid_arrival *arrival)
{
	return inflow->open && bth_qpn(arrival->bth) == inflow->flow_qpn &&
	       !((arrival->psn ^ inflow->end_psn) >> TID_FLOW_SEQUENCE_BITS);
}

struct window *inflow_collect(struct inflow *inflow)
{
	if (!inflow->open)
		return NULL;

	struct tid_context *context = context_for(inflow);
	struct window *window = inflow_window(inflow, 0);
	struct segment *segment = &window->segment;

	tid_flush(&context->array.hfi->shared->writer);
	inflow->due_psn = context->flows[flow_of(inflow)] & TID_FLOW_PSN;
	segment->next = MIN(segment_packet(segment, inflow->due_psn), segment->packets);
	return window;
}

void inflow_resync(struct inflow *inflow)
{
	start_generation(context_for(inflow), inflow);
	for (uint32_t age = 0; age < inflow->open; age++)
		inflow->end_psn =
			segment_renumber(&inflow_window(inflow, age)->segment, inflow->end_psn);
}

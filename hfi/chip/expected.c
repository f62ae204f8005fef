// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/errands.h"
#include "hfi/chip/hfi.h"
#include "hfi/chip/landing.h"
#include "mad/core/drop.h"

DROP_REASON(tid_invalid, COUNT, "An expected packet named an entry or offset that is not mapped.",
	    .tally = TALLY_TID_INVALID);
DROP_REASON(tid_overrun, COUNT, "An expected packet's payload ran past the end of its entry.");
DROP_REASON(tid_sequence, COUNT, "An expected packet was out of sequence for its flow.",
	    .tally = TALLY_TID_SEQUENCE);
DROP_REASON(tid_generation, COUNT, "An expected packet was of another generation than its flow.",
	    .tally = TALLY_TID_GENERATION);
DROP_REASON(tid_unmapped, COUNT, "The memory behind a receive array entry could not be written.");

void tid_discard(struct tid_writer *writer)
{
	model_cancel(writer->context->port->node->model, &writer->settle);
	batch_drop(writer->batch);
	writer->batch = NULL;
	writer->memory = NULL;
}

void tid_flush(struct tid_writer *writer)
{
	struct iovec to = { (void *)writer->to, writer->length };

	if (!writer->memory)
		return;

	struct port *port = writer->context->port;

	errands_recall_copies(writer->memory->errands);
	if (writer->memory->ops->write(writer->memory, writer->from, writer->sources, &to, 1))
		port_drop(port, &drop_tid_unmapped, writer->slid, port->lid);
	tid_discard(writer);
}

void tid_pass_on(struct tid_writer *writer)
{
	if (writer->memory && landing_start(writer))
		tid_discard(writer);
	else
		tid_flush(writer);
}

static void settle(struct work *work)
{
	tid_pass_on(container_of(work, struct tid_writer, settle));
}

/* Makes the payload last until it is written, or writes it now. */
static void keep_sources(struct tid_writer *writer, const struct packet *packet)
{
	struct model *model = writer->context->port->node->model;

	writer->settle.run = settle;
	if (packet->batch) {
		writer->batch = batch_hold(packet->batch);
		model_defer_first(model, &writer->settle);
	} else {
		tid_flush(writer);
	}
}

/* Adds to the write that waits, if `from` fits its list of sources. */
static bool add_source(struct tid_writer *writer, struct iovec from)
{
	struct iovec *last = &writer->from[writer->sources - 1];

	if ((uint8_t *)last->iov_base + last->iov_len == from.iov_base)
		last->iov_len += from.iov_len;
	else if (writer->sources < TID_WRITER_SOURCES)
		writer->from[writer->sources++] = from;
	else
		return false;
	writer->length += from.iov_len;
	return true;
}

static void write_later(struct tid_writer *writer, struct client_memory *memory, uint64_t to,
			struct iovec from)
{
	if (writer->memory == memory && writer->to + writer->length == to &&
	    add_source(writer, from))
		return;
	tid_pass_on(writer);
	writer->memory = memory;
	writer->from[0] = from;
	writer->sources = 1;
	writer->to = to;
	writer->length = from.iov_len;
}

static uint32_t entry_bytes(const struct rcv_context *context, unsigned int index)
{
	return index < context->expected_count && context->expected[index].memory ?
		       tid_entry_bytes(&context->expected[index]) :
		       0;
}

/* Returns RHF errors, having written either all of the payload or none. */
static uint64_t place(struct rcv_context *context, const struct packet *packet)
{
	struct port *port = context->port;
	struct tid_writer *writer = &hfi_of(port->node)->shared->writer;
	const uint8_t *kdeth = packet_kdeth(packet);
	unsigned int index = tid_first_entry(kdeth_pair(kdeth), kdeth_control(kdeth));
	uint32_t offset = kdeth_byte_offset(kdeth), end = offset + packet->payload_length;
	uint32_t mapped = entry_bytes(context, index);

	/* The offset runs through the even entry of a pair into the odd one. */
	if (mapped && kdeth_control(kdeth) == TID_BOTH)
		mapped += entry_bytes(context, index + 1);
	if (offset >= mapped) {
		packet_drop(port, &drop_tid_invalid, packet);
		return RHF_TID_ERROR;
	}
	if (end > mapped) {
		packet_drop(port, &drop_tid_overrun, packet);
		return RHF_TID_ERROR | RHF_LENGTH_ERROR;
	}

	const struct tid_entry *entry = &context->expected[index];

	if (writer->batch != packet->batch || writer->context != context)
		tid_pass_on(writer);
	for (uint32_t start = 0; start < end; start += tid_entry_bytes(entry++)) {
		uint32_t first = MAX(offset, start),
			 last = MIN(end, start + tid_entry_bytes(entry));

		if (first >= last)
			continue;
		write_later(writer, entry->memory, entry->address + (first - start),
			    (struct iovec){ (void *)(packet->payload + (first - offset)),
					    last - first });
		writer->context = context;
		writer->slid = packet_slid(packet);
	}
	if (writer->memory && !writer->batch)
		keep_sources(writer, packet);
	return 0;
}

/* What a flow register says about a packet that does not match it. */
struct mismatch {
	uint64_t error;
	uint64_t keep_header;
	uint64_t keep_payload;
	const struct drop_reason *reason;
};

static const struct mismatch wrong_generation = {
	.error = RHF_FLOW_GENERATION_ERROR,
	.keep_header = TID_FLOW_KEEP_HEADER_ON_GENERATION_ERROR,
	.keep_payload = TID_FLOW_KEEP_PAYLOAD_ON_GENERATION_ERROR,
	.reason = &drop_tid_generation,
};

static const struct mismatch wrong_sequence = {
	.error = RHF_FLOW_SEQUENCE_ERROR,
	.keep_header = TID_FLOW_KEEP_AFTER_SEQUENCE_ERROR | TID_FLOW_REPORT_GAPS,
	.keep_payload = TID_FLOW_KEEP_AFTER_SEQUENCE_ERROR,
	.reason = &drop_tid_sequence,
};

static const struct mismatch *compare(uint64_t flow, uint32_t psn)
{
	uint64_t difference = (flow ^ psn) & TID_FLOW_PSN;

	if (!(flow & TID_FLOW_VALID))
		return NULL;
	if (difference & ~TID_FLOW_SEQUENCE)
		return &wrong_generation;
	return difference || flow & TID_FLOW_STALLED ? &wrong_sequence : NULL;
}

/* Software writes the register too, and what it writes stands. */
static void step(_Atomic uint64_t *reg, uint64_t flow)
{
	uint64_t next = (flow & ~TID_FLOW_SEQUENCE) | ((flow + 1) & TID_FLOW_SEQUENCE);

	atomic_compare_exchange_strong(reg, &flow, next);
}

bool tid_receive(struct rcv_context *context, const struct packet *packet, uint64_t *errors)
{
	const uint8_t *bth = packet_bth(packet);
	_Atomic uint64_t unchecked = 0;
	_Atomic uint64_t *reg = context->flows ? &context->flows[kdeth_bth_flow(bth)] : &unchecked;
	uint64_t flow = atomic_load(reg);
	const struct mismatch *mismatch = compare(flow, bth_psn(bth));

	if ((*errors || mismatch) && mismatch != &wrong_generation && flow & TID_FLOW_VALID &&
	    !(flow & TID_FLOW_REPORT_GAPS))
		atomic_compare_exchange_strong(reg, &(uint64_t){ flow },
					       flow | TID_FLOW_SEQUENCE_MISMATCH |
						       TID_FLOW_STALLED);
	if (*errors)
		return true;
	if (mismatch) {
		if (flow & mismatch->keep_payload)
			*errors = place(context, packet);
		else
			packet_drop(context->port, mismatch->reason, packet);
		*errors |= mismatch->error;
		return flow & mismatch->keep_header;
	}
	*errors = place(context, packet);
	if (*errors || !(flow & TID_FLOW_VALID))
		return true;
	step(reg, flow);
	return !(flow & TID_FLOW_SUPPRESS_HEADERS) || !kdeth_suppress_header(packet_kdeth(packet));
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/expected.h"

#include "mad/core/drop.h"

DROP_REASON(tid_invalid, COUNT, "An expected packet named an entry or offset that is not mapped.",
	    .tally = TALLY_TID_INVALID);
DROP_REASON(tid_overrun, COUNT, "An expected packet's payload ran past the end of its entry.");
DROP_REASON(tid_sequence, COUNT, "An expected packet was out of sequence for its flow.",
	    .tally = TALLY_TID_SEQUENCE);
DROP_REASON(tid_generation, COUNT, "An expected packet was of another generation than its flow.",
	    .tally = TALLY_TID_GENERATION);
DROP_REASON(tid_unmapped, COUNT, "The memory behind a receive array entry could not be written.");

void tid_flush(struct tid_writer *writer)
{
	struct iovec to = { (void *)writer->to, writer->length };

	if (!writer->memory)
		return;
	if (writer->memory->ops->write(writer->memory, writer->from, writer->sources, &to, 1))
		port_drop(writer->port, &drop_tid_unmapped, writer->slid, writer->port->lid);
	writer->memory = NULL;
}

/* Adds to the write that waits, if `from` fits its list of sources. */
static bool add_source(struct tid_writer *writer, struct iovec from)
{
	struct iovec *last = &writer->from[writer->sources - 1];

	if ((uint8_t *)last->iov_base + last->iov_len == from.iov_base)
		last->iov_len += from.iov_len;
	else if (writer->gathers && writer->sources < TID_WRITER_SOURCES)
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
	tid_flush(writer);
	writer->memory = memory;
	writer->from[0] = from;
	writer->sources = 1;
	writer->to = to;
	writer->length = from.iov_len;
}

/* The offset runs through the even entry of a pair into the odd one. */
static uint32_t mapped_bytes(const struct tid_entry *entry, enum tid_control control)
{
	if (!entry->memory)
		return 0;
	if (control == TID_BOTH && entry[1].memory)
		return tid_entry_bytes(entry) + tid_entry_bytes(entry + 1);
	return tid_entry_bytes(entry);
}

/* Returns RHF errors, having written either all of the payload or none. */
static uint64_t place(const struct tid_array *array, struct tid_writer *writer, struct port *port,
		      const struct packet *packet)
{
	const uint8_t *kdeth = packet_kdeth(packet);
	enum tid_control control = kdeth_control(kdeth);
	const struct tid_entry *entry =
		array->entries + tid_first_entry(kdeth_pair(kdeth), control);
	uint32_t offset = kdeth_byte_offset(kdeth), end = offset + packet->payload_length;
	uint32_t mapped = mapped_bytes(entry, control);

	if (offset >= mapped) {
		packet_drop(port, &drop_tid_invalid, packet);
		return RHF_TID_ERROR;
	}
	if (end > mapped) {
		packet_drop(port, &drop_tid_overrun, packet);
		return RHF_TID_ERROR | RHF_LENGTH_ERROR;
	}
	for (uint32_t start = 0; start < end; start += tid_entry_bytes(entry++)) {
		uint32_t first = MAX(offset, start),
			 last = MIN(end, start + tid_entry_bytes(entry));

		if (first >= last)
			continue;
		write_later(writer, entry->memory, entry->address + (first - start),
			    (struct iovec){ (void *)(packet->payload + (first - offset)),
					    last - first });
		writer->port = port;
		writer->slid = packet_slid(packet);
	}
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
	.keep_header = TID_FLOW_KEEP_AFTER_SEQUENCE_ERROR,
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

struct tid_verdict tid_receive(const struct tid_array *array, _Atomic uint64_t *flows,
			       struct tid_writer *writer, struct port *port,
			       const struct packet *packet)
{
	const uint8_t *bth = packet_bth(packet);
	_Atomic uint64_t *reg = &flows[kdeth_bth_flow(bth)];
	uint64_t flow = atomic_load(reg), errors = 0;
	const struct mismatch *mismatch = compare(flow, bth_psn(bth));

	if (mismatch) {
		if (flow & mismatch->keep_payload)
			errors = place(array, writer, port, packet);
		else
			packet_drop(port, mismatch->reason, packet);
		return (struct tid_verdict){ flow & mismatch->keep_header,
					     errors | mismatch->error };
	}
	errors = place(array, writer, port, packet);
	if (errors || !(flow & TID_FLOW_VALID))
		return (struct tid_verdict){ true, errors };
	step(reg, flow);
	return (struct tid_verdict){ !(flow & TID_FLOW_SUPPRESS_HEADERS) ||
				     !kdeth_suppress_header(packet_kdeth(packet)) };
}

void tid_stall(_Atomic uint64_t *flows, const struct packet *packet)
{
	const uint8_t *bth = packet_bth(packet);
	_Atomic uint64_t *reg = &flows[kdeth_bth_flow(bth)];
	uint64_t flow = atomic_load(reg);

	if (flow & TID_FLOW_VALID && compare(flow, bth_psn(bth)) != &wrong_generation)
		atomic_compare_exchange_strong(reg, &flow, flow | TID_FLOW_STALLED);
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* TID RDMA packets: how they are built, and their way from the wire to their handlers. */
#include "hfi/driver/tidrdma/state.h"
#include "hfi/events/ibhdrs.h"

DROP_REASON(
	tid_rdma_refused, driver_drops,
	"A KDETH packet for a kernel context is damaged, or not TID RDMA that it has agreed to.");
DROP_REASON(tid_rdma_stale, COUNT, "A TID RDMA packet about a segment that is not under way.");

static uint8_t *writable_bth(struct packet *packet)
{
	return (uint8_t *)packet_bth(packet);
}

uint8_t *tid_begin(struct qp *qp, struct packet *packet, enum tid_opcode opcode, uint32_t psn)
{
	struct route route;
	bool migrated = qp_begin(qp, &route).migrated;
	uint8_t *bth = packet_begin(packet, &route.link), *header = packet_extend(packet, tid_size);

	bth_set_opcode(bth, opcode);
	bth_set_migrated(bth, migrated);
	bth_set_qpn(bth, qp->tid->peer.qpn);
	bth_set_ack_request(bth, opcode == TID_WRITE_REQ || opcode == TID_READ_REQ ||
					 opcode == TID_RESYNC);
	bth_set_psn(bth, psn);
	kdeth_set_version(header, KDETH_VERSION);
	kdeth_set_job_key(header, KERNEL_JOB_KEY);
	tid_set_verbs_qpn(header, qp->attr.dest_qp_num);
	return header;
}

void tid_set_aeth(const struct qp *qp, uint8_t *header, uint8_t syndrome)
{
	tid_set_syndrome(header, syndrome == SYNDROME_ACK ? reply_credit_code(qp) : syndrome);
	tid_set_msn(header, qp->responder.msn);
}

void tid_send(struct qp *qp, struct packet *packet, const struct segment *window)
{
	uint8_t *header = writable_bth(packet) + bth_size;

	if (window) {
		tid_set_flow_psn(header, window->flow_psn);
		tid_set_flow_qpn(header, window->flow_qpn);
		packet_finish(packet, window->words, window->word_count * tid_word_size, NULL);
	} else {
		packet_finish(packet, NULL, 0, NULL);
	}
	engine_send(qp, address_port(&qp->address, qp_node(qp)), packet, BY_SDMA);
}

static bool words_hold(const struct segment *segment, uint32_t mtu)
{
	uint32_t room = 0;

	for (uint32_t i = 0; i < segment->word_count; i++) {
		const uint32_t *word = &segment->words[i];

		if (room % mtu || !tid_word_pages(word) || tid_word_pages(word) > SEGMENT_PAGES ||
		    tid_word_control(word) == TID_EAGER)
			return false;
		room += tid_word_bytes(*word);
	}
	return room >= segment->length;
}

bool segment_accept(struct segment *segment, const struct tid_arrival *arrival)
{
	const struct packet *packet = arrival->packet;

	if (!packet->payload_length || packet->payload_length > sizeof(segment->words))
		return false;
	segment->psn = arrival->psn;
	segment->flow_qpn = tid_flow_qpn(arrival->header);
	segment->flow_psn = tid_flow_psn(arrival->header);
	segment->first = segment->next = 0;
	segment->word_count = packet->payload_length / tid_word_size;
	memcpy(segment->words, packet->payload, packet->payload_length);
	segment->packets = qp_packets(arrival->qp, segment->length);
	if (!is_kernel_kdeth_qpn(segment->flow_qpn) || !words_hold(segment, arrival->qp->mtu))
		segment->packets = 0;
	return segment->packets;
}

uint32_t segment_word_at(const struct segment *segment, uint32_t *offset)
{
	uint32_t word = 0;

	while (word < segment->word_count && *offset >= tid_word_bytes(segment->words[word]))
		*offset -= tid_word_bytes(segment->words[word++]);
	return word;
}

/* Only a segment's last header reaches software. */
static void aim(struct qp *qp, const struct segment *segment, struct packet *packet,
		enum tid_opcode last_opcode)
{
	uint8_t *bth = writable_bth(packet), *header = bth + bth_size;
	uint32_t offset = segment->next * qp->mtu, word = segment_word_at(segment, &offset);
	bool last = segment->next + 1 == segment->packets;

	bth_set_psn(bth, segment_flow_psn(segment, segment->next));
	kdeth_aim(header, segment->words[word], offset);
	kdeth_set_suppress_header(header, !last);
	if (last)
		bth_set_opcode(bth, last_opcode);
	if (last_opcode == TID_READ_RESP) {
		tid_set_response_psn(header, psn_add(segment->psn, segment->next));
		trace_tid(qp, entry_build_read_resp, describe_word(qp, segment, word));
		trace_segment(qp, build_read_resp, segment);
	} else {
		bth_set_ack_request(bth, last);
		trace_tid(qp, entry_build_write_data, describe_word(qp, segment, word));
		trace_segment(qp, build_write_data, segment);
	}
}

void segment_send(struct qp *qp, struct segment *segment, struct payload burst,
		  enum tid_opcode last_opcode)
{
	bool of_read = last_opcode == TID_READ_RESP;
	struct port *port = address_port(&qp->address, qp_node(qp));
	struct packet packet;
	uint8_t *header = tid_begin(qp, &packet, of_read ? TID_READ_RESP : TID_WRITE_DATA, 0);

	bth_set_qpn(writable_bth(&packet), segment->flow_qpn);
	if (of_read)
		tid_set_aeth(qp, header, SYNDROME_ACK);
	for (; burst.length; segment->next++) {
		struct payload piece = payload_take(&burst, qp->mtu);

		aim(qp, segment, &packet, last_opcode);
		packet_finish(&packet, piece.bytes, piece.length, piece.batch);
		engine_send(qp, port, &packet, BY_SDMA);
	}
}

/* Of the RHF's errors, only those of placing expected data leave a header worth reading. */
static bool is_sound(const struct hfi_received *received)
{
	uint8_t opcode = bth_opcode(packet_bth(&received->packet));
	uint64_t errors = received->packet.errors;

	return opcode >= TID_WRITE_REQ && opcode <= TID_ACK &&
	       (!errors || (rhf_type(received->rhf) == RHF_EXPECTED &&
			    (errors == RHF_FLOW_SEQUENCE_ERROR ||
			     (errors & ~RHF_LENGTH_ERROR) == RHF_TID_ERROR)));
}

#define TID_OPCODES 8

static const struct handler {
	void (*take)(const struct tid_arrival *arrival);
	enum rhf_type type;
} handlers[TID_OPCODES] = {
	[TID_WRITE_REQ % TID_OPCODES] = { write_take_request, RHF_EAGER },
	[TID_WRITE_RESP % TID_OPCODES] = { write_take_window, RHF_EAGER },
	[TID_WRITE_DATA % TID_OPCODES] = { write_take_data, RHF_EXPECTED },
	[TID_WRITE_DATA_LAST % TID_OPCODES] = { write_take_data, RHF_EXPECTED },
	[TID_READ_REQ % TID_OPCODES] = { read_take_request, RHF_EAGER },
	[TID_READ_RESP % TID_OPCODES] = { read_take_data, RHF_EXPECTED },
	[TID_RESYNC % TID_OPCODES] = { write_take_resync, RHF_EAGER },
	[TID_ACK % TID_OPCODES] = { write_take_ack, RHF_EAGER },
};

static const struct drop_reason *admit(struct qp *qp, const struct hfi_received *received,
				       const struct handler *handler)
{
	struct transport transport = { .qp_type = IBV_QPT_RC,
				       .migrated = bth_migrated(packet_bth(&received->packet)) };

	if (!qp)
		return &drop_unknown_qp;

	const struct drop_reason *reason = qp_admit(qp, received, &transport);

	if (!reason && (!qp->tid || !qp->tid->peer.qpn || rhf_type(received->rhf) != handler->type))
		return &drop_tid_rdma_refused;
	return reason;
}

void tid_rdma_receive(struct verbs *verbs, const struct hfi_received *received)
{
	const struct packet *packet = &received->packet;
	const uint8_t *bth = packet_bth(packet), *header = packet_kdeth(packet);
	const struct handler *handler = &handlers[bth_opcode(bth) % TID_OPCODES];
	struct qp *qp = qp_find(verbs, tid_verbs_qpn(header));
	const struct drop_reason *reason =
		is_sound(received) ? admit(qp, received, handler) : &drop_tid_rdma_refused;

	if (packet->errors) {
		trace(&verbs->hfi->node.task, hfi1_msg_handle_kdeth_eflags, 0, "Kdeth error: rhf ",
		      received->rhf);
		trace_input_ibhdr(&verbs->hfi->node.task, verbs->hfi->pci_name, packet->header,
				  packet->header_length, received->rhf);
	}
	if (reason) {
		packet_drop(received->port, reason, packet);
		return;
	}
	qp->counters.received++;
	handler->take(&(struct tid_arrival){ qp, packet, bth, header, bth_psn(bth) });
}

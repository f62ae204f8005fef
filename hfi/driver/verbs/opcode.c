// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/driver/verbs/opcode.h"

#include "hfi/chip/packet.h"
#include "hfi/driver/verbs/headers.h"

#define OPERATION_BITS 5

/* By the low bits of the opcode. */
static const struct opcode {
	uint32_t traits;
	uint32_t qp_types;
} opcodes[1 << OPERATION_BITS] = {
	[0x00] = { OP_SEND | OP_FIRST, FOR_CONNECTED },
	[0x01] = { OP_SEND, FOR_CONNECTED },
	[0x02] = { OP_SEND | OP_LAST, FOR_CONNECTED },
	[0x03] = { OP_SEND | OP_LAST | OP_IMMEDIATE, FOR_CONNECTED },
	[0x04] = { OP_SEND | OP_ONLY, FOR_ALL },
	[0x05] = { OP_SEND | OP_ONLY | OP_IMMEDIATE, FOR_ALL },
	[0x06] = { OP_WRITE | OP_FIRST | OP_RETH, FOR_CONNECTED },
	[0x07] = { OP_WRITE, FOR_CONNECTED },
	[0x08] = { OP_WRITE | OP_LAST, FOR_CONNECTED },
	[0x09] = { OP_WRITE | OP_LAST | OP_IMMEDIATE, FOR_CONNECTED },
	[0x0a] = { OP_WRITE | OP_ONLY | OP_RETH, FOR_CONNECTED },
	[0x0b] = { OP_WRITE | OP_ONLY | OP_RETH | OP_IMMEDIATE, FOR_CONNECTED },
	[0x0c] = { OP_READ | OP_ONLY | OP_RETH, FOR_RC },
	[0x0d] = { OP_READ_RESPONSE | OP_FIRST | OP_AETH, FOR_RC },
	[0x0e] = { OP_READ_RESPONSE, FOR_RC },
	[0x0f] = { OP_READ_RESPONSE | OP_LAST | OP_AETH, FOR_RC },
	[0x10] = { OP_READ_RESPONSE | OP_ONLY | OP_AETH, FOR_RC },
	[0x11] = { OP_ACK | OP_ONLY | OP_AETH, FOR_RC },
	[0x12] = { OP_ATOMIC_ACK | OP_ONLY | OP_AETH, FOR_RC },
	[0x13] = { OP_COMPARE_SWAP | OP_ONLY, FOR_RC },
	[0x14] = { OP_FETCH_ADD | OP_ONLY, FOR_RC },
	[0x16] = { OP_SEND | OP_LAST | OP_INVALIDATE, FOR_RC },
	[0x17] = { OP_SEND | OP_ONLY | OP_INVALIDATE, FOR_RC },
};

/* By the high bits. */
static const uint8_t qp_types[1 << (8 - OPERATION_BITS)] = {
	[0] = IBV_QPT_RC,
	[1] = IBV_QPT_UC,
	[3] = IBV_QPT_UD,
};

static uint8_t find_opcode(const struct transport *transport)
{
	const uint32_t telling = OP_KIND | OP_ONLY | OP_NOTE;
	uint8_t service = 0, operation = 0;

	while (qp_types[service] != transport->qp_type)
		service++;
	while ((opcodes[operation].traits ^ transport->traits) & telling)
		operation++;
	return service << OPERATION_BITS | operation;
}

/* 0 if there is no such opcode. */
static uint32_t traits_of(uint8_t opcode)
{
	const struct opcode *row = &opcodes[opcode % ARRAY_SIZE(opcodes)];
	uint8_t qp_type = qp_types[opcode >> OPERATION_BITS];

	if (!(row->qp_types & BIT(qp_type)))
		return 0;
	return row->traits | (qp_type == IBV_QPT_UD ? OP_DETH : 0);
}

/* A packet has at most one header straight after its BTH, and then perhaps a note. */
static size_t extension_size(uint32_t traits)
{
	return (traits & OP_DETH ? deth_size : 0) + (traits & OP_RETH ? reth_size : 0) +
	       (traits & OP_ATOMIC ? atomic_eth_size : 0) +
	       (traits & OP_ATOMIC_ACK ? atomic_ack_size :
		traits & OP_AETH       ? aeth_size :
					 0) +
	       (traits & OP_NOTE ? note_size : 0);
}

/* Immediate data is in network order all the way, and a key is not. */
static uint32_t swap_note(uint32_t traits, uint32_t note)
{
	return traits & OP_IMMEDIATE ? be32toh(note) : note;
}

static void encode_extension(const struct transport *transport, uint32_t traits, uint8_t *header)
{
	if (traits & OP_DETH) {
		deth_set_qkey(header, transport->qkey);
		deth_set_source_qpn(header, transport->source_qpn);
	}
	if (traits & (OP_RETH | OP_ATOMIC)) {
		reth_set_address(header, transport->address);
		reth_set_rkey(header, transport->rkey);
	}
	if (traits & OP_RETH)
		reth_set_length(header, transport->length);
	if (traits & OP_ATOMIC) {
		atomic_eth_set_operand(header, transport->operand);
		atomic_eth_set_compare(header, transport->compare);
	}
	if (traits & OP_AETH) {
		aeth_set_syndrome(header, transport->syndrome);
		aeth_set_msn(header, transport->msn);
	}
	if (traits & OP_ATOMIC_ACK)
		atomic_ack_set_original(header, transport->original);
	if (traits & OP_NOTE)
		note_set_value(header + extension_size(traits) - note_size,
			       swap_note(traits, transport->note));
}

static void encode_bth(const struct transport *transport, struct packet *packet, uint8_t *bth)
{
	uint8_t opcode = find_opcode(transport);
	uint32_t traits = traits_of(opcode);
	size_t size = extension_size(traits);

	bth_set_opcode(bth, opcode);
	bth_set_solicited(bth, transport->solicited);
	if (packet->bypass)
		bth_set_migrated16(bth, transport->migrated);
	else
		bth_set_migrated(bth, transport->migrated);
	bth_set_extended(bth, transport->extended);
	bth_set_qpn(bth, transport->qpn);
	bth_set_ack_request(bth, transport->ack_request);
	bth_set_psn(bth, transport->psn);
	if (size)
		encode_extension(transport, traits, packet_extend(packet, size));
}

void transport_encode(const struct transport *transport, struct packet *packet,
		      const struct packet_route *route)
{
	uint8_t *header = packet_begin(packet, route);

	if (route->bypass && !route->global && transport->qp_type == IBV_QPT_UD &&
	    transport->qpn <= 1)
		packet_make_management(packet, transport->source_qpn, transport->qpn);
	else
		encode_bth(transport, packet, header);
}

static void decode_extension(struct transport *transport, const uint8_t *header)
{
	uint32_t traits = transport->traits;

	if (traits & OP_DETH) {
		transport->qkey = deth_qkey(header);
		transport->source_qpn = deth_source_qpn(header);
	}
	if (traits & (OP_RETH | OP_ATOMIC)) {
		transport->address = reth_address(header);
		transport->rkey = reth_rkey(header);
	}
	if (traits & OP_RETH)
		transport->length = reth_length(header);
	if (traits & OP_ATOMIC) {
		transport->length = sizeof(uint64_t);
		transport->operand = atomic_eth_operand(header);
		transport->compare = atomic_eth_compare(header);
	}
	if (traits & OP_AETH) {
		transport->syndrome = aeth_syndrome(header);
		transport->msn = aeth_msn(header);
	}
	if (traits & OP_ATOMIC_ACK)
		transport->original = atomic_ack_original(header);
	if (traits & OP_NOTE)
		transport->note =
			swap_note(traits, note_value(header + extension_size(traits) - note_size));
}

/* The 16B management header stands for a datagram that has no Q_Key. */
static void decode_management(struct transport *transport, const uint8_t *header)
{
	*transport = (struct transport){
		.traits = OP_SEND | OP_ONLY,
		.qp_type = IBV_QPT_UD,
		.qpn = mgmt16_destination_qpn(header),
		.source_qpn = mgmt16_source_qpn(header),
	};
}

bool transport_decode(struct transport *transport, const struct packet *packet)
{
	const uint8_t *bth = packet_bth(packet);
	uint32_t traits;

	if (!packet_has_bth(packet)) {
		decode_management(transport, bth);
		return true;
	}
	traits = traits_of(bth_opcode(bth));
	if (!traits ||
	    bth + bth_size + extension_size(traits) != packet->header + packet->header_length)
		return false;
	*transport = (struct transport){
		.traits = traits,
		.qp_type = qp_types[bth_opcode(bth) >> OPERATION_BITS],
		.solicited = bth_solicited(bth),
		.migrated = packet->bypass ? bth_migrated16(bth) : bth_migrated(bth),
		.extended = bth_extended(bth),
		.ack_request = bth_ack_request(bth),
		.qpn = bth_qpn(bth),
		.psn = bth_psn(bth),
	};
	decode_extension(transport, bth + bth_size);
	return true;
}

/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A packet: true header bytes and a slice of payload. Padding and ICRC exist only on request. */
#pragma once

#include "hfi/chip/headers.h"
#include "mad/node/port.h"

#define PACKET_HEADER_MAX 96
#define PACKET_WIRE_MAX (PACKET_HEADER_MAX + MTU_MAX + 16)

/*
 * The owner of payload that outlives the call that sends it, so that a receiver can keep a slice
 * instead of a copy. Its bytes do not change while anyone else holds it. A receiver lets go in
 * deferred work at the latest, or when its errand ends; whoever waits for longer uses packet_keep().
 */
struct batch {
	unsigned int holders;
	void (*release)(struct batch *batch);
	bool wanted_back; /* its maker needs the memory again, so a packet that waits takes a copy */
	const struct stage *stage; /* that the payload lies in (stage.h), or NULL */
	_Alignas(16) uint8_t bytes[];
};

/* With one holder, and freed by the last. */
struct batch *batch_new(size_t size);

static inline struct batch *batch_hold(struct batch *batch)
{
	batch->holders++;
	return batch;
}

static inline void batch_drop(struct batch *batch)
{
	if (batch && !--batch->holders)
		batch->release(batch);
}

struct packet {
	uint8_t header[PACKET_HEADER_MAX];
	uint8_t header_length;
	bool bypass; /* 16B */
	bool sc_high; /* bit 4 of a 9B packet's SC, which travels beside the header */
	uint32_t hops; /* switches crossed, when a filter or a carrier sees it; starts at 0 */
	uint32_t payload_length; /* without padding */
	const uint8_t *payload;
	struct batch *batch; /* holds the payload; if NULL, the payload lasts for the call only */
	struct sender *sender; /* who must wait if there is no credit for it (queue.h), or NULL */
	uint64_t errors; /* RHF error flags that the receiving adapter will report */
};

/* What links and switches read of a packet. */
struct packet_label {
	uint32_t dlid;
	uint32_t slid;
	uint32_t payload_length;
	uint32_t wire_length;
	uint16_t pkey;
	uint8_t sc;
	uint8_t ingress; /* the port by which it entered the switch it is in */
};

struct packet_route {
	uint32_t dlid;
	uint32_t slid;
	uint16_t pkey;
	uint8_t sl;
	uint8_t sc;
	bool bypass;
	const struct global_route *global; /* or NULL */
};

/* Writes LRH and GRH, and returns the BTH, which is zero but for the P_Key. */
uint8_t *packet_begin(struct packet *packet, const struct packet_route *route);
/* Puts the management header in place of that BTH, in a 16B packet without a GRH. */
void packet_make_management(struct packet *packet, uint32_t source_qpn, uint32_t destination_qpn);
/* Makes it a UD send instead, and returns the DETH. */
uint8_t *packet_make_ud_send(struct packet *packet, uint32_t source_qpn, uint32_t destination_qpn,
			     uint32_t qkey);

/* Appends `size` zeroed bytes of header, and returns them. */
uint8_t *packet_extend(struct packet *packet, size_t size);
/* Attaches the payload, without holding `batch`, and writes pad count and lengths. */
void packet_finish(struct packet *packet, const void *payload, size_t length, struct batch *batch);

/* Makes a copy that stays valid until packet_release(). It has no sender. */
void packet_keep(struct packet *copy, const struct packet *packet);
void packet_release(struct packet *packet);

/* Whether the headers that the LRH announces are there. The accessors below rely on it. */
bool packet_is_well_formed(const struct packet *packet);
/* Whether the LRH's length is that of the header, the padded payload and the tail. */
bool packet_length_agrees(const struct packet *packet);

/* Writes at most PACKET_WIRE_MAX bytes, from LRH to ICRC and tail, and returns how many. */
size_t packet_to_wire(const struct packet *packet, uint8_t *bytes);
/*
 * The reverse, for a packet whose `header_length`, `bypass` and `sc_high` are set. The payload
 * stays in `bytes`. A wrong ICRC is marked in `errors`; false means that it is no packet.
 */
bool packet_from_wire(struct packet *packet, const uint8_t *bytes, size_t length);

void packet_read_global(const struct packet *packet, struct global_route *global);
void packet_set_sc(struct packet *packet, uint8_t sc);

static inline bool route_needs_bypass(uint32_t slid, uint32_t dlid)
{
	return lid_is_extended(slid) || lid_is_extended(dlid);
}

static inline size_t packet_lrh_size(const struct packet *packet)
{
	return packet->bypass ? lrh16_size : lrh_size;
}

/* After the padding comes the ICRC, and in a 16B packet a last byte that counts the padding. */
static inline size_t packet_tail_size(const struct packet *packet)
{
	return ICRC_SIZE + packet->bypass;
}

/* NULL if there is none. */
static inline const uint8_t *packet_grh(const struct packet *packet)
{
	bool global = packet->bypass ? lrh16_l4(packet->header) == L4_GRH :
				       lrh_next(packet->header) == LNH_GRH;

	return global ? packet->header + packet_lrh_size(packet) : NULL;
}

static inline bool packet_has_bth(const struct packet *packet)
{
	return !packet->bypass || lrh16_l4(packet->header) != L4_MANAGEMENT;
}

/* The BTH, or the 16B management header. */
static inline const uint8_t *packet_bth(const struct packet *packet)
{
	return packet->header + packet_lrh_size(packet) + (packet_grh(packet) ? grh_size : 0);
}

static inline const uint8_t *packet_deth(const struct packet *packet)
{
	return packet_bth(packet) + bth_size;
}

/* Of a packet that has a BTH. */
static inline bool packet_is_ud_send(const struct packet *packet)
{
	return bth_opcode(packet_bth(packet)) == OPCODE_UD_SEND_ONLY &&
	       packet_deth(packet) + deth_size == packet->header + packet->header_length;
}

static inline uint32_t packet_qpn(const struct packet *packet)
{
	const uint8_t *transport = packet_bth(packet);

	return packet_has_bth(packet) ? bth_qpn(transport) : mgmt16_destination_qpn(transport);
}

static inline bool packet_is_kdeth(const struct packet *packet)
{
	return !packet->bypass && bth_kdeth_prefix(packet_bth(packet)) == KDETH_QP_PREFIX;
}

static inline uint32_t packet_dlid(const struct packet *packet)
{
	const uint8_t *lrh = packet->header;

	return packet->bypass ? lid_from_24(lrh16_dlid_high(lrh) << 20 | lrh16_dlid_low(lrh)) :
				lid_from_16(lrh_dlid(lrh));
}

static inline uint32_t packet_slid(const struct packet *packet)
{
	const uint8_t *lrh = packet->header;

	return packet->bypass ? lid_from_24(lrh16_slid_high(lrh) << 20 | lrh16_slid_low(lrh)) :
				lid_from_16(lrh_slid(lrh));
}

static inline uint16_t packet_pkey(const struct packet *packet)
{
	return packet->bypass ? lrh16_pkey(packet->header) : bth_pkey(packet_bth(packet));
}

static inline uint8_t packet_sc(const struct packet *packet)
{
	return packet->bypass ? lrh16_sc(packet->header) :
				lrh_sc(packet->header) | packet->sc_high << 4;
}

/* In bytes, as the LRH has it. */
static inline uint32_t packet_length(const struct packet *packet)
{
	return packet->bypass ? lrh16_flits(packet->header) * 8 : lrh_dwords(packet->header) * 4;
}

static inline struct packet_label packet_label(const struct packet *packet)
{
	return (struct packet_label){
		.dlid = packet_dlid(packet),
		.slid = packet_slid(packet),
		.payload_length = packet->payload_length,
		.wire_length = packet_length(packet),
		.pkey = packet_pkey(packet),
		.sc = packet_sc(packet),
	};
}

struct drop_reason;

void packet_drop(struct port *port, const struct drop_reason *reason, const struct packet *packet);

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Building, checking and keeping packets. */
#include "hfi/chip/packet.h"
#include "mad/core/drop.h"

/* A smaller payload is copied when it waits, or it could pin a batch many times its size. */
#define WORTH_HOLDING 1024

static void free_batch(struct batch *batch)
{
	free(batch);
}

struct batch *batch_new(size_t size)
{
	struct batch *batch = xmalloc(sizeof(*batch) + size);

	*batch = (struct batch){ 1, free_batch };
	return batch;
}

uint8_t *packet_extend(struct packet *packet, size_t size)
{
	uint8_t *added = packet->header + packet->header_length;

	packet->header_length += size;
	return memset(added, 0, size);
}

void packet_set_sc(struct packet *packet, uint8_t sc)
{
	if (packet->bypass) {
		lrh16_set_sc(packet->header, sc);
	} else {
		lrh_set_sc(packet->header, sc);
		packet->sc_high = sc >> 4;
	}
}

static void write_lrh(uint8_t *lrh, const struct packet_route *route)
{
	lrh_set_sl(lrh, route->sl);
	lrh_set_next(lrh, route->global ? LNH_GRH : LNH_BTH);
	lrh_set_dlid(lrh, lid_to_16(route->dlid));
	lrh_set_slid(lrh, lid_to_16(route->slid));
}

static void write_lrh16(uint8_t *lrh, const struct packet_route *route)
{
	uint32_t dlid = lid_to_24(route->dlid), slid = lid_to_24(route->slid);

	lrh16_set_l2(lrh, L2_16B);
	lrh16_set_l4(lrh, route->global ? L4_GRH : L4_BTH);
	lrh16_set_dlid_low(lrh, dlid);
	lrh16_set_dlid_high(lrh, dlid >> 20);
	lrh16_set_slid_low(lrh, slid);
	lrh16_set_slid_high(lrh, slid >> 20);
	lrh16_set_pkey(lrh, route->pkey);
}

static void write_grh(uint8_t *grh, const struct global_route *global)
{
	grh_set_version(grh, GRH_VERSION);
	grh_set_traffic_class(grh, global->traffic_class);
	grh_set_flow_label(grh, global->flow_label);
	grh_set_next(grh, GRH_NEXT_BTH);
	grh_set_hop_limit(grh, global->hop_limit);
	memcpy(grh + grh_sgid_at, global->source, GID_SIZE);
	memcpy(grh + grh_dgid_at, global->destination, GID_SIZE);
}

void packet_read_global(const struct packet *packet, struct global_route *global)
{
	const uint8_t *grh = packet->header + packet_lrh_size(packet);

	global->traffic_class = grh_traffic_class(grh);
	global->flow_label = grh_flow_label(grh);
	global->hop_limit = grh_hop_limit(grh);
	memcpy(global->source, grh + grh_sgid_at, GID_SIZE);
	memcpy(global->destination, grh + grh_dgid_at, GID_SIZE);
}

uint8_t *packet_begin(struct packet *packet, const struct packet_route *route)
{
	packet->header_length = 0;
	packet->bypass = route->bypass;
	packet->sc_high = false;
	packet->hops = 0;
	packet->sender = NULL;
	packet->errors = 0;
	if (route->bypass)
		write_lrh16(packet_extend(packet, lrh16_size), route);
	else
		write_lrh(packet_extend(packet, lrh_size), route);
	packet_set_sc(packet, route->sc);
	if (route->global)
		write_grh(packet_extend(packet, grh_size), route->global);

	uint8_t *bth = packet_extend(packet, bth_size);

	if (!route->bypass)
		bth_set_pkey(bth, route->pkey);
	return bth;
}

void packet_make_management(struct packet *packet, uint32_t source_qpn, uint32_t destination_qpn)
{
	lrh16_set_l4(packet->header, L4_MANAGEMENT);
	packet->header_length = lrh16_size + mgmt16_size;
	mgmt16_set_destination_qpn(packet->header + lrh16_size, destination_qpn);
	mgmt16_set_source_qpn(packet->header + lrh16_size, source_qpn);
}

uint8_t *packet_make_ud_send(struct packet *packet, uint32_t source_qpn, uint32_t destination_qpn,
			     uint32_t qkey)
{
	uint8_t *deth = packet_extend(packet, deth_size), *bth = deth - bth_size;

	bth_set_opcode(bth, OPCODE_UD_SEND_ONLY);
	bth_set_qpn(bth, destination_qpn);
	deth_set_qkey(deth, qkey);
	deth_set_source_qpn(deth, source_qpn);
	return deth;
}

/* A 9B packet is whole dwords, a 16B packet whole flits of 8 bytes. */
static uint32_t padded_length(const struct packet *packet)
{
	uint32_t length = packet->header_length + packet->payload_length + packet_tail_size(packet);

	return packet->bypass ? ROUND_UP(length, 8) : ROUND_UP(length, 4);
}

void packet_finish(struct packet *packet, const void *payload, size_t length, struct batch *batch)
{
	uint8_t *grh = (uint8_t *)packet_grh(packet), *bth = (uint8_t *)packet_bth(packet);

	packet->payload = payload;
	packet->payload_length = length;
	packet->batch = batch;

	uint32_t total = padded_length(packet);
	uint32_t pad = total - packet->header_length - length - packet_tail_size(packet);

	if (!packet->bypass) {
		lrh_set_dwords(packet->header, total / 4);
		bth_set_pad(bth, pad);
	} else {
		lrh16_set_flits(packet->header, total / 8);
		if (packet_has_bth(packet))
			bth_set_pad16(bth, pad);
	}
	if (grh)
		grh_set_payload_length(grh, total - (bth - packet->header));
}

bool packet_length_agrees(const struct packet *packet)
{
	return packet_length(packet) == padded_length(packet);
}

static bool names_known_transport(const struct packet *packet)
{
	const uint8_t *lrh = packet->header;

	if (!packet->bypass)
		return lrh_next(lrh) >= LNH_BTH;
	return lrh16_l2(lrh) == L2_16B && lrh16_l4(lrh) >= L4_MANAGEMENT && lrh16_l4(lrh) <= L4_GRH;
}

bool packet_is_well_formed(const struct packet *packet)
{
	size_t needed = packet_bth(packet) - packet->header +
			(packet_has_bth(packet) ? bth_size : mgmt16_size);

	return packet->header_length >= needed && packet->header_length <= PACKET_HEADER_MAX &&
	       packet->header_length % 4 == 0 && packet->payload_length <= MTU_MAX &&
	       names_known_transport(packet);
}

void packet_keep(struct packet *copy, const struct packet *packet)
{
	*copy = *packet;
	copy->sender = NULL;
	copy->batch = NULL;
	if (packet->batch && !packet->batch->wanted_back &&
	    packet->payload_length >= WORTH_HOLDING) {
		copy->batch = batch_hold(packet->batch);
	} else if (packet->payload_length) {
		copy->batch = batch_new(packet->payload_length);
		copy->payload = memcpy(copy->batch->bytes, packet->payload, packet->payload_length);
	}
}

void packet_release(struct packet *packet)
{
	batch_drop(packet->batch);
	packet->batch = NULL;
}

void packet_drop(struct port *port, const struct drop_reason *reason, const struct packet *packet)
{
	port_drop_keyed(port, reason, packet_slid(packet), packet_dlid(packet),
			packet_pkey(packet));
	if (reason->counter == COUNTER_xmit_discards && reason->tally != TALLY_SEND_NO_VL)
		++*counter_of_vl(port->counters, reason->counter,
				 port_vl_from(port, 0, packet_sc(packet)));
}

// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/driver/management.h"
#include "mad/core/drop.h"

DROP_REASON(not_a_mad, driver_drops,
	    "A packet for QP0, QP1 or a switch is not a UD send to one of those QPs.");

void packet_from_mad(struct packet *packet, const struct mad_datagram *datagram)
{
	bool bypass = datagram->bypass || route_needs_bypass(datagram->slid, datagram->dlid);
	struct packet_route route = {
		.dlid = datagram->dlid,
		.slid = datagram->slid,
		.pkey = datagram->pkey,
		.sl = datagram->sl,
		.sc = datagram->sc,
		.bypass = bypass,
		.global = bypass ? NULL : datagram->global,
	};

	packet_begin(packet, &route);
	if (bypass)
		packet_make_management(packet, datagram->source_qpn, datagram->destination_qpn);
	else
		packet_make_ud_send(packet, datagram->source_qpn, datagram->destination_qpn,
				    datagram->qkey);
	packet_finish(packet, datagram->data, datagram->length, NULL);
}

bool packet_to_mad(const struct packet *packet, struct port *via, struct mad_datagram *datagram,
		   struct global_route *global)
{
	const uint8_t *transport = packet_bth(packet), *deth = packet_deth(packet);
	bool has_bth = packet_has_bth(packet);

	if (packet_qpn(packet) > 1 || (has_bth && !packet_is_ud_send(packet)) ||
	    !packet->payload_length) {
		packet_drop(via, &drop_not_a_mad, packet);
		return false;
	}
	*datagram = (struct mad_datagram){
		.data = packet->payload,
		.length = packet->payload_length,
		.via = via,
		.slid = packet_slid(packet),
		.dlid = packet_dlid(packet),
		.source_qpn = has_bth ? deth_source_qpn(deth) : mgmt16_source_qpn(transport),
		.destination_qpn = packet_qpn(packet),
		.qkey = has_bth ? deth_qkey(deth) : MAD_QKEY_GSI,
		.pkey = packet_pkey(packet),
		.sl = packet->bypass ? 0 : lrh_sl(packet->header),
		.sc = packet_sc(packet),
		.bypass = packet->bypass,
	};
	if (packet_grh(packet)) {
		packet_read_global(packet, global);
		datagram->global = global;
	}
	return true;
}

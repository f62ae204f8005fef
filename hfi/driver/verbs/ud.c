// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Unreliable datagrams. */
#include "hfi/driver/verbs/qp.h"

DROP_REASON(bad_qkey, COUNT, "The Q_Key is not the QP's.");
DROP_REASON(datagram_too_long, driver_drops, "A datagram and its GRH exceed the posted receive.");
DROP_REASON(permissive_datagram, driver_drops, "Only QP0 takes packets with a permissive LID.");

void ud_send(struct qp *qp, struct wqe *wqe)
{
	const struct ib_uverbs_send_wr *request = &wqe->request;
	uint32_t qkey = request->wr.ud.remote_qkey;
	struct transport transport = {
		.traits = wqe->operation->traits | OP_ONLY,
		.qp_type = IBV_QPT_UD,
		.solicited = request->send_flags & IBV_SEND_SOLICITED,
		.qpn = request->wr.ud.remote_qpn & QPN_MASK,
		.psn = wqe->psn,
		.qkey = qkey & QKEY_CONTROLLED ? qp->attr.qkey : qkey,
		.source_qpn = qp->qpn,
		.note = request->ex.imm_data,
	};
	struct payload payload;
	struct route route;

	if (!wqe_payload(qp, wqe, 0, wqe->length, &payload))
		return;
	address_route(&wqe->address, qp_node(qp), qp->attr.pkey_index, &route);
	qp_send(qp, &route, &transport, &payload);
	qp->requester.next_psn = psn_add(wqe->psn, 1);
}

/* A completion has room for 16 bits of the sender's LID, so a made-up GRH carries all of it. */
static const uint8_t *make_up_grh(uint8_t *grh, const struct port *port, uint32_t slid)
{
	memset(grh, 0, grh_size);
	grh_set_version(grh, GRH_VERSION);
	grh_set_next(grh, GRH_NEXT_BTH);
	grh_set_hop_limit(grh, 1);
	gid_make(grh + grh_sgid_at, port->gid_prefix, gid_id_for_lid(slid));
	gid_make(grh + grh_dgid_at, port->gid_prefix, port->guid);
	return grh;
}

static void deliver(struct qp *qp, const struct transport *transport, const struct packet *packet)
{
	struct context *context = qp->object.context;
	const struct port *port = qp_port(qp);
	struct buffer buffer = qp_receive_buffer(qp);
	uint32_t dlid = packet_dlid(packet);
	const uint8_t *grh = packet_grh(packet);
	uint8_t made_up[grh_size];
	struct ib_uverbs_wc completion = {
		.byte_len = grh_size + packet->payload_length,
		.src_qp = transport->source_qpn,
		.slid = packet_slid(packet),
		.sl = port->tables->sc_to_sl[packet_sc(packet)],
		.dlid_path_bits = lid_is_multicast(dlid) ? 0 : dlid & (BIT(port->lmc) - 1),
		.port_num = port->number,
	};

	if (!grh && packet->bypass)
		grh = make_up_grh(made_up, port, packet_slid(packet));
	completion.wc_flags = grh ? IBV_WC_GRH : 0;
	if ((!grh || buffer_write(context, &buffer, 0, grh, grh_size)) &&
	    buffer_write(context, &buffer, grh_size, packet->payload, packet->payload_length)) {
		qp_complete_receive(qp, transport, &completion);
	} else {
		qp_drop(qp, &drop_memory_fault, packet);
		qp_fail(qp, IBV_WC_LOC_PROT_ERR);
	}
}

/* A receive that a datagram does not fit is kept for the next, as the driver keeps it. */
static const struct drop_reason *admit(struct qp *qp, const struct transport *transport,
				       const struct packet *packet)
{
	int64_t room;

	if (packet_slid(packet) == LID_PERMISSIVE || packet_dlid(packet) == LID_PERMISSIVE)
		return &drop_permissive_datagram;
	if (transport->traits & OP_DETH && transport->qkey != qp->attr.qkey) {
		qp_report_key(qp, VIOLATION_QKEY, transport, packet);
		return &drop_bad_qkey;
	}
	if (!qp_hold_receive(qp))
		return &drop_no_receive_posted;
	room = qp_receive_room(qp);
	if (room < 0) {
		qp_fail(qp, IBV_WC_LOC_PROT_ERR);
		return &drop_bad_receive_request;
	}
	return room < grh_size + packet->payload_length ? &drop_datagram_too_long : NULL;
}

void ud_receive(struct qp *qp, const struct transport *transport, const struct packet *packet)
{
	const struct drop_reason *reason = admit(qp, transport, packet);

	if (reason)
		qp_drop(qp, reason, packet);
	else
		deliver(qp, transport, packet);
}

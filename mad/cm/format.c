// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Writes and reads each CM message. */
#include "mad/cm/id.h"

static void write_req_path(const struct path *wide, uint8_t *mad)
{
	struct path path = path_narrowed(wide);

	PATH_PROPERTIES(TO_WIRE, cm_req, mad, &path)
	cm_req_set_service_id(mad, path.service_id);
	cm_req_set_sender_lid(mad, path.slid);
	cm_req_set_receiver_lid(mad, path.dlid);
	memcpy(mad + cm_req_sender_gid_at, path.sgid, GID_SIZE);
	memcpy(mad + cm_req_receiver_gid_at, path.dgid, GID_SIZE);
	cm_req_set_subnet_local(mad, path.hop_limit <= 1);
}

/* As the receiver sees it. */
struct path cm_parse_path(const uint8_t *req)
{
	struct path path = {
		.service_id = cm_req_service_id(req),
		.slid = cm_req_receiver_lid(req),
		.dlid = cm_req_sender_lid(req),
		.lifetime = MAX(cm_req_ack_timeout(req), 1) - 1,
	};

	PATH_PROPERTIES(FROM_WIRE, cm_req, req, &path)
	memcpy(path.sgid, req + cm_req_receiver_gid_at, GID_SIZE);
	memcpy(path.dgid, req + cm_req_sender_gid_at, GID_SIZE);
	path_widen(&path);
	return path;
}

static void write_req(const struct cm_id *id, const struct cm_event *details, uint8_t *mad)
{
	const struct cm_offer *offer = &details->offer;

	write_req_path(&id->path, mad);
	mad_set_modifier(mad, offer->vendor_options);
	cm_req_set_vendor_id(mad, offer->vendor_id);
	cm_req_set_guid(mad, id->cm->port->node->guid);
	cm_req_set_qpn(mad, offer->qpn);
	cm_req_set_resources(mad, offer->resources);
	cm_req_set_depth(mad, offer->depth);
	cm_req_set_remote_timeout(mad, CM_RESPONSE_TIMEOUT);
	cm_req_set_transport(mad, id->transport);
	cm_req_set_flow_control(mad, offer->flow_control);
	cm_req_set_psn(mad, id->psn);
	cm_req_set_local_timeout(mad, CM_RESPONSE_TIMEOUT);
	cm_req_set_retry_count(mad, offer->retry_count);
	cm_req_set_rnr_retry_count(mad, offer->rnr_retry_count);
	cm_req_set_max_retries(mad, id->max_retries);
	cm_req_set_srq(mad, offer->srq);
	cm_req_set_ack_timeout(mad, id->ack_timeout);
}

static void read_req(const uint8_t *mad, struct cm_event *details)
{
	details->offer = (struct cm_offer){
		.qpn = cm_req_qpn(mad),
		.psn = cm_req_psn(mad),
		.resources = cm_req_depth(mad),
		.depth = cm_req_resources(mad),
		.retry_count = cm_req_retry_count(mad),
		.rnr_retry_count = cm_req_rnr_retry_count(mad),
		.flow_control = cm_req_flow_control(mad),
		.srq = cm_req_srq(mad),
		.vendor_id = cm_req_vendor_id(mad),
		.vendor_options = mad_modifier(mad),
	};
}

static enum cm_subject subject(const struct cm_id *id)
{
	if (id->state == CM_REQ_RCVD)
		return CM_SUBJECT_REQ;
	return id->state == CM_REP_RCVD ? CM_SUBJECT_REP : CM_SUBJECT_OTHER;
}

static void write_mra(const struct cm_id *id, const struct cm_event *details, uint8_t *mad)
{
	cm_mra_set_subject(mad, subject(id));
	cm_mra_set_timeout(mad, CM_SERVICE_TIMEOUT);
}

static void write_rej(const struct cm_id *id, const struct cm_event *details, uint8_t *mad)
{
	cm_rej_set_subject(mad, subject(id));
	cm_rej_set_reason(mad, details->status);
	if (details->status == CM_REJECT_TIMEOUT) {
		cm_rej_set_info_size(mad, sizeof(uint64_t));
		cm_rej_set_info_guid(mad, id->cm->port->node->guid);
	}
}

static void read_rej(const uint8_t *mad, struct cm_event *details)
{
	details->status = cm_rej_reason(mad);
}

static void write_rep(const struct cm_id *id, const struct cm_event *details, uint8_t *mad)
{
	const struct cm_offer *offer = &details->offer;

	mad_set_modifier(mad, offer->vendor_options);
	cm_rep_set_vendor_high(mad, offer->vendor_id >> 16);
	cm_rep_set_vendor_middle(mad, offer->vendor_id >> 8);
	cm_rep_set_vendor_low(mad, offer->vendor_id);
	cm_rep_set_qpn(mad, offer->qpn);
	cm_rep_set_psn(mad, id->psn);
	cm_rep_set_resources(mad, offer->resources);
	cm_rep_set_depth(mad, offer->depth);
	cm_rep_set_flow_control(mad, offer->flow_control);
	cm_rep_set_rnr_retry_count(mad, offer->rnr_retry_count);
	cm_rep_set_srq(mad, offer->srq);
	cm_rep_set_guid(mad, id->cm->port->node->guid);
}

static void read_rep(const uint8_t *mad, struct cm_event *details)
{
	details->offer = (struct cm_offer){
		.qpn = cm_rep_qpn(mad),
		.psn = cm_rep_psn(mad),
		.resources = cm_rep_depth(mad),
		.depth = cm_rep_resources(mad),
		.rnr_retry_count = cm_rep_rnr_retry_count(mad),
		.flow_control = cm_rep_flow_control(mad),
		.srq = cm_rep_srq(mad),
		.vendor_id = cm_rep_vendor_high(mad) << 16 | cm_rep_vendor_middle(mad) << 8 |
			     cm_rep_vendor_low(mad),
		.vendor_options = mad_modifier(mad),
	};
}

static void write_dreq(const struct cm_id *id, const struct cm_event *details, uint8_t *mad)
{
	cm_dreq_set_receiver_qpn(mad, id->remote.qpn);
}

static void write_sidr_req(const struct cm_id *id, const struct cm_event *details, uint8_t *mad)
{
	cm_sidr_req_set_pkey(mad, id->path.pkey);
	cm_sidr_req_set_service_id(mad, id->path.service_id);
}

static void write_sidr_rep(const struct cm_id *id, const struct cm_event *details, uint8_t *mad)
{
	const struct cm_offer *offer = &details->offer;

	cm_set_receiver_id(mad, 0);
	mad_set_modifier(mad, offer->vendor_options);
	cm_sidr_rep_set_request_id(mad, id->remote_id);
	cm_sidr_rep_set_status(mad, details->status);
	cm_sidr_rep_set_vendor_high(mad, offer->vendor_id >> 8);
	cm_sidr_rep_set_vendor_low(mad, offer->vendor_id);
	cm_sidr_rep_set_qpn(mad, offer->qpn);
	cm_sidr_rep_set_service_id(mad, id->path.service_id);
	cm_sidr_rep_set_qkey(mad, offer->qkey);
}

static void read_sidr_rep(const uint8_t *mad, struct cm_event *details)
{
	details->status = cm_sidr_rep_status(mad);
	details->offer.qpn = cm_sidr_rep_qpn(mad);
	details->offer.qkey = cm_sidr_rep_qkey(mad);
}

static const struct format {
	void (*write)(const struct cm_id *id, const struct cm_event *details, uint8_t *mad);
	void (*read)(const uint8_t *mad, struct cm_event *details);
	size_t private_at; /* 0 where the RDMA CM has no use for private data */
} formats[] = {
	[CM_REQ] = { write_req, read_req, cm_req_private_data_at },
	[CM_MRA] = { write_mra },
	[CM_REJ] = { write_rej, read_rej, cm_rej_private_data_at },
	[CM_REP] = { write_rep, read_rep, cm_rep_private_data_at },
	[CM_DREQ] = { write_dreq },
	[CM_SIDR_REQ] = { write_sidr_req, NULL, cm_sidr_req_private_data_at },
	[CM_SIDR_REP] = { write_sidr_rep, read_sidr_rep, cm_sidr_rep_private_data_at },
};

static size_t private_room(const struct format *format)
{
	return format->private_at ? MAD_SIZE_IB - format->private_at : 0;
}

/* `mad` is zeroed. Fails if the private data does not fit. */
bool cm_format(const struct cm_id *id, enum cm_input message, const struct cm_event *details,
	       uint8_t mad[MAD_SIZE_IB])
{
	const struct format *format = &formats[message];
	const struct cm_offer *offer = &details->offer;

	if (offer->private_size > private_room(format))
		return false;
	mad_set_base_version(mad, MAD_VERSION_IB);
	mad_set_class(mad, UMAD_CLASS_CM);
	mad_set_class_version(mad, CM_CLASS_VERSION);
	mad_set_method(mad, UMAD_METHOD_SEND);
	mad_set_tid(mad, id->tid);
	mad_set_attribute(mad, UMAD_CM_ATTR_REQ + message - CM_REQ);
	cm_set_sender_id(mad, id->local_id);
	cm_set_receiver_id(mad, id->remote_id);
	if (format->write)
		format->write(id, details, mad);
	if (offer->private_size)
		memcpy(mad + format->private_at, offer->private_data, offer->private_size);
	return true;
}

enum cm_input cm_message_of(const uint8_t *mad)
{
	uint16_t attribute = mad_attribute(mad);

	if (attribute < UMAD_CM_ATTR_REQ || attribute > UMAD_CM_ATTR_SIDR_REP)
		return CM_NOTHING;
	return attribute - UMAD_CM_ATTR_REQ + CM_REQ;
}

struct cm_event cm_parse(enum cm_input message, const uint8_t *mad)
{
	const struct format *format = &formats[message];
	struct cm_event details = {};

	if (format->read)
		format->read(mad, &details);
	details.offer.private_data = mad + format->private_at;
	details.offer.private_size = private_room(format);
	return details;
}

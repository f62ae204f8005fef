// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/core/events.h"

#include "mad/events/softhfi_mad.h"
#include "mad/sma/layouts.h"

#define MS_PER_JIFFY 4
#define GRH_ROOM 40

#define SMI_ARGUMENTS(slid, dlid)                                                                  \
	.mkey = smp_mkey(view->smp), .dr_slid = (slid), .dr_dlid = (dlid), .hop_ptr = hop_pointer, \
	.hop_cnt = smp_hop_count(view->smp), .initial_path = view->initial_path,                   \
	.return_path = view->return_path
#define OPA_SMI_ARGUMENTS SMI_ARGUMENTS(view->dr_slid, view->dr_dlid)
#define IB_SMI_ARGUMENTS SMI_ARGUMENTS(ib_smp_dr_slid(view->smp), ib_smp_dr_dlid(view->smp))

void trace_smp(struct node *node, const struct smi_view *view, uint8_t hop_pointer, bool outgoing)
{
	if (view->opa && outgoing)
		trace(&node->task, ib_mad_handle_out_opa_smi, OPA_SMI_ARGUMENTS);
	else if (view->opa)
		trace(&node->task, ib_mad_handle_opa_smi, OPA_SMI_ARGUMENTS);
	else if (outgoing)
		trace(&node->task, ib_mad_handle_out_ib_smi, IB_SMI_ARGUMENTS);
	else
		trace(&node->task, ib_mad_handle_ib_smi, IB_SMI_ARGUMENTS);
}

#define COMMON_ARGUMENTS(port, mad)                                                     \
	.dev_index = (port)->node->unit, .port_num = (port)->number,                    \
	.qp_num = !class_is_smp(mad_class(mad)), .base_version = mad_base_version(mad), \
	.mgmt_class = mad_class(mad), .class_version = mad_class_version(mad),          \
	.method = mad_method(mad), .status = mad_status(mad)

#define HEADER_ARGUMENTS(mad)                                           \
	.class_specific = mad_class_specific(mad), .tid = mad_tid(mad), \
	.attr_id = mad_attribute(mad), .attr_mod = mad_modifier(mad)

/* The kernel hides the agent's address, so its number stands in. */
#define SEND_ARGUMENTS(t)                                                                    \
	COMMON_ARGUMENTS((t)->port, (t)->mad),                                               \
		.wrtid = mad_tid((t)->mad),                                                  \
		.agent_priv = (void *)(uintptr_t)((t)->agent ? (t)->agent->number : 0),      \
		.timeout = (t)->send ? DIV_ROUND_UP((uint64_t)(t)->send->message.timeout_ms, \
						    MS_PER_JIFFY) :                          \
				       0,                                                    \
		.retries_left = (t)->send ? (t)->send->retries_left : 0,                     \
		.max_retries = (t)->send ? (t)->send->message.retries : 0

WIRE_LAYOUT(opa_notice, 96, OPA_NOTICE);
WIRE_LAYOUT(ib_notice, 64, IB_NOTICE);

static void trace_notice(const struct trace_task *task, const uint8_t *mad, size_t length)
{
	size_t offset = class_is_smp(mad_class(mad)) ? smp_data_offset(mad) :
						       class_rmpp_header_size(UMAD_CLASS_SUBN_ADM);
	const uint8_t *notice = mad + offset;

	if (length >= offset + opa_notice_issuer_at + sizeof(uint32_t) && ib_notice_generic(notice))
		trace(task, mad_notice, .tid = mad_tid(mad), .number = ib_notice_number(notice),
		      .issuer = mad_is_opa(mad) ? opa_notice_issuer(notice) :
						  ib_notice_issuer(notice));
}

static void trace_details(const struct trace_task *task, const uint8_t *mad, size_t length)
{
	if (length >= rmpp_size && mad_is_rmpp(mad))
		trace(task, mad_rmpp, .tid = mad_tid(mad), .segment = rmpp_segment(mad),
		      .length_or_window = rmpp_payload_length(mad), .type = rmpp_type(mad),
		      .last = rmpp_last(mad), .rmpp_status = rmpp_status(mad));
	if (mad_attribute(mad) == UMAD_ATTR_NOTICE &&
	    (class_is_smp(mad_class(mad)) || mad_class(mad) == UMAD_CLASS_SUBN_ADM))
		trace_notice(task, mad, length);
}

void trace_posted(const struct transmission *transmission)
{
	const struct mad_address *to = transmission->to;

	if (node_is_switch(transmission->port->node))
		return;
	trace_details(&transmission->port->node->task, transmission->mad, transmission->length);
	trace(&transmission->port->node->task, ib_mad_ib_send_mad, SEND_ARGUMENTS(transmission),
	      HEADER_ARGUMENTS(transmission->mad), .length = transmission->length, .dlid = to->lid,
	      .sl = to->sl, .rqpn = to->qpn, .rqkey = to->qkey);
}

void trace_completed(const struct transmission *transmission)
{
	struct port *port = transmission->port;

	if (node_is_switch(port->node))
		return;
	if (transmission->agent)
		trace_agent(transmission->agent, ib_mad_send_done_agent);
	else
		trace(&port->node->task, ib_mad_send_done_agent, .dev_index = port->node->unit,
		      .port_num = port->number);
	trace(&port->node->task, ib_mad_send_done_handler, SEND_ARGUMENTS(transmission),
	      .length = transmission->length);
}

void trace_received(struct port *port, const struct mad_address *from, const uint8_t *mad,
		    size_t length)
{
	if (node_is_switch(port->node))
		return;
	trace_details(&port->node->task, mad, length);
	trace(&port->node->task, ib_mad_recv_done_handler, COMMON_ARGUMENTS(port, mad),
	      HEADER_ARGUMENTS(mad), .length = length + GRH_ROOM, .slid = (uint16_t)from->lid,
	      .src_qp = from->qpn, .sl = from->sl);
}

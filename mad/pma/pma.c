// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/pma/pma.h"

#define IB_DATA_OFFSET 64
#define RESPONSE_TIME 18 /* 4.096 us times 2 to this power: a second */

void pma_describe_class(uint8_t *data, uint8_t version)
{
	memset(data, 0, class_port_info_size);
	class_port_info_set_base_version(data, version);
	class_port_info_set_class_version(data, version);
	class_port_info_set_response_time(data, RESPONSE_TIME);
}

static uint16_t run(const uint8_t *mad, struct pma_request *request)
{
	const struct pma_attribute *attribute =
		mad_is_opa(mad) ? pma_opa_attributes : pma_ib_attributes;

	if (mad_class_version(mad) != mad_base_version(mad))
		return UMAD_STATUS_BAD_VERSION;
	if (!request->is_set && mad_method(mad) != UMAD_METHOD_GET)
		return UMAD_STATUS_METHOD_NOT_SUPPORTED;
	if (request->is_set && !mad_is_opa(mad) && request->port->node->model->options.strict)
		return UMAD_STATUS_ATTR_NOT_SUPPORTED;
	while (attribute->id && attribute->id != mad_attribute(mad))
		attribute++;

	uint16_t (*handler)(struct pma_request *) =
		request->is_set ? attribute->set : attribute->get;

	return handler ? handler(request) : UMAD_STATUS_ATTR_NOT_SUPPORTED;
}

enum mad_verdict pma_respond(struct mad_query *query)
{
	uint8_t *mad = query->mad;
	struct pma_request request = {
		.port = query->port,
		.modifier = mad_modifier(mad),
		.is_set = mad_method(mad) == UMAD_METHOD_SET,
		.data = mad + (mad_is_opa(mad) ? mad_size : IB_DATA_OFFSET),
	};

	if (mad_is_response(mad) || mad_method(mad) == UMAD_METHOD_TRAP)
		return MAD_PASS;
	mad_make_response(mad, run(mad, &request));
	if (mad_is_opa(mad))
		query->length = mad_size + request.length;
	return MAD_REPLY;
}

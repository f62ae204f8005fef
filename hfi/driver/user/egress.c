// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What PIO and SDMA have in common: a PBC and a header become a packet. */
#include "hfi/driver/user/context.h"

const char *egress_objection(const struct user_context *context, uint32_t enabled,
			     const uint8_t *pbc)
{
	const struct port *port = context->adapter->port;
	struct send_checks checks = {
		.enabled = enabled,
		.longest = USER_PIO_MAX_BYTES,
		.slid = port->lid ?: LID_PERMISSIVE, /* which no 9B header can have */
		.slid_mask = UINT32_MAX << port->lmc,
		.job_key = context->job_key,
		.job_key_mask = UINT16_MAX,
		.pkey = context->send.pkey,
		.barred_vls = (uint16_t)(UINT16_MAX << DATA_VLS),
		.opcode = KDETH_OPCODE_MIN,
		.opcode_mask = KDETH_OPCODE_MIN,
	};

	return send_objection(&checks, port, pbc, pbc_size + USER_HEADER_SIZE);
}

void egress_send(struct user_context *context, const uint8_t *pbc, const uint8_t *payload,
		 uint32_t length)
{
	struct packet packet = {
		.header_length = MIN(lrh_dwords(pbc + pbc_size) * 4 - ICRC_SIZE, USER_HEADER_SIZE),
		.sc_high = pbc_sc_high(pbc),
		.payload = payload,
		.payload_length = length,
	};

	memcpy(packet.header, pbc + pbc_size, USER_HEADER_SIZE);
	context->sent++;
	context->send.congested =
		hfi_send_or_loop(context->adapter->port, &packet) == SEND_CONGESTED;
}

bool egress_is_stalled(const struct user_context *context)
{
	return context->send.congested && context_hfi(context)->node.model->stalled_cables;
}

bool user_is_stalled(const struct user_file *file)
{
	return file->context && egress_is_stalled(file->context);
}
